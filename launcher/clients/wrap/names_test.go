package wrap

import (
	"testing"

	"pgregory.net/rapid"

	"corral/launcher/clients"
	"corral/profiles"
)

func TestNameFor(t *testing.T) {
	w := scratch(t, nil)
	same := draftOf(t, w, "srv")
	other := draftOf(t, w, "other")
	wider := draftOf(t, w, "srv")
	wider.Profile.Network.Allow = []string{"example.com"}
	write(t, w.Dirs.Profile("notes"), same.Profile.Canonical())
	for _, c := range []struct {
		entry string
		draft *draft
		want  string
	}{
		{"notes", same, "notes"},
		{"notes", other, "notes-2"},
		{"notes", wider, "notes-2"},
		{"my notes!", same, "my-notes"},
		{"../x", same, "x"},
		{"", same, "server"},
	} {
		if got := w.nameFor(c.entry, c.draft, nil); got != c.want {
			t.Errorf("%q: got %q, want %q", c.entry, got, c.want)
		}
	}
}

func TestEveryEntryGetsAValidName(t *testing.T) {
	w := scratch(t, nil)
	d := draftOf(t, w, "srv")
	rapid.Check(t, func(t *rapid.T) {
		entry := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-._a/ ]{0,90}`), rapid.StringMatching(`a{50,90}`)).Draw(t, "entry")
		first := w.nameFor(entry, d, nil)
		second := w.nameFor(entry, d, []string{first})
		if first == second || profiles.CheckName(first) != nil || profiles.CheckName(second) != nil {
			t.Fatalf("got %q and %q", first, second)
		}
	})
}

func TestAClaimedNameIsNotGivenTwice(t *testing.T) {
	w := scratch(t, nil)
	for _, want := range []string{"notes", "notes-2"} {
		name, release, err := w.claimName("notes", draftOf(t, w, "srv"), &batch{})
		if err != nil || name != want {
			t.Fatalf("got %q, %v, want %q", name, err, want)
		}
		t.Cleanup(release)
	}
}

func TestANameThatAnEntryStillRunsIsNotFree(t *testing.T) {
	w := scratch(t, nil)
	f := w.named(write(t, w.Place.Dir+"/.mcp.json", `{"mcpServers": {"e": {"command": "corral", "args": ["run", "notes"]}}}`))
	if err := w.remember("notes", f, clients.Entry{Name: "e"}, binding{File: f.Path, Entry: "e"}); err != nil {
		t.Fatal(err)
	}
	if got := w.nameFor("notes", draftOf(t, w, "srv"), nil); got != "notes-2" {
		t.Error("got", got)
	}
}
