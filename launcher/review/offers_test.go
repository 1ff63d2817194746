package review

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"corral/launcher/access"
	"corral/launcher/amend"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/profiles"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30") // each works on real files
	os.Exit(m.Run())
}

// The files of the test's home.
const (
	ordinaryFiles = "docs/a.txt docs/b.txt src/p/main.go src/p/go.mod src/p/sub/x.go .cache/x"
	secretFiles   = ".ssh/id_ed25519 .aws/credentials .config/gh/hosts.yml .cursor/mcp.json src/p/.env src/p/sub/deep/.netrc " +
		".config/corral/profiles/p.toml"
	runFiles = ".bashrc bin/tool src/p/.git/config src/p/.git/hooks/pre-commit src/p/.envrc"
)

// testReview makes a home, and the plan of a profile with the given lines.
func testReview(t *testing.T, lines string) (Review, *plan.Plan) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(ordinaryFiles + " " + secretFiles + " " + runFiles) {
		if err := state.WriteFile(filepath.Join(home, name), nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink("../.ssh", home+"/docs/keys"), os.Symlink("../.bashrc", home+"/docs/rc")); err != nil {
		t.Fatal(err)
	}
	dirs := state.Dirs{Home: home, Config: home + "/.config/corral", State: home + "/.state/corral", Data: home + "/.data/corral"}
	profile, err := profiles.Parse("p", []byte("command = [\"/bin/true\"]\n"+lines))
	if err != nil {
		t.Fatal(err)
	}
	approved, err := plan.NewPlan(dirs, "p", profile, nil, func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	return Review{Dirs: dirs}, approved
}

// shielded returns what a launch would reach.
func shielded(t rapid.TB, r Review, p *plan.Plan) *access.Reach {
	files, err := p.Access(r.Dirs, plan.Place{})
	if err != nil {
		t.Fatal(err)
	}
	files.Shield(nil).Close()
	return files.Reach
}

// denied returns the events for words such as "files.read:~/x", each of which suggests just that.
func denied(r Review, words ...string) (events []audit.Event) {
	for _, word := range words {
		key, value, _ := strings.Cut(word, ":")
		e := audit.Event{Kind: audit.Network, Allow: audit.Allowance{Key: key, Value: r.Dirs.Expand(value)}}
		if strings.HasPrefix(key, "files.") {
			e.Kind = audit.File
		}
		events = append(events, e)
	}
	return events
}

func TestOffers(t *testing.T) {
	r, approved := testReview(t, `files.read = ["~/.cache"]`+"\n"+`network.allow = ["*.example.com"]`)
	reach := shielded(t, r, approved)
	for tried, want := range map[string]string{
		"files.read:~/docs/a.txt files.read:~/docs/a.txt":                         "files.read:~/docs/a.txt",
		"files.read:~/docs/a.txt files.read:~/docs/b.txt":                         "files.read:~/docs",
		"files.read:~/docs/a.txt files.write:~/docs/a.txt":                        "files.write:~/docs/a.txt files.read:~/docs/a.txt",
		"files.read:~/src/p/main.go files.read:~/src/p/go.mod":                    "files.read:~/src/p/go.mod files.read:~/src/p/main.go",
		"files.read:~/src files.read:~/docs":                                      "files.read:~/docs files.read:~/src",
		"files.read:~/.cache/x files.read:~/gone":                                 "",
		"files.read:~/docs/keys files.write:~/docs/rc":                            "",
		"network.allow:api.example.com network.allow:acme.test":                   "network.allow:acme.test",
		"network.allow:a.test:81 network.allow:a.test:80 network.allow:a.test:83": "network.allow:a.test:80-81 network.allow:a.test:83",
	} {
		var got []string
		for _, o := range offers(denied(r, strings.Fields(tried)...), denials.Adviser{Profile: approved.Profile, Reach: reach}) {
			got = append(got, o.Key+":"+r.Dirs.Abbreviate(o.Value))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", tried, got, want)
		}
	}
}

func TestNoSequenceOfAcceptedSuggestionsExposesASpecialPlace(t *testing.T) {
	r, first := testReview(t, "")
	// A server may try any file, and any folder above one.
	tries := []string{"files.read:~", "files.write:~"}
	for name := range strings.FieldsSeq(ordinaryFiles + " " + secretFiles + " " + runFiles + " docs/keys/id_ed25519 docs/rc") {
		for path := name; path != "."; path = filepath.Dir(path) {
			tries = append(tries, "files.read:~/"+path, "files.write:~/"+path)
		}
	}
	rounds := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(tries), 1, 6), 1, 3)
	coversMattered := false
	rapid.Check(t, func(t *rapid.T) {
		current := first
		reach := shielded(t, r, current)
		for _, round := range rounds.Draw(t, "denials") {
			for _, o := range offers(denied(r, round...), denials.Adviser{Profile: current.Profile, Reach: reach}) {
				if wider, err := amend.Widen(r.Dirs, current, o.Allowance); err == nil {
					current = wider
				}
			}
			reach = shielded(t, r, current)
			for name := range strings.FieldsSeq(secretFiles) {
				if reach.Reads(r.Dirs.Home + "/" + name) {
					t.Fatalf("%s can be read under\n%s", name, current.Profile.Canonical())
				}
			}
			for name := range strings.FieldsSeq(runFiles) {
				if reach.Writes(r.Dirs.Home + "/" + name) {
					t.Fatalf("%s can be written under\n%s", name, current.Profile.Canonical())
				}
			}
			coversMattered = coversMattered || reach.Writes(r.Dirs.Home+"/src/p")
		}
	})
	if !coversMattered {
		t.Error("no sequence granted a folder with special places in it")
	}
}

func TestRowsOfSettings(t *testing.T) {
	r, bare := testReview(t, "")
	for line, want := range map[string]row{
		`files.write = ["~/docs"]`:          {"Writes", "~/docs"},
		`files.read = ["~"]`:                {"Reads", "~ (but for hidden entries)"},
		`files.workspace.under = ["~/src"]`: {"Reads", "~/src (only the client's project in it)"},
		`network.allow = ["*"]`:             {"Network", "* (any public host, ports 80 and 443)"},
		`env.pass = ["API_TOKEN"]`:          {"Secrets", "API_TOKEN: the server HOLDS the real value"},
		`tools.allow = []`:                  {"Tools", "only: none"},
		`limits.calls_per_minute = 0`:       {"Limits", "any number of calls a minute"},
		`client.sampling = true`:            {"Client", "may use the client's model (sampling)"},
	} {
		profile, err := profiles.Parse("p", []byte("command = [\"/bin/true\"]\n"+line))
		if err != nil {
			t.Fatal(err)
		}
		wider, err := bare.Widen(r.Dirs, profile, nil)
		if err != nil {
			t.Fatal(err)
		}
		if rows := rowsOf(wider, r.Dirs); !slices.Contains(rows, want) || !r.differs(bare, wider) {
			t.Errorf("%s is shown as %q", line, rows)
		}
	}
}
