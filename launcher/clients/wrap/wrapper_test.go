package wrap

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"corral/launcher/clients"
	"corral/launcher/plan"
	"corral/launcher/review"
	"corral/launcher/state"
	"corral/launcher/term"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// scratch returns a Wrapper in an empty home. Its user has these variables, and no terminal.
func scratch(t *testing.T, env map[string]string) Wrapper {
	t.Helper()
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = null.Close() })
	home := realPath(t.TempDir())
	return New(review.Review{
		Screen: term.NewScreen(null, null),
		Dirs: state.Dirs{
			Home:   home,
			Config: home + "/.config/corral",
			State:  home + "/.local/state/corral",
			Data:   home + "/.local/share/corral",
		},
		Lookup: func(name string) (string, bool) {
			value, set := env[name]
			return value, set
		},
		Place: plan.Place{Dir: home + "/project"},
	})
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := state.WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
	return path
}

func link(t *testing.T, target, path string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func draftOf(t *testing.T, w Wrapper, command ...string) *draft {
	t.Helper()
	d, err := w.newDraft(clients.Client{}, clients.Entry{Name: "notes", Command: command})
	if err != nil {
		t.Fatal(err)
	}
	return d
}
