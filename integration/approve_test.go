package integration

import (
	"corral/integration/harness"

	_ "embed"
	"os"
	"path/filepath"
	"testing"
)

func TestApprovalInATerminal(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Profile("s", `command = ["testserver", "-banner", "\u001b[1A\u202Ehidden\r"]`+"\n"+`owner = "a\u200Bb"`)
	for _, answer := range []string{"", "n", "yes please"} {
		term := u.Terminal("corral approve s")
		shown := term.Answer(answer)
		harness.Holds(t, shown, `$'\033[1A\342\200\256hidden\015'`, "a<U+200B>b", "run code")
		harness.Lacks(t, shown, "\x1b[1A", "\u202e")
		harness.Holds(t, term.Rest(), "not approved")
		harness.Same(t, u.Exec("s", "true").Code, 125)
	}
	term := u.Terminal("corral approve s")
	term.Answer("y")
	harness.Holds(t, term.Answer("y"), "  echo(", "Returns its text.")
	finish(u, term)
	harness.Same(t, u.Exec("s", "true").Code, 0)
}

// finish waits for an approval to end well.
func finish(u *harness.User, term *harness.Terminal) {
	u.T.Helper()
	harness.Holds(u.T, term.Rest(), "corral run")
}

func TestStoredFilesArePrivate(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	u.Exec("s", "true")
	harness.Same(t, u.MustRun("find", u.Path(".local"), "-perm", "/077"), "")
}

func TestWriteOverAnotherServersProgramIsFlagged(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	harness.NoError(t, os.Chmod(u.Write("tools/server", "#!/bin/sh\nexec cat\n"), 0o700))
	u.Profile("other", `command = ["~/tools/server"]`)
	u.Approve("other")
	u.Profile("s", "command = [\"cat\"]\n[files]\nwrite = [\"~/tools\"]")
	harness.Holds(t, u.Corral("approve", "s").Stdout, `the program of the server "other"`)
}

//go:embed demo.sh
var demo string

func TestDemo(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Setenv("CORRAL_DEMO_BIN", filepath.Dir(u.LookPath("corral")))
	out := u.MustRun("sh", u.Write("demo.sh", demo))
	harness.Holds(t, out, "Approved", "buy milk", "id_ed25519: no such file", "BLOCKED", "SSH keys", "corral allow demo --host stats.example")
	harness.Lacks(t, out, "a dummy key\\n")
}
