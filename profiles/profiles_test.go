package profiles

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"corral/sandbox/hint"

	"pgregory.net/rapid"
)

const (
	minimal = "command = [\"x\"]\n"
	untidy  = `# mail
review_by = "2027-06-01"
command = ["~//bin/mail", "--db", "${DB}"]
owner = "platform"
cwd = "~/mail/"
env = { set = { B = "2", A = "\u202e" }, pass = ["USER"] }
[network]
allow = ["b.example.com", "a.example.com"]
allow_private = ["localhost:5432"]
[files]
workspace = { under = ["~/src"], write = true }
write = []
read = ["~/./b", "/a", "~/b/", "/a/path/that/is/long/enough/to/need/a/line/of/its/own"]
`
	tidy = `command = ["~/bin/mail", "--db", "${DB}"]
cwd = "~/mail"
owner = "platform"
review_by = 2027-06-01

[files]
read = [
  "/a",
  "/a/path/that/is/long/enough/to/need/a/line/of/its/own",
  "~/b",
]

[files.workspace]
under = ["~/src"]
write = true

[network]
allow = ["a.example.com", "b.example.com"]
allow_private = ["localhost:5432"]

[env]
pass = ["USER"]

[env.set]
A = "\u202E"
B = "2"
`
)

func TestCanonical(t *testing.T) {
	for _, text := range []string{tidy, untidy, "\ufeff" + strings.ReplaceAll(untidy, "\n", "\r\n")} {
		p, err := Parse("mail", []byte(text))
		if err != nil || p.Canonical() != tidy {
			t.Errorf("got %v\n%s", err, p.Canonical())
		}
		if hosts, err := p.Network.Hosts(); err != nil || len(hosts) != 3 {
			t.Errorf("Hosts = %v, %v", hosts, err)
		}
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error()+"\nhint: "+hint.Of(err), want) || hint.Of(err) == "" {
		t.Errorf("got %v\nwant %q and one hint", err, want)
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		minimal + "\n\n\n\n\n[netwrok]":                "profile \"mail\", line 7: unknown key \"netwrok\"\nhint: did you mean \"network\"?",
		"":                                             "is empty",
		"\xff\xfec\x00":                                "UTF-16",
		"c\x00o\x00":                                   "UTF-16",
		"owner = 'me'":                                 "no command",
		"command = []":                                 "line 1: command: no program",
		"command = 'npx x'":                            "no shell splits",
		"command = ['x', 1]":                           "list of strings",
		"command = ['${X}']":                           "holds a variable",
		"command = [\n'x',\n'${X',\n]":                 "line 3: command: argument",
		minimal + "cwd = ~":                            "line 2: ",
		minimal + "args = []":                          "arguments follow",
		minimal + "netork.allow = []":                  "line 2: unknown key",
		minimal + "'files.read' = []":                  "unknown key",
		minimal + "read = []":                          "belongs in [files]",
		minimal + "files = 1":                          "line 2: files must be a table",
		minimal + "[[files]]":                          "line 2: files must be a table",
		minimal + "[plugins]":                          "the keys here are",
		minimal + "review_by = 2027-06-01T10:00:00Z":   "must be a date",
		minimal + "review_by = '2027-02-30'":           "must be a date",
		minimal + "[files]\ncwd = '/'":                 "top level",
		minimal + "[files]\nread = []\nRead = ['/']":   "line 4: unknown key \"Read\"",
		minimal + "[files]\ndeny = ['/a']\ndeny = []":  "line 4: Key 'files.deny' has already",
		minimal + "files = {deny = ['/a'], deny = []}": "already",
		minimal + "[files]\nread = [\n'/a',\n'b',\n]":  "line 5: files.read: path \"b\" is not absolute",
		minimal + "files.read = ['~bob']":              "not absolute",
		minimal + "files.read = ['~/../x']":            `holds ".."`,
		minimal + `files.read = ["/\u0000"]`:           "NUL",
		minimal + "files.read = ['/${X}']":             "holds a variable",
		minimal + "files.programs = ['bin/x']":         "not absolute",
		minimal + "files.workspace = {write = true}":   "line 2: files.workspace",
		minimal + "network.allow = ['a b']":            "line 2: network.allow: ",
		minimal + "env.pass = ['HOME']":                "HOME cannot",
		minimal + "env.pass = ['1A']":                  "not a variable name",
		minimal + "env.TOKEN = 'x'":                    "write set =",
		minimal + "[env.set]\nA = 'a'\nB = 1":          "line 4: env.set must be",
		minimal + "[env]\npass = ['A']\nset.A = ''":    "line 3: variable \"A\" is both",
	} {
		_, err := Parse("mail", []byte(text))
		wantError(t, err, want)
	}
}

func TestLoad(t *testing.T) {
	dir := t.TempDir()
	for _, err := range []error{
		os.WriteFile(filepath.Join(dir, "mail.toml"), []byte(minimal), 0o600),
		os.WriteFile(filepath.Join(dir, "huge.toml"), make([]byte, maxSize+1), 0o600),
		syscall.Mkfifo(filepath.Join(dir, "fifo.toml"), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Load(dir, "mail"); err != nil {
		t.Error(err)
	}
	for name, want := range map[string]string{
		"mial": `did you mean "mail"?`, "another": filepath.Join(dir, "another.toml"),
		"huge": "too large", "fifo": "not a regular file",
		"": "not a valid", "../x": "not a valid", "-x": "not a valid", "a b": "not a valid",
		strings.Repeat("a", maxName+1): "not a valid",
	} {
		_, err := Load(dir, name)
		wantError(t, err, want)
	}
}

func TestExpand(t *testing.T) {
	lookup := func(name string) (string, bool) { return "${B}", name == "A" }
	got, err := Expand([]string{"x${A}${A}", "$${A}", "$A$", ""}, lookup)
	if want := []string{"x${B}${B}", "${A}", "$A$", ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	_, err = Expand([]string{"${A}${C}"}, lookup)
	wantError(t, err, `"C", which is not set`)
	p := Profile{Command: []string{"x", "${B}${A}", "$${C}", "${B}"}}
	if got := p.Variables(); !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("Variables = %q", got)
	}
}

func TestRoundTrip(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	word := rapid.StringMatching(`[^\x00$]*`)
	paths := rapid.Map(rapid.SliceOf(rapid.StringMatching(`~?(/[^\x00$/.]+){1,3}`)), sortedSet)
	rapid.Check(t, func(t *rapid.T) {
		want := Profile{
			Command: append([]string{"x"}, rapid.SliceOf(word).Draw(t, "args")...),
			Owner:   word.Draw(t, "owner"),
			Files:   Files{Read: paths.Draw(t, "read"), Workspace: Workspace{Under: paths.Draw(t, "under")}},
			Env:     Env{Set: rapid.MapOfN(rapid.StringMatching(`[a-z_]\w*`), word, 1, 4).Draw(t, "set")},
		}
		if got, err := Parse("x", []byte(want.Canonical())); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v from\n%s", got, err, want.Canonical())
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{minimal, tidy, untidy} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := Parse("x", text)
		if err != nil {
			if hint.Of(err) == "" {
				t.Fatalf("no hint: %v", err)
			}
			return
		}
		if again, err := Parse("x", []byte(p.Canonical())); err != nil || !reflect.DeepEqual(again, p) {
			t.Fatalf("got %+v, %v; want %+v", again, err, p)
		}
	})
}
