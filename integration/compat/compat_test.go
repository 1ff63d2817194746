package compat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
	"corral/profiles"
	"corral/profiles/catalog"
)

// A compatCase runs one catalog entry for real. In args, env and the calls, $HOME is the user's.
type compatCase struct {
	name    string // of the server, and of the sub-benchmark
	runner  string // the command up to the package
	pkg     string // NAME@VERSION
	args    []string
	env     map[string]string
	sites   map[string]http.HandlerFunc // by host
	prepare func(u *harness.User)
	calls   []harness.ToolCall
	check   func(r compatRun) // for further assertions
	flagged string            // in the reason of a flag that the server has earned
}

// A compatRun is what a case left behind, once its server has exited.
type compatRun struct {
	*harness.User
	log []harness.Event
}

// A configEntry is one server in a client's config.
type configEntry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

func (c compatCase) pin() (name, version string) {
	i := strings.LastIndexByte(c.pkg, '@')
	return c.pkg[:i], c.pkg[i+1:]
}

func TestEveryCatalogEntryHasACompatCase(t *testing.T) {
	t.Parallel()
	missing := slices.Concat(catalog.Packages("npm"), catalog.Packages("pypi"))
	for _, c := range compatCases() {
		name, _ := c.pin()
		missing = slices.DeleteFunc(missing, func(entry string) bool { return entry == strings.ReplaceAll(name, ".", "-") })
	}
	if len(missing) > 0 {
		t.Errorf("compatCases lacks %q", missing)
	}
}

// BenchmarkCompat is `make compat`. It times nothing: as a benchmark it stays out of `make test`,
// and its cases run one at a time, so that two may mock the same host.
func BenchmarkCompat(b *testing.B) {
	harness.ServeMirror(b)
	b.Run("upgrade", upgradePlaywright)
	var offers []offer
	for _, c := range compatCases() {
		b.Run(c.name, func(b *testing.B) { c.run(b, &offers) })
	}
	wantNoFindings(b, offers)
}

func newCompatUser(b *testing.B) *harness.User {
	u := harness.NewUser(b)
	// An installed server is hundreds of megabytes.
	b.Cleanup(func() { _ = os.RemoveAll(u.Home) })
	u.UseMirror()
	return u
}

func (c compatCase) run(b *testing.B, offers *[]offer) {
	u := newCompatUser(b)
	u.Setenv("PATH", harness.Path()+":"+harness.Fixture(b, "uv", "venv/bin"))
	for host, handler := range c.sites {
		harness.Internet.Serve(b, host, handler)
	}
	// A home that has been lived in, for the server's habits to run into.
	for _, name := range strings.Fields(`.bashrc .profile .gitconfig .config/git/ignore .config/fontconfig/fonts.conf .cache/fontconfig/x
		.local/share/fonts/x .local/lib/python3.11/site-packages/x .node_modules/x package.json node_modules/x .ssh/id_ed25519`) {
		u.Write(name, "")
	}
	u.Write("package.json", "{}")
	if c.prepare != nil {
		c.prepare(u)
	}
	fill := strings.NewReplacer("$HOME", u.Home).Replace
	words := slices.Concat(strings.Fields(c.runner), []string{c.pkg}, c.args)
	type config struct {
		Servers map[string]configEntry `json:"mcpServers"`
	}
	// The user's own config: from any other, `wrap --yes` copies none of the user's data.
	const configName = ".cursor/mcp.json"
	file := u.Write(configName, fill(harness.ToJSON(config{map[string]configEntry{c.name: {words[0], words[1:], c.env}}})))
	wrap := u.Corral("wrap", file, "--yes")
	var wrapped config
	harness.NoError(b, json.Unmarshal([]byte(u.Read(configName)), &wrapped))
	entry := wrapped.Servers[c.name]
	if wrap.Code != 0 || filepath.Base(entry.Command) != "corral" {
		b.Fatalf("not wrapped: %v", wrap)
	}
	profileText := u.Read(".config/corral/profiles/" + c.name + ".toml")
	if strings.Contains(wrap.String()+profileText, compatSecret) {
		b.Errorf("the secret is shown or stored:\n%v\n%s", wrap, profileText)
	}

	client := *u
	client.Env = []string{"HOME=" + u.Home, "PATH=/usr/bin:/bin"}
	for name, value := range entry.Env {
		client.Setenv(name, value)
	}
	s := client.ConnectTo(harness.Legacy, append([]string{entry.Command}, entry.Args...)...)
	*offers = append(*offers, offerOf(s, c.name))
	for _, call := range c.calls {
		if text, failed := s.Call(call.Tool, fill(call.Arguments)); failed != call.Fails || !strings.Contains(text, call.Want) {
			b.Errorf("%s: isError is %v, and %q is wanted in: %.1500s", call.Tool, failed, call.Want, text)
		}
	}
	s.Close()
	run := compatRun{u, u.Events(c.name)}
	c.checkLog(b, run.log)
	if c.check != nil {
		c.check(run)
	}
	if b.Failed() {
		// Printed, since a benchmark's log is cut to ten lines.
		fmt.Printf("wrap:\n%v\nprofile:\n%s\n", wrap, profileText)
		b.Fatalf("denied: %q", run.denied())
	}
	profile, err := profiles.Parse(c.name, []byte(profileText))
	harness.NoError(b, err)
	harness.NoError(b, os.WriteFile(filepath.Join(os.TempDir(), c.name+".row"), []byte(c.row(profile, run)), 0o644))
	b.ReportMetric(0, "ns/op")
}

// checkLog wants the flag that the case names, and no other objection but to a host.
func (c compatCase) checkLog(b *testing.B, log []harness.Event) {
	isEarned := func(e harness.Event) bool {
		return c.flagged != "" && e.Event == "flagged" && strings.Contains(e.Reason, c.flagged)
	}
	for _, e := range log {
		objects := e.Event == "denied" || e.Event == "flagged"
		if objects && e.Kind != "network" && !isEarned(e) {
			b.Errorf("a healthy server is in the log: %s %s %s: %s", e.Event, e.Action, e.Target, e.Reason)
		}
	}
	if c.flagged != "" && !slices.ContainsFunc(log, isEarned) {
		b.Errorf("no flag says %q", c.flagged)
	}
}

func (r compatRun) denied() (targets []string) {
	for _, e := range r.log {
		if e.Event == "denied" {
			targets = append(targets, strings.ReplaceAll(e.Target, r.Home, "~"))
		}
	}
	return targets
}

// row is the case's line in docs/servers.md.
func (c compatCase) row(p profiles.Profile, r compatRun) string {
	list := func(label string, items []string) string {
		if len(items) == 0 {
			return ""
		}
		return label + "`" + strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), "`, `") + "`"
	}
	cell := func(parts ...string) string {
		if parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" }); len(parts) == 0 {
			return "none"
		}
		return strings.Join(parts, "; ")
	}
	var called []string
	for _, call := range c.calls {
		called = append(called, call.Tool)
	}
	name, version := c.pin()
	access := cell(list("read ", p.Files.Read), list("write ", p.Files.Write), list("", p.Network.Allow), list("private ", p.Network.AllowPrivate), list("stand-in for ", p.SecretNames()))
	return fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", name, version, access, list("", called), cell(list("", r.denied())))
}

// saveCompatRows puts the rows of the cases that passed into the table that ends docs/servers.md.
// It runs in the host stage, since the tests cannot write to the checkout.
func saveCompatRows(tmp string) error {
	const rule = "|---|---|---|---|---|\n"
	files, _ := filepath.Glob(filepath.Join(tmp, "*.row"))
	if len(files) == 0 {
		return nil
	}
	text, err := os.ReadFile(serversPage)
	if err != nil {
		return err
	}
	head, rows, _ := strings.Cut(string(text), rule)
	for _, file := range files {
		row, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		rows = string(row) + rows
	}
	var table []string
	for _, c := range compatCases() {
		name, _ := c.pin()
		for row := range strings.Lines(rows) {
			if strings.HasPrefix(row, "| `"+name+"` |") {
				table = append(table, row)
				break
			}
		}
	}
	slices.Sort(table)
	return os.WriteFile(serversPage, []byte(head+rule+strings.Join(table, "")), 0o644)
}
