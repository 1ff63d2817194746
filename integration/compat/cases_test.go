package compat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"corral/integration/harness"
)

const (
	viaNPX       = "npx -y"
	viaUVX       = "uvx"
	officialNPM  = "@modelcontextprotocol/server-"
	compatSecret = "dummy-s3cret-0123456789"
	compatPage   = "<!doctype html><title>Stables</title><article><h1>Stables</h1><p>Seven horses live here.</p></article>"
)

func compatCases() []compatCase { return slices.Concat(localCases(), webCases(), apiCases()) }

func oneCall(tool, arguments, want string) []harness.ToolCall {
	return []harness.ToolCall{{Tool: tool, Arguments: arguments, Want: want}}
}

func localCases() []compatCase {
	const oldGraph = ".npm/_npx/0123456789abcdef/node_modules/" + officialNPM + "memory/dist/memory.jsonl"
	return []compatCase{{
		name: "filesystem", runner: viaNPX, pkg: officialNPM + "filesystem@2026.8.31", args: []string{"$HOME/notes"},
		prepare: func(u *harness.User) { u.Write("notes/todo.txt", "buy milk") },
		calls: []harness.ToolCall{
			{Tool: "read_text_file", Arguments: `{"path":"$HOME/notes/todo.txt"}`, Want: "buy milk"},
			{Tool: "write_file", Arguments: `{"path":"$HOME/notes/todo.txt","content":"buy oats"}`},
		},
		check: func(r compatRun) { r.wantText(r.Read("notes/todo.txt"), "buy oats") },
	}, {
		name: "memory", runner: viaNPX, pkg: officialNPM + "memory@2026.8.31",
		prepare: func(u *harness.User) {
			u.Write(oldGraph, `{"type":"entity","name":"Bess","entityType":"horse","observations":["likes oats"]}`)
		},
		calls: []harness.ToolCall{
			{Tool: "create_entities", Arguments: `{"entities":[{"name":"Star","entityType":"horse","observations":[]}]}`, Want: "Star"},
			{Tool: "read_graph", Arguments: `{}`, Want: "likes oats"},
		},
		check: func(r compatRun) { r.wantText(r.Read(".local/share/corral/homes/memory/.memory.jsonl"), "Star") },
	}, {
		name: "everything", runner: viaNPX, pkg: officialNPM + "everything@2026.8.31",
		calls: oneCall("echo", `{"message":"neigh"}`, "neigh"),
	}, {
		name: "thinking", runner: viaNPX, pkg: officialNPM + "sequential-thinking@2026.8.31",
		calls: oneCall("sequentialthinking", `{"thought":"hay","thoughtNumber":1,"totalThoughts":1,"nextThoughtNeeded":false}`, "thoughtHistoryLength"),
	}, {
		name: "postgres", runner: viaNPX, pkg: officialNPM + "postgres@0.6.2",
		args: []string{"postgresql://app:" + compatSecret + "@db.corp.example/postgres"},
		prepare: func(u *harness.User) {
			addr := harness.Internet.Address(u.T, harness.PrivateV4)
			harness.Internet.Register("db.corp.example", addr)
			harness.StartPostgres(u.T, addr, "app", compatSecret)
		},
		calls: oneCall("query", `{"sql":"select current_user || 6*7 as answer"}`, "app42"),
	}, {
		name: "git", runner: viaUVX, pkg: "mcp-server-git@2026.10.19", args: []string{"--repository", "$HOME/project"},
		prepare: func(u *harness.User) {
			u.Write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n[http]\nextraHeader = Authorization: "+compatSecret+"\n")
			u.Write(".config/git/ignore", "*.local\n")
			u.MustRun("git", "init", "project")
			u.MustRun("git", "-C", "project", "commit", "--allow-empty", "-m", "Start")
			u.MustRun("chmod", "+x", u.Write(".githooks/commit-msg", "#!/bin/sh\necho ', checked' >>\"$1\"\n"))
			u.MustRun("git", "config", "--global", "core.hooksPath", "~/.githooks")
			u.MustRun("git", "config", "--global", "core.autocrlf", "input")
			u.Write("project/plan.txt", "one step\r\n")
			u.Write("project/keys.local", "ignored")
		},
		calls: []harness.ToolCall{
			{Tool: "git_add", Arguments: `{"repo_path":"$HOME/project","files":["."]}`},
			{Tool: "git_commit", Arguments: `{"repo_path":"$HOME/project","message":"Add a plan"}`},
		},
		check: func(r compatRun) {
			r.wantText(r.MustRun("git", "-C", "project", "show", "--name-only", "--format=%an %ce: %s"), "Ada ada@example.com: Add a plan, checked\n\nplan.txt\n")
			r.wantText(r.MustRun("git", "-C", "project", "show", "HEAD:plan.txt"), "one step\n")
		},
	}, {
		name: "time", runner: viaUVX, pkg: "mcp-server-time@2026.10.19",
		calls: oneCall("convert_time", `{"source_timezone":"UTC","time":"12:00","target_timezone":"Asia/Tokyo"}`, "21:00"),
	}, {
		// It sets no upper bound on the SDK, and does not start with version 2.
		name: "sqlite", runner: viaUVX + " --with mcp<2", pkg: "mcp-server-sqlite@2025.4.25", args: []string{"--db-path", "$HOME/data/farm.db"},
		calls: []harness.ToolCall{
			{Tool: "create_table", Arguments: `{"query":"CREATE TABLE horses (name)"}`, Want: "success"},
			{Tool: "list_tables", Arguments: `{}`, Want: "horses"},
		},
		check: func(r compatRun) { r.wantText(r.Read("data/farm.db"), "horses") },
	}}
}

func (r compatRun) wantText(got, want string) {
	r.T.Helper()
	if !strings.Contains(got, want) {
		r.T.Errorf("no %q in %.500q", want, got)
	}
}

func webCases() []compatCase {
	page := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, compatPage)
	}
	// The browsers use HTTP, since they keep their own list of CAs.
	stables := map[string]http.HandlerFunc{"stables.example": page}
	return []compatCase{{
		name: "fetch", runner: viaUVX, pkg: "mcp-server-fetch@2026.10.24", sites: stables,
		prepare: func(u *harness.User) {
			harness.Internet.ServePrivate(u.T, "intranet.example", http.HandlerFunc(page))
		},
		calls: []harness.ToolCall{
			{Tool: "fetch", Arguments: `{"url":"https://stables.example/"}`, Want: "Seven horses"},
			// The server's own check is off, so this refusal is corral's.
			{Tool: "fetch", Arguments: `{"url":"https://intranet.example/"}`, Fails: true},
		},
		check: func(r compatRun) { r.wantText(fmt.Sprint(r.denied()), "intranet.example") },
	}, {
		name: "playwright", runner: viaNPX, pkg: "@playwright/mcp@0.0.86", sites: stables,
		calls: []harness.ToolCall{
			{Tool: "browser_navigate", Arguments: `{"url":"http://stables.example/"}`, Want: "Stables"},
			{Tool: "browser_snapshot", Arguments: `{}`, Want: "Seven horses"},
		},
	}, {
		name: "chrome-devtools", runner: viaNPX, pkg: "chrome-devtools-mcp@1.13.0", sites: stables,
		calls: oneCall("new_page", `{"url":"http://stables.example/"}`, "Stables"),
	}, {
		name: "aws-docs", runner: viaUVX, pkg: "awslabs.aws-documentation-mcp-server@1.2.3",
		sites: map[string]http.HandlerFunc{"docs.aws.amazon.com": page},
		calls: oneCall("read_documentation", `{"url":"https://docs.aws.amazon.com/stables.html"}`, "Seven horses"),
	}}
}

// mockAPI answers with one body, to the requests that carry the secret, and nothing else as a key.
func mockAPI(host, body string) map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{host: func(w http.ResponseWriter, r *http.Request) {
		var sent struct {
			Key string `json:"api_key"`
		}
		_ = json.NewDecoder(r.Body).Decode(&sent) // most have no body
		if !strings.Contains(fmt.Sprint(r.URL, r.Header), compatSecret) || cmp.Or(sent.Key, compatSecret) != compatSecret {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}}
}

func apiCases() []compatCase {
	key := func(name string) map[string]string { return map[string]string{name: compatSecret} }
	brave := mockAPI("api.search.brave.com", `{"web":{"results":[{"title":"Bess","url":"https://stables.example/","description":"A horse"}]}}`)
	supabase := mockAPI("api.supabase.com", `[{"id":"1","slug":"bess","name":"Bess"}]`)
	supabase["supabase.com"] = func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":{"schema":"type Query { schema: String! }"}}`)
	}
	return []compatCase{{
		name: "github", runner: viaNPX, pkg: officialNPM + "github@2025.4.8", env: key("GITHUB_PERSONAL_ACCESS_TOKEN"),
		sites: mockAPI("api.github.com", `{"title":"Bess"}`),
		calls: oneCall("get_issue", `{"owner":"ada","repo":"farm","issue_number":1}`, "Bess"),
	}, {
		name: "gitlab", runner: viaNPX, pkg: officialNPM + "gitlab@2025.4.25",
		env:   map[string]string{"GITLAB_PERSONAL_ACCESS_TOKEN": compatSecret, "GITLAB_API_URL": "https://gitlab.corp.example/api/v4"},
		sites: mockAPI("gitlab.corp.example", `{"name":"Bess","commit":{"id":"1","web_url":"https://gitlab.corp.example/1"}}`),
		calls: oneCall("create_branch", `{"project_id":"1","branch":"Bess","ref":"main"}`, "Bess"),
		// Its dependencies resolve to two versions of zod, and so it lists each tool with an empty schema.
		flagged: "an argument is not declared",
	}, {
		name: "slack", runner: viaNPX, pkg: officialNPM + "slack@2025.4.25",
		env:   map[string]string{"SLACK_BOT_TOKEN": compatSecret, "SLACK_TEAM_ID": "T1"},
		sites: mockAPI("slack.com", `{"ok":true,"channels":[{"name":"Bess"}]}`),
		calls: oneCall("slack_list_channels", `{}`, "Bess"),
	}, {
		name: "brave-search", runner: viaNPX, pkg: officialNPM + "brave-search@0.6.2", env: key("BRAVE_API_KEY"), sites: brave,
		calls: oneCall("brave_web_search", `{"query":"horses"}`, "Bess"),
	}, {
		name: "brave", runner: viaNPX, pkg: "@brave/brave-search-mcp-server@2.1.4", env: key("BRAVE_API_KEY"), sites: brave,
		calls: oneCall("brave_web_search", `{"query":"horses"}`, "Bess"),
	}, {
		name: "google-maps", runner: viaNPX, pkg: officialNPM + "google-maps@0.6.2", env: key("GOOGLE_MAPS_API_KEY"),
		sites: mockAPI("maps.googleapis.com", `{"status":"OK","results":[{"formatted_address":"Bess Lane","geometry":{}}]}`),
		calls: oneCall("maps_geocode", `{"address":"stables"}`, "Bess"),
	}, {
		name: "context7", runner: viaNPX, pkg: "@upstash/context7-mcp@4.7.1", env: key("CONTEXT7_API_KEY"),
		sites: mockAPI("context7.com", `{"results":[{"id":"/ada/bess","title":"Bess","description":"A horse"}]}`),
		calls: oneCall("resolve-library-id", `{"query":"horses","libraryName":"horses"}`, "/ada/bess"),
	}, {
		name: "notion", runner: viaNPX, pkg: "@notionhq/notion-mcp-server@2.5.2", env: key("NOTION_TOKEN"),
		sites: mockAPI("api.notion.com", `{"object":"user","name":"Bess"}`),
		calls: oneCall("API-get-self", `{}`, "Bess"),
	}, {
		name: "sentry", runner: viaNPX, pkg: "@sentry/mcp-server@0.36.0", env: key("SENTRY_ACCESS_TOKEN"),
		sites: mockAPI("sentry.io", `{"id":"1","name":"Bess","email":"bess@example.com"}`),
		calls: oneCall("whoami", `{}`, "Bess"),
	}, {
		name: "supabase", runner: viaNPX, pkg: "@supabase/mcp-server-supabase@0.13.0", env: key("SUPABASE_ACCESS_TOKEN"), sites: supabase,
		calls: oneCall("list_organizations", `{}`, "Bess"),
	}, {
		name: "tavily", runner: viaNPX, pkg: "tavily-mcp@0.2.22", env: key("TAVILY_API_KEY"),
		sites: mockAPI("api.tavily.com", `{"results":[{"title":"Bess","url":"https://stables.example/","content":"A horse"}]}`),
		calls: oneCall("tavily_search", `{"query":"horses"}`, "Bess"),
	}, {
		name: "firecrawl", runner: viaNPX, pkg: "firecrawl-mcp@3.22.2", env: key("FIRECRAWL_API_KEY"),
		sites: mockAPI("api.firecrawl.dev", `{"success":true,"links":[{"url":"https://stables.example/Bess"}]}`),
		calls: oneCall("firecrawl_map", `{"url":"https://stables.example/"}`, "Bess"),
	}}
}
