package wrap

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"corral/launcher/access"
	"corral/profiles"
)

func TestBorder(t *testing.T) {
	w := scratch(t, nil)
	home := w.Dirs.Home
	plain := write(t, home+"/.notes-mcp/db", "x")
	b := w.border()
	b.writers.Places = append(b.writers.Places, access.Writer{Who: "a server", Path: home + "/shared"})
	for _, c := range []struct {
		path            string
		isGraph, passes bool
	}{
		{plain, false, true},
		{link(t, plain, home+"/users-link"), false, true},
		{link(t, plain, home+"/shared/servers-link"), false, false},
		{link(t, write(t, home+"/.ssh/id_ed25519", "x"), home+"/key"), false, false},
		{home + "/.bashrc", false, false},
		{home + "/.cursor/memory.json", false, false},
		{home + "/.cursor/memory.json", true, true},
		{home + "/.cursor/mcp.json", true, false},
		{w.Dirs.State + "/memory.json", true, false},
	} {
		if _, why := b.pass(c.path, c.isGraph); (why == "") != c.passes {
			t.Errorf("%s, as a graph %v: got %q", c.path, c.isGraph, why)
		}
	}
}

func TestOnlyNewerAndDifferentDataIsOffered(t *testing.T) {
	for _, c := range []struct {
		what, source, target string
		targetAge            time.Duration
		offered, left        int
	}{
		{"nothing there", "a", "", 0, 1, 0},
		{"nothing saved", "", "b", time.Hour, 0, 0},
		{"the same", "a", "a", time.Hour, 0, 0},
		{"an older target", "a", "b", time.Hour, 1, 0},
		{"a newer target", "a", "b", -time.Hour, 0, 1},
	} {
		w := scratch(t, nil)
		from := userFile(write(t, w.Dirs.Home+"/from", c.source))
		to := userFile(write(t, w.Dirs.Home+"/to", c.target))
		if err := os.Chtimes(to.path(), time.Time{}, time.Now().Add(-c.targetAge)); err != nil {
			t.Fatal(err)
		}
		var o offer
		w.propose(&o, transfer{from: from, to: to})
		if len(o.transfers) != c.offered || len(o.left) != c.left {
			t.Errorf("%s: got %+v", c.what, o)
		}
	}
}

func TestACopyFollowsNoLinkOutOfAPrivateHome(t *testing.T) {
	w := scratch(t, nil)
	home := w.Dirs.PrivateHome("notes")
	outside := write(t, w.Dirs.Home+"/outside/file", "the user's")
	link(t, filepath.Dir(outside), home+"/folder")
	source := userFile(write(t, w.Dirs.Home+"/source", "new"))
	if _, err := source.copyTo(dataFile{home, "plain/file"}); err != nil {
		t.Error(err)
	}
	if _, err := source.copyTo(dataFile{home, "folder/file"}); err == nil {
		t.Error("it wrote through the link")
	}
	if _, err := (dataFile{home, "folder/file"}).copyTo(source); err == nil {
		t.Error("it read through the link")
	}
}

func TestOldDataIsFoundByTheServersName(t *testing.T) {
	w := scratch(t, nil)
	for _, path := range []string{".todo-mcp/db", ".config/mcp-server-todo/db", ".todo/db", ".mcp/db", "todo-mcp/db"} {
		write(t, filepath.Join(w.Dirs.Home, path), "x")
	}
	profile := profiles.Profile{Command: []string{"uvx", "todo_mcp"}}
	if got := w.stateOf(profile); !slices.Equal(got, []string{".todo-mcp", ".config/mcp-server-todo"}) {
		t.Error("got", got)
	}
	profile.Files.Write = []string{"~/.todo-mcp"}
	if got := w.stateOf(profile); !slices.Equal(got, []string{".config/mcp-server-todo"}) {
		t.Error("with a grant, got", got)
	}
}
