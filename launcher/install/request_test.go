package install

import (
	"strings"
	"testing"

	"corral/sandbox/hint"
)

func TestParse(t *testing.T) {
	const sha = "0123456789012345678901234567890123456789"
	for _, c := range []struct {
		command, key, name, rest string
		pinned                   bool
	}{
		{"npx -y @acme/mail -y ${X}", "npm @acme/mail@latest", "@acme/mail", "-y ${X}", false},
		{"/opt/bin/npx --yes -- mail@v1.2.3 -- a", "npm mail@1.2.3", "mail", "-- a", true},
		{"npx -p b@1.0.0 --package=a run x", "npm b@1.0.0 with=a@latest program=run", "b", "x", false},
		{"npm -y x mail@^1 --silent -- -a", "npm mail@^1", "mail", "-a", false},
		{"npm exec -- mail -a", "npm mail@latest", "mail", "-a", false},
		{"pnpm --package mail dlx run", "npm mail@latest program=run", "mail", "", false},
		{"bun x --registry https://r.example mail", "npm mail@latest registry=https://r.example", "mail", "", false},
		{"npx acme/mail#" + sha, "npm acme/mail#" + sha, "", "", true},
		{"npx mail@https://evil.example/a.tgz", "npm mail@https://evil.example/a.tgz", "", "", false},
		{"uvx mail@latest -p 1", "pypi mail", "mail", "-p 1", false},
		{"uvx -p 3.12 mail[a,b]@1.0", "pypi mail[a,b]==1.0 python=3.12", "mail", "", true},
		{"uv tool run -w b[x,y],a>1,<2 --from Mail_Box==1.* run", "pypi mail-box==1.* with=a>1,<2 with=b[x,y] program=run", "mail-box", "", false},
		{"pipx run --spec git+https://git.example/a@" + sha + " a", "pypi git+https://git.example/a@" + sha + " program=a", "", "", true},
	} {
		command := strings.Fields(c.command)
		r, err := Parse(command)
		if err != nil || r == nil {
			t.Errorf("%s: %v", c.command, err)
		} else if rest := strings.Join(command[r.Skip:], " "); r.Key() != c.key || r.Name != c.name || rest != c.rest || r.Pinned() != c.pinned {
			t.Errorf("%s: got %q, %q, %q, pinned %v", c.command, r.Key(), r.Name, rest, r.Pinned())
		}
	}
}

func TestParseLeavesOtherCommands(t *testing.T) {
	for _, command := range []string{"", "node npx", "npm start", "uv run mail", "uv --directory x run mail", "bun server.ts", "pipx"} {
		if r, err := Parse(strings.Fields(command)); r != nil || err != nil {
			t.Errorf("%s: got %v, %v", command, r, err)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y":                              "names no package",
		"npx -p":                              "has no value",
		"npx -c mail":                         `the flag "-c"`,
		"npx ./mail":                          "local path",
		"npx mail@file:../mail":               "local path",
		"npx mail@npm:other":                  "does not name a package",
		"npx -- --mail":                       "does not name a package",
		"npx -p mail ../run":                  "not the name of a program",
		"npx mail@${VERSION}":                 "a variable",
		"npm exec mail --port 1":              "as its own",
		"uvx --from . mail":                   "local path",
		"uvx -i https://a:secret@i.example m": "a credential",
	} {
		_, err := Parse(strings.Fields(command))
		if err == nil || !strings.Contains(err.Error()+"\nhint: "+hint.Of(err), want) || hint.Of(err) == "" || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", command, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("npm exec -p a@1 b -- c")
	f.Add("uvx --with a,b --from c==1 d")
	f.Fuzz(func(t *testing.T, line string) {
		command := strings.Split(line, " ")
		r, _ := Parse(command)
		if r == nil {
			return
		}
		_ = command[r.Skip:]
		for _, text := range r.texts() {
			if text[0] == '-' || strings.Contains(text, "\n") {
				t.Errorf("%q could pass for an option", text)
			}
		}
	})
}
