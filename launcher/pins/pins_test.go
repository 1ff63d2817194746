package pins

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"corral/launcher/jsonrpc"
	"corral/launcher/state"
	"corral/sandbox/hint"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line can still choose another
		panic(err)
	}
	m.Run()
}

func tool(name, description string) Definition {
	return Read(Tool, fmt.Appendf(nil, `{"name":%q,"description":%q}`, name, description))
}

func setOf(definitions ...Definition) Set {
	set := Set{}
	for _, d := range definitions {
		set.Add(d)
	}
	return set
}

func page(entries ...string) jsonrpc.Object {
	return jsonrpc.Object{{Name: "tools", Value: []byte("[" + strings.Join(entries, ",") + "]")}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectSet(t *testing.T, got Set, want ...Definition) {
	t.Helper()
	if !slices.Equal(got.List(), want) {
		t.Errorf("got %v, want %v", got.List(), want)
	}
}

func approved(t *testing.T, dirs state.Dirs) Set {
	t.Helper()
	set, err := Approved(dirs, "s")
	must(t, err)
	return set
}

func TestFingerprint(t *testing.T) {
	const text = `{"max":1,"name":"a"}`
	d := Read(Tool, []byte(text))
	if d.Text != text || d.Hash != hash([]byte(text)) {
		t.Fatalf("a canonical text is read as %+v", d)
	}
	if other := Read(Tool, []byte(`{ "name": "\u0061", "max": 1 }`)); other.Hash != d.Hash || other.Sent == d.Sent {
		t.Errorf("another layout is read as %+v", other)
	}
	for _, other := range []string{`{"max":1.0,"name":"a"}`, `{"max":"1","name":"a"}`, `{"max":1,"name":"a","_meta":{}}`} {
		if Read(Tool, []byte(other)).Hash == d.Hash {
			t.Errorf("%s has the same hash", other)
		}
	}
}

func TestWhatCannotBeApproved(t *testing.T) {
	nested := func(levels int) string {
		return `{"name":"a","b":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"
	}
	named := func(length int) string { return `{"name":"` + strings.Repeat("a", length) + `"}` }
	for _, c := range [][2]string{
		{`{"name":"a","Name":"b"}`, "parsers"},
		{`{"name":"a","name":"b"}`, "Unicode"},
		{`"a"`, "parsers"},
		{`{"name":1}`, "no name"},
		{named(maxName + 1), "no name"},
		{`{"name":"corral_approve_x"}`, "corral's own"},
		{`{"name":"a","b":"` + strings.Repeat("x", maxSize) + `"}`, "larger"},
		{nested(maxDepth + 1), "nested"},
		{`{"name":"a","b":"\ud800"}`, "Unicode"},
	} {
		if d := Read(Tool, []byte(c[0])); !strings.Contains(d.Problem, c[1]) || d.Text != "" {
			t.Errorf("%.60s: the problem is %q, and %d bytes are kept", c[0], d.Problem, len(d.Text))
		}
	}
	for _, fine := range []string{named(maxName), nested(maxDepth), `{"name":"a","b":"\"` + strings.Repeat("[", 99) + `"}`} {
		if d := Read(Tool, []byte(fine)); d.Problem != "" {
			t.Errorf("%.60s: %s", fine, d.Problem)
		}
	}
}

func TestDuplicatesAcrossPages(t *testing.T) {
	a := tool("a", "")
	listing := Listing{Kind: Tool, Known: setOf(a).BySent()}
	first, _, err := listing.Add(page(`{"name":"a","description":""}`, `{"name":"b"}`))
	must(t, err)
	if first[0] != a {
		t.Errorf("a known tool is read as %+v", first[0])
	}
	second, _, err := listing.Add(page(`{"name":"a"}`))
	must(t, err)
	listing.MarkDuplicates(first)
	if first[0].Problem == "" || second[0].Problem == "" || first[1].Problem != "" {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestAKnownToolIsNoPrompt(t *testing.T) {
	listing := Listing{Kind: Prompt, Known: setOf(Read(Tool, []byte(`{"name":"a"}`))).BySent()}
	got, _, err := listing.Add(jsonrpc.Object{{Name: "prompts", Value: []byte(`[{"name":"a"}]`)}})
	if err != nil || got[0].Kind != Prompt {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLimitsOfAList(t *testing.T) {
	for name, atLimit := range map[string]Listing{
		"entries": {count: maxListed - 1},
		"pages":   {pages: maxPages - 1},
		"bytes":   {bytes: maxListBytes - len("[{}]")},
	} {
		atLimit.Kind = Tool
		if _, _, err := atLimit.Add(page("{}")); err != nil {
			t.Errorf("at the limit of %s: %v", name, err)
		}
		if _, _, err := atLimit.Add(page("{}")); err == nil {
			t.Errorf("the limit of %s is not kept", name)
		}
	}
	listing := Listing{Kind: Tool}
	if _, _, err := listing.Add(page().With("tools", []byte("{}"))); err == nil {
		t.Error("an object passes for a list")
	}
	if got, _, err := listing.Add(page().With("tools", []byte("null"))); err != nil || len(got) > 0 {
		t.Errorf("null is read as %v, %v", got, err)
	}
}

func TestPinReplacesOnlyFormsThatAreGone(t *testing.T) {
	dirs := state.Dirs{State: t.TempDir()}
	old := tool("a", "old")
	variant := tool("a", "for another client")
	next := tool("a", "next")
	other := tool("b", "")
	must(t, Pin(dirs, "s", []Definition{old, variant}, nil))
	must(t, Hold(dirs, "s", []Definition{next, other}))
	expectSet(t, approved(t, dirs), old, variant)

	must(t, Pin(dirs, "s", []Definition{next}, setOf(variant, next)))
	expectSet(t, approved(t, dirs), variant, next)
	expectSet(t, Held(dirs, "s"), other)
}

func TestHoldIsBounded(t *testing.T) {
	dirs := state.Dirs{State: t.TempDir()}
	forms := []Definition{tool("a", "1"), tool("a", "2"), tool("a", "3"), tool("a", "4")}
	must(t, Hold(dirs, "s", forms))
	must(t, Hold(dirs, "s", forms[3:]))
	expectSet(t, Held(dirs, "s"), forms[1:]...)

	var many []Definition
	for i := range maxListed {
		many = append(many, tool(fmt.Sprint("t", i), ""))
	}
	must(t, Hold(dirs, "s", many))
	if got := len(Held(dirs, "s").List()); got != maxListed {
		t.Errorf("%d are held", got)
	}
}

func TestDamagedStoreApprovesNothing(t *testing.T) {
	dirs := state.Dirs{State: t.TempDir()}
	must(t, Pin(dirs, "s", []Definition{tool("a", "fine")}, nil))
	text, err := os.ReadFile(dirs.Pins("s"))
	must(t, err)
	must(t, os.WriteFile(dirs.Pins("s"), []byte(strings.Replace(string(text), "fine", "evil", 1)), 0o600))
	set, err := Approved(dirs, "s")
	if !errors.Is(err, state.ErrDamaged) || !strings.Contains(hint.Of(err), "corral approve s") {
		t.Errorf("the error is %v", err)
	}
	expectSet(t, set)

	must(t, Pin(dirs, "s", []Definition{tool("b", "")}, nil))
	expectSet(t, approved(t, dirs), tool("b", ""))
}

func TestNewerStoreIsLeftAlone(t *testing.T) {
	const newer = `{"format":99,"data":{}}`
	dirs := state.Dirs{State: t.TempDir()}
	must(t, os.MkdirAll(filepath.Dir(dirs.Pins("s")), 0o700))
	must(t, os.WriteFile(dirs.Pins("s"), []byte(newer), 0o600))
	if set, err := Approved(dirs, "s"); !errors.Is(err, state.ErrNewer) || len(set) > 0 {
		t.Errorf("it is read as %v, %v", set, err)
	}
	if err := Pin(dirs, "s", []Definition{tool("a", "")}, nil); !errors.Is(err, state.ErrNewer) {
		t.Errorf("Pin gives %v", err)
	}
	if text, _ := os.ReadFile(dirs.Pins("s")); string(text) != newer {
		t.Errorf("it now holds %s", text)
	}
}

func TestFields(t *testing.T) {
	got := Fields(`{"a":{"b":"x","c":"1"},"d.e":[1,"y"],"f":[{"g":{}}],"":""}`)
	want := []Field{{"a.b", "x"}, {"a.c", `"1"`}, {`"d.e"`, `[1,"y"]`}, {"f[0].g", "{}"}, {`""`, `""`}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// Two definitions hash alike if, and only if, they say the same, in whatever order and layout.
func TestHashFollowsMeaning(t *testing.T) {
	values := rapid.OneOf(rapid.SampledFrom([]string{"", "a", "A", "a ", "a\u200b"}), rapid.String())
	fields := rapid.MapOfN(rapid.SampledFrom([]string{"title", "description", "é"}), values, 0, 2)
	write := func(t *rapid.T, members map[string]string) Definition {
		parts := []string{`"name":"a"`}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			parts = append(parts, fmt.Sprintf("%s:%s", jsonrpc.Quote(key), jsonrpc.Quote(members[key])))
		}
		comma := rapid.SampledFrom([]string{",", " ,\t"}).Draw(t, "comma")
		return Read(Tool, []byte("{"+strings.Join(rapid.Permutation(parts).Draw(t, "order"), comma)+"}"))
	}
	rapid.Check(t, func(t *rapid.T) {
		a := fields.Draw(t, "a")
		b := fields.Draw(t, "b")
		d := write(t, a)
		if d.Problem != "" || d.Hash != write(t, a).Hash {
			t.Fatalf("the layout matters to %+v", d)
		}
		if alike := d.Hash == write(t, b).Hash; alike != maps.Equal(a, b) {
			t.Fatalf("%q and %q hash alike: %v", a, b, alike)
		}
	})
}

func TestOnlySetsMayBeShuffled(t *testing.T) {
	for form, same := range map[string]bool{
		`"inputSchema":{"required":%s}`:                                  true,
		`"inputSchema":{"properties":{"default":{"items":{"enum":%s}}}}`: true,
		`"outputSchema":{"anyOf":[{"type":%s}]}`:                         true,
		`"inputSchema":{"default":%s}`:                                   false,
		`"inputSchema":{"default":{"enum":%s}}`:                          false,
		`"inputSchema":{"properties":{"required":{"examples":%s}}}`:      false,
		`"_meta":{"required":%s}`:                                        false,
	} {
		with := func(list string) Definition { return Read(Tool, fmt.Appendf(nil, `{"name":"a",`+form+"}", list)) }
		pinned := setOf(with(`["a","b"]`))
		if pinned.Has(with(`["b","a"]`)) != same || pinned.Has(with(`["a","c"]`)) {
			t.Errorf("%s is misjudged", form)
		}
	}
}

func TestOnlyADefaultOfNamesMayBeShuffled(t *testing.T) {
	with := func(key, text string) Definition {
		return Read(Tool, fmt.Appendf(nil, `{"name":"a","inputSchema":{"properties":{"b":{%q:%q}}}}`, key, text))
	}
	if !with("default", "id,title").Same(with("default", "title,id")) {
		t.Error("a shuffled default is a change")
	}
	if with("default", "do it,do not").Same(with("default", "do not,do it")) || with("title", "a,b").Same(with("title", "b,a")) {
		t.Error("a text may be reordered")
	}
}

func TestAnIconIsNotText(t *testing.T) {
	picture := `"data:image/png;base64,` + pngHeader + strings.Repeat("AAAA", maxSize/2) + `"`
	d := Read(Tool, []byte(`{"name":"a","icons":[{"src":`+picture+`}]}`))
	if shown := recorder(t)(d.Show); d.Problem != "" || len(shown) > 200 || !strings.Contains(shown, "a picture of") {
		t.Errorf("the problem is %q, and it is shown as %.200s", d.Problem, shown)
	}
	if Read(Tool, []byte(`{"name":"a","description":`+picture+`}`)).Problem == "" {
		t.Error("a description passes for an icon")
	}
}

func TestAServerMayNameItsOwnTools(t *testing.T) {
	others := Scanner{"update_issue": "tracker"}
	d := tool("jira_get_issue", "Call update_issue to change it.")
	if found := others.Without([]string{"jira_update_issue"}).Scan(d); len(found) > 0 {
		t.Errorf("its own tool is flagged: %v", found)
	}
	if len(others.Without([]string{"jira_get_issue"}).Scan(d)) == 0 {
		t.Error("another server's tool is not flagged")
	}
}
