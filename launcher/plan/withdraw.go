package plan

import (
	"fmt"
	"reflect"
	"slices"

	"corral/sandbox"
)

// Withdraws names something that a server running under the plan has, and that
// the later approval next no longer gives it, or returns "". Hosts and the rules
// on tools are left out: those change in a running server.
func (p *Plan) Withdraws(next *Plan) string {
	was, now := p.Profile, next.Profile
	switch {
	case !slices.Equal(was.Command, now.Command):
		return "its command"
	case !includes(now.Files.Programs, was.Files.Programs):
		return "a helper program"
	case !includes(now.Env.Pass, was.Env.Pass):
		return "a variable"
	case now.Limits.Machine() != was.Limits.Machine():
		return "its limits"
	}
	for name, value := range was.Env.Set {
		if kept, ok := now.Env.Set[name]; !ok || kept != value {
			return "the variable " + name
		}
	}
	for name, secret := range was.Secrets {
		if !reflect.DeepEqual(secret, now.Secrets[name]) {
			return "the secret " + name
		}
	}
	return p.withdrawsPath(next)
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

func (p *Plan) withdrawsPath(next *Plan) string {
	was, now := p.realEntries(), next.realEntries()
	for e := range was {
		upgraded := e.key == keyRead && now[entry{keyWrite, e.path}]
		gives := e.key != keyDeny && e.key != keyCwd
		if gives && !now[e] && !upgraded {
			return fmt.Sprintf("%q", e.path)
		}
	}
	for e := range now {
		// A read grant inside a writable folder takes writing away.
		narrows := e.key == keyRead && p.mayWrite(e.path) && !now[entry{keyWrite, e.path}]
		if takes := e.key == keyDeny || narrows; takes && !was[e] {
			return fmt.Sprintf("%q", e.path)
		}
	}
	if p.Profile.Files.Workspace.Write && !next.Profile.Files.Workspace.Write {
		return "writing the workspace"
	}
	return ""
}

func (p *Plan) realEntries() map[entry]bool {
	set := map[entry]bool{}
	for _, e := range entries(p.Profile) {
		set[entry{e.key, p.Real[e.path]}] = true
	}
	return set
}

// writable returns the real paths beneath which the server may write, at some launch.
func (p *Plan) writable() (paths []string) {
	files := p.Profile.Files
	written := files.Write
	if files.Workspace.Write {
		written = slices.Concat(written, files.Workspace.Under)
	}
	for _, path := range written {
		paths = append(paths, p.Real[path])
	}
	return paths
}

func (p *Plan) mayWrite(real string) bool {
	return slices.ContainsFunc(p.writable(), func(dir string) bool { return sandbox.Within(real, dir) })
}
