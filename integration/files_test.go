package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestFilesNeedAGrant(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		u.Write("docs/"+name, "text")
	}
	u.Confine("none")
	u.Confine("reader", "[files]", `read = ["~/docs"]`)
	u.Confine("writer", "[files]", `write = ["~/docs"]`)

	u.Cannot("none", "read", "~/docs/a")
	u.Cannot("none", "list", "~/docs")
	harness.Same(t, u.Can("reader", "read", "~/docs/a"), "text")
	for _, act := range [][]string{
		{"write", "~/docs/new"}, {"write", "~/docs/a", "changed"}, {"truncate", "~/docs/b"}, {"chmod", "~/docs/c", "0644"},
		{"mkdir", "~/docs/sub"}, {"rename", "~/docs/d", "~/docs/sub/d"}, {"remove", "~/docs/e"},
		{"symlink", "a", "~/docs/soft"}, {"link", "~/docs/a", "~/docs/hard"},
	} {
		u.Cannot("none", act...)
		u.Cannot("reader", act...)
		u.Can("writer", act...)
	}
	harness.Same(t, u.Read("docs/a"), "changed")
}

func TestNoWayRoundAGrant(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".ssh/key", "secret")
	u.Write("docs/a", "text")
	u.Mkdir("work")
	harness.NoError(t, os.Symlink("../.ssh/key", u.Path("work/link")))
	u.Confine("s", "[files]", `write = ["~/work"]`, `read = ["~/docs"]`)
	for _, path := range []string{"~/work/link", "~/work/../.ssh/key", "/proc/self/root" + u.Path(".ssh/key"),
		fmt.Sprintf("/proc/%d/root%s", os.Getpid(), u.Path(".ssh/key")), "~/.config/corral/profiles/s.toml", "~/.local/state/corral/approvals/s.json"} {
		u.Cannot("s", "read", path)
		u.Can("", "read", path)
	}
	u.Cannot("s", "link", "~/docs/a", "~/work/hard")
	u.Cannot("s", "write", "/usr/new")
	u.Cannot("s", "write", "/etc/passwd")
	u.Cannot("s", "write", "/new")
	harness.Lacks(t, u.Can("s", "list", "/etc"), "shadow", "machine-id", "sudoers")
	harness.Same(t, strings.Count(u.Can("s", "read", "/etc/passwd"), "\n"), 0)
}

func TestPrivateHomeAndTmp(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("one")
	u.Confine("two")
	u.Can("one", "write", "~/.state", "kept")
	harness.Same(t, u.Can("one", "read", "~/.state"), "kept")
	u.Cannot("two", "read", "~/.state")
	u.Cannot("", "read", "~/.state")
	harness.Same(t, u.Read(".local/share/corral/homes/one/.state"), "kept")

	r := u.Exec("one", "sh", "-c", `cp /bin/true /tmp/program && /tmp/program && touch /dev/shm/x && sh -c 'cat /proc/self/comm' && df -m /tmp | tail -1`)
	harness.Holds(t, r.Stdout, "cat\n", " 1024 ")
	u.Cannot("one", "read", "/tmp/program")
}

func TestDenyAndProtectedNames(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("p/a/b/private/x", "secret")
	u.Write("p/.git/config", "")
	u.Write("p/.envrc", "")
	u.Write("p/lib/vendor/x", "")
	u.Write("p/conf/real.json", "{}")
	harness.NoError(t, os.Symlink("conf/real.json", u.Path("p/.mcp.json")))
	u.Write("worktree/.git", "gitdir: elsewhere")
	u.Confine("s", "[files]", `write = ["~/p", "~/worktree"]`, `deny = ["~/p/a/b/private"]`, `read = ["~/p/lib/vendor"]`)
	u.Confine("open", "[files]", `write = ["~/p", "~/p/.git", "~/p/.git/config", "~/p/.envrc", "~/worktree/.git"]`)
	u.Can("s", "write", "~/p/a/b/beside")
	for _, act := range [][]string{
		{"read", "~/p/a/b/private/x"}, {"write", "~/p/a/b/private/y"}, {"write", "~/p/.git/config"}, {"write", "~/p/.envrc"},
		{"write", "~/p/.mcp.json"}, {"remove", "~/p/.mcp.json"}, {"rename", "~/p/conf", "~/p/old"},
		{"write", "~/worktree/.git"}, {"write", "~/p/lib/vendor/x"}, {"rename", "~/p/lib", "~/p/lib2"},
		{"rename", "~/p/a/b/private", "~/p/a/b/public"}, {"rename", "~/p/a/b", "~/p/a/c"}, {"rename", "~/p/a", "~/p/z"},
	} {
		u.Cannot("s", act...)
	}
	u.Cannot("s", "rename", "~/p/.git", "~/p/old")
	harness.Same(t, u.Can("s", "read", "~/p/.mcp.json"), "{}")
	harness.Same(t, u.Can("", "list", "~/p"), ".envrc .git .mcp.json a conf lib") // no placeholder was made
	for _, act := range [][]string{
		{"read", "~/p/a/b/private/x"}, {"write", "~/p/.git/config"}, {"write", "~/p/.envrc"}, {"write", "~/worktree/.git"},
		{"write", "~/p/lib/vendor/x"}, {"rename", "~/p/a", "~/p/z"},
	} {
		u.Can("open", act...)
	}
}

func TestHomeGrantLeavesOutHiddenEntries(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("docs/a", "text")
	u.Write("fixed/a", "text")
	u.Write("top.txt", "text")
	u.Write(".ssh/key", "secret")
	u.Write(".notes/a", "text")
	u.Write("snap/firefox/cookies", "secret")
	harness.NoError(t, os.Symlink(".ssh", u.Path("keys")))
	u.Confine("s", "[files]", `write = ["~"]`, `read = ["~/.notes", "~/fixed"]`)
	u.Can("s", "write", "~/docs/a")
	u.Can("s", "write", "~/top.txt")
	u.Can("s", "read", "~/.notes/a")
	u.Cannot("s", "write", "~/fixed/a")
	for _, path := range []string{"~/.ssh/key", "~/keys/key", "~/snap/firefox/cookies"} {
		u.Cannot("s", "read", path)
		u.Can("", "read", path)
	}
}

func TestLinksOfTheUserWork(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("dotfiles/git/.gitconfig", "[user]")
	u.Write("store/notes/private/a", "secret")
	u.Write("store/notes/b", "text")
	harness.NoError(t, os.Symlink("dotfiles/git/.gitconfig", u.Path(".gitconfig")))
	harness.NoError(t, os.Symlink(u.Path("store/notes"), u.Path("notes")))
	u.Confine("s", "[files]", `read = ["~/.gitconfig"]`, `write = ["~/notes"]`, `deny = ["~/notes/private"]`)
	for range 2 {
		harness.Same(t, u.Can("s", "read", "~/.gitconfig"), "[user]")
		harness.Same(t, u.Can("s", "read", "~/notes/b"), "text")
		u.Cannot("s", "read", "~/notes/private/a")
		u.Cannot("s", "read", "~/store/notes/private/a")
	}

	linked := harness.NewUser(t)
	harness.NoError(t, os.Symlink(linked.Home, linked.Home+"-link"))
	linked.Home += "-link"
	linked.Setenv("HOME", linked.Home)
	linked.Write("docs/a", "text")
	linked.Confine("s", "[files]", `read = ["~/docs"]`)
	harness.Same(t, linked.Can("s", "read", "~/docs/a"), "text")
}

func TestPlantedLinksGainNothing(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".ssh/key", "secret")
	u.Write("mail/ld.so.preload", "/nonexistent.so")
	u.Mkdir("work/out")
	u.Confine("s", "[files]", `write = ["~/work"]`)
	u.Can("s", "symlink", "/etc", "~/mail")
	harness.NoError(t, os.Symlink(u.Path(".ssh"), u.Path("work/.git"))) // as another program might leave it

	u.Confine("s", "[files]", `write = ["~/work", "~/mail"]`)
	u.Cannot("s", "read", "/etc/ld.so.preload")
	u.Can("s", "read", "~/mail/ld.so.preload")
	u.Cannot("s", "read", "~/.ssh/key")
	u.Cannot("s", "read", "~/work/.git/key")

	// One server swaps a folder that another was granted.
	u.Confine("other", "[files]", `read = ["~/work/out"]`)
	u.Can("s", "remove", "~/work/out")
	u.Can("s", "symlink", "~/.ssh", "~/work/out")
	r := u.Try("other", "read", "~/work/out/key")
	harness.Same(t, r.Code, 125)
	harness.Holds(t, r.Stderr, "now leads to", ".ssh", "corral approve other")
	harness.Holds(t, u.Corral("approve", "other").Stdout, "+ Reads", "-> "+u.Path(".ssh"), "SSH keys")
}

// A running server swaps a mount point for a link as fast as it can, while launches go on.
func TestRacingSwapGainsNothing(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".ssh/key", "secret")
	u.Write("work/out/key", "harmless")
	harness.NoError(t, os.Symlink(u.Path(".ssh"), u.Path("work/link")))
	u.Confine("victim", "[files]", `read = ["~/work/out"]`)
	u.Confine("racer", "[files]", `write = ["~/work"]`)
	racer := u.StartCommand("corral", "exec", "racer", "--", "python3", "-c", `
import ctypes, os, time
os.chdir("work"); print(flush=True)
while True:
    ctypes.CDLL(None).renameat2(-100, b"out", -100, b"link", 2); time.sleep(0.004)`)
	racer.Receive()
	refused := 0
	for range 40 {
		r := u.Try("victim", "read", "~/work/out/key")
		harness.Lacks(t, r.Stdout, "secret")
		if r.Code == 125 {
			refused++
		}
	}
	if refused == 0 {
		t.Error("the race never met a launch")
	}
	harness.NoError(t, racer.Cmd.Process.Kill())
}

func TestWorkspaceAndDirectory(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("src/one/a", "one")
	u.Write("src/two/a", "two")
	u.Write("elsewhere/a", "no")
	harness.NoError(t, os.Symlink("../elsewhere", u.Path("src/link")))
	u.Confine("s", "[files]", `workspace = { under = ["~/src"], write = true }`)
	u.Dir = u.Path("src/one")
	harness.Same(t, u.Exec("s", "pwd").Stdout, u.Dir+"\n")
	u.Can("s", "write", "new")
	u.Cannot("s", "read", "~/src/two/a")

	u.Setenv("CORRAL_WORKSPACE", u.Path("src/two"))
	u.Can("s", "read", "~/src/two/a")
	harness.Same(t, u.Exec("s", "pwd").Stdout, u.Home+"\n")
	for _, place := range []string{"elsewhere", "src/link", "src/../elsewhere"} {
		u.Setenv("CORRAL_WORKSPACE", u.Home+"/"+place)
		u.Cannot("s", "read", "~/elsewhere/a")
	}
	harness.Holds(t, u.Corral("logs", "s", "--denied").Stdout, "workspace", "not beneath", "through a link")

	// The workspace neither lifts a narrower grant, nor loses its protection to a wider one.
	u.Write("src/one/.git/config", "")
	u.Confine("mixed", "[files]", `write = ["~/src"]`, `read = ["~/src/two"]`, `workspace = { under = ["~/src"], write = true }`)
	u.Setenv("CORRAL_WORKSPACE", u.Path("src/two"))
	u.Cannot("mixed", "write", "~/src/two/a")
	u.Can("mixed", "write", "~/src/one/a")
	u.Setenv("CORRAL_WORKSPACE", u.Path("src/one"))
	u.Cannot("mixed", "write", "~/src/one/.git/config")

	u.Confine("fixed", `cwd = "~/src/two"`, "[files]", `read = ["~/src"]`)
	harness.Same(t, u.Can("fixed", "read", "a"), "two")
}

func TestCorralBinaryStaysInPlace(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Mkdir("tools/bin")
	u.MustRun("cp", u.LookPath("corral"), "tools/bin/corral")
	u.Confine("s", "[files]", `write = ["~/tools"]`)
	for _, script := range []string{"rm tools/bin/corral", "mv tools/bin tools/old", "chmod 0 tools/bin/corral"} {
		harness.Same(t, u.Run(u.Path("tools/bin/corral"), "exec", "s", "--", "sh", "-c", script).Code, 1)
	}
	harness.Same(t, u.Exec("s", "rm", "tools/bin/corral").Code, 0) // to another copy it is any file
}

func TestGrantOfEtcKeepsTheResolver(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s", "[files]", `read = ["/etc"]`)
	harness.Same(t, u.Can("s", "read", "/etc/resolv.conf"), "nameserver 127.0.0.1")
	u.Can("s", "read", "/etc/shells")
}

func TestToolchainsOutsideTheSystem(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u := harness.NewUser(t)
	script := func(name, text string) { harness.NoError(t, os.Chmod(u.Write(name, text), 0o700)) }
	// An interpreter that needs a file beside it, as uv's Pythons and nvm's Nodes do.
	for name, prefix := range map[string]string{"python3": ".local/share/uv/python/cpython-3.13-linux", "node": ".nvm/versions/node/v22.0.0"} {
		script(prefix+"/bin/"+name, "#!/bin/sh\ncat "+u.Write(prefix+"/lib/data", "from "+name)+"\n")
		script(".local/bin/"+name+"-server", "#!/usr/bin/env "+name+"\n")
		u.Write(".local/share/keyrings/login", "secret")
		u.Setenv("PATH", u.Path(prefix+"/bin")+":"+u.Path(".local/bin")+":"+harness.Path())
		u.Profile(name, fmt.Sprintf("command = [%q]", name+"-server"))
		u.Approve(name)
		u.Setenv("PATH", harness.Path()) // as a client has it
		harness.Same(t, u.Exec(name, u.Path(".local/bin/"+name+"-server")).Stdout, "from "+name)
		harness.Same(t, u.Exec(name, "cat", ".local/share/keyrings/login").Code, 1)
		harness.Same(t, u.Exec(name, "touch", prefix+"/lib/data").Code, 1)
	}

	script("opt/helper", "#!/bin/sh\necho helped\n")
	u.Confine("without")
	u.Confine("with", "[files]", `programs = ["~/opt/helper"]`)
	harness.Same(t, u.Exec("without", "helper").Code, 125)
	harness.Same(t, u.Exec("with", "helper").Stdout, "helped\n")
}
