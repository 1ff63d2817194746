package observe

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// The reasons for a file denial.
const (
	NotGranted = "not granted"
	ReadOnly   = "granted read-only"
	Hidden     = "in files.deny"
	// Shadowed is no refusal: the call works, on another file than it would outside.
	Shadowed = "the private home has its own"
	Held     = "a granted path cannot itself be moved, replaced or deleted: write it in place, or grant its folder instead"
	holding  = "it holds a read-only or hidden path, which must stay where it is"
	Apart    = "its two ends are in different grants: copy it and delete the original, or grant one folder that holds both"
	fromOwn  = "a file cannot be renamed into a grant from outside it: the server must make its temporary file in the same folder"
	noSocket = "not in files.sockets"
)

var actions = [...]string{
	look: "stat", read: "read", execute: "execute", connect: "connect",
	change: "write", put: "write", create: "write", remove: "delete", replace: "rename", linkTo: "link",
}

// An end is an operand, looked up in the sandbox.
type end struct {
	operand
	path   string
	exists bool
	Place
}

// A predictor works out from the mounts what the sandbox refuses.
type predictor struct {
	view   View
	later  func(check func()) // for what looks at the host, which may be slow
	report func(Denial)
}

// predict reports a call that the sandbox will refuse.
func (p predictor) predict(t *task, c call) {
	var ends [2]end
	for i, op := range c.operands {
		var flags uint64
		if c.flags != none {
			flags = t.args[c.flags]
		}
		e := end{operand: op.resolveFlags(flags)}
		var path string
		switch {
		case c.address:
			path = t.socketPath(t.args[op.path], t.args[op.path+1])
			if strings.HasPrefix(path, "@") {
				if op.act == connect && !listed(fmt.Sprint(t.pid), path) {
					p.later(func() { p.hostSocket(path, "") })
				}
				return
			}
		case op.path != none && t.args[op.path] != 0:
			path = t.text(t.args[op.path])
		}
		if absolute := t.absolute(op, path); absolute != "" {
			e.path, e.exists = t.resolve(absolute, e.follow)
		}
		if e.path == "" {
			return
		}
		if e.exists && e.act == look {
			return
		}
		e.Place = p.view.At(e.path)
		ends[i] = e
	}
	from, to := ends[0], ends[1]
	if len(c.operands) == 1 {
		if !p.check(t, from, actions[from.act]) {
			p.checkShadow(from)
		}
		return
	}
	action := actions[replace]
	if from.act == linkTo {
		action = actions[linkTo]
	}
	if p.check(t, from, action) || p.check(t, to, action) {
		return
	}
	if from.Host && to.Host { // between its own folders and a grant, programs expect to have to copy
		p.checkCrossing(from, to, action)
	}
}

// checkCrossing reports a rename or a link from one mount to another.
func (p predictor) checkCrossing(from, to end, action string) {
	if !from.exists || p.above(from).Mount == p.above(to).Mount {
		return
	}
	shared := filepath.Dir(from.path)
	for shared != "/" && !strings.HasPrefix(to.path, shared+"/") {
		shared = filepath.Dir(shared)
	}
	p.later(func() { p.report(Denial{Action: action, Target: from.path, Reason: Apart, Grant: shared}) })
}

// checkShadow reports an open in the private home, if the host has something of that name.
// For a file that is new to both, its folder counts.
func (p predictor) checkShadow(e end) {
	opens := e.act == read || e.act == change || e.act == put || e.act == create
	if !e.Home || !opens {
		return
	}
	p.later(func() {
		target := e.path
		_, err := os.Lstat(target)
		if err != nil && !e.exists && filepath.Dir(target) != e.Mount {
			target = filepath.Dir(target)
			_, err = os.Lstat(target)
		}
		if err == nil {
			p.report(Denial{Action: actions[e.act], Target: target, Reason: Shadowed})
		}
	})
}

func (p predictor) above(e end) Place { return p.view.At(filepath.Dir(e.path)) }

// check reports one end if it is refused, and says whether the call stops at it.
func (p predictor) check(t *task, e end, action string) bool {
	if !e.exists {
		return p.checkAbsent(t, e, action)
	}
	switch e.act {
	case connect:
		hosts := e.Host || e.Hidden
		if hosts && !e.Connect {
			p.later(func() { p.hostSocket(e.path, e.path) })
		}
		return false
	case execute:
		if !e.Hidden {
			p.interpreter(t, e.path)
		}
	}
	reason, grant := p.refusal(e)
	if reason != "" {
		p.later(func() { p.report(Denial{Action: action, Target: e.path, Reason: reason, Grant: grant}) })
	}
	return reason != ""
}

// refusal returns why an act on a path that the sandbox has is refused, and what to grant. Either may be "".
func (p predictor) refusal(e end) (reason, grant string) {
	device := strings.HasPrefix(e.path, "/dev/") && !e.Writable
	switch {
	case e.act == create, e.act == linkTo, device:
		return "", ""
	case e.Hidden:
		return Hidden, ""
	case e.act == look, e.act == read, e.act == execute:
		return "", ""
	case e.act == change, e.act == put:
		if e.Writable {
			return "", ""
		}
		return ReadOnly, e.path
	}
	// What is left takes the name out of its folder.
	folder := p.above(e)
	inWriteGrant := folder.Host && folder.Writable
	switch {
	case inWriteGrant && !e.Writable:
		return ReadOnly, e.path
	case inWriteGrant && p.view.HasMountBeneath(e.path):
		return holding, ""
	case !e.Writable:
		return ReadOnly, filepath.Dir(e.path)
	case e.Mount == e.path:
		return Held, filepath.Dir(e.path)
	}
	return "", ""
}

// checkAbsent is check for a path that the sandbox lacks.
func (p predictor) checkAbsent(t *task, e end, action string) bool {
	makes := e.act == put || e.act == create || e.act == replace
	switch {
	case e.Mount == "/proc": // the host's has other processes under the same names
		return true
	case e.Host && !makes: // the host has no such file either
		return true
	case e.Host && e.Writable:
		return false
	case makes && e.Writable && t.probe(filepath.Dir(e.path), unix.O_DIRECTORY) == nil:
		return false // it goes into a folder of the sandbox's own
	}
	p.later(func() { p.missing(e, action, makes) })
	return true
}

// missing reports a path that the sandbox lacks, if the call would have found its way on the host.
func (p predictor) missing(e end, action string, makes bool) {
	parent, err := filepath.EvalSymlinks(filepath.Dir(e.path))
	if err != nil {
		return
	}
	d := Denial{Action: action, Target: filepath.Join(parent, filepath.Base(e.path)), Reason: NotGranted}
	if real, err := filepath.EvalSymlinks(d.Target); err == nil && e.follow {
		d.Target = real
	}
	switch _, err := os.Lstat(e.path); {
	case err != nil && !makes:
		return
	case err != nil, e.act == remove, e.act == replace:
		d.Grant = filepath.Dir(e.path)
	default:
		d.Grant = e.path // as the command spells it, so that its links come too
	}
	switch {
	case e.Hidden:
		d.Reason, d.Grant = Hidden, ""
	case e.Host:
		d.Reason = ReadOnly
	}
	p.report(d)
}

// interpreter checks the program that a script's first line names.
func (p predictor) interpreter(t *task, script string) {
	fd, err := unix.Openat2(t.root, script, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return
	}
	n, _ := unix.Pread(fd, t.buffer[:256], 0)
	_ = unix.Close(fd)
	line, ok := strings.CutPrefix(string(t.buffer[:max(n, 0)]), "#!")
	if words := strings.Fields(line); ok && len(words) > 0 && filepath.IsAbs(words[0]) {
		if path, exists := t.resolve(words[0], true); path != "" && !exists {
			p.check(t, end{operand{act: execute, follow: true}, path, false, p.view.At(path)}, actions[execute])
		}
	}
}

// hostSocket reports a connection to a socket if it is the host's, and not one made inside.
func (p predictor) hostSocket(name, grant string) {
	if listed("self", name) {
		p.report(Denial{Action: actions[connect], Target: name, Reason: noSocket, Grant: grant})
	}
}

// listed reports whether a process's network namespace has a Unix socket of that name.
func listed(process, name string) bool {
	table, _ := os.ReadFile("/proc/" + process + "/net/unix") // it may have gone
	for line := range strings.Lines(string(table)) {
		if i := strings.IndexAny(line, "/@"); i > 0 {
			bound := strings.TrimSuffix(line[i:], "\n")
			if bound == name {
				return true
			}
			if filepath.Base(bound) == filepath.Base(name) {
				if real, _ := filepath.EvalSymlinks(bound); real == name {
					return true
				}
			}
		}
	}
	return false
}
