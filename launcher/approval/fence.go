package approval

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"corral/launcher/clients"
	"corral/launcher/store"
	"corral/sandbox"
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
		return f, fmt.Errorf("HOME: %w\nhint: set HOME to a folder that exists", err)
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
	const narrower = "\nhint: grant only the folders in it that the server needs"
	if !utf8.ValidString(path) {
		return errors.New("its real path is not UTF-8\nhint: rename it")
	}
	if sandbox.Within(f.home, path) {
		return errors.New("it holds your home folder, with every key in it" + narrower)
	}
	for _, whole := range wholes {
		switch {
		case path == whole.path:
			return errors.New(whole.why + narrower)
		case whole.closed && sandbox.Within(path, whole.path) && !sandbox.Within(path, "/dev/shm"):
			return fmt.Errorf("it is part of %s, and %s\nhint: take it out; the sandbox has a %[1]s of its own", whole.path, whole.why)
		}
	}
	if filepath.Dir(path) == "/run/user" {
		return errors.New("it holds the session's D-Bus socket" + narrower)
	}
	for _, own := range f.own {
		if sandbox.Within(own, path) {
			return fmt.Errorf("it is or holds %q, which is corral's own%s", own, narrower)
		}
		if sandbox.Within(path, own) {
			return fmt.Errorf("it lies in %q, which is corral's own\nhint: move it elsewhere", own)
		}
	}
	switch access {
	case sandbox.Connect:
		for _, socket := range controlSockets {
			if matchesEnd(socket.glob, path) {
				return fmt.Errorf("whoever reaches %s can run anything outside the sandbox\nhint: take it out; a server that needs it cannot be confined", socket.what)
			}
		}
	case sandbox.Write:
		if sandbox.Within(path, "/sys") {
			return errors.New("it controls the host's kernel\nhint: move it to files.read")
		}
		for _, fixed := range f.fixed {
			if sandbox.Within(fixed.path, path) {
				return fmt.Errorf("the server could then write %q, which is %s%s", fixed.path, fixed.what, narrower)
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
