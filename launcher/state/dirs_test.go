package state

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// scratch returns the default folders of an empty home.
func scratch(t *testing.T) Dirs { return locate(t.TempDir(), func(string) string { return "" }) }

func TestLocate(t *testing.T) {
	t.Setenv("HOME", "/home/ann/")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_STATE_HOME", "relative")
	t.Setenv("XDG_DATA_HOME", "/data")
	want := Dirs{"/home/ann", "/home/ann/.config/corral", "/home/ann/.local/state/corral", "/data/corral"}
	if got, err := Locate(); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if got := want.Variables(); !maps.Equal(got, map[string]string{"XDG_DATA_HOME": "/data"}) {
		t.Errorf("an entry would set %v", got)
	}
	for _, home := range []string{"", "/", "//", "ann"} {
		t.Setenv("HOME", home)
		if got, err := Locate(); err == nil {
			t.Errorf("HOME=%q gives %+v", home, got)
		}
	}
}

func TestUnder(t *testing.T) {
	d := Dirs{"/a", "/a/.config/corral", "/a/.local/state/corral", "/data/corral"}
	for _, c := range []struct {
		variables map[string]string
		want      Dirs
	}{
		{nil, d},
		{d.Deciding(), d},
		{map[string]string{"HOME": "/b"}, Dirs{"/b", "/b/.config/corral", "/b/.local/state/corral", d.Data}},
		{map[string]string{"XDG_STATE_HOME": "/s"}, Dirs{d.Home, d.Config, "/s/corral", d.Data}},
		{map[string]string{"XDG_DATA_HOME": ""}, Dirs{d.Home, d.Config, d.State, "/a/.local/share/corral"}},
	} {
		if got := d.Under(c.variables); got != c.want {
			t.Errorf("%v gives %+v", c.variables, got)
		}
	}
}

func TestAbbreviateIsTheReverseOfExpand(t *testing.T) {
	d := Dirs{Home: "/home/ann"}
	for short, long := range map[string]string{"~": "/home/ann", "~/a": "/home/ann/a", "~bo": "~bo", "/home/anna": "/home/anna"} {
		if d.Expand(short) != long || d.Abbreviate(long) != short {
			t.Errorf("%q gives %q, and %q gives %q", short, d.Expand(short), long, d.Abbreviate(long))
		}
	}
}

func TestNamesAreThoseOfProfiles(t *testing.T) {
	d := scratch(t)
	for _, file := range []string{"mail.toml", "git.toml", ".#mail.toml", "mail.toml~"} {
		must(t, WriteFile(filepath.Join(d.Profiles(), file), nil))
	}
	if got := d.Names(); !slices.Equal(got, []string{"git", "mail"}) {
		t.Errorf("got %q", got)
	}
}

func TestEnvFilesAddedAtOnceAreEachKeptOnce(t *testing.T) {
	d := scratch(t)
	var group sync.WaitGroup
	for _, path := range []string{"a", "b", "c", "d", "a", "b"} {
		group.Go(func() {
			if err := d.AddEnvFile(path); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	paths, err := d.EnvFiles()
	slices.Sort(paths)
	if err != nil || !slices.Equal(paths, []string{"a", "b", "c", "d"}) {
		t.Errorf("got %q, %v", paths, err)
	}
}
