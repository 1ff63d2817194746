package clients

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// A writer draws configs in which every comment, variable and second argument says "secret".
type writer struct {
	*rapid.T
	gaps []string
}

func (w writer) pick(options ...string) string { return rapid.SampledFrom(options).Draw(w.T, "pick") }

func (w writer) list(brackets string, items ...string) string {
	out := brackets[:1]
	items = slices.DeleteFunc(items, func(item string) bool { return item == "" })
	for i, item := range items {
		out += w.pick(w.gaps...) + item + w.pick("", "", w.pick(w.gaps...))
		if i < len(items)-1 || w.pick("", ",") != "" {
			out += ","
		}
	}
	return out + w.pick(w.gaps...) + brackets[1:]
}

func (w writer) args() string {
	return w.list("[]", []string{`"\u0061"`, `"secret,]"`, `"// #"`, `""`}[:rapid.IntRange(0, 4).Draw(w.T, "args")]...)
}

func (w writer) shuffle(items ...string) []string { return rapid.Permutation(items).Draw(w.T, "order") }

// jsonOf draws a config of three entries, each with the members that it is given.
func (w writer) jsonOf(servers string, members func() []string) string {
	entry := func() string { return w.list("{}", w.shuffle(members()...)...) }
	return w.list("{}", servers+": "+w.list("{}", `"a":`+entry(), `"b.c":`+entry(), `"":`+entry()))
}

func jsonGaps(comment string) []string {
	return []string{"", " ", "\n  ", "\n\t", " \n\n", "/* " + comment + ",\n */", " // " + comment + ", \n "}
}

func (w writer) json() string {
	w.gaps = jsonGaps("secret")
	return w.jsonOf(`"mcpServers"`, func() []string {
		return []string{`"command": "x"`, w.pick("", `"args":null`, `"args" : `+w.args()),
			w.pick("", `"env": null`, `"env":`+w.list("{}", w.pick("", `"K": "secret"`)))}
	})
}

// tomlOf draws a config of three entries in one of TOML's styles. Each has the given pairs, and may have a table with one key.
func (w writer) tomlOf(comment, table, inner string, own func() []string) (out string) {
	style := w.pick("header", "dotted", "inline")
	secret := inner + " = 'secret'"
	for _, name := range []string{"a", `"b.c"`, "''"} {
		key := "mcp_servers." + name
		end := w.pick("\n", " # "+comment+"\n", "\n\n  ", "\n# own line\n")
		nested := w.pick("", table+"."+secret, table+" = "+w.list("{}", w.pick("", inner+"='secret'")))
		pairs := w.shuffle(append(own(), nested)...)
		pairs = slices.DeleteFunc(pairs, func(pair string) bool { return pair == "" })
		switch style {
		case "header":
			out += "[" + key + "]" + end + strings.Join(pairs, end) + end
			if nested == "" {
				header := "[" + key + "." + table + "]\n"
				out += w.pick("", header, header+secret+"\n", "\n"+header+secret+"\n")
			}
		case "dotted":
			out += key + "." + strings.Join(pairs, end+key+".") + end
		default:
			out += key + " = " + w.list("{}", pairs...) + end
		}
	}
	return strings.TrimRight(out, w.pick("", "\n "))
}

func tomlGaps(comment string) []string { return []string{"", " ", "\n  ", " # " + comment + ", \n"} }

func (w writer) toml() string {
	w.gaps = tomlGaps("secret")
	return w.tomlOf("secret", "env", "K", func() []string {
		return []string{w.pick("command = 'x'", `"command"="""x"""`), w.pick("", "args = "+w.args())}
	})
}

func TestUnwrapUndoesWrap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := writer{T: t}
		for _, file := range [][2]string{{"a.json", w.json()}, {"a.toml", w.toml()}} {
			path, text := file[0], strings.ReplaceAll(file[1], "\n", w.pick("\n", "\r\n"))
			c := config(path, text)
			entries, undos := c.Entries(), map[string][]byte{}
			for _, e := range rapid.Permutation(entries).Draw(t, "wrap") {
				u := must(c.Wrap(e, change))
				undos[e.Name] = must(json.Marshal(u))
				if stored := string(undos[e.Name]); strings.Contains(stored, "secret") {
					t.Fatalf("the undo holds a secret: %s", stored)
				}
			}
			c = config(path, c.doc.String())
			if strings.Count(c.doc.String(), "secret") != strings.Count(text, "secret") {
				t.Fatalf("a comment or value was lost:\n%s\n%s", text, c.doc)
			}
			for _, e := range rapid.Permutation(c.Entries()).Draw(t, "unwrap") {
				if !slices.Equal(e.Command, change.Command) || e.Env["X"] != "1" {
					t.Fatalf("wrapped as %+v", e)
				}
				var u Undo
				check(json.Unmarshal(undos[e.Name], &u))
				check(c.Unwrap(e, u))
			}
			if c.doc.String() != text {
				t.Fatalf("\n got %q\nwant %q", c.doc, text)
			}
			check(c.Add("new", change.Command, change.Env))
			for i, e := range rapid.Permutation(c.Entries()).Draw(t, "remove") {
				check(c.Remove(e))
				if len(config(path, c.doc.String()).Entries()) != len(entries)-i {
					t.Fatalf("after removing %q: %s", e.Name, c.doc)
				}
			}
		}
	})
}

func fuzzEditor(f *testing.F, path string, draw func(writer) string) {
	for seed := range 10 {
		f.Add(rapid.Custom(func(t *rapid.T) string { return draw(writer{T: t}) }).Example(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parse(File{Path: path}, text)
		if err != nil {
			return
		}
		for _, e := range c.Entries() {
			if u, err := c.Wrap(e, change); err == nil {
				c = must(parse(c.File, c.doc.String()))
				if err := c.Unwrap(e, u); c.doc.String() != strings.TrimPrefix(text, bom) {
					t.Fatalf("%q became %q, %v", text, c.doc, err)
				}
			}
		}
		_ = c.Add("new", change.Command, change.Env)
		for _, e := range c.Entries() {
			_ = c.Remove(e)
			must(parse(c.File, c.doc.String()))
		}
	})
}

func FuzzJSON(f *testing.F) { fuzzEditor(f, "a.json", writer.json) }
func FuzzTOML(f *testing.F) { fuzzEditor(f, "a.toml", writer.toml) }
