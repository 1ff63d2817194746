package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// confine approves a profile for the test server, with the given further lines.
func (u *user) confine(name string, lines ...string) {
	u.t.Helper()
	u.profile(name, "command = [\"testserver\"]\n"+strings.Join(lines, "\n")+"\n")
	u.approve(name)
}

// try has the test server do one act in a sandbox. A leading ~ stands for the home.
func (u *user) try(name string, act ...string) result {
	u.t.Helper()
	command := []string{"testserver", "try"}
	for _, word := range act {
		if strings.HasPrefix(word, "~") {
			word = u.home + word[1:]
		}
		command = append(command, word)
	}
	if name == "" {
		return u.run(command[0], command[1:]...)
	}
	command[0] = u.lookPath("testserver")
	return u.exec(name, command...)
}

func (u *user) lookPath(program string) string {
	u.t.Helper()
	for _, dir := range filepath.SplitList(suite.Path) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path
		}
	}
	u.t.Fatalf("%s is not installed", program)
	return ""
}

// can and cannot assert the outcome of an act. The name "" runs it unconfined.
func (u *user) can(name string, act ...string) string {
	u.t.Helper()
	r := u.try(name, act...)
	if r.code != 0 {
		u.t.Errorf("%q could not %q: %v", name, act, r)
	}
	return strings.TrimSpace(r.stdout)
}

func (u *user) cannot(name string, act ...string) string {
	u.t.Helper()
	r := u.try(name, act...)
	if r.code != 1 || strings.Contains(r.stdout, "no such act") {
		u.t.Errorf("%q was not refused %q: %v", name, act, r)
	}
	return r.stdout
}

// holds asserts that text has every one of the parts.
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, text)
		}
	}
}

// lacks asserts that text has none of the parts.
func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.4000s", part, text)
		}
	}
}

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.2000v, want %.2000v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestFilesNeedAGrant(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		u.write("docs/"+name, "text")
	}
	u.confine("none")
	u.confine("reader", "[files]", `read = ["~/docs"]`)
	u.confine("writer", "[files]", `write = ["~/docs"]`)

	u.cannot("none", "read", "~/docs/a")
	u.cannot("none", "list", "~/docs")
	same(t, u.can("reader", "read", "~/docs/a"), "text")
	for _, act := range [][]string{
		{"write", "~/docs/new"}, {"write", "~/docs/a", "changed"}, {"truncate", "~/docs/b"}, {"chmod", "~/docs/c", "0644"},
		{"mkdir", "~/docs/sub"}, {"rename", "~/docs/d", "~/docs/sub/d"}, {"remove", "~/docs/e"},
		{"symlink", "a", "~/docs/soft"}, {"link", "~/docs/a", "~/docs/hard"},
	} {
		u.cannot("none", act...)
		u.cannot("reader", act...)
		u.can("writer", act...)
	}
	same(t, u.read("docs/a"), "changed")
}

func TestNoWayRoundAGrant(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".ssh/key", "secret")
	u.write("docs/a", "text")
	u.mkdir("work")
	noError(t, os.Symlink("../.ssh/key", u.path("work/link")))
	u.confine("s", "[files]", `write = ["~/work"]`, `read = ["~/docs"]`)
	for _, path := range []string{"~/work/link", "~/work/../.ssh/key", "/proc/self/root" + u.path(".ssh/key"),
		fmt.Sprintf("/proc/%d/root%s", os.Getpid(), u.path(".ssh/key")), "~/.config/corral/profiles/s.toml", "~/.local/state/corral/approvals/s.json"} {
		u.cannot("s", "read", path)
		u.can("", "read", path)
	}
	u.cannot("s", "link", "~/docs/a", "~/work/hard")
	u.cannot("s", "write", "/usr/new")
	u.cannot("s", "write", "/etc/passwd")
	u.cannot("s", "write", "/new")
	lacks(t, u.can("s", "list", "/etc"), "shadow", "machine-id", "sudoers")
	same(t, strings.Count(u.can("s", "read", "/etc/passwd"), "\n"), 0)
}

func TestPrivateHomeAndTmp(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("one")
	u.confine("two")
	u.can("one", "write", "~/.state", "kept")
	same(t, u.can("one", "read", "~/.state"), "kept")
	u.cannot("two", "read", "~/.state")
	u.cannot("", "read", "~/.state")
	same(t, u.read(".local/share/corral/homes/one/.state"), "kept")

	r := u.exec("one", "sh", "-c", `cp /bin/true /tmp/program && /tmp/program && touch /dev/shm/x && sh -c 'cat /proc/self/comm' && df -m /tmp | tail -1`)
	holds(t, r.stdout, "cat\n", " 1024 ")
	u.cannot("one", "read", "/tmp/program")
}

func TestDenyAndProtectedNames(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/a/b/private/x", "secret")
	u.write("p/.git/config", "")
	u.write("p/.envrc", "")
	u.write("p/lib/vendor/x", "")
	u.write("p/conf/real.json", "{}")
	noError(t, os.Symlink("conf/real.json", u.path("p/.mcp.json")))
	u.write("worktree/.git", "gitdir: elsewhere")
	u.confine("s", "[files]", `write = ["~/p", "~/worktree"]`, `deny = ["~/p/a/b/private"]`, `read = ["~/p/lib/vendor"]`)
	u.confine("open", "[files]", `write = ["~/p", "~/p/.git", "~/p/.git/config", "~/p/.envrc", "~/worktree/.git"]`)
	u.can("s", "write", "~/p/a/b/beside")
	for _, act := range [][]string{
		{"read", "~/p/a/b/private/x"}, {"write", "~/p/a/b/private/y"}, {"write", "~/p/.git/config"}, {"write", "~/p/.envrc"},
		{"write", "~/p/.mcp.json"}, {"remove", "~/p/.mcp.json"}, {"rename", "~/p/conf", "~/p/old"},
		{"write", "~/worktree/.git"}, {"write", "~/p/lib/vendor/x"}, {"rename", "~/p/lib", "~/p/lib2"},
		{"rename", "~/p/a/b/private", "~/p/a/b/public"}, {"rename", "~/p/a/b", "~/p/a/c"}, {"rename", "~/p/a", "~/p/z"},
	} {
		u.cannot("s", act...)
	}
	u.cannot("s", "rename", "~/p/.git", "~/p/old")
	same(t, u.can("s", "read", "~/p/.mcp.json"), "{}")
	same(t, u.can("", "list", "~/p"), ".envrc .git .mcp.json a conf lib") // no placeholder was made
	for _, act := range [][]string{
		{"read", "~/p/a/b/private/x"}, {"write", "~/p/.git/config"}, {"write", "~/p/.envrc"}, {"write", "~/worktree/.git"},
		{"write", "~/p/lib/vendor/x"}, {"rename", "~/p/a", "~/p/z"},
	} {
		u.can("open", act...)
	}
}

func TestHomeGrantLeavesOutHiddenEntries(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("docs/a", "text")
	u.write("fixed/a", "text")
	u.write("top.txt", "text")
	u.write(".ssh/key", "secret")
	u.write(".notes/a", "text")
	u.write("snap/firefox/cookies", "secret")
	noError(t, os.Symlink(".ssh", u.path("keys")))
	u.confine("s", "[files]", `write = ["~"]`, `read = ["~/.notes", "~/fixed"]`)
	u.can("s", "write", "~/docs/a")
	u.can("s", "write", "~/top.txt")
	u.can("s", "read", "~/.notes/a")
	u.cannot("s", "write", "~/fixed/a")
	for _, path := range []string{"~/.ssh/key", "~/keys/key", "~/snap/firefox/cookies"} {
		u.cannot("s", "read", path)
		u.can("", "read", path)
	}
}

func TestLinksOfTheUserWork(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("dotfiles/git/.gitconfig", "[user]")
	u.write("store/notes/private/a", "secret")
	u.write("store/notes/b", "text")
	noError(t, os.Symlink("dotfiles/git/.gitconfig", u.path(".gitconfig")))
	noError(t, os.Symlink(u.path("store/notes"), u.path("notes")))
	u.confine("s", "[files]", `read = ["~/.gitconfig"]`, `write = ["~/notes"]`, `deny = ["~/notes/private"]`)
	for range 2 {
		same(t, u.can("s", "read", "~/.gitconfig"), "[user]")
		same(t, u.can("s", "read", "~/notes/b"), "text")
		u.cannot("s", "read", "~/notes/private/a")
		u.cannot("s", "read", "~/store/notes/private/a")
	}

	linked := newUser(t)
	noError(t, os.Symlink(linked.home, linked.home+"-link"))
	linked.home += "-link"
	linked.setenv("HOME", linked.home)
	linked.write("docs/a", "text")
	linked.confine("s", "[files]", `read = ["~/docs"]`)
	same(t, linked.can("s", "read", "~/docs/a"), "text")
}

func TestPlantedLinksGainNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".ssh/key", "secret")
	u.write("mail/ld.so.preload", "/nonexistent.so")
	u.mkdir("work/out")
	u.confine("s", "[files]", `write = ["~/work"]`)
	u.can("s", "symlink", "/etc", "~/mail")
	noError(t, os.Symlink(u.path(".ssh"), u.path("work/.git"))) // as another program might leave it

	u.confine("s", "[files]", `write = ["~/work", "~/mail"]`)
	u.cannot("s", "read", "/etc/ld.so.preload")
	u.can("s", "read", "~/mail/ld.so.preload")
	u.cannot("s", "read", "~/.ssh/key")
	u.cannot("s", "read", "~/work/.git/key")

	// One server swaps a folder that another was granted.
	u.confine("other", "[files]", `read = ["~/work/out"]`)
	u.can("s", "remove", "~/work/out")
	u.can("s", "symlink", "~/.ssh", "~/work/out")
	r := u.try("other", "read", "~/work/out/key")
	same(t, r.code, 125)
	holds(t, r.stderr, "now leads to", ".ssh", "corral approve other")
	holds(t, u.corral("approve", "other").stdout, "+ Reads", "-> "+u.path(".ssh"), "SSH keys")
}

// A running server swaps a mount point for a link as fast as it can, while launches go on.
func TestRacingSwapGainsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".ssh/key", "secret")
	u.write("work/out/key", "harmless")
	noError(t, os.Symlink(u.path(".ssh"), u.path("work/link")))
	u.confine("victim", "[files]", `read = ["~/work/out"]`)
	u.confine("racer", "[files]", `write = ["~/work"]`)
	racer := u.startCommand("corral", "exec", "racer", "--", "python3", "-c", `
import ctypes, os, time
os.chdir("work"); print(flush=True)
while True:
    ctypes.CDLL(None).renameat2(-100, b"out", -100, b"link", 2); time.sleep(0.004)`)
	racer.receive()
	refused := 0
	for range 40 {
		r := u.try("victim", "read", "~/work/out/key")
		lacks(t, r.stdout, "secret")
		if r.code == 125 {
			refused++
		}
	}
	if refused == 0 {
		t.Error("the race never met a launch")
	}
	noError(t, racer.cmd.Process.Kill())
}

func TestWorkspaceAndDirectory(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("src/one/a", "one")
	u.write("src/two/a", "two")
	u.write("elsewhere/a", "no")
	noError(t, os.Symlink("../elsewhere", u.path("src/link")))
	u.confine("s", "[files]", `workspace = { under = ["~/src"], write = true }`)
	u.dir = u.path("src/one")
	same(t, u.exec("s", "pwd").stdout, u.dir+"\n")
	u.can("s", "write", "new")
	u.cannot("s", "read", "~/src/two/a")

	u.setenv("CORRAL_WORKSPACE", u.path("src/two"))
	u.can("s", "read", "~/src/two/a")
	same(t, u.exec("s", "pwd").stdout, u.home+"\n")
	for _, place := range []string{"elsewhere", "src/link", "src/../elsewhere"} {
		u.setenv("CORRAL_WORKSPACE", u.home+"/"+place)
		u.cannot("s", "read", "~/elsewhere/a")
	}
	holds(t, u.corral("logs", "s", "--denied").stdout, "workspace", "not beneath", "through a link")

	// The workspace neither lifts a narrower grant, nor loses its protection to a wider one.
	u.write("src/one/.git/config", "")
	u.confine("mixed", "[files]", `write = ["~/src"]`, `read = ["~/src/two"]`, `workspace = { under = ["~/src"], write = true }`)
	u.setenv("CORRAL_WORKSPACE", u.path("src/two"))
	u.cannot("mixed", "write", "~/src/two/a")
	u.can("mixed", "write", "~/src/one/a")
	u.setenv("CORRAL_WORKSPACE", u.path("src/one"))
	u.cannot("mixed", "write", "~/src/one/.git/config")

	u.confine("fixed", `cwd = "~/src/two"`, "[files]", `read = ["~/src"]`)
	same(t, u.can("fixed", "read", "a"), "two")
}

func TestCorralBinaryStaysInPlace(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mkdir("tools/bin")
	u.mustRun("cp", u.lookPath("corral"), "tools/bin/corral")
	u.confine("s", "[files]", `write = ["~/tools"]`)
	for _, script := range []string{"rm tools/bin/corral", "mv tools/bin tools/old", "chmod 0 tools/bin/corral"} {
		same(t, u.run(u.path("tools/bin/corral"), "exec", "s", "--", "sh", "-c", script).code, 1)
	}
	same(t, u.exec("s", "rm", "tools/bin/corral").code, 0) // to another copy it is any file
}

func TestGrantOfEtcKeepsTheResolver(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s", "[files]", `read = ["/etc"]`)
	same(t, u.can("s", "read", "/etc/resolv.conf"), "nameserver 127.0.0.1")
	u.can("s", "read", "/etc/shells")
}

func TestToolchainsOutsideTheSystem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	script := func(name, text string) { noError(t, os.Chmod(u.write(name, text), 0o700)) }
	// An interpreter that needs a file beside it, as uv's Pythons and nvm's Nodes do.
	for name, prefix := range map[string]string{"python3": ".local/share/uv/python/cpython-3.13-linux", "node": ".nvm/versions/node/v22.0.0"} {
		script(prefix+"/bin/"+name, "#!/bin/sh\ncat "+u.write(prefix+"/lib/data", "from "+name)+"\n")
		script(".local/bin/"+name+"-server", "#!/usr/bin/env "+name+"\n")
		u.write(".local/share/keyrings/login", "secret")
		u.setenv("PATH", u.path(prefix+"/bin")+":"+u.path(".local/bin")+":"+suite.Path)
		u.profile(name, fmt.Sprintf("command = [%q]", name+"-server"))
		u.approve(name)
		u.setenv("PATH", suite.Path) // as a client has it
		same(t, u.exec(name, u.path(".local/bin/"+name+"-server")).stdout, "from "+name)
		same(t, u.exec(name, "cat", ".local/share/keyrings/login").code, 1)
		same(t, u.exec(name, "touch", prefix+"/lib/data").code, 1)
	}

	script("opt/helper", "#!/bin/sh\necho helped\n")
	u.confine("without")
	u.confine("with", "[files]", `programs = ["~/opt/helper"]`)
	same(t, u.exec("without", "helper").code, 125)
	same(t, u.exec("with", "helper").stdout, "helped\n")
}
