package launcher

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"corral/launcher/approval"
	"corral/launcher/audit"
	"corral/launcher/display"
	"corral/launcher/shield"
	"corral/launcher/store"
	"corral/sandbox/hint"
)

// blindInterval is how often the approval is read where no change can be announced, as on a full disk.
const blindInterval = 500 * time.Millisecond

// listen returns a channel that receives whenever a record may have changed.
// It is called before the records are read, so that no change falls in between.
func listen(dirs store.Dirs, name string) (changes <-chan struct{}, stop func()) {
	changes, stop, err := dirs.Listen(name)
	if err == nil {
		return changes, stop
	}
	ticks := make(chan struct{})
	go func() {
		for range time.Tick(blindInterval) {
			ticks <- struct{}{}
		}
	}()
	return ticks, func() {}
}

// halt ends the sandbox at once, with no time for the server to use what it should no longer have.
func (l *launch) halt(why error) {
	if l.halted.CompareAndSwap(nil, &why) {
		l.process.Kill()
	}
}

// haltedFor returns why corral ended the sandbox, or nil.
func (l *launch) haltedFor() error {
	if why := l.halted.Load(); why != nil {
		return *why
	}
	return nil
}

const restartHint = "restart the server in your client"

// followApproval applies the approval as it is now to the running server, and
// returns it. If that takes more than hosts away, it halts the server and returns nil.
func (l *launch) followApproval() *approval.Plan {
	plan, err := approval.Recorded(l.dirs, l.plan.Name)
	if err != nil {
		l.halt(hint.Errorf("its approval has gone").Hint("to use it again, add or approve it"))
		return nil
	}
	if what := l.plan.Withdraws(plan); what != "" {
		l.halt(hint.Errorf("its approval has changed, and no longer covers %s", what).Hint(restartHint))
		return nil
	}
	if envFiles, _ := l.dirs.EnvFiles(); slices.ContainsFunc(envFiles, l.access.MayWriteEnvFile) { // a launch reports damage
		l.halt(hint.Errorf("it could write a file that a client now starts corral with").Hint(restartHint))
		return nil
	}
	network, err := plan.Network()
	if err == nil {
		err = l.process.SetHosts(network)
	}
	if err != nil {
		l.halt(hint.Errorf("its new hosts could not be applied: %s", err).Hint(restartHint))
		return nil
	}
	return plan
}

// raiseShield covers the special places in the launch's grants.
func raiseShield(dirs store.Dirs, name string, access *approval.Access) *shield.Shield {
	remembered := dirs.Found(name)
	s := access.Shield(remembered)
	if memory := s.Memory(); !slices.Equal(memory, remembered) {
		_ = dirs.SetFound(name, memory) // a full disk must not stop the launch
	}
	return s
}

// followHost has the shield look after the running server.
func (l *launch) followHost() {
	if !l.shield.Complete() {
		l.log.Add(audit.Event{
			Event: audit.Flagged, Kind: audit.File, Action: "search",
			Reason: "its grants are too large to search whole, so keys and repositories deep in them may be within its reach; grant smaller folders",
		})
	}
	l.shield.Guard(shield.Server{
		LastWrite: l.lastWrite,
		Stale:     func(why string) { l.halt(hint.Errorf("%s", why).Hint(restartHint)) },
		SetAside: func(aside shield.Aside) {
			l.log.Add(audit.Event{Event: audit.Flagged, Kind: audit.File, Action: "set aside", Target: aside.Path, Reason: describe(aside), Tool: l.journal.Tool()})
		},
	})
}

// lastWrite returns when the server last opened anything for writing. Unobserved,
// it is taken to write whenever it is at work.
func (l *launch) lastWrite() time.Time {
	if l.process.Observed() {
		return l.process.LastWrite()
	}
	if l.action == "exec" || l.journal.Tool() != "" {
		return time.Now()
	}
	return time.Time{}
}

func describe(aside shield.Aside) string {
	if aside.Err != nil {
		return fmt.Sprintf("it holds %s, and is IN FORCE, since it could not be moved (%v): read it before you use that folder", aside.What, aside.Err)
	}
	return fmt.Sprintf("the server may have made it, and it holds %s; to put it in force, read it and run: %s", aside.What, display.Command("cp", "-rT", aside.Now, aside.Path))
}

// Stale and News make a launch the guard's View.

func (l *launch) Stale() string {
	if why := l.shield.Stale(); why != "" {
		return "the call was not made, and the server is stopped: " + why + ". Ask the user to " + strings.Replace(restartHint, "your", "their", 1)
	}
	return ""
}

func (l *launch) News() string { return l.tellAside(l.shield.Settle()) }

// tellAside leaves the folders out of its note, since the server chose their names.
func (l *launch) tellAside(all []shield.Aside) string {
	if len(all) == 0 {
		return ""
	}
	var names []string
	for _, aside := range all {
		names = append(names, aside.What)
	}
	slices.Sort(names)
	return fmt.Sprintf("corral, the sandbox around this server, set aside %d new file(s) or folder(s) that other programs would run: %s. "+
		"Nothing is lost: each has \".set-aside\" added to its name, and is not in force. "+
		"`corral logs %s --denied` shows the user where they are, and how to put them in force.",
		len(all), strings.Join(slices.Compact(names), "; "), l.plan.Name)
}
