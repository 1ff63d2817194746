// Package profiles reads, checks and writes the TOML file that says what one
// server may reach.
//
// It judges text only. It must not know whether a path exists, what has been
// approved, or how a sandbox is built.
package profiles

import (
	"slices"
	"strings"
	"time"

	"corral/sandbox/egress"
)

// A Profile is one server's command or URL, and its access. A file, host or variable that is absent is denied.
type Profile struct {
	Command  []string          `json:"command,omitempty"`
	URL      string            `json:"url,omitempty"`     // in place of Command
	Headers  map[string]string `json:"headers,omitempty"` // for the URL's origin; the values may hold ${NAME}
	OAuth    OAuth             `json:"oauth,omitzero"`
	Cwd      string            `json:"cwd,omitempty"`
	MinAge   Age               `json:"min_age,omitempty"` // of a version that the command does not name exactly
	Owner    string            `json:"owner,omitempty"`
	ReviewBy Date              `json:"review_by,omitempty"`
	Zone     string            `json:"zone,omitempty"`
	Start    string            `json:"start,omitempty"`
	NoAsk    bool              `json:"no_ask,omitzero"` // ask = false
	Never    []string          `json:"never,omitempty"` // what is not to be suggested or asked about
	Files    Files             `json:"files,omitzero"`
	Network  Network           `json:"network,omitzero"`
	Env      Env               `json:"env,omitzero"`
	Secrets  map[string]Secret `json:"secrets,omitempty"`
	Tools    Tools             `json:"tools,omitzero"`
	Flows    Flows             `json:"flows,omitzero"`
	Client   Client            `json:"client,omitzero"`
	Limits   Limits            `json:"limits,omitzero"`
	Log      Log               `json:"log,omitzero"`
}

// A Date is a day, written as 2027-06-01, so that dates sort as strings do.
type Date string

// Overdue reports whether review_by has passed.
func (p Profile) Overdue() bool {
	return p.ReviewBy != "" && string(p.ReviewBy) < time.Now().Format(time.DateOnly)
}

// The values of start.
const (
	startAtFirstUse = "first-use"
	startAtLaunch   = "launch"
)

// StartsAtLaunch reports whether the server is to start with its client, and not wait for its first use.
// One that listens is used from outside the session too.
func (p Profile) StartsAtLaunch() bool { return p.Start == startAtLaunch || len(p.Network.Listen) > 0 }

// Files holds the grants. Paths are clean, and absolute or under "~".
type Files struct {
	Read      []string  `json:"read,omitempty"`
	Write     []string  `json:"write,omitempty"`
	Deny      []string  `json:"deny,omitempty"`
	Sockets   []string  `json:"sockets,omitempty"`
	Programs  []string  `json:"programs,omitempty"` // paths or bare names
	Workspace Workspace `json:"workspace,omitzero"`
}

// Workspace grants the client's project, if it lies in one of Under.
type Workspace struct {
	Under []string `json:"under,omitempty"`
	Write bool     `json:"write,omitzero"`
}

// Network holds host patterns. Only AllowPrivate reaches private addresses.
type Network struct {
	Allow        []string `json:"allow,omitempty"`
	AllowPrivate []string `json:"allow_private,omitempty"`
	Listen       []uint16 `json:"listen,omitempty"` // the ports of the host's loopback that lead in
}

// Env holds the variables that are handed on from the launcher, and fixed ones.
type Env struct {
	Pass []string          `json:"pass,omitempty"`
	Set  map[string]string `json:"set,omitempty"`
}

// homeVariable stands for the user's home in a value of env.set. Nothing else is expanded there.
const homeVariable = "${HOME}"

// Fixed returns the values of env.set for the user of a home.
func (e Env) Fixed(home string) map[string]string {
	values := map[string]string{}
	for name, value := range e.Set {
		values[name] = strings.ReplaceAll(value, homeVariable, home)
	}
	return values
}

// Client says what the server may ask of the client.
type Client struct {
	NoElicitation bool `json:"no_elicitation,omitzero"` // client.elicitation = false
	Sampling      bool `json:"sampling,omitzero"`
	Apps          bool `json:"apps,omitzero"`
}

// Log says what is recorded.
type Log struct {
	NoFiles bool `json:"no_files,omitzero"` // log.files = false
	Lookups bool `json:"lookups,omitzero"`
	Results bool `json:"results,omitzero"`
}

// Hosts parses both lists, Allow first.
func (n Network) Hosts() ([]egress.Host, error) {
	var hosts []egress.Host
	for i, pattern := range slices.Concat(n.Allow, n.AllowPrivate) {
		private := i >= len(n.Allow)
		host, err := egress.ParseHost(pattern, private)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// A field is a key of the format, bound to its place in a Profile.
type field struct {
	table, name string
	value       value
	example     string // shown when the value has the wrong type
}

// fields is the whole format, in canonical order. Parsing, hints and Canonical
// all follow it, so a new key or table needs only its rows.
func (p *Profile) fields() []field {
	return []field{
		{"", "command", command{&p.Command}, `["program", "first argument", "second"], as no shell splits the words`},
		{"", "url", text{&p.URL, cleanURL}, `"https://mcp.acme.com/mcp"`},
		{"", "cwd", text{&p.Cwd, cleanPath}, `"~/project"`},
		{"", "min_age", text{(*string)(&p.MinAge), cleanAge}, `"3d"`},
		{"", "owner", text{&p.Owner, cleanText}, `"platform-team"`},
		{"", "review_by", date{&p.ReviewBy}, `2027-06-01`},
		{"", "zone", text{&p.Zone, cleanZone}, `"work"`},
		{"", "start", text{&p.Start, cleanStart}, `"launch"`},
		{"", "ask", negated{&p.NoAsk}, `false`},
		{"", "never", set{&p.Never, cleanNever}, `["telemetry.example.com", "~/Pictures"]`},
		{"files", "read", set{&p.Files.Read, cleanPath}, `["~/templates"]`},
		{"files", "write", set{&p.Files.Write, cleanPath}, `["~/mail"]`},
		{"files", "deny", set{&p.Files.Deny, cleanPath}, `["~/mail/archive"]`},
		{"files", "sockets", set{&p.Files.Sockets, cleanPath}, `["/run/postgresql/.s.PGSQL.5432"]`},
		{"files", "programs", set{&p.Files.Programs, cleanHelper}, `["gpg"]`},
		{"files.workspace", "under", set{&p.Files.Workspace.Under, cleanPath}, `["~/src"]`},
		{"files.workspace", "write", boolean{&p.Files.Workspace.Write}, `true`},
		{"network", "allow", set{&p.Network.Allow, cleanHost(false)}, `["api.example.com"]`},
		{"network", "allow_private", set{&p.Network.AllowPrivate, cleanHost(true)}, `["localhost:5432"]`},
		{"network", "listen", ports{&p.Network.Listen}, `[7431]`},
		{"env", "pass", set{&p.Env.Pass, cleanVariable}, `["API_TOKEN"]`},
		{"env", "set", variables{&p.Env.Set}, `{ LOG_LEVEL = "info", PORT = "8080" }`},
		{"tools", "allow", optionalSet{&p.Tools.Allow, cleanText}, `["read_*"]`},
		{"tools", "deny", set{&p.Tools.Deny, cleanText}, `["delete_*"]`},
		{"tools", "confirm", set{&p.Tools.Confirm, cleanText}, `["send_email"]`},
		{"tools", "unpinned", set{&p.Tools.Unpinned, cleanText}, `["search_docs"]`},
		{"tools", "prefix", text{&p.Tools.Prefix, cleanPrefix}, `"mail_"`},
		{"tools", "validate", boolean{&p.Tools.Validate}, `true`},
		{"tools", "max_description", count{&p.Tools.MaxDescription, 1}, `1000`},
		{"tools", "rules", rules{&p.Tools.Rules}, `[{ tool = "send_email", argument = "bcc", allow = ["*@acme.com"] }]`},
		{"flows", "allow_from", set{&p.Flows.AllowFrom, cleanSource}, `["notes"]`},
		{"flows", "ask_from", set{&p.Flows.AskFrom, cleanSource}, `["mail"]`},
		{"client", "elicitation", negated{&p.Client.NoElicitation}, `false`},
		{"client", "sampling", boolean{&p.Client.Sampling}, `true`},
		{"client", "apps", boolean{&p.Client.Apps}, `true`},
		{"limits", "memory", text{&p.Limits.Memory, cleanSize}, `"1GiB"`},
		{"limits", "processes", count{&p.Limits.Processes, 16}, `1024`},
		{"limits", "call_timeout", text{&p.Limits.CallTimeout, cleanDuration}, `"10m"`},
		{"limits", "calls_per_minute", count{&p.Limits.CallsPerMinute, 0}, `1200`},
		{"limits", "idle", text{&p.Limits.Idle, cleanIdle}, `"15m"`},
		{"log", "files", negated{&p.Log.NoFiles}, `false`},
		{"log", "lookups", boolean{&p.Log.Lookups}, `true`},
		{"log", "results", boolean{&p.Log.Results}, `true`},
		{"oauth", "client_id", text{&p.OAuth.ClientID, cleanLiteral}, `"my-client"`},
		{"oauth", "client_secret", text{&p.OAuth.ClientSecret, cleanTemplate}, `"${ACME_SECRET}"`},
		{"oauth", "scopes", set{&p.OAuth.Scopes, cleanScope}, `["read"]`},
		{"", "headers", headers{&p.Headers}, `{ Authorization = "Bearer ${ACME_TOKEN}" }`},
		{"", "secrets", secrets{&p.Secrets}, `{ API_TOKEN = { hosts = ["api.acme.com"] } }`},
	}
}

// key is the field's dotted name.
func (f field) key() string { return dotted(f.table, f.name) }

func dotted(table, name string) string {
	if table == "" {
		return name
	}
	return table + "." + name
}
