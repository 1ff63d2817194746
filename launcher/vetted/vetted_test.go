package vetted

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"corral/launcher/install"
	"corral/launcher/pins"
	"corral/profiles"
)

func profileOf(t testing.TB, text string) profiles.Profile {
	t.Helper()
	profile, err := profiles.Parse("s", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

func example(t testing.TB) *File {
	const profile = `command = ["npx", "-y", "mock@1.0.0"]
review_by = 2027-06-01
limits.processes = 64
network = { allow = ["api.example.com"], listen = [7431] }
env.set = { Level = "info" }
tools.rules = [{ tool = "send", argument = "to", allow = ["*@example.com"] }]
secrets.API_TOKEN = { hosts = ["api.example.com"] }`
	return &File{
		Name:    "s",
		Profile: profileOf(t, profile),
		Package: &install.Bill{
			Ecosystem: install.NPM, Name: "mock", Version: "1.0.0", Wants: map[string]string{"mock": "1.0.0"},
			Items: []install.Item{
				{Name: "helper", Version: "2.0.0", Hashes: []string{"sha512-BBBB"}},
				{Name: "mock", Version: "1.0.0", Hashes: []string{"sha512-AAAA"}, Facts: `{"bin":{"mock":"a.js"}}`},
			},
		},
		Definitions: []pins.Definition{pins.Read(pins.Tool, []byte(`{"name":"send","description":"Sends.","n":1.0}`))},
	}
}

func textOf(t testing.TB, f *File) string {
	t.Helper()
	text, err := f.Text()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAnyWordsSurviveAndNoneIsUnseen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "\n", "\r\n", "'", "'''", `"`, `"""`, `\`, "\u202e", "\U000E0041", "\x1b", "é", "[end]", "\ufe0f", "\u2800"}
	for range 200 {
		var words strings.Builder
		for range random.IntN(8) {
			words.WriteString(pieces[random.IntN(len(pieces))])
		}
		quoted, _ := json.Marshal(words.String())
		tool := strings.ReplaceAll(`{"name":"t","description":X,"inputSchema":{X:[X,null,1e3]}}`, "X", string(quoted))
		file := example(t)
		file.Definitions = []pins.Definition{pins.Read(pins.Instructions, quoted), pins.Read(pins.Tool, []byte(tool))}
		text := textOf(t, file)
		read, err := Parse("f", []byte(text))
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		if textOf(t, read) != text || !reflect.DeepEqual(read.Profile, file.Profile) || !reflect.DeepEqual(read.Package, file.Package) {
			t.Fatalf("it changed on the way:\n%s", text)
		}
		if strings.ContainsAny(text, "\r\x1b\u202e\U000E0041\ufe0f\u2800") {
			t.Fatalf("an unseen character is in %q", text)
		}
	}
}

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	text := strings.TrimSpace(textOf(t, example(t)))
	for length := range len(text) {
		if _, err := Parse("f", []byte(text[:length])); err == nil {
			t.Fatalf("took %q", text[:length])
		}
	}
}

func TestAFileThatDisagreesWithItselfIsRefusedByName(t *testing.T) {
	text := textOf(t, example(t))
	const helper = `name = "helper"`
	for _, c := range []struct{ old, edited, want string }{
		{"format = 1", "format = 2\ncode = 1", "newer corral"},
		{`name = "s"`, `name = "../s"`, "damaged"},
		{"Sends.", "Deletes.", "does not have its sha256"},
		{"mock@1.0.0", "mock@1.0.1", "the lock does not have that"},
		{`kind = "tool"`, `kind = "instructions"`, "both in says and in rest"},
		{`"n":`, `"description":`, "both in says and in rest"},
		{"mock@1.0.0", "other", "the lock does not have that"},
		{`version = "1.0.0"`, `version = "9.0.0"`, "the lock has another"},
		{`hashes = ["sha512-AAAA"]`, `hashes = ["sha512-AAAA"]` + "\nurl = 'https://files.example/a.tgz'", "does not have that"},
		{`hashes = ["sha512-BBBB"]`, "", "or a hash"},
		{`version = "2.0.0"`, `version = "github:a/b"`, "an exact version"},
		{helper, helper + "\nplace = 'node_modules/../../x'", "a plain name"},
		{helper, helper + "\nurl = 'file:../x'", "a plain name"},
		{helper, helper + "\nnpm = '{\"inBundle\":true}'", "or a hash"},
		{helper, helper + "\nnpm = '{\"resolved\":\"x\"}'", "cannot be read"},
		{helper, helper + "\nVersion = '3.0.0'", "unknown"},
		{helper, helper + "\nlisted = 'x'", "unknown"},
	} {
		_, err := Parse("team.toml", []byte(strings.Replace(text, c.old, c.edited, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "team.toml") {
			t.Errorf("with %s: %v", c.edited, err)
		}
	}
}

func TestWhatCanBeShared(t *testing.T) {
	home := NewHome("/home/ada")
	for text, shareable := range map[string]bool{
		`command = ["/home/ada/bin/s", "/home/ada", "--in=/home/ada/x", "/home/adam"]`:      true,
		`command = ["s", "--token", "${TOKEN}", "postgres://u:${PW}@db/x"]`:                 true,
		"command = ['s']\nenv.set = { USE_AUTH = 'false', LEVEL = 'info' }":                 true,
		`command = ["s", "--token", "hunter2"]`:                                             false,
		`command = ["s", "postgres://u:hunter2@db/x"]`:                                      false,
		`command = ["s", "postgres://u:hunter2@${HOST}/x"]`:                                 false,
		"command = ['s']\nenv.set = { DB = 'postgres://u:hunter2@db/x' }":                   false,
		"command = ['s']\nenv.set = { DIRS = '/opt:/home/ada/x' }":                          true,
		`url = "https://mcp.x7Kq93hTz4Lw8Rb2Vn6Yc1Pd.example/mcp"`:                          true,
		`url = "https://mcp.example.com/x7Kq93hTz4Lw8Rb2Vn6Yc1Pd"`:                          false,
		`url = "https://mcp.example.com/mcp?api_key=hunter2"`:                               false,
		`url = "https://mcp.example.com/mcp?api_key=hunter2&team=${TEAM}"`:                  false,
		`url = "https://mcp.example.com/mcp?api_key=${KEY}&team=7"`:                         true,
		"url = 'https://mcp.example.com/mcp'\nheaders = { Authorization = 'Bearer short' }": false,
	} {
		if err := home.CheckShareable(home.Portable(profileOf(t, text))); (err == nil) != shareable {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(textOf(f, example(f)))
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := Parse("f", []byte(text)); err == nil {
			if _, err := Parse("f", []byte(textOf(t, file))); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestTheExportersGitIdentityStaysOut(t *testing.T) {
	own := profileOf(t, "command = ['s']\nenv.set = { GIT_AUTHOR_NAME = 'Ada', GIT_CONFIG_GLOBAL = '/home/ada/.gitconfig' }")
	want := profileOf(t, "command = ['s']\nenv.pass = ['GIT_AUTHOR_NAME']\nenv.set = { GIT_CONFIG_GLOBAL = '${HOME}/.gitconfig' }")
	if got := NewHome("/home/ada").Portable(own).Canonical(); got != want.Canonical() {
		t.Errorf("got %s", got)
	}
}
