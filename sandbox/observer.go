package sandbox

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"corral/sandbox/filter"
	"corral/sandbox/observe"
)

// installFilter loads seccomp on this thread and hands the launcher a listener,
// if it wants one and the kernel has one to give. The rules are the same either way.
func installFilter(launcher channel, c command) error {
	if c.Observe {
		listener, err := filter.InstallObserved(observe.Watches(c.Lookups))
		if err == nil {
			return reply(launcher, nil, os.NewFile(uintptr(listener), "listener"))
		}
		if !errors.Is(err, unix.EBUSY) { // a chain of filters can have one listener
			return err
		}
	}
	return filter.Install()
}

// awaitExec starts the observer if the stage offers a listener, and returns once the command runs.
func (p *Process) awaitExec(stage channel, root *os.File, mounts layout, denied func(Denial)) error {
	files, err := await(stage)
	if err != nil || len(files) != 1 {
		closeAll(root)
	} else {
		view := observe.View{At: mounts.place, HasMountBeneath: mounts.hasMountBeneath}
		p.observer, err = observe.Start(files[0], root, view, func(d observe.Denial) { denied(observedDenial(d)) })
		if err == nil {
			_, err = await(stage)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, error(unix.EMFILE)) // the kernel drops a descriptor that does not fit
}

func observedDenial(d observe.Denial) Denial {
	kind := "file"
	if d.Syscall {
		kind = "syscall"
	}
	return Denial{Kind: kind, Action: d.Action, Target: d.Target, Reason: d.Reason, Fix: d.Grant}
}

func (l layout) place(path string) observe.Place {
	m := l.at(path)
	return observe.Place{
		Mount:    m.path,
		Host:     m.origin == fromHost,
		Home:     m.origin == fromHome,
		Hidden:   m.access == Hidden,
		Writable: m.access == Write,
		Connect:  m.access == Connect,
	}
}

func (l layout) hasMountBeneath(dir string) bool {
	for path := range l {
		if path != dir && Within(path, dir) {
			return true
		}
	}
	return false
}

// Examine returns what the sandbox would refuse if the command did that with these absolute paths.
// It returns nothing if the command is not Observed.
func (p *Process) Examine(intent observe.Intent, paths []string) (found []Denial) {
	if p.observer == nil || len(paths) == 0 {
		return nil
	}
	for _, d := range p.observer.Examine(intent, paths) {
		found = append(found, observedDenial(d))
	}
	return found
}

// Observed reports whether file and syscall denials are being reported.
func (p *Process) Observed() bool { return p.observer != nil }

// LastWrite returns when the command last began an open that can write or create. The time is taken before
// the open goes on. It is zero if there was none, and always if the command is not Observed.
func (p *Process) LastWrite() time.Time {
	if p.observer == nil {
		return time.Time{}
	}
	return p.observer.LastWrite()
}

// Flush returns once the denials that the command has met were reported. Those
// of the limits take many syscalls, and are left out unless thorough.
func (p *Process) Flush(thorough bool) {
	if p.observer != nil {
		p.observer.Flush()
	}
	if p.gateway != nil {
		p.gateway.Flush()
	}
	if thorough && p.meter != nil {
		p.meter.look()
	}
}
