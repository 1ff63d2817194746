package plan

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"corral/launcher/install"
	"corral/launcher/state"
	"corral/profiles"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30") // each works on real files
	os.Exit(m.Run())
}

// testDirs makes a home with a few folders in it.
func testDirs(t *testing.T) state.Dirs {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{"a/inner", "b"} {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return state.Dirs{Home: home, Config: home + "/.config/corral", State: home + "/.state/corral", Data: home + "/.data/corral"}
}

func noVariables(string) (string, bool) { return "", false }

// parse reads a profile whose lines are parted by "; ". Its command is /bin/true unless it has one.
func parse(t *testing.T, text string) profiles.Profile {
	t.Helper()
	if !strings.HasPrefix(text, "command") {
		text = `command = ["/bin/true"]; ` + text
	}
	profile, err := profiles.Parse("p", []byte(strings.ReplaceAll(text, "; ", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

func resolve(t *testing.T, dirs state.Dirs, text string) *Plan {
	t.Helper()
	p, err := NewPlan(dirs, "p", parse(t, text), nil, noVariables)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWithdraws(t *testing.T) {
	dirs := testDirs(t)
	const under = `files.workspace.under = ["~/a"]`
	const secret = `network.allow = ["api.example.com"]; secrets.KEY.hosts = ["api.example.com"]`
	for _, c := range []struct{ earlier, later, want string }{
		{`files.read = ["~/a"]`, `files.read = ["~/a", "~/b"]`, ""},
		{`files.read = ["~/a"]`, `files.write = ["~/a"]`, ""},
		{`files.read = ["~/a"]; files.deny = ["~/a/inner"]`, `files.read = ["~/a"]`, ""},
		{`network.allow = ["example.com"]`, ``, ""},
		{`files.read = ["~/a"]`, ``, `"~/a"`},
		{`files.write = ["~/a"]`, `files.read = ["~/a"]`, `"~/a"`},
		{`files.write = ["~/a"]`, `files.write = ["~/a"]; files.read = ["~/a/inner"]`, `"~/a/inner"`},
		{`files.read = ["~/a"]`, `files.read = ["~/a"]; files.deny = ["~/a/inner"]`, `"~/a/inner"`},
		{under + `; files.workspace.write = true`, under, "writing the workspace"},
		{``, `command = ["/bin/true", "x"]`, "its command"},
		{`files.programs = ["/bin/false"]`, ``, "a helper program"},
		{`env.pass = ["A"]`, ``, "a variable"},
		{`env.set.A = "1"`, `env.set.A = "2"`, "the variable A"},
		{``, `limits.processes = 77`, "its limits"},
		{secret, secret + `; secrets.KEY.methods = ["GET"]`, "the secret KEY"},
	} {
		got := resolve(t, dirs, c.earlier).Withdraws(resolve(t, dirs, c.later))
		if want := strings.Replace(c.want, "~", dirs.Home, 1); got != want {
			t.Errorf("from %s to %s: got %q, want %q", c.earlier, c.later, got, want)
		}
	}
}

func TestPinHoldsWhileTheCommandAsksForIt(t *testing.T) {
	dirs := testDirs(t)
	old := resolve(t, dirs, `command = ["npx", "acme-mcp"]`)
	old.Package = &install.Package{Key: old.Request().Key(), Name: "acme-mcp", Version: "1.0.0", Dir: dirs.Home + "/gone"}
	old.Release = releaseOf(old.Package)
	for command, stays := range map[string]bool{
		`["npx", "acme-mcp", "--verbose"]`: true,
		`["npx", "acme-mcp@2.0.0"]`:        false,
		`["uvx", "acme-mcp"]`:              false,
		`["/bin/true"]`:                    false,
	} {
		next, err := Renew(dirs, "p", parse(t, "command = "+command), old, noVariables)
		if err != nil {
			t.Fatal(err)
		}
		if (next.Release != nil) != stays || (next.Package != nil) != stays {
			t.Errorf("%s: pinned to %v", command, next.Release)
		}
		if stays && next.Program != "" {
			t.Errorf("%s would run %s from a package that has gone", command, next.Program)
		}
	}
}

func TestWideningResolvesNothingAnew(t *testing.T) {
	dirs := testDirs(t)
	link := dirs.Home + "/link"
	if err := os.Symlink("a", link); err != nil {
		t.Fatal(err)
	}
	old := resolve(t, dirs, `files.read = ["~/link"]`)
	profile := parse(t, `files.read = ["~/link", "~/b"]`)
	if _, err := old.Widen(dirs, profile, nil); err != nil || len(old.Real) != 1 {
		t.Fatalf("got %v, and the old plan has %v", err, old.Real)
	}
	if err := errors.Join(os.Remove(link), os.Symlink("b", link)); err != nil {
		t.Fatal(err)
	}
	if _, err := old.Widen(dirs, profile, nil); err == nil {
		t.Error("a link that was moved is approved along with the addition")
	}
}

func TestPolicyHasOnlyNamedVariables(t *testing.T) {
	dirs := testDirs(t)
	p := resolve(t, dirs, `env.pass = ["WANTED"]`)
	files, err := p.Access(dirs, Place{})
	if err != nil {
		t.Fatal(err)
	}
	policy, err := p.Policy(dirs, files, Lookup(noVariables).Over(map[string]string{"WANTED": "1", "OTHER": "2"}))
	if err != nil || !slices.Contains(policy.Env, "WANTED=1") || slices.Contains(policy.Env, "OTHER=2") {
		t.Errorf("got %q, %v", policy.Env, err)
	}
}
