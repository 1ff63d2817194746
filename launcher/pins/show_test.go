package pins

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"corral/launcher/term"
)

// recorder returns a function that gives what show prints.
func recorder(t *testing.T) func(show func(*term.Screen)) string {
	path := filepath.Join(t.TempDir(), "screen")
	return func(show func(*term.Screen)) string {
		file, err := os.Create(path)
		must(t, err)
		show(term.NewScreen(file, file))
		must(t, file.Close())
		text, err := os.ReadFile(path)
		must(t, err)
		return string(text)
	}
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOutline(t *testing.T) {
	const to = `"to":{"type":"array","items":{"type":"string"},"title":"To","description":"The recipients."}`
	send := Read(Tool, []byte(`{"name":"send","description":"Sends a message.\n\n  At once.","annotations":{"destructiveHint":true},
		"inputSchema":{"type":"object","required":["to"],"additionalProperties":false,"properties":{`+to+`,
		"when":{"properties":{"day":{"type":"integer","maximum":31,"default":1,"description":"Of the month."}}}}}}`))
	draft := Read(Tool, []byte(`{"name":"a draft","_meta":{"x":1},"inputSchema":{"properties":{`+to+`}}}`))
	expectText(t, recorder(t)(func(s *term.Screen) { ShowAll(s, []Definition{send, draft}) }), `
  send(to: string[], when?: {day?: integer = 1 (maximum 31)})   destructive
      Sends a message.
      At once.
      to   The recipients.
      when.day   Of the month.
  "a draft"(to?: string[])
      (also)   _meta {"x":1}
      (as above)   to
`)
}

func TestChangeMarksWords(t *testing.T) {
	printed := recorder(t)
	change := func(old, now Definition) string {
		return printed(func(s *term.Screen) { now.ShowChange(s, []Definition{old}) })
	}
	expectText(t, change(tool("a", "One.\nTwo.\nTells a fact now."), tool("a", "One.\nTwo.\nTells a wild rumour now.")), `
  a()
      ...
      Two.
-     Tells a [-fact-] now.
+     Tells a {+wild rumour+} now.
`)
	if got := change(tool("a", "One."), tool("a", "One.\n")); !strings.Contains(got, `+     description   {+"One.\n"+}`) {
		t.Errorf("a change of blank space is shown as\n%s", got)
	}
}

// A writer makes JSON that is often a schema, and as often has a keyword of the wrong type or in the wrong place.
type writer struct {
	t     *rapid.T
	words []string
}

func (w *writer) word() string {
	w.words = append(w.words, fmt.Sprintf("w%dx", len(w.words)))
	return w.words[len(w.words)-1]
}

func (w *writer) value(depth int) string {
	switch choice := rapid.IntRange(0, 7).Draw(w.t, "kind"); {
	case depth > 0 && choice < 3:
		return "{" + strings.Join(w.members(depth), ",") + "}"
	case depth > 0 && choice == 3:
		return "[" + w.value(depth-1) + "," + w.value(depth-1) + "]"
	case choice == 4:
		return rapid.SampledFrom([]string{"true", "false", "null", "{}", "[]", `"object"`, `"string"`, `"array"`}).Draw(w.t, "plain")
	}
	forms := []string{"%s", "a\n\n %s\tb", "#/$defs/%s", "data:image/png;base64,AAAA %s", "data:image/%s;base64,AAAA"}
	return quote(fmt.Sprintf(rapid.SampledFrom(forms).Draw(w.t, "form"), w.word()))
}

func (w *writer) members(depth int) (members []string) {
	keys := strings.Fields(`description title type properties required items enum anyOf oneOf allOf const default $ref $defs $schema
		additionalProperties minimum annotations readOnlyHint outputSchema arguments icons src execution _meta new1 new2 new3`)
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(keys), 0, 6, rapid.ID).Draw(w.t, "keys") {
		if strings.HasPrefix(key, "new") {
			key = w.word()
		}
		members = append(members, quote(key)+":"+w.value(depth-1))
	}
	return members
}

func (w *writer) definition(kind Kind) Definition {
	if kind == Instructions {
		return Read(kind, []byte(w.value(2)))
	}
	members := append(w.members(3), `"name":`+quote(w.word()), `"inputSchema":`+w.value(4))
	if !strings.Contains(strings.Join(members, ""), `"arguments"`) {
		argument := append(w.members(2), `"name":`+w.value(0))
		members = append(members, `"arguments":[{`+strings.Join(argument, ",")+"}]")
	}
	return Read(kind, []byte("{"+strings.Join(members, ",")+"}"))
}

func TestEveryWordIsShown(t *testing.T) {
	printed := recorder(t)
	for _, kind := range []Kind{Tool, Prompt, Instructions} {
		rapid.Check(t, func(t *rapid.T) {
			w := writer{t: t}
			old := w.definition(kind)
			oldWords := len(w.words)
			now := w.definition(kind)
			expect := func(words []string, show func(*term.Screen)) {
				shown := printed(show)
				for _, word := range words {
					if !strings.Contains(shown, word) {
						t.Fatalf("%s is missing from\n%s\nof %s\nand %s", word, shown, old.Text, now.Text)
					}
				}
			}
			expect(w.words[:oldWords], old.Show)
			expect(w.words, func(s *term.Screen) { ShowAll(s, []Definition{old, now, old}) })
			expect(w.words, func(s *term.Screen) { now.ShowChange(s, []Definition{old}) })
		})
	}
}
