package approval

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"corral/launcher/clients"
	"corral/launcher/store"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// A fence is what no profile may grant, in real paths.
type fence struct {
	home      string
	homeLinks []sandbox.Link
	own       []string // corral's folders
	binary    string
	// fixed must not be replaceable: each path, and every link on the way to it.
	fixed []struct{ path, what string }
}

// wholes cannot be granted as a whole, and the closed ones not in part either.
var wholes = [...]struct {
	path   string
	closed bool
	why    string
}{
	{"/proc", true, "it shows every process of the host"},
	{"/dev/shm", false, "it holds other programs' memory"},
	{"/dev", true, "it holds the host's devices"},
	{"/sys", false, "it controls the host's kernel"},
	{"/run", false, "it holds the sockets of the host's services"},
	{"/run/user", false, "it holds the session's D-Bus socket"},
	{"/tmp", false, "it holds other programs' files and sockets"},
}

// controlSockets give whoever connects a way to run code outside. Rows are globs
// that match the end of a path.
var controlSockets = [...]struct{ glob, what string }{
	{"docker*.sock", "Docker"},
	{"podman/*.sock", "Podman"},
	{"podman.sock", "Podman"},
	{"containerd.sock*", "containerd"},
	{"crio.sock", "CRI-O"},
	{"buildkitd.sock", "BuildKit"},
	{"lxd/unix.socket*", "LXD"},
	{"incus/unix.socket*", "Incus"},
	{"libvirt/*-sock*", "libvirt"},
	{"bus", "D-Bus"},
	{"dbus-*", "D-Bus"},
	{"system_bus_socket", "D-Bus"},
	{"systemd/private", "systemd"},
}

func newFence(dirs store.Dirs) (f fence, err error) {
	if f.home, f.homeLinks, err = sandbox.Trace(dirs.Home); err != nil {
		return f, hint.Errorf("HOME: %w", err).Hint("set HOME to a folder that exists")
	}
	fix := func(path, what string, itself bool) string {
		real, links, _ := sandbox.Trace(path) // what is absent could be created
		for _, link := range links {
			f.fixed = append(f.fixed, struct{ path, what string }{link.Path, "a link to " + what})
		}
		if itself {
			f.fixed = append(f.fixed, struct{ path, what string }{real, what})
		}
		return real
	}
	for _, dir := range append(dirs.Own(), dirs.Profiles()) {
		f.own = append(f.own, fix(dir, "corral's own files", false))
	}
	for _, config := range clients.UserConfigs(dirs.Home, filepath.Dir(dirs.Config)) {
		fix(config, "an MCP client's config", true)
	}
	if path, err := exec.LookPath(os.Args[0]); err == nil && filepath.IsAbs(path) {
		fix(path, "the corral binary", false)
	}
	f.binary, err = os.Executable()
	return f, err
}

// refuse says why a real path cannot be granted so, if it cannot.
func (f fence) refuse(path string, access sandbox.Access) error {
	const narrower = "grant only the folders in it that the server needs"
	if !utf8.ValidString(path) {
		return hint.Errorf("its real path is not UTF-8").Hint("rename it")
	}
	if sandbox.Within(f.home, path) {
		return hint.Errorf("it holds your home folder, with every key in it").Hint(narrower)
	}
	for _, whole := range wholes {
		switch {
		case path == whole.path:
			return hint.Errorf("%s", whole.why).Hint(narrower)
		case whole.closed && sandbox.Within(path, whole.path) && !sandbox.Within(path, "/dev/shm"):
			return hint.Errorf("it is part of %s, and %s", whole.path, whole.why).
				Hint("take it out; the sandbox has a %s of its own", whole.path)
		}
	}
	if filepath.Dir(path) == "/run/user" {
		return hint.Errorf("it holds the session's D-Bus socket").Hint(narrower)
	}
	for _, own := range f.own {
		if sandbox.Within(own, path) {
			return hint.Errorf("it is or holds %q, which is corral's own", own).Hint(narrower)
		}
		if sandbox.Within(path, own) {
			return hint.Errorf("it lies in %q, which is corral's own", own).Hint("move it elsewhere")
		}
	}
	switch access {
	case sandbox.Connect:
		for _, socket := range controlSockets {
			if matchesEnd(socket.glob, path) {
				return hint.Errorf("whoever reaches %s can run anything outside the sandbox", socket.what).
					Hint("take it out; a server that needs it cannot be confined")
			}
		}
	case sandbox.Write:
		if sandbox.Within(path, "/sys") {
			return hint.Errorf("it controls the host's kernel").Hint("move it to files.read")
		}
		for _, fixed := range f.fixed {
			if sandbox.Within(fixed.path, path) {
				return hint.Errorf("the server could then write %q, which is %s", fixed.path, fixed.what).Hint(narrower)
			}
		}
	}
	return nil
}

func matchesEnd(glob, path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc([]string{name, filepath.Base(filepath.Dir(path)) + "/" + name}, func(end string) bool {
		ok, _ := filepath.Match(glob, end) // the patterns are well formed
		return ok
	})
}
