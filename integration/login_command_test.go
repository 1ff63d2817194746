package integration

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// serveOwnLogin starts a server of revision 2025-03-26 that is its own authorization server, and returns its URL.
// It lists its tool to anyone. The tool needs the token, and repeats it.
func serveOwnLogin(t *testing.T, host, token string) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "own-login", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "whoami"},
		func(_ context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: call.Extra.Header.Get("Authorization")}}}, nil, nil
		})
	messages := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)

	site := http.NewServeMux()
	site.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the handler refuses a part of one
		r.Body = io.NopCloser(bytes.NewReader(body))
		isGuarded := bytes.Contains(body, []byte(`"tools/call"`)) || bytes.Contains(body, []byte(`"ping"`))
		if isGuarded && r.Header.Get("Authorization") != "Bearer "+token {
			w.Header().Set("WWW-Authenticate", `Bearer scope="notes:read"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		messages.ServeHTTP(w, r)
	})
	harness.HandleLogin(site, func() string { return token })
	harness.Internet.Serve(t, host, site)
	return "https://" + host + "/mcp"
}

func TestLoginCommandReachesARunningSession(t *testing.T) {
	t.Parallel()
	const token = "plainwordsastoken"
	u := harness.NewUser(t)
	u.TrustCA()
	u.UseBrowser()
	u.Profile("s", fmt.Sprintf("url = %q", serveOwnLogin(t, "own-login.example", token)))
	harness.Holds(t, u.Corral("login", "s").String(), "corral approve s")
	u.Approve("s")

	session := u.Connect("s", harness.Legacy)
	asksForLogin := func() {
		t.Helper()
		_, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "whoami"})
		harness.Holds(t, fmt.Sprint(err), "needs a login", "corral login s")
	}
	asksForLogin()
	harness.Same(t, len(u.Opened()), 0)

	shown := u.Corral("login", "s").String()
	harness.Holds(t, shown, "own-login.example", `"notes:read"`, `Logged in to "s"`)
	harness.Same(t, len(u.Opened()), 1)
	said := session.Accepts("whoami", "{}")
	harness.Holds(t, said, "Bearer [corral: LOGIN_TOKEN masked]")
	harness.Lacks(t, shown+said+u.Corral("logs", "s").String(), token)

	harness.Holds(t, u.Corral("login", "s", "--forget").String(), "Deleted the tokens")
	asksForLogin()
	harness.Holds(t, u.Corral("login", "typo", "--forget").String(), "no server")
}
