// Package launcher is one launch, from start to exit: it joins an approved plan,
// a sandbox, the relay and the log. It knows MCP and the user, and leaves every
// kernel matter to the sandbox.
package launcher

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"corral/launcher/approval"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/display"
	"corral/launcher/relay"
	"corral/launcher/secret"
	"corral/launcher/shield"
	"corral/launcher/store"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// NotStarted is the exit status when corral could not start the command.
const NotStarted = 125

// A launch is a running sandbox and its log.
type launch struct {
	dirs    store.Dirs
	plan    *approval.Plan
	access  *approval.Access
	log     *audit.Log
	process *sandbox.Process
	journal *denials.Journal
	masker  *secret.Masker
	release func()
	action  string // run or exec
	shield  *shield.Shield
	halted  atomic.Pointer[error]
}

// OpenLog starts a run's log, and warns on stderr if it cannot be written.
func OpenLog(dirs store.Dirs, name string) *audit.Log {
	return audit.Open(dirs.Logs(), name, func(err error) { fmt.Fprintln(os.Stderr, display.Error(err)) })
}

// start runs a command in the plan's sandbox: the plan's own if command is nil.
// Secrets has the values that are known already, and gets the others.
func start(dirs store.Dirs, plan *approval.Plan, command []string, lookup approval.Lookup, place approval.Place, secrets map[string]string) (_ *launch, err error) {
	access, err := plan.Access(dirs, place)
	if err != nil {
		return nil, err
	}
	// After Access, which refuses a source that the server could have changed.
	kept, err := readSecrets(dirs, plan, lookup, secrets)
	if err != nil {
		return nil, err
	}
	standIns := map[string]string{}
	for _, s := range kept {
		standIns[s.Name] = s.StandIn
	}
	lookup = lookup.Over(standIns)
	raised := raiseShield(dirs, plan.Name, access)
	defer func() {
		if err != nil {
			raised.Close()
		}
	}()
	policy, err := plan.Policy(dirs, access, lookup)
	if err != nil {
		return nil, err
	}
	if len(kept) > 0 {
		policy.Network.Intercepts, policy.Network.CAs = kept.Intercepts(), plan.UserCAs()
	}
	action := "exec"
	if command == nil {
		if command, err = plan.Command(dirs, lookup); err != nil {
			return nil, err
		}
		action = "run"
	}
	if name := kept.HeldIn(slices.Concat(command, policy.Env)...); name != "" && secrets[name] != dummy {
		return nil, hint.Errorf("profile %q: the value of the secret %s is also in an argument or another variable of the server", plan.Name, name).
			Hint("take it out there; ${%s} in the command gives the stand-in", name)
	}
	release := func() {}
	if plan.Package != nil { // so that an update does not sweep it away under us
		if release, err = plan.Package.Hold(); err != nil {
			return nil, err
		}
	}
	policy.Program, policy.Args = command[0], command

	l := &launch{dirs: dirs, plan: plan, access: access, release: release, action: action, shield: raised, log: OpenLog(dirs, plan.Name)}
	given := map[string]string{}
	maps.Copy(given, plan.Profile.Env.Set)
	for _, name := range slices.Concat(plan.Profile.Env.Pass, plan.Profile.Variables()) {
		given[name] = lookup.Get(name)
	}
	for _, s := range kept {
		given[s.Name] = secrets[s.Name]
	}
	l.masker = secret.NewMasker(given)
	l.log.Mask = func(text string) string { return secret.Hide(l.masker.Text(text)) }
	l.journal = denials.New(l.log, plan, access, policy.PrivateHome)
	// Arguments may hold a secret, so the program stands alone.
	l.log.Add(audit.Event{Event: audit.Start, Action: action, Target: command[0]})
	if access.NoWorkspace != nil {
		l.log.Add(audit.Event{Event: audit.Denied, Kind: audit.File, Action: "workspace", Target: place.Workspace, Reason: display.OneLine(access.NoWorkspace)})
	}
	process, err := sandbox.Start(policy, dirs.Scratch(), l.journal.Denied)
	if err != nil {
		if plan.Package != nil {
			err = cmp.Or(dirs.CheckExec(), err)
		}
		l.finish(NotStarted, display.OneLine(err))
		return nil, fmt.Errorf("profile %q: %w", plan.Name, err)
	}
	l.process = process
	l.followHost()
	if !l.process.Observed() {
		why := "a process above corral holds the kernel's one seccomp listener"
		if !policy.Observe {
			why = "log.files is false"
		}
		l.log.Add(audit.Event{Event: audit.Flagged, Kind: audit.File, Action: "observe", Reason: "file and syscall denials are not being observed, since " + why + "; every rule still holds"})
	}
	return l, nil
}

func (l *launch) dropped(from relay.Side, reason string) {
	l.log.Add(audit.Event{Event: audit.Denied, Kind: audit.Message, Action: "relay", Target: "a message from the " + from.String(), Reason: reason})
}

// finish logs the exit, and returns what was blocked in the run, or "".
func (l *launch) finish(status int, reason string) (blocked string) {
	blocked = l.journal.Close()
	if l.process != nil {
		blocked = strings.TrimSpace(blocked + " " + l.News())
		l.shield.Close()
	}
	if why := l.haltedFor(); why != nil {
		reason = "corral stopped it: " + why.Error()
		l.log.Add(audit.Event{Event: audit.Flagged, Kind: audit.File, Action: "stop", Reason: reason})
	}
	l.log.Flush()
	l.log.Add(audit.Event{Event: audit.Exit, Status: &status, Reason: reason})
	l.log.Close()
	l.release()
	return blocked
}
