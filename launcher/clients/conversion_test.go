package clients

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

var toLocal = Change{
	Command: []string{"/bin/corral", "run", "a"},
	Settings: map[string]Move{
		"url": {"U", "https://h.example/"}, "headers.A": {"A", ""}, "http_headers.A": {"A", ""}, "oauth.clientSecret": {"S", ""},
	},
}

func (w writer) remoteJSON(servers, env string) string {
	w.gaps = jsonGaps("é")
	return w.jsonOf(servers, func() []string {
		return []string{`"url" : "https://h.example/secret"`, w.pick("", `"type":"http"`, `"type": "sse"`),
			w.pick("", `"headers": null`, `"headers":`+w.list("{}", w.pick("", `"A": "\u0061 secret"`))),
			w.pick("", `"oauth": false`, `"oauth":`+w.list("{}", `"clientSecret":"secret"`, `"scopes": [ "a" ]`)),
			w.pick("", `"timeout": 5`), w.pick("", env+":"+w.list("{}", w.pick("", `"K": "secret"`)))}
	})
}

func (w writer) remoteTOML() string {
	w.gaps = tomlGaps("é")
	return w.tomlOf("è", "http_headers", "A", func() []string {
		return []string{`url = 'https://h.example/secret'`, w.pick("", `bearer_token_env_var="T"`), w.pick("", "enabled = true")}
	})
}

func TestUnwrapUndoesConversion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := writer{T: t}
		files := [][2]string{
			{"a.json", w.remoteJSON(`"mcpServers"`, `"env"`)}, {"b.json", w.remoteJSON(`"mcp"`, `"environment"`)}, {"a.toml", w.remoteTOML()},
		}
		for _, file := range files {
			text := strings.ReplaceAll(file[1], "\n", w.pick("\n", "\r\n"))
			c := config(file[0], text)
			change := toLocal
			if file[0] == "a.toml" {
				change.Inherit = []string{"T"}
			}
			undos := map[string][]byte{}
			for _, e := range rapid.Permutation(c.Entries()).Draw(t, "wrap") {
				undos[e.Name] = must(json.Marshal(must(c.Wrap(e, change))))
				if stored := string(undos[e.Name]); strings.Contains(stored, "secret") {
					t.Fatalf("the undo holds a secret: %s", stored)
				}
			}
			c = config(file[0], c.doc.String())
			for _, e := range rapid.Permutation(c.Entries()).Draw(t, "unwrap") {
				if !slices.Equal(e.Command, change.Command) || e.Env["U"] != "secret" || e.Skip != "" {
					t.Fatalf("wrapped as %+v", e)
				}
				var u Undo
				check(json.Unmarshal(undos[e.Name], &u))
				check(c.Unwrap(e, u))
			}
			if c.doc.String() != text {
				t.Fatalf("\n got %q\nwant %q", c.doc, text)
			}
		}
	})
}

func TestUnwrapKeepsLaterChangesToAConvertedEntry(t *testing.T) {
	c := config("a.json", `{"mcpServers":{"a":{"type":"sse","url":"https://h.example/x","headers":{"A":"old"}}}}`)
	u := must(c.Wrap(c.Entries()[0], toLocal))

	c = config("a.json", `{"mcpServers": {"a": {"timeout": 9, "env": {"U": "x", "A": "new"}, "command": "/moved/corral", "args": []}}}`)
	check(c.Unwrap(c.Entries()[0], u))

	want := config("a.json", `{"mcpServers":{"a":{"timeout":9,"type":"sse","url":"https://h.example/x","headers":{"A":"new"}}}}`)
	if c.doc.root().canonical() != want.doc.root().canonical() {
		t.Errorf("got %s", c.doc)
	}
}
