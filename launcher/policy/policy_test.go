package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"corral/launcher/install"
	"corral/profiles"
)

const file = "/etc/corral/policy.toml"

func expect(t *testing.T, subject string, err error, rule string) {
	t.Helper()
	if rule == "" && err != nil {
		t.Errorf("%s: %v", subject, err)
	}
	namesBoth := err != nil && strings.Contains(err.Error(), rule) && strings.Contains(err.Error(), file)
	if rule != "" && !namesBoth {
		t.Errorf("%s: got %v, want %q and the file", subject, err, rule)
	}
}

func TestParseNamesEachFault(t *testing.T) {
	for text, fault := range map[string]string{
		"":                                  "",
		"\ufeffask = false\r\n":             "",
		`never.hosts = ["*.zip", "*"]`:      "",
		"Ask = false":                       "unknown key",
		"[never]\nhost = []":                "unknown key",
		`ask = "no"`:                        "ask",
		"never = 3":                         "never",
		"ask =":                             "line 1",
		`min_age = "soon"`:                  "min_age",
		`require = ["ownr"]`:                "ownr",
		`never.files = [".aws"]`:            "never.files",
		`never.files = ["~/*.pem"]`:         "never.files",
		`never.hosts = ["https://a.test"]`:  "never.hosts",
		`never.packages = ["left-pad"]`:     "never.packages",
		`never.packages = ["npm:a@1.x"]`:    "never.packages",
		`never.packages = ["npm:a@^1.0.0"]`: "never.packages",
	} {
		_, err := parse(file, []byte(text))
		expect(t, text, err, fault)
	}
}

func TestCheckNamesTheRule(t *testing.T) {
	p, err := parse(file, []byte(`
require = ["owner"]
[never]
files = ["~/.aws/"]
hosts = ["*", "*.paste.example", "db.example:5432", "localhost"]
packages = ["npm:@acme/mcp@1.0.1", "pypi:Bad_Name"]`))
	if err != nil {
		t.Fatal(err)
	}
	const plain = "owner = 'us'\ncommand = ['x']\n"
	for text, rule := range map[string]string{
		"command = ['x']":                                    "require",
		plain + "files.read = ['~', '~/.aws2']":              "",
		plain + "files.deny = ['~/.aws']":                    "",
		plain + "files.read = ['~/.aws/config']":             "never.files",
		plain + "files.workspace.under = ['~/.aws']":         "never.files",
		plain + "network.allow = ['*']":                      "never.hosts",
		plain + "network.allow = ['A.paste.example:8080']":   "never.hosts",
		plain + "network.allow = ['*.a.paste.example']":      "never.hosts",
		plain + "network.allow = ['db.example']":             "",
		plain + "network.allow = ['db.example:5432']":        "never.hosts",
		plain + "network.allow_private = ['127.0.0.1:80']":   "never.hosts",
		"owner = 'us'\nurl = 'https://a.paste.example/mcp'":  "never.hosts",
		"owner = 'us'\nurl = 'https://a.example/mcp'":        "",
		"owner = 'us'\ncommand = ['npx', '@acme/mcp@1.0.1']": "never.packages",
		"owner = 'us'\ncommand = ['npx', '@acme/mcp@1.0.2']": "",
		"owner = 'us'\ncommand = ['uvx', 'bad.name']":        "never.packages",
	} {
		profile, err := profiles.Parse("s", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, text, p.Check("s", profile, nil), rule)
	}
}

func TestPythonVersionsAreComparedAsReleases(t *testing.T) {
	p, _ := parse(file, []byte(`never.packages = ["pypi:a==1.0"]`))
	for version, rule := range map[string]string{"1": "never.packages", "1.0.0": "never.packages", "1.0.1": "", "10": ""} {
		locked := []install.Dependency{{Ecosystem: install.PyPI, Name: "a", Version: version}}
		expect(t, version, p.CheckPackages("s", locked), rule)
	}
}

func TestAFileThatOthersCanWriteIsNotRootOwned(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(dir, "link")
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("/", link); err != nil {
		t.Fatal(err)
	}
	if RootOwned(link) == nil {
		t.Error("a link that anyone can replace is trusted")
	}
	if err := RootOwned("/"); err != nil {
		t.Error(err)
	}
}
