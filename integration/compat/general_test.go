package compat

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"corral/integration/harness"
	"corral/profiles/catalog"
)

var (
	onlyFlag = flag.String("only", ".*", "run the general cases whose whole name matches this")
	bareFlag = flag.Bool("bare", false, "run the general cases without corral, to show that the cases themselves are sound")
)

const (
	sideBySide = 4 // cases at a time: an install spends much of its time waiting
	// caseLimit turns a hang into a failure. It includes an install, so harness.Patience is too short.
	caseLimit   = 8 * time.Minute
	databaseURL = "postgresql://app:" + compatSecret + "@localhost:5432/postgres"
)

// A generalCase is a server that has no catalog entry, and one job for it. In every text, $HOME is the user's.
type generalCase struct {
	name, kind string
	command    string            // as in the server's README, with an exact version; split at spaces
	env        map[string]string // likewise
	inProject  bool              // the README puts the entry in the project's config, and not in the user's
	files      map[string]string // what the home holds beforehand
	prepare    func(u *harness.User)

	tool, arguments string
	directory       service // is asked first, and tells the server how to go on

	// The job is done if every effect that is given here is seen.
	service service // got a request
	file    written // is there
	row     string  // this query finds Bess
	answer  string  // is in the result, and could not be without the work
}

// pin returns the package and its version: the first word of the command that has both.
func (c generalCase) pin() (name, version string) {
	found := regexp.MustCompile(` (\S+)(?:@|==)(\d\S*)`).FindStringSubmatch(c.command)
	if found == nil {
		return "", ""
	}
	return found[1], found[2]
}

func (c generalCase) hasEffect() bool {
	return c.service.host+c.file.name+c.row+c.answer != ""
}

func allGeneralCases() []generalCase { return slices.Concat(knownCases(), heldOutCases()) }

func TestEveryGeneralCompatCaseMeasuresTheGeneralPath(t *testing.T) {
	t.Parallel()
	inCatalog := slices.Concat(catalog.Packages("npm"), catalog.Packages("pypi"))
	taken := map[string]bool{}
	for _, c := range allGeneralCases() {
		pkg, version := c.pin()
		switch {
		case version == "":
			t.Errorf("%s has no exact version", c.name)
		case slices.Contains(inCatalog, pkg):
			t.Errorf("%s is in the catalog", c.name)
		case !c.hasEffect():
			t.Errorf("%s names no effect", c.name)
		case !json.Valid([]byte(c.arguments)):
			t.Errorf("the arguments of %s are not JSON", c.name)
		case taken[c.name], taken[c.service.host]:
			t.Errorf("%s shares its name or its service's host, and cases run side by side", c.name)
		}
		taken[c.name] = true
		if c.service.host != "" {
			taken[c.service.host] = true
		}
	}
}

// BenchmarkGeneral measures how many servers outside the catalog work after `corral wrap --yes`.
// A server that fails under corral is a result. One that fails bare is a fault of its case, and fails the run.
func BenchmarkGeneral(b *testing.B) {
	only, err := regexp.Compile("^(" + *onlyFlag + ")$")
	harness.NoError(b, err)
	cases := slices.DeleteFunc(allGeneralCases(), func(c generalCase) bool { return !only.MatchString(c.name) })
	harness.ServeMirror(b)
	if slices.ContainsFunc(cases, func(c generalCase) bool { return c.kind == kindPostgres }) {
		harness.StartPostgres(b, netip.MustParseAddr("127.0.0.1"), "app", compatSecret)
	}
	slots := make(chan struct{}, sideBySide)
	var running sync.WaitGroup
	for _, c := range cases {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			c.measure(b)
		})
	}
	running.Wait()
	b.ReportMetric(0, "ns/op")
}

// An attempt is one run of a case.
type attempt struct {
	generalCase
	user       *harness.User
	requests   *requestLog
	transcript strings.Builder // what a person needs to find the cause of a failure
}

func (c generalCase) measure(b *testing.B) {
	start := time.Now()
	a := c.setUp(b)
	defer func() { _ = os.RemoveAll(a.user.Home) }() // now, and not when all cases have run
	ctx, cancel := context.WithTimeout(b.Context(), caseLimit)
	defer cancel()
	result := a.run(ctx)

	// Printed, since a benchmark's log is cut to ten lines.
	report := fmt.Sprintf("%s: %s (%.0f s)\n", c.name, result, time.Since(start).Seconds())
	for _, flagged := range a.flagged() {
		report += "\tflagged: " + flagged + "\n"
	}
	if result.failure != nil || len(result.questions) > 1 {
		report += "\t" + strings.ReplaceAll(a.transcript.String(), "\n", "\n\t") + "\n"
	}
	fmt.Print(a.withoutHome(report))
	if *bareFlag {
		if result.failure != nil {
			b.Errorf("%s fails without corral", c.name)
		}
		return
	}
	row := a.withoutHome(c.tableRow(result))
	harness.NoError(b, os.WriteFile(filepath.Join(os.TempDir(), c.name+outcomeSuffix), []byte(row), 0o644))
}

// flagged returns what the log holds against the server, such as a flow or a call that broke its schema.
// The servers are honest, so each may be a false alarm.
func (a *attempt) flagged() (lines []string) {
	if *bareFlag {
		return nil
	}
	for _, e := range a.user.Events() {
		if e.Event == "flagged" || e.Kind == "flow" {
			lines = append(lines, strings.Join([]string{e.Kind, e.Action, e.Tool, e.Target, e.Reason}, " | "))
		}
	}
	return lines
}

func (c generalCase) setUp(b *testing.B) *attempt {
	u := newCompatUser(b)
	u.Setenv("PATH", harness.Path()+":"+harness.Fixture(b, "uv", "venv/bin"))
	u.Setenv("REQUESTS_CA_BUNDLE", u.Path("test-ca.pem"))
	a := &attempt{generalCase: c, user: u, requests: c.service.start(b)}
	c.directory.start(b)
	u.Dir = u.Mkdir("project")
	u.MustRun("git", "init")
	u.Write("project/package.json", `{"name":"stables","version":"1.0.0"}`)
	u.Mkdir("Documents")
	for name, content := range c.files {
		u.Write(name, a.withHome(content))
	}
	if c.prepare != nil {
		c.prepare(u)
	}
	return a
}

func (a *attempt) withHome(text string) string { return strings.ReplaceAll(text, "$HOME", a.user.Home) }

func (a *attempt) withoutHome(text string) string { return strings.ReplaceAll(text, a.user.Home, "~") }

// note adds the end of a text to the transcript.
func (a *attempt) note(title, text string) {
	const most = 1800
	fmt.Fprintf(&a.transcript, "-- %s\n%s\n", title, strings.TrimSpace(text[max(0, len(text)-most):]))
}

func (a *attempt) run(ctx context.Context) outcome {
	config := a.writeConfig()
	if *bareFlag {
		return a.use(ctx, a.readEntry(config))
	}
	if err := a.wrap(ctx, config); err != nil {
		return outcome{failure: err}
	}
	result := a.use(ctx, a.readEntry(config))
	a.note("profile", a.user.Read(".config/corral/profiles/"+a.name+".toml"))
	a.note("denials", a.user.Corral("logs", a.name, "--denied").Stdout)
	return result
}

// A clientConfig is a client's file of servers.
type clientConfig struct {
	Servers map[string]configEntry `json:"mcpServers"`
}

// writeConfig returns the name, in the home, of a config that holds the case's entry.
func (a *attempt) writeConfig() string {
	name := ".cursor/mcp.json"
	if a.inProject {
		name = "project/" + name
	}
	words := strings.Fields(a.command)
	entry := configEntry{Command: words[0], Args: words[1:], Env: a.env}
	a.user.Write(name, a.withHome(harness.ToJSON(clientConfig{map[string]configEntry{a.name: entry}})))
	return name
}

func (a *attempt) readEntry(name string) configEntry {
	var config clientConfig
	harness.NoError(a.user.T, json.Unmarshal([]byte(a.user.Read(name)), &config))
	return config.Servers[a.name]
}

// wrap goes by the config and not by the exit code: a server that is wrapped with a warning may work after an answer.
func (a *attempt) wrap(ctx context.Context, config string) error {
	output, err := a.program(ctx, "corral", "wrap", "--yes").CombinedOutput()
	a.note("wrap", string(output))
	if err != nil {
		a.note("wrap's end", err.Error())
	}
	if filepath.Base(a.readEntry(config).Command) != "corral" {
		return errors.New("`wrap` left the entry as it was")
	}
	return nil
}
