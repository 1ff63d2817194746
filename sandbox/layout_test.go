package sandbox

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	Reenter()
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestLayoutGivesWhatWasGrantedAndNoMore(t *testing.T) {
	path := rapid.Custom(func(t *rapid.T) string {
		return "/data/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", "b"}), 1, 4).Draw(t, "names"), "/")
	})
	grant := rapid.Custom(func(t *rapid.T) Grant {
		return Grant{path.Draw(t, "path"), rapid.SampledFrom([]Access{Hidden, Read, Write}).Draw(t, "access")}
	})
	rapid.Check(t, func(t *rapid.T) {
		grants := rapid.SliceOfDistinct(grant, func(g Grant) string { return g.Path }).Draw(t, "grants")
		l, probe := newLayout("/home/u", grants), path.Draw(t, "probe")
		var deepest Grant
		for _, g := range grants {
			if Within(probe, g.Path) && (deepest.Path == "" || deepest.Access != Hidden && (g.Access == Hidden || len(g.Path) > len(deepest.Path))) {
				deepest = g
			}
		}
		m := l.at(probe)
		if m.origin != fromHost {
			m.access = Hidden
		}
		if m.access != deepest.Access {
			t.Fatalf("%s has access %d, want %d", probe, m.access, deepest.Access)
		}
		pins := l.pins()
		for path := range l {
			above := l.above(path)
			if above.origin != fromHost || above.access != Write {
				continue
			}
			for dir := filepath.Dir(path); dir != above.path; dir = filepath.Dir(dir) {
				if !slices.Contains(pins[above.path], dir) {
					t.Fatalf("%s, above %s, can be renamed", dir, path)
				}
			}
		}
		ruled := Hidden
		for _, rule := range l.rules() {
			if Within(probe, rule.Path) {
				ruled = max(ruled, rule.Access)
			}
		}
		if ruled < deepest.Access {
			t.Fatalf("Landlock gives %s access %d, want %d", probe, ruled, deepest.Access)
		}
	})
}

func TestTraceAgreesWithTheKernel(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil || os.MkdirAll(dir+"/a/b", 0o700) != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"abs": dir + "/a/b", "a/up": "..", "a/b/side": "../../abs/..", "loop": "loop"} {
		if err := os.Symlink(target, dir+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		path := dir + "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "abs", "up", "side", "loop", "..", "."}), 0, 5).Draw(t, "names"), "/")
		want, wantErr := filepath.EvalSymlinks(path)
		if got, _, err := Trace(path); (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
