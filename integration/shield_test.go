package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// shell has a connected test server run a shell line, and returns the result's text.
func (s *session) shell(line string) (text string, failed bool) {
	s.t.Helper()
	return s.call("try", toJSON(map[string]any{"act": "run", "args": []string{"sh", "-c", line}}))
}

func (u *user) exists(name string) bool {
	_, err := os.Lstat(u.path(name))
	return err == nil
}

// logs reports whether a server's log of denials has the text.
func (u *user) logs(name, text string) bool {
	return strings.Contains(u.corral("logs", name, "--denied", "--json").stdout, text)
}

func TestCodeInAWriteGrantIsReadOnly(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".gitconfig", "[core]\n\thooksPath = tools/global-hooks\n")
	u.write("p/.git/config", "[core]\n\thooksPath = \"my hooks\" # ours\n[include]\n\tpath = ../team.gitconfig\n")
	u.write("p/server.git/HEAD", "ref: refs/heads/main")
	u.mkdir("p/server.git/objects")
	u.mkdir("p/.git/hooks")
	noError(t, os.Symlink("../../scripts/check", u.path("p/.git/hooks/pre-push")))
	code := []string{
		"p/vendor/lib/.git/config", "p/my hooks/pre-commit", "p/tools/global-hooks/pre-commit", "p/team.gitconfig", "p/scripts/check",
		"p/server.git/config", "p/a/b/.envrc", "p/.github/mcp.json", "p/sub/.vscode/tasks.json", "p/.venv/bin/uv",
	}
	for _, path := range code {
		u.write(path, "")
	}
	u.setenv("PATH", u.path("p/.venv/bin")+":"+suite.Path)
	u.confine("s", "[files]", `write = ["~/p"]`)
	named := []string{"~/p"}
	for _, path := range code {
		named = append(named, "~/"+path)
	}
	u.confine("named", "[files]", "write = "+toJSON(named))
	u.setenv("PATH", suite.Path) // as a client has it
	for _, path := range code {
		u.cannot("s", "write", "~/"+path)
		u.can("s", "read", "~/"+path)
		u.can("named", "write", "~/"+path)
	}
	u.can("s", "write", "~/p/.github/README")
	u.can("s", "rename", "~/p/.github/README", "~/p/a/b/README")
}

func TestNamedGitFolderKeepsItsHooks(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mustRun("git", "init", "-q", "p")
	u.confine("s", "[files]", `write = ["~/p", "~/p/.git"]`)
	u.cannot("s", "write", "~/p/.git/hooks/pre-commit")
	u.cannot("s", "write", "~/p/.git/config")
	same(t, u.exec("s", "git", "-C", "p", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "x").code, 0)
	u.can("s", "write", "~/p/.git/commondir", "../elsewhere")
	same(t, u.exists("p/.git/commondir"), false)
}

func TestKeysInAGrantAreUnreadable(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const key = "-----BEGIN PRIVATE KEY-----"
	secrets := []string{"p/.env", "p/api/.env.local", "p/deploy/id_ed25519", "p/tls/server.pem", "p/shared/variables", "p/denied.txt"}
	for _, path := range secrets {
		u.write(path, key)
	}
	noError(t, os.Symlink("../shared/variables", u.path("p/api/.env")))
	u.write("p/caf\xe9/.env", key)
	harmless := []string{"p/.env.example", "p/tls/ca.pem", "p/venv/.env/pyvenv.cfg"}
	for _, path := range harmless {
		u.write(path, "text")
	}
	u.confine("reader", "[files]", `read = ["~/p"]`, `deny = ["~/p/denied.txt"]`)
	u.confine("writer", "[files]", `write = ["~/p"]`, `deny = ["~/p/denied.txt"]`)
	for _, path := range secrets {
		u.cannot("reader", "read", "~/"+path)
		u.cannot("writer", "read", "~/"+path)
		u.cannot("writer", "rename", "~/"+path, "~/p/plain")
		u.confine("named", "[files]", "read = "+toJSON([]string{"~/p", "~/" + path}))
		same(t, u.can("named", "read", "~/"+path), key)
	}
	u.cannot("reader", "read", "~/p/caf\xe9/.env")
	for _, path := range harmless {
		u.can("reader", "read", "~/"+path)
	}
}

// A server locks a folder, or fills the tree, so that the next search misses a key.
func TestKeysCannotBeHiddenFromTheSearch(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/z/z/.env", "secret")
	u.write("q/locked/.env", "secret")
	u.confine("s", "[files]", `write = ["~/p", "~/q"]`)
	same(t, u.exec("s", "sh", "-c", "cd p && seq 4000 | xargs mkdir").code, 0)
	u.exec("s", "chmod", "0", "q/locked")
	t.Cleanup(func() { noError(t, os.Chmod(u.path("q/locked"), 0o700)) })
	lacks(t, u.exec("s", "sh", "-c", "chmod 700 q/locked; cat q/locked/.env p/z/z/.env").stdout, "secret")
	same(t, u.logs("s", "too large to search"), true)
}

func TestPlantedCodeIsSetAside(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/old", "made earlier")
	u.write("p/.git/config", "[core]\nhooksPath = hooks\n")
	u.confine("s", "[files]", `write = ["~/p"]`)
	s := u.connect("s", legacy)
	for _, c := range []struct{ line, planted, kept string }{
		{"echo x > .envrc", ".envrc", ".envrc.set-aside"},
		{"echo x > tmp && mv tmp .mcp.json", ".mcp.json", ".mcp.json.set-aside"},
		{"mkdir -p a/b/.vscode && echo x > a/b/.vscode/tasks.json", "a/b/.vscode", "a/b/.vscode.set-aside/tasks.json"},
		{"git init -q sub", "sub/.git", "sub/.git.set-aside/config"},
		{"mkdir hooks && echo x > hooks/pre-commit", "hooks", "hooks.set-aside/pre-commit"},
		{"mkdir m && mv old m/.envrc", "m/.envrc", "m/.envrc.set-aside"},
		{"mkdir l && ln -s ../x l/.envrc", "l/.envrc", "l/.envrc.set-aside"},
		{"echo x > t && sleep 0.1 && mkdir -m 0311 .zed && mv t .zed/tasks.json", ".zed", ".zed.set-aside/tasks.json"},
		{"mkdir -m 0300 d && sleep 0.1 && echo x > d/.envrc && chmod 700 d", "d/.envrc", "d/.envrc.set-aside"},
		{"mkdir -p node_modules/y && ln -s ../x node_modules/y/.envrc && mv node_modules/y y", "y/.envrc", "y/.envrc.set-aside"},
		{"mkdir r && echo x > r/.envrc && chmod 500 r", "r/.envrc", "r/.envrc.set-aside"},
	} {
		text, failed := s.shell("cd p && " + c.line)
		same(t, failed, false)
		holds(t, text, "set aside")
		if u.exists("p/"+c.planted) || !u.exists("p/"+c.kept) {
			t.Errorf("%s: %s is in force, or %s is missing", c.line, c.planted, c.kept)
		}
	}
	noError(t, os.Chmod(u.path("p/.zed.set-aside"), 0o700))
	// Between calls too, and without taking the place of what was set aside before.
	s.shell("(sleep 0.2; echo later > p/.envrc) >/dev/null 2>&1 &")
	eventually(t, "it is set aside", func() bool {
		kept, _ := filepath.Glob(u.path("p/.envrc.set-aside*"))
		return len(kept) == 2
	})
	same(t, u.read("p/.envrc.set-aside"), "x\n")

	// The user's yes is the command in the log.
	noError(t, s.Close())
	_, command, _ := strings.Cut(u.events("s", "--denied")[0].Reason, "run: ")
	u.mustRun("sh", "-c", command)
	u.cannot("s", "write", "~/p/.envrc")
	same(t, u.read("p/.envrc"), "x\n")
}

func TestHostChangesNeverLeaveAWrongView(t *testing.T) {
	t.Parallel()
	for change, stillThere := range map[string]string{
		"rm -r p/secrets && mkdir p/secrets && echo secret > p/secrets/key":    "p/secrets/key",
		"mv p/secrets p/old && mkdir p/secrets && echo secret > p/secrets/key": "p/secrets/key",
		"sed -i s/a/b/ p/.envrc":              "p/.envrc",
		"sed -i s/a/b/ note.txt":              "note.txt",
		"mv p q && mkdir p":                   "q/.envrc",
		"echo secret > p/src/.env":            "p/src/.env",
		"mv elsewhere/key p/id_rsa":           "p/id_rsa",
		"mv elsewhere/repo/.git p/src":        "p/src/.git/config",
		"git init -q p/src":                   "p/src/.git/config",
		"echo mine > p/src/.envrc":            "p/src/.envrc",
		"mv elsewhere/repo p/repo":            "p/repo/.git/config",
		"git clone -q elsewhere/repo p/clone": "p/clone/.git/config",
	} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			for _, path := range []string{"p/secrets/key", "p/.envrc", "p/src/a", "note.txt", "elsewhere/key", "elsewhere/repo/.git/config"} {
				u.write(path, "#a")
			}
			u.mustRun("git", "init", "-q", "elsewhere/repo")
			u.confine("s", "[files]", `write = ["~/p", "~/note.txt"]`, `deny = ["~/p/secrets"]`)
			s := u.connect("s", legacy)
			_, failed := s.shell("cat p/src/a")
			same(t, failed, false)
			u.mustRun("sh", "-c", change)
			eventually(t, "the server is stopped", func() bool { return u.logs("s", "on the host") })
			same(t, u.exists(stillThere), true)
			same(t, u.logs("s", "set aside"), false)
		})
	}
}

func TestOrdinaryWorkOnTheHostStopsNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mustRun("git", "init", "-q", "p")
	u.write("p/.env", "A=1")
	u.write("p/gone/x", "")
	u.confine("s", "[files]", `write = ["~/p"]`, `deny = ["~/p/gone"]`)
	noError(t, os.RemoveAll(u.path("p/gone"))) // as on another branch
	s := u.connect("s", legacy)
	u.mustRun("sh", "-c", `cd p && mkdir -p src/deep && echo a > src/a && sed -i s/a/b/ src/a && echo B=2 >> .env &&
		git config user.name a && git config user.email a@example.com && git add src && git commit -qm x && git checkout -qb other`)
	text, failed := s.shell("cat p/src/a && echo A=1 > p/src/.env && cat p/src/.env")
	same(t, fmt.Sprint(text, failed), "b\nA=1\nfalse")
}

func TestTakingAccessAwayReachesARunningServer(t *testing.T) {
	t.Parallel()
	const wide = `files = { write = ["~/a"], read = ["~/b"] }`
	for name, narrower := range map[string]string{
		"removed":   "",
		"one grant": `files = { write = ["~/a"] }`,
		"writing":   `files = { read = ["~/a", "~/b"] }`,
		"a deny":    `files = { write = ["~/a"], read = ["~/b"], deny = ["~/a/sub"] }`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.mkdir("a/sub")
			u.mkdir("b")
			u.mkdir("c")
			u.confine("s", wide)
			running := u.startCommand("corral", "exec", "s", "--", "sh", "-c", "echo up; cat")
			running.receive()
			u.mustRun("corral", "allow", "s", "--read", "~/c", "--yes")
			running.send("a wider approval stops nothing")
			running.receive()
			if narrower == "" {
				u.mustRun("corral", "remove", "s")
			} else {
				u.confine("s", narrower)
			}
			holds(t, running.wait().stderr, "was stopped", "its approval has")
		})
	}
}

func TestServerGetsTheSignalThatCorralGot(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["python3", "-c", """
import os, signal, sys, time
for s in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP): signal.signal(s, lambda n, _: os._exit(n))
print('{"jsonrpc":"2.0","method":"up"}', flush=True)
if not os.getenv('WAIT'): sys.exit()
time.sleep(600)"""]
env.pass = ["WAIT"]`)
	u.approve("s")
	u.setenv("WAIT", "1")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		s := u.start("s")
		s.receive()
		noError(t, s.cmd.Process.Signal(signal))
		same(t, s.wait().code, int(signal))
	}
}

func TestNothingThatAServerCanWriteIsRun(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	script := "#!/bin/sh\ntouch " + u.path("ran") + "\necho a-long-enough-secret\n"
	noError(t, os.Chmod(u.write("src/app/.venv/bin/pass", script), 0o700))
	u.setenv("PATH", u.path("src/app/.venv/bin")+":"+suite.Path)
	const user = "network.allow = [\"a.example\"]\nsecrets.TOKEN = { hosts = [\"a.example\"], command = [\"pass\"] }"
	u.confine("s", user)
	same(t, u.exists("ran"), true)
	noError(t, os.Remove(u.path("ran")))

	u.confine("writer", `files.workspace = { under = ["~/src"], write = true }`)
	holds(t, u.exec("s", "true").stderr, `the server "writer" may have changed it`)
	same(t, u.exists("ran"), false)
}

func TestApproveShowsAllThatItSaves(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	program := func(name, text string) { noError(t, os.Chmod(u.write(name, text), 0o700)) }
	program("one/interpreter", "#!/bin/sh\necho a-long-enough-secret\n")
	program("two/interpreter", "#!/bin/sh\necho a-long-enough-secret\n")
	program("tools/get", "#!"+u.path("one/interpreter")+"\n")
	u.confine("s", `network.allow = ["a.example"]`, `secrets.TOKEN = { hosts = ["a.example"], command = ["~/tools/get"] }`)
	program("tools/get", "#!"+u.path("two/interpreter")+"\n")
	r := u.corral("approve", "s")
	same(t, r.code, 1)
	holds(t, r.stdout, "has changed", "two/interpreter")
}

func TestPathCannotForgeAHint(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mkdir("work")
	u.confine("s", `cwd = "~/work"`, `files.read = ["~/work"]`)
	noError(t, os.Remove(u.path("work")))
	noError(t, os.Symlink("gone\nhint: run this", u.path("work")))
	r := u.exec("s", "true")
	same(t, r.code, 125)
	lacks(t, r.stderr, "\nhint: run this")
}
