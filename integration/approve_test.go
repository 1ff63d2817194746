package integration

import (
	_ "embed"
	"os"
	"path/filepath"
	"testing"
)

func TestApprovalInATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["testserver", "-banner", "\u001b[1A\u202Ehidden\r"]`+"\n"+`owner = "a\u200Bb"`)
	for _, answer := range []string{"", "n", "yes please"} {
		term := u.terminal("corral approve s")
		shown := term.answer(answer)
		holds(t, shown, `$'\033[1A\342\200\256hidden\015'`, "a<U+200B>b", "run code")
		lacks(t, shown, "\x1b[1A", "\u202e")
		holds(t, term.rest(), "not approved")
		same(t, u.exec("s", "true").code, 125)
	}
	term := u.terminal("corral approve s")
	term.answer("y")
	holds(t, term.answer("y"), "tool echo (new)", "Returns its text.")
	u.finish(term)
	same(t, u.exec("s", "true").code, 0)
}

// finish waits for an approval to end well.
func (u *user) finish(term *terminal) {
	u.t.Helper()
	holds(u.t, term.rest(), "corral run")
}

func TestStoredFilesArePrivate(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	u.exec("s", "true")
	same(t, u.mustRun("find", u.path(".local"), "-perm", "/077"), "")
}

func TestWriteOverAnotherServersProgramIsFlagged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	noError(t, os.Chmod(u.write("tools/server", "#!/bin/sh\nexec cat\n"), 0o700))
	u.profile("other", `command = ["~/tools/server"]`)
	u.approve("other")
	u.profile("s", "command = [\"cat\"]\n[files]\nwrite = [\"~/tools\"]")
	holds(t, u.corral("approve", "s").stdout, `the program of the server "other"`)
}

//go:embed demo.sh
var demo string

func TestDemo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("CORRAL_DEMO_BIN", filepath.Dir(u.lookPath("corral")))
	out := u.mustRun("sh", u.write("demo.sh", demo))
	holds(t, out, "Approved", "buy milk", "id_ed25519: no such file", "BLOCKED", "SSH keys", "corral allow demo --host stats.example")
	lacks(t, out, "a dummy key\\n")
}
