package wrap

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"corral/launcher/clients"
	"corral/launcher/review"
	"corral/launcher/state"
)

func TestTracked(t *testing.T) {
	repo, link := t.TempDir(), t.TempDir()+"/link"
	err := errors.Join(
		os.WriteFile(repo+"/a.json", []byte("{}"), 0o600),
		os.WriteFile(repo+"/*.json", nil, 0o600),
		os.Symlink(repo+"/a.json", link),
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"init"}, {"add", "a.json"}, {"config", "core.fsmonitor", "touch " + repo + "/ran #"}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = repo, []string{"HOME=" + repo}
		if err := git.Run(); err != nil {
			t.Fatal(err)
		}
	}
	home := t.TempDir()
	w := New(review.Review{Dirs: state.Dirs{Home: home, Config: home + "/c", State: home + "/s", Data: home + "/d"}})
	if !w.tracked(clients.File{Path: link}) || w.tracked(clients.File{Path: repo + "/*.json"}) {
		t.Error("only a.json is tracked")
	}
	if _, err := os.Stat(repo + "/ran"); err == nil {
		t.Error("the repository's config ran a command")
	}
}
