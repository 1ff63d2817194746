package state

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"corral/sandbox/hint"
)

type sample struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func mode(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	return info.Mode()
}

func TestARecordComesBackAsItWasSaved(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "record.json")
	if _, err := Load[sample](path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing record gives %v", err)
	}
	for _, want := range []sample{{}, {"plain", 1}, {"\"}\n\x00<é\u202e", -7}} {
		must(t, Save(path, want))
		if got, err := Load[sample](path); err != nil || got != want {
			t.Errorf("saved %+v, got %+v, %v", want, got, err)
		}
	}
	if mode(t, path).Perm() != 0o600 || mode(t, filepath.Dir(path)).Perm() != 0o700 {
		t.Error("others can read the record or its folder")
	}
}

func TestEveryCutAndEveryChangedByteIsDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	must(t, Save(path, sample{"mail", 3}))
	whole := strings.TrimSpace(content(t, path))
	for i := range len(whole) {
		changed := []byte(whole)
		changed[i] ^= 1
		for _, text := range []string{whole[:i], string(changed)} {
			must(t, os.WriteFile(path, []byte(text), 0o600))
			if got, err := Load[sample](path); !errors.Is(err, ErrDamaged) || got != (sample{}) {
				t.Fatalf("%q gives %+v, %v", text, got, err)
			}
		}
	}
	must(t, Save(path, sample{"a damaged record can be replaced", 1}))
	if _, err := Load[[]string](path); !errors.Is(err, ErrDamaged) {
		t.Errorf("a record of another shape gives %v", err)
	}
}

func TestANewerRecordIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "record.json")
	for _, text := range []string{`{"format": 2, "data": {}}`, `{"format": 2, "sha256": ["another", "shape"]}`} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := Load[sample](path); !errors.Is(err, ErrNewer) || hint.Of(err) != "upgrade corral" {
			t.Errorf("loading %s gives %v", text, err)
		}
		if err := Save(path, sample{}); !errors.Is(err, ErrNewer) || content(t, path) != text {
			t.Errorf("saving over %s gives %v", text, err)
		}
	}
}

func TestWriteFileReplacesWhatALinkLeadsTo(t *testing.T) {
	target := filepath.Join(t.TempDir(), "target")
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Chmod(target, 0o640))
	must(t, os.Symlink(target, link))
	earlier, err := os.Open(target)
	must(t, err)
	defer earlier.Close()

	must(t, WriteFile(link, []byte("new")))
	if content(t, target) != "new" || mode(t, target) != 0o640 || mode(t, link).Type() != fs.ModeSymlink {
		t.Errorf("the target is %q, %v, and the link %v", content(t, target), mode(t, target), mode(t, link))
	}
	if text, _ := io.ReadAll(earlier); string(text) != "old" {
		t.Errorf("the file was changed in place: an earlier reader got %q", text)
	}
}

func TestConcurrentWritersLeaveOneWholeRecord(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "record.json")
	var group sync.WaitGroup
	for writer := range 6 {
		group.Go(func() {
			for range 4 {
				saved := Save(path, sample{strings.Repeat("x", writer<<12), writer})
				got, loaded := Load[sample](path)
				if err := errors.Join(saved, loaded); err != nil || len(got.Name) != got.Count<<12 {
					t.Errorf("the record of writer %d has %d bytes: %v", got.Count, len(got.Name), err)
				}
			}
		})
	}
	group.Wait()
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestRemoveTreeOvercomesModesAndFollowsNoLink(t *testing.T) {
	tree := filepath.Join(t.TempDir(), "tree")
	inner := filepath.Join(tree, "\xff", "inner")
	outside := t.TempDir()
	must(t, os.MkdirAll(inner, 0o700))
	must(t, os.Symlink(outside, filepath.Join(inner, "link")))
	must(t, os.Chmod(outside, 0o500))
	for _, dir := range []string{inner, filepath.Dir(inner), tree} {
		must(t, os.Chmod(dir, 0))
	}
	must(t, RemoveTree(tree))
	if _, err := os.Lstat(tree); !errors.Is(err, fs.ErrNotExist) || mode(t, outside).Perm() != 0o500 {
		t.Errorf("the tree gives %v, and the link's target is %v", err, mode(t, outside))
	}
}
