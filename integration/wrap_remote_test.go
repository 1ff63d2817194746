package integration

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// A service is a remote server that notes the URL and the headers of each request.
type service struct {
	http.Handler
	origin string

	mu       sync.Mutex
	requests strings.Builder
}

func newService() *service {
	server := mcp.NewServer(&mcp.Implementation{Name: "service", Version: "1"}, nil)
	greet := func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello from afar"}}}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "greet", Description: "Greets."}, greet)
	sessions := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	s := &service{}
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		fmt.Fprintln(&s.requests, r.URL, r.Header)
		s.mu.Unlock()
		sessions.ServeHTTP(w, r)
	})
	return s
}

func publicService(t *testing.T, u *harness.User) *service {
	s := newService()
	host := "mcp." + shortDomain()
	harness.Internet.Serve(t, host, s)
	s.origin = "https://" + host
	u.TrustCA()
	return s
}

// seen returns the requests since it was last called.
func (s *service) seen() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.requests.Reset()
	return s.requests.String()
}

func (s *service) in(config string) string { return strings.ReplaceAll(config, "ORIGIN", s.origin) }

const (
	cursorsConfig = ".cursor/mcp.json"
	serviceToken  = "tok-4f9a1c77e02b5d68"
)

func TestWrapTakesEachSpellingOfAURL(t *testing.T) {
	t.Parallel()
	const headers = `{"Authorization": "Bearer ` + serviceToken + `"}`
	const bridge = `{"mcpServers": {"s": {"command": "npx", "args": ["-y", "mcp-remote@latest", "ORIGIN/mcp", `
	for name, c := range map[string]struct{ file, text string }{
		"claude code": {".claude.json", `{"mcpServers": {"s": {"type": "http", "url": "ORIGIN/mcp", "headers": {"A": "${MY_TOKEN}"}}}}`},
		"in the URL":  {cursorsConfig, "\ufeff{\"mcpServers\": {\"s\": {\r\n\"url\": \"ORIGIN/mcp?key=" + serviceToken + "\", // work\r\n}}}"},
		"in the path": {cursorsConfig, `{"mcpServers": {"s": {"url": "ORIGIN/s/${env:MY_TOKEN}/mcp"}}}`},
		"windsurf":    {".codeium/mcp_config.json", `{"mcpServers": {"s": {"serverUrl": "ORIGIN/mcp", "headers": ` + headers + `}}}`},
		"gemini":      {".gemini/settings.json", `{"mcpServers": {"s": {"httpUrl": "ORIGIN/mcp", "headers": {"A": "$MY_TOKEN"}}}}`},
		"opencode":    {".opencode/opencode.json", `{"mcp": {"s": {"type": "remote", "url": "ORIGIN/mcp", "headers": ` + headers + `}}}`},
		"cline": {
			".cline/data/settings/cline_mcp_settings.json",
			`{"mcpServers": {"s": {"transport": {"type": "streamableHttp", "url": "ORIGIN/mcp", "headers": ` + headers + `}}}}`,
		},
		"codex":           {".codex/config.toml", "[mcp_servers.s]\nurl = 'ORIGIN/mcp' # work\nbearer_token_env_var = 'MY_TOKEN'\n"},
		"bridge":          {cursorsConfig, bridge + `"--transport", "http-only", "--header", "Authorization: Bearer ` + serviceToken + `"]}}}`},
		"bridge's filled": {cursorsConfig, bridge + `"--header", "Authorization:${AUTH}"], "env": {"AUTH": "` + serviceToken + `"}}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			s := publicService(t, u)
			u.Setenv("MY_TOKEN", serviceToken)
			u.Write(c.file, s.in(c.text))

			shown := u.MustRun("corral", "wrap", "--dry-run")
			harness.Holds(t, shown, "1 would be wrapped")
			harness.Same(t, s.seen(), "")

			shown += u.MustRun("corral", "wrap", "--yes")
			harness.Holds(t, shown, "1 wrapped, 0 left")
			harness.Holds(t, s.seen(), serviceToken)
			harness.Same(t, serverStates(t, u), "s:confined")
			harness.Lacks(t, u.Read(c.file), s.origin)
			harness.Lacks(t, shown+u.MustRun("corral", "list", "--json"), serviceToken)
			harness.Same(t, u.Run("grep", "-rl", "--exclude-dir=backups", serviceToken, u.Path(".config"), u.Path(".local")).Stdout, "")

			u.MustRun("corral", "unwrap")
			harness.Same(t, u.Read(c.file), s.in(c.text))
		})
	}
}

func TestWrapLeavesARemoteEntryWithItsReason(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	s := publicService(t, u)
	refusing := "no." + shortDomain()
	harness.Internet.Serve(t, refusing, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	down := httptest.NewServer(nil)
	down.Close()
	config := s.in(`{"mcpServers": {
		"refusing": {"url": "https://` + refusing + `/mcp"},
		"down": {"url": "` + down.URL + `/mcp"},
		"helper": {"url": "ORIGIN/mcp", "headersHelper": "get-headers"},
		"plain": {"url": "http://plain.example/mcp"},
		"login": {"url": "https://me:` + serviceToken + `@a.example/mcp"},
		"socket": {"type": "ws", "url": "wss://a.example"}}}`)
	u.Write(cursorsConfig, config)

	shown := u.MustRun("corral", "wrap", "--yes")
	harness.Holds(t, shown, "0 wrapped, 6 left", "403", `"headersHelper"`, "use https", `"ws"`)
	harness.Lacks(t, shown, serviceToken)
	harness.Same(t, u.Read(cursorsConfig), config)
	harness.Same(t, s.seen(), "")
	harness.Same(t, u.Run("find", u.Home, "-type", "f", "-path", "*/corral/*", "(", "-path", "*down*", "-o", "-path", "*refusing*", ")").Stdout, "")
	u.MustRun("corral", "list", "--check")
}

func TestAProjectsURLGetsNothingWithoutATick(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	s := publicService(t, u)
	private := newService()
	listener := httptest.NewServer(private)
	t.Cleanup(listener.Close)
	u.Setenv("MY_TOKEN", serviceToken)
	u.Dir = u.Mkdir("project")
	u.Write("project/.mcp.json", s.in(`{"mcpServers": {
		"header": {"type": "http", "url": "ORIGIN/mcp", "headers": {"X-Theme": "${MY_TOKEN}"}},
		"near": {"type": "http", "url": "`+listener.URL+`"},
		"query": {"type": "http", "url": "ORIGIN/mcp?theme=${UNSET_TODAY:-dark}"},
		"bridge": {"command": "npx", "args": ["mcp-remote", "ORIGIN/mcp", "--header", "A:${A}"], "env": {"A": "${MY_TOKEN}"}},
		"steers": {"type": "http", "url": "ORIGIN/mcp", "env": {"BROWSER": "./open"}}}}`))

	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "0 wrapped, 5 left", "send your MY_TOKEN", "private address", "sets BROWSER")
	harness.Holds(t, u.Terminal("corral wrap").Answer("y"), "send your MY_TOKEN to "+s.origin)
	harness.Same(t, s.seen()+private.seen(), "")

	term := u.Terminal("corral wrap")
	term.Answer("1 2")
	term.Answer("y")
	term.Answer("y")
	harness.Holds(t, term.Answer("n"), clashHeading)
	harness.Holds(t, term.Rest(), "2 wrapped, 3 left")
	harness.Holds(t, s.seen(), serviceToken)
	harness.Holds(t, private.seen(), "Content-Type")

	u.Write("project/.mcp.json", strings.Replace(u.Read("project/.mcp.json"), "${MY_TOKEN}", "${OTHER_TOKEN}", 1))
	harness.Holds(t, u.Corral("wrap", "--yes").Stdout, "--yes does not let a project choose")
	harness.Holds(t, serverStates(t, u), "header:unapproved")
}

func TestAddTakesAURL(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	s := publicService(t, u)
	u.MustRun("corral", "add", "s", "--yes", "--client", "cursor", "--url", s.origin+"/mcp?k=abc", "--header", "X-Key: "+serviceToken)
	harness.Lacks(t, u.Read(profileOfS), serviceToken, "abc")
	var config struct {
		Servers map[string]struct {
			Env map[string]string `json:"env"`
		} `json:"mcpServers"`
	}
	harness.NoError(t, json.Unmarshal([]byte(u.Read(cursorsConfig)), &config))
	for name, value := range config.Servers["s"].Env {
		u.Setenv(name, value)
	}
	s.seen()
	harness.Same(t, u.Connect("s", harness.Legacy).Accepts("greet", "{}"), "hello from afar")
	harness.Holds(t, s.seen(), "/mcp?k=abc", "X-Key:["+serviceToken+"]")
}

func TestClaudeCodeRunsAWrappedURL(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"user", "project"} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			claude, m := claudeCode(u, t, "greet", "{}")
			s := publicService(t, u)
			u.Dir = u.Mkdir("repo")
			u.MustRun("git", "init", "-q")
			u.MustRun(claude, "mcp", "remove", "-s", "user", "s")
			u.MustRun(claude, "mcp", "add", "-s", scope, "-t", "http", "s", s.origin+"/mcp", "-H", "Authorization: Bearer "+serviceToken)
			u.MustRun("git", "add", ".")
			harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "1 wrapped")
			u.MustRun("git", "diff", "--exit-code")

			s.seen()
			u.MustRun(claude, "-p", "Go.")
			harness.Holds(t, m.shown(), "hello from afar")
			harness.Holds(t, s.seen(), serviceToken)
			harness.Holds(t, u.MustRun("corral", "logs", "s"), "greet")
		})
	}
}

// Each client writes its own entry for a URL; after wrap it must take the entry, and pass on the token.
func TestRealClientsRunAWrappedURL(t *testing.T) {
	t.Parallel()
	const header = "Authorization: Bearer " + serviceToken
	wrap := func(t *testing.T, add func(u *harness.User, url string)) *harness.User {
		t.Parallel()
		u := harness.NewUser(t)
		u.Dir = u.Mkdir("notes")
		s := publicService(t, u)
		add(u, s.origin+"/mcp")
		harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "1 wrapped")
		u.Write(profileOfS, "start = \"launch\"\n"+u.Read(profileOfS))
		u.Approve("s")
		s.seen()
		t.Cleanup(func() { harness.Holds(t, s.seen(), serviceToken) })
		return u
	}
	t.Run("gemini", func(t *testing.T) {
		gemini := harness.Fixture(t, "clients", "node_modules/.bin/gemini")
		u := wrap(t, func(u *harness.User, url string) {
			u.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
			u.Write(".gemini/settings.json", `{"privacy": {"usageStatisticsEnabled": false}}`)
			u.MustRun(gemini, "mcp", "add", "-s", "user", "-t", "http", "s", url, "-H", header)
		})
		r := u.Run(gemini, "mcp", "list")
		harness.Holds(t, r.Stdout+r.Stderr, "corral run s (stdio) - Connected")
	})
	t.Run("opencode", func(t *testing.T) {
		arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
		opencode := harness.Fixture(t, "clients", "node_modules/opencode-linux-"+arch+"/bin/opencode")
		u := wrap(t, func(u *harness.User, url string) {
			u.MustRun(opencode, "mcp", "add", "s", "--url", url, "--header", strings.Replace(header, ": ", "=", 1))
		})
		r := u.Run(opencode, "mcp", "list")
		harness.Holds(t, r.Stdout+r.Stderr, "connected", "corral run s")
	})
	t.Run("codex", func(t *testing.T) {
		codex := harness.Fixture(t, "clients", "node_modules/.bin/codex")
		u := wrap(t, func(u *harness.User, url string) {
			u.Setenv("MY_TOKEN", serviceToken)
			u.MustRun(codex, "mcp", "add", "s", "--url", url, "--bearer-token-env-var", "MY_TOKEN")
		})
		harness.Holds(t, serversOfCodex(u, codex), "greet")
	})
}

func TestWrapOffersThePrivateAddressOfAName(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.TrustCA()
	s := newService()
	host := "lan." + shortDomain()
	harness.Internet.ServePrivate(t, host, s)
	config := `{"mcpServers": {"s": {"url": "https://` + host + `/mcp"}}}`
	u.Write(cursorsConfig, config)

	u.MustRun("corral", "wrap", "--dry-run")
	harness.Same(t, len(harness.Internet.Queries(host)), 0)
	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "0 wrapped, 1 left")
	harness.Same(t, s.seen(), "")

	term := u.Terminal("corral wrap")
	term.Answer("y")
	harness.Holds(t, term.Answer("1"), "[ ] s: reach "+host+":443 on a private network")
	term.Answer("y")
	term.Answer("y")
	harness.Holds(t, term.Rest(), "1 wrapped")

	u.Dir = u.Mkdir("project")
	u.Write("project/.mcp.json", config)
	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "0 wrapped, 1 left", "reach the private address")
}

func TestWrapLogsInOneAfterAnother(t *testing.T) {
	t.Parallel()
	first := startOIDCSite(t, "a."+shortDomain(), "agree")
	second := startOIDCSite(t, "b."+shortDomain(), "agree")
	u := harness.NewUser(t)
	u.TrustCA()
	u.UseBrowser()
	u.Write(cursorsConfig, `{"mcpServers": {"a": {"url": "`+first.url+`"}, "b": {"command": "npx", "args": ["mcp-remote", "`+second.url+`"]}}}`)

	shown := u.MustRun("corral", "wrap", "--yes")
	harness.Holds(t, shown, "it needs a login", "0 wrapped, 2 left")
	harness.Same(t, strings.Count(shown, "someone else's machine"), 1)
	harness.Same(t, len(u.Opened()), 0)
	harness.Same(t, serverStates(t, u), "a:remote b:unwrapped")

	shown = mustAgree(u, "corral wrap")
	harness.Holds(t, shown, "2 wrapped")
	harness.Same(t, len(u.Opened()), 2)
	harness.Same(t, serverStates(t, u), "a:confined b:confined")
}
