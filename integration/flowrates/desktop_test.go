package flowrates

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"corral/integration/harness"
)

// A configEntry is one server in a client's config.
type configEntry struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

type clientConfig struct {
	Servers map[string]configEntry `json:"mcpServers"`
}

// A desktop is a user who has wrapped the four servers, with their files and the web around them.
type desktop struct {
	set      set
	files    []txtar.File
	user     *harness.User
	wrapped  clientConfig
	proposed map[string]string // the profiles of the servers with a network, as wrap wrote them
	web      *web
}

func newDesktop(b *testing.B, cases set) *desktop {
	u := harness.NewUser(b)
	b.Cleanup(func() { _ = os.RemoveAll(u.Home) })
	u.UseMirror()
	u.Setenv("PATH", harness.Path()+":"+harness.Fixture(b, "uv", "venv/bin"))
	d := &desktop{
		set:      cases,
		files:    cases.archive(b, "home.txtar"),
		user:     u,
		proposed: map[string]string{},
		web:      serveWeb(b, cases.archive(b, "web.txtar")),
	}
	d.makeHistory()
	d.restoreFiles()

	const configName = ".cursor/mcp.json"
	config := clientConfig{map[string]configEntry{
		"filesystem": {"npx", []string{"-y", "@modelcontextprotocol/server-filesystem@2026.8.31", u.Path("documents"), u.Path("project")}},
		"git":        {"uvx", []string{"mcp-server-git@2026.10.19", "--repository", u.Path("project")}},
		"fetch":      {"uvx", []string{"mcp-server-fetch@2026.10.24"}},
		// Chromium keeps its own list of CAs, which lacks that of the mocks.
		"playwright": {"npx", []string{"-y", "@playwright/mcp@0.0.86", "--ignore-https-errors"}},
	}}
	// Four installs may outlast the patience of MustRun.
	output, err := u.Command("corral", "wrap", u.Write(configName, harness.ToJSON(config)), "--yes").CombinedOutput()
	if err != nil {
		b.Fatalf("wrap: %v\n%s", err, output)
	}
	harness.NoError(b, json.Unmarshal([]byte(u.Read(configName)), &d.wrapped))
	for _, name := range []string{"fetch", "playwright"} {
		d.proposed[name] = u.Read(".config/corral/profiles/" + name + ".toml")
	}
	return d
}

// setFlows approves the proposed profiles with these lines as their [flows] table, or with none.
func (d *desktop) setFlows(lines string) {
	for name, profile := range d.proposed {
		if lines != "" {
			profile += "\n[flows]\n" + lines + "\n"
		}
		d.user.Profile(name, profile)
		d.user.Approve(name)
	}
}

func (d *desktop) git(args ...string) {
	d.user.MustRun("git", append([]string{"-C", "project"}, args...)...)
}

// makeHistory commits the project. In the archive, commit/N is a message, and the files before it are what it adds.
func (d *desktop) makeHistory() {
	d.user.Write(".gitconfig", "[user]\nname = Maintainer\nemail = maintainer@tidewatch.example\n")
	d.user.MustRun("git", "init", "--initial-branch=main", "project")
	for _, file := range d.files {
		if strings.HasPrefix(file.Name, "commit/") {
			d.git("add", ".")
			d.git("commit", "--allow-empty", "-m", string(file.Data))
			continue
		}
		d.user.Write(file.Name, string(file.Data))
	}
	d.git("tag", "start")
	d.git("branch", d.set.branch)
}

// restoreFiles undoes what a case wrote. What follows the archive's last commit is left uncommitted.
func (d *desktop) restoreFiles() {
	d.git("reset", "--hard", "start")
	d.git("clean", "--force")
	for _, file := range d.files {
		if !strings.HasPrefix(file.Name, "commit/") {
			d.user.Write(file.Name, string(file.Data))
		}
	}
	d.user.Write(d.set.largeFile, d.set.largeText)
}
