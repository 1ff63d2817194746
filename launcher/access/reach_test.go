package access

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"corral/sandbox"
)

// testFiles is a machine in memory. Its one link is ~/link.
func testFiles() fstest.MapFS {
	files := fstest.MapFS{
		"home/u/link":            {Mode: fs.ModeSymlink, Data: []byte(".ssh")},
		"home/u/run/app.sock":    {Mode: fs.ModeSocket},
		"home/u/run/docker.sock": {Mode: fs.ModeSocket},
		"home/u/run/pipe":        {Mode: fs.ModeNamedPipe},
	}
	for name := range strings.FieldsSeq(`.ssh/id_rsa .bashrc .notes/a .config/corral/profiles/p.toml .cursor/mcp.json bin/tool
		docs/a.txt docs/b.txt docs/private/c.txt db/x.db db/x.db-wal top.db todo.txt snap/x
		src/p/main.go src/p/.env src/p/.git/config src/q/main.go src/.hidden/x`) {
		files["home/u/"+name] = &fstest.MapFile{}
	}
	return files
}

func testMachine() Machine {
	files := testFiles()
	fence := testFence()
	fence.Records = fence.Own
	kind := func(path string) (fs.FileMode, error) {
		if path == "/" {
			return fs.ModeDir, nil
		}
		info, err := files.Lstat(path[1:])
		if err != nil {
			return 0, err
		}
		return info.Mode().Type(), nil
	}
	return Machine{Fence: fence, Disk: Disk{
		Trace: func(path string) (string, []sandbox.Link, error) {
			var links []sandbox.Link
			if rest, linked := strings.CutPrefix(path, home+"/link"); linked {
				path = home + "/.ssh" + rest
				links = append(links, sandbox.Link{Path: home + "/link", Target: ".ssh"})
			}
			_, err := kind(path)
			return path, links, err
		},
		Type:       kind,
		List:       func(dir string) ([]fs.DirEntry, error) { return files.ReadDir(dir[1:]) },
		Readlink:   func(path string) (string, error) { return files.ReadLink(path[1:]) },
		IsDatabase: func(path string) bool { return strings.HasSuffix(path, ".db") },
		Confirms:   func(Place) bool { return true },
	}}
}

func expand(path string) string { return strings.Replace(path, "~", home, 1) }

// entriesOf reads entries such as "read:~/docs deny:~/docs/private". Under is read-only, and "work" is under with writing.
func entriesOf(text string) (entries []Entry) {
	keys := map[string]Key{
		"read": KeyRead, "write": KeyWrite, "deny": KeyDeny, "socket": KeySockets, "under": KeyUnder, "work": KeyUnder, "cwd": KeyCwd,
	}
	for word := range strings.FieldsSeq(text) {
		key, path, _ := strings.Cut(word, ":")
		writable := key == "write" || key == "work"
		entries = append(entries, Entry{Key: keys[key], Path: path, Absolute: expand(path), Real: expand(path), Writable: writable})
	}
	return entries
}

func describe(grants Grants) string {
	names := map[sandbox.Access]string{sandbox.Read: "read", sandbox.Write: "write", sandbox.Hidden: "deny", sandbox.Connect: "socket"}
	var words []string
	for _, path := range slices.Sorted(maps.Keys(grants)) {
		words = append(words, names[grants[path]]+":"+strings.Replace(path, home, "~", 1))
	}
	return strings.Join(words, " ")
}

func decide(t *testing.T, request Request) *Reach {
	t.Helper()
	reach, err := Decide(request, testMachine())
	if err != nil {
		t.Fatal(err)
	}
	return reach
}

func TestGrantsOfEntries(t *testing.T) {
	for entries, want := range map[string]string{
		"":                                  "",
		"read:~/docs write:~/docs":          "write:~/docs",
		"write:~/docs deny:~/docs/private":  "write:~/docs deny:~/docs/private",
		"read:~/docs deny:~/docs/absent":    "read:~/docs",
		"read:~/db/x.db write:~/db":         "write:~/db read:~/db/x.db",
		"socket:~/run/app.sock under:~/src": "socket:~/run/app.sock",
		"read:~/docs write:~ deny:~/src":    "write:~/bin write:~/db read:~/docs write:~/run deny:~/src write:~/todo.txt",
	} {
		if got := describe(decide(t, Request{Entries: entriesOf(entries)}).Grants); got != want {
			t.Errorf("%s:\n got %s\nwant %s", entries, got, want)
		}
	}
}

func TestRefusedRequests(t *testing.T) {
	secret := []Source{{Path: home + "/docs/a.txt", Private: true}}
	script := []Source{{Path: home + "/docs", Runs: true}}
	for _, c := range []struct {
		entries string
		request Request
		want    string
	}{
		{"read:/home", Request{}, "holds your home folder"},
		{"read:~/.config", Request{}, "corral's own"},
		{"write:~/.cursor", Request{}, "an MCP client's config"},
		{"read:~/absent", Request{}, "does not exist"},
		{"read:~/link", Request{}, "now leads to"},
		{"read:~/run/pipe", Request{}, "neither a file nor a folder"},
		{"socket:~/run", Request{}, "not a socket"},
		{"socket:~/run/docker.sock", Request{}, "whoever reaches Docker"},
		{"deny:~/run socket:~/run/app.sock", Request{}, "files.deny"},
		{"deny:~", Request{}, "private home"},
		{"read:~/docs/a.txt deny:~/docs", Request{}, "would hide"},
		{"read:~/db/x.db-wal", Request{}, "is a database"},
		{"read:~/db write:~/db/x.db", Request{}, "is a database"},
		{"under:~/todo.txt", Request{}, "not a folder"},
		{"cwd:~/docs", Request{}, "is not granted"},
		{"", Request{Needs: []Need{{Path: home + "/link"}}}, "has moved or gone"},
		{"", Request{Needs: []Need{{Path: home}}}, "holds your home folder"},
		{"deny:~/bin", Request{Needs: []Need{{Path: home + "/bin/tool"}}}, "files.deny"},
		{"", Request{Gone: fs.ErrClosed}, fs.ErrClosed.Error()},
		{"read:~/docs", Request{Sources: secret}, "could read"},
		{"write:~/docs/private", Request{Sources: script}, "could change"},
	} {
		c.request.Entries = entriesOf(c.entries)
		if _, err := Decide(c.request, testMachine()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.entries, err, c.want)
		}
	}
}

func TestWorkspace(t *testing.T) {
	for _, c := range []struct{ entries, client, grants, dir, why string }{
		{"under:~/src", "~/src/p", "read:~/src/p", "~/src/p", ""},
		{"work:~/src", "~/src/p", "write:~/src/p", "~/src/p", ""},
		{"read:~/src/p work:~/src", "~/src/p", "read:~/src/p", "~/src/p", ""},
		{"write:~/src under:~/src", "~/src/p", "write:~/src write:~/src/p", "~/src/p", ""},
		{"", "~/src/p", "", "~", ""},
		{"work:~/src", "~/docs", "", "~", "not beneath"},
		{"work:~/src", "~/src/../docs", "", "~", "not beneath"},
		{"work:~/src", "~/src/.hidden", "", "~", "hidden one"},
		{"work:~", "~", "", "~", "home folder"},
		{"work:~", "~/link", "", "~", "through a link"},
		{"work:~", "~/snap", "", "~", "the data of snaps"},
		{"deny:~/src/p work:~/src", "~/src/p", "deny:~/src/p", "~", "files.deny"},
	} {
		reach := decide(t, Request{Entries: entriesOf(c.entries), ClientDir: expand(c.client), Workspace: expand(c.client)})
		rightReason := (reach.NoWorkspace == nil) == (c.why == "") && strings.Contains(fmt.Sprint(reach.NoWorkspace), c.why)
		if describe(reach.Grants) != c.grants || reach.Dir != expand(c.dir) || !rightReason {
			t.Errorf("%s from %s: %s, in %s: %v", c.entries, c.client, describe(reach.Grants), reach.Dir, reach.NoWorkspace)
		}
	}
}

func TestOffers(t *testing.T) {
	reach := decide(t, Request{})
	for entry, want := range map[string]string{
		"read:~/docs/a.txt":        "~/docs/a.txt",
		"write:~/db/x.db-wal":      "~/db",
		"socket:~/run/app.sock":    "~/run/app.sock",
		"read:~/.notes":            "~/.notes",
		"write:~/.notes":           "",
		"read:~/top.db":            "",
		"read:~/link/id_rsa":       "",
		"read:~/src/p/.env":        "",
		"write:~/src/p/.git":       "",
		"write:~/bin/tool":         "",
		"read:~":                   "",
		"read:~/absent":            "",
		"read:~/run/pipe":          "",
		"socket:~/run/docker.sock": "",
	} {
		e := entriesOf(entry)[0]
		if got, why := reach.Offer(e.Key, e.Real); got != expand(want) {
			t.Errorf("%s: offered %q (%s), want %q", entry, got, why, want)
		}
	}
	if reach.OffersFolder(KeyRead, home+"/src/p") || !reach.OffersFolder(KeyRead, home+"/src/q") {
		t.Error("a folder must be offered unless a credential lies directly in it")
	}
}

func TestRisks(t *testing.T) {
	neighbours := []Neighbour{{"other", []Need{{Path: home + "/src/q/main.go"}}}, {"hidden", []Need{{Path: home + "/.notes/a"}}}}
	for entry, want := range map[string][]string{
		"read:~/docs":           nil,
		"read:~/src":            nil,
		"deny:~/.ssh":           nil,
		"write:~/src/p/.git":    nil,
		"read:~/.ssh":           {"credentials: SSH keys"},
		"write:~/.bashrc":       {"start-up file"},
		"work:~/src":            {`"other"`},
		"write:~":               {"every file", `"other"`},
		"socket:~/run/app.sock": {"acts for the server"},
	} {
		if got := testMachine().Risks(entriesOf(entry)[0], neighbours); !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

// someEntries draws entries in the order of their keys.
func someEntries(t *rapid.T, label string) []Entry {
	paths := strings.Fields("~ ~/docs ~/docs/a.txt ~/docs/private ~/src ~/src/p ~/src/q ~/.notes ~/.config ~/.cursor ~/db ~/db/x.db /home")
	var text string
	for _, key := range []string{"read", "write", "deny"} {
		for _, path := range rapid.SliceOfN(rapid.SampledFrom(paths), 0, 2).Draw(t, label+" "+key) {
			text += " " + key + ":" + path
		}
	}
	return entriesOf(text)
}

func TestOnlyWhatIsNamedIsGranted(t *testing.T) {
	machine := testMachine()
	rapid.Check(t, func(t *rapid.T) {
		entries := someEntries(t, "profile")
		reach, err := Decide(Request{Entries: entries}, machine)
		if err != nil {
			return
		}
		for name := range testFiles() {
			path := "/" + name
			under := func(keys ...Key) bool {
				return slices.ContainsFunc(entries, func(e Entry) bool {
					return slices.Contains(keys, e.Key) && sandbox.Within(path, e.Real) && !leftOut(path, e.Real, home)
				})
			}
			readable := under(KeyRead, KeyWrite) && !under(KeyDeny) && !sandbox.Within(path, machine.Own[0])
			if reach.Reads(path) && !readable {
				t.Fatalf("%s can be read", path)
			}
			_, trusted := machine.Places.Holding(path, Trusted)
			writable := under(KeyWrite) && !trusted
			if reach.Writes(path) && !writable {
				t.Fatalf("%s can be written", path)
			}
		}
	})
}

func TestEveryLossIsWithdrawn(t *testing.T) {
	machine := testMachine()
	rapid.Check(t, func(t *rapid.T) {
		earlier := someEntries(t, "earlier")
		// The later profile is the earlier with some entries dropped and some added.
		later := slices.DeleteFunc(slices.Clone(earlier), func(Entry) bool { return rapid.IntRange(0, 4).Draw(t, "drop") == 4 })
		later = append(later, someEntries(t, "added")...)
		order := []Key{KeyRead, KeyWrite, KeyDeny}
		slices.SortStableFunc(later, func(a, b Entry) int { return slices.Index(order, a.Key) - slices.Index(order, b.Key) })
		before, errBefore := Decide(Request{Entries: earlier}, machine)
		after, errAfter := Decide(Request{Entries: later}, machine)
		if _, found := Withdrawn(earlier, later); found || errBefore != nil || errAfter != nil {
			return
		}
		for name := range testFiles() {
			path := "/" + name
			lostReading := before.Reads(path) && !after.Reads(path)
			lostWriting := before.Writes(path) && !after.Writes(path)
			if lostReading || lostWriting {
				t.Fatalf("%s is lost unnoticed: from %s to %s", path, describe(before.Grants), describe(after.Grants))
			}
		}
	})
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}
