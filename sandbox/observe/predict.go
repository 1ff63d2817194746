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
	held       = "a granted path cannot itself be moved, replaced or deleted"
	apart      = "its two ends are in different grants"
	noSocket   = "not in files.sockets"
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

// predict works out whether the sandbox will refuse a call.
func (o *Observer) predict(t *task, c call) {
	var ends [2]end
	for i, op := range c.operands {
		var flags uint64
		if c.flags != none {
			flags = t.args[c.flags]
		}
		op = op.resolveFlags(flags)
		var path string
		switch {
		case c.address:
			if path = t.socketPath(t.args[op.path], t.args[op.path+1]); strings.HasPrefix(path, "@") {
				if op.act == connect && !listed(fmt.Sprint(t.pid), path) {
					o.later(func() { o.hostSocket(path, "") })
				}
				return
			}
		case op.path != none && t.args[op.path] != 0:
			path = t.text(t.args[op.path])
		}
		e := end{operand: op}
		if path = t.absolute(op, path); path != "" {
			e.path, e.exists = t.resolve(path, op.follow)
		}
		if e.path == "" {
			return
		}
		if e.exists && e.act <= read { // most calls end here
			return
		}
		e.Place = o.view(e.path)
		ends[i] = e
	}
	from, to := ends[0], ends[1]
	if len(c.operands) == 1 {
		o.check(t, from, actions[from.act])
		return
	}
	action := actions[replace]
	if from.act == linkTo {
		action = actions[linkTo]
	}
	// Between its own folders and a grant, programs expect to have to copy.
	if !o.check(t, from, action) && !o.check(t, to, action) && from.exists && from.Host && to.Host && o.above(from) != o.above(to) {
		o.later(func() { o.report(Denial{Action: action, Target: from.path, Reason: apart}) })
	}
}

func (o *Observer) above(e end) string { return o.view(filepath.Dir(e.path)).Mount }

// check reports one end if it is refused, and says whether the call stops at it.
func (o *Observer) check(t *task, e end, action string) bool {
	parent := filepath.Dir(e.path)
	deny := func(reason, grant string) bool {
		o.later(func() { o.report(Denial{Action: action, Target: e.path, Reason: reason, Grant: grant}) })
		return true
	}
	makes := e.act == put || e.act == create || e.act == replace
	switch {
	case !e.exists && e.Mount == "/proc": // the host's has other processes under the same names
		return true
	case !e.exists && e.Host && (!makes || e.Writable):
		return !makes // the host has no such file either
	case !e.exists && makes && e.Writable && t.probe(parent, unix.O_DIRECTORY) == nil:
		return false // it goes into a folder of the sandbox's own
	case !e.exists:
		o.later(func() { o.missing(e, action, makes) })
		return true
	case e.act == connect:
		if !e.Connect && (e.Host || e.Hidden) {
			o.later(func() { o.hostSocket(e.path, e.path) })
		}
	case e.act == execute:
		o.interpreter(t, e.path)
	case e.act == create, e.act == linkTo, strings.HasPrefix(e.path, "/dev/") && !e.Writable:
	case e.Hidden:
		return deny(Hidden, "")
	case e.act == change || e.act == put:
		return !e.Writable && deny(ReadOnly, e.path)
	case e.Mount == e.path && e.Writable:
		return deny(held, parent)
	case !e.Writable:
		return deny(ReadOnly, parent)
	}
	return false
}

// missing reports a path that the sandbox lacks, if the call would have found its way on the host.
func (o *Observer) missing(e end, action string, makes bool) {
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
	o.report(d)
}

// interpreter checks the program that a script's first line names.
func (o *Observer) interpreter(t *task, script string) {
	fd, err := unix.Openat2(t.root, script, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return
	}
	n, _ := unix.Pread(fd, t.buffer[:256], 0)
	_ = unix.Close(fd)
	line, ok := strings.CutPrefix(string(t.buffer[:max(n, 0)]), "#!")
	if words := strings.Fields(line); ok && len(words) > 0 && filepath.IsAbs(words[0]) {
		if path, exists := t.resolve(words[0], true); path != "" && !exists {
			o.check(t, end{operand{act: execute, follow: true}, path, false, o.view(path)}, actions[execute])
		}
	}
}

// hostSocket reports a connection to a socket if it is the host's, and not one made inside.
func (o *Observer) hostSocket(name, grant string) {
	if listed("self", name) {
		o.report(Denial{Action: actions[connect], Target: name, Reason: noSocket, Grant: grant})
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
