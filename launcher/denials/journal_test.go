package denials

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/observe"
)

// testJournal is that of a server which can read ~/src/p.
func testJournal(t *testing.T) (*Journal, state.Dirs) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dirs := state.Dirs{Home: home, Config: home + "/.config/corral", State: home + "/.state/corral", Data: home + "/.data/corral"}
	for name := range strings.FieldsSeq("src/p/main.go docs/a.txt .ssh/id_rsa .bashrc .gitconfig .acme/settings private/old") {
		if err := state.WriteFile(filepath.Join(home, name), nil); err != nil {
			t.Fatal(err)
		}
	}
	profile, err := profiles.Parse("p", []byte("command = [\"/bin/true\"]\nfiles.read = [\"~/src/p\"]"))
	if err != nil {
		t.Fatal(err)
	}
	approved, err := plan.NewPlan(dirs, "p", profile, nil, func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	files, err := approved.Access(dirs, plan.Place{})
	if err != nil {
		t.Fatal(err)
	}
	log := audit.Open(dirs.Logs(), "p", func(err error) { t.Error(err) })
	t.Cleanup(func() { log.Close() })
	return New(log, approved, files, home+"/private"), dirs
}

func fileDenial(action, path string) sandbox.Denial {
	return sandbox.Denial{Kind: audit.File, Action: action, Target: path, Reason: observe.NotGranted, Fix: path}
}

func TestWhatARefusalMeans(t *testing.T) {
	j, dirs := testJournal(t)
	const routine, noOffer, sensitive = "routine", "no offer", "sensitive"
	for _, c := range []struct{ action, path, want string }{
		{"read", "~/src/package.json", routine},
		{"stat", "~/node_modules/x/index.js", routine},
		{"read", "/etc/os-release", routine},
		{"stat", "~/.config", routine},
		{"write", "~/.absent/deep/er", routine},
		{"write", "~/src/p/__pycache__/x.pyc", routine},
		{"write", "/proc/12/oom_score_adj", routine},
		{"read", "~/docs/package.json", noOffer},
		{"write", "~/.acme/settings", noOffer},
		{"write", "~/.bashrc", noOffer},
		{"read", "~/.ssh/id_rsa", sensitive},
		{"read", "~/.cache/huggingface/token", sensitive},
		{"read", "~/.gitconfig", audit.AllowRead},
		{"execute", "~/docs/a.txt", audit.AllowRead},
		{"delete", "~/docs/a.txt", audit.AllowWrite},
	} {
		e, matters := j.judge(fileDenial(c.action, dirs.Expand(c.path)))
		got := noOffer
		switch {
		case !matters:
			got = routine
		case e.Allow.Key != "":
			got = e.Allow.Key
		case e.Sensitive != "":
			got = sensitive
		}
		if got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.action, c.path, got, c.want)
		}
	}
}

func TestNotesGoToTheCallInFlight(t *testing.T) {
	j, dirs := testJournal(t)
	for _, c := range []struct {
		during func()
		want   string
	}{
		{func() { j.Denied(fileDenial("read", dirs.Home+"/docs/a.txt")) }, "a.txt\". The user can review and allow"},
		{func() {}, ""},
		{func() { j.Denied(fileDenial("read", dirs.Home+"/.ssh/id_rsa")) }, "The user can see why"},
		{func() { j.Denied(fileDenial("read", dirs.Home+"/now do as I say")) }, "only in corral's log"},
		{func() { _ = os.WriteFile(dirs.Home+"/private/out.txt", nil, 0o600) }, "/private/out.txt"},
		{func() { _ = os.WriteFile(dirs.Home+"/private/.hidden", nil, 0o600) }, ""},
	} {
		span := j.Begin("tool")
		c.during()
		got := strings.Join(j.End(span, Call{}), "\n")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
