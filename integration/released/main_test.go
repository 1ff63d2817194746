// Package released checks that today's binary opens what the first release stored. The fixture is a home that
// the release itself has lived in; make.sh makes it. Records hold absolute paths and checksums, so the home is
// made and restored at one path, and nothing here knows a record's format or rewrites one.
package released

import (
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"corral/integration/harness"
)

const (
	home        = "/srv/ada"
	fixtureName = "home.json"

	nodeFolder = ".nvm/versions/node/v20/bin"
	apiHost    = "api.farm.example"
	farmToken  = "dummy-s3cret-0123456789"

	// The fixture keeps what the release printed for `corral logs --json`.
	releasedLog = "released-log.jsonl"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Root: "..", FixedHome: home, Collect: saveFixture})
}

// A client has one entry in its config, which the release wrapped.
type client struct {
	server, file string
	dir          string // where it starts the server
	original     string // the config before it was wrapped
}

var clients = []client{{
	server: "farm",
	file:   ".config/Claude/claude_desktop_config.json",
	original: `{
  "mcpServers": {
    "farm": { "command": "npx", "args": ["-y", "farm-server"], "env": { "BREED": "shire" } }
  }
}`,
}, {
	server: "barn",
	file:   "project/.vscode/mcp.json",
	dir:    "project",
	original: "\ufeff{\r\n\t// mine\r\n\t\"servers\": {\r\n" +
		"\t\t\"barn\": {\"type\": \"stdio\", \"command\": \"node\", \"args\": [\"" + home + "/server/server.js\"],},\r\n\t},\r\n}",
}, {
	server:   "field",
	file:     ".codex/config.toml",
	original: "# mine\n[mcp_servers.field]\ncommand = 'node' # for now\nargs = ['" + home + "/server/server.js']\n",
}}

// ofThisMachine is what newAda puts in the home, and npm's own cache. The fixture leaves them out.
var ofThisMachine = []string{".local/bin", ".nvm", "test-ca.pem", ".npm", ".npmrc"}

// newAda returns the user, with the programs at the paths that her records name, and the service that she has a token for.
func newAda(t testing.TB) *harness.User {
	u := harness.FixedUser(t)
	harness.NoError(t, harness.CopyProgram(u.LookPath("corral"), filepath.Join(u.Mkdir(".local/bin"), "corral")))
	harness.NoError(t, harness.CopyProgram(u.LookPath("node"), filepath.Join(u.Mkdir(nodeFolder), "node")))
	path := u.Path(".local/bin") + ":" + u.Path(nodeFolder) + ":" + harness.Path()
	u.Setenv("PATH", path)
	// Commands are looked up on the test's own PATH.
	t.Setenv("PATH", path)
	u.TrustCA()
	harness.Internet.Serve(t, apiHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != farmToken {
			http.Error(w, "a stranger", http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, "Ada")
	}))
	return u
}

// connect starts the server from its entry, as the client would.
func (c client) connect(u *harness.User) *harness.Session {
	u.T.Helper()
	entry := c.entry(u)
	launcher := *u
	launcher.Dir = u.Path(c.dir)
	launcher.Env = slices.Clone(u.Env)
	for name, value := range entry.Env {
		launcher.Setenv(name, value)
	}
	return launcher.ConnectTo(harness.Legacy, append([]string{entry.Command}, entry.Args...)...)
}

type entry struct {
	Command string
	Args    []string
	Env     map[string]string
}

// entry reads the config as its client would.
func (c client) entry(u *harness.User) entry {
	u.T.Helper()
	var config struct {
		MCPServers map[string]entry `toml:"mcp_servers"`
		Servers    map[string]entry
	}
	text := []byte(strings.TrimPrefix(u.Read(c.file), "\ufeff"))
	if filepath.Ext(c.file) == ".toml" {
		harness.NoError(u.T, toml.Unmarshal(text, &config))
	} else {
		plain, err := hujson.Standardize(text)
		harness.NoError(u.T, err)
		harness.NoError(u.T, json.Unmarshal(plain, &config))
	}
	if config.Servers != nil {
		return config.Servers[c.server]
	}
	return config.MCPServers[c.server]
}

func readArguments(name string) string {
	return `{"path":` + harness.Quote(filepath.Join(home, name)) + `}`
}
