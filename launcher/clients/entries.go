package clients

import (
	"cmp"
	"slices"
)

// An Entry is one server in a config. It stays usable after edits to others, and
// in another Config of the same file.
type Entry struct {
	Name         string
	Project      string   // the project that it is for; empty at user level
	Command      []string // the program and its arguments; nil if it is not local
	Env          map[string]string
	Inherit      []string // variables that the client passes on from its own environment
	Cwd, EnvFile string
	Disabled     bool
	Skip         string // why it cannot be wrapped; empty if it can
	Remote       bool

	key []string
}

// fields are the keys, from the top of the file, that hold an entry's command.
type fields struct {
	program []string // nil if args holds the program too
	args    []string
	env     []string
}

// Entries returns the servers, those of the file itself first.
func (c *Config) Entries() []Entry {
	var r reader
	return r.entries(c.File, c.doc.root())
}

// A reader notes a key that it depends on and finds twice: a client and corral
// could take different ones.
type reader struct{ duplicate *node }

func (r *reader) get(n *node, key ...string) *node {
	for _, name := range key {
		i := n.index(name)
		if i < 0 {
			return nil
		}
		rest := node{kind: table, items: n.items[i+1:]}
		r.duplicate, n = cmp.Or(r.duplicate, rest.at(name)), n.items[i]
	}
	return n
}

func (r *reader) members(n *node) []*node {
	if !n.is(table) {
		return nil
	}
	seen := map[string]bool{}
	for _, item := range n.items {
		if seen[item.name] {
			r.duplicate = cmp.Or(r.duplicate, item)
		}
		seen[item.name] = true
	}
	return n.items
}

func (r *reader) entries(f File, root *node) (entries []Entry) {
	add := func(n *node, name, project string, key []string) {
		e, _ := r.entry(f, n, under(key, name))
		e.Project = project
		entries = append(entries, e)
	}
	servers := r.get(root, f.Client.servers...)
	for _, n := range r.members(servers) {
		// Goose lists its own parts among the servers.
		if f.Client.ID != "goose" || !slices.Contains([]string{"builtin", "platform", "frontend"}, n.at("type").String()) {
			add(n, n.name, f.Project, f.Client.servers)
		}
	}
	if servers.is(array) && !f.Editable() {
		for _, n := range servers.items {
			add(n, cmp.Or(n.at("name").String(), n.at("uses").String()), f.Project, f.Client.servers)
		}
	}
	if f.Client.ID == "claude-code" {
		for _, project := range r.members(r.get(root, "projects")) {
			for _, n := range r.members(r.get(project, "mcpServers")) {
				add(n, n.name, project.name, []string{"projects", project.name, "mcpServers"})
			}
		}
	}
	return entries
}

// entry tells the shape from the entry itself, as one file can hold several generations of them.
func (r *reader) entry(f File, n *node, key []string) (Entry, fields) {
	e := Entry{Name: key[len(key)-1], key: key}
	e.Disabled = r.get(n, "disabled").String() == "true" || r.get(n, "enabled").String() == "false"
	program, args, env := "command", "args", "env"
	switch {
	case f.Client.ID == "opencode":
		env = "environment"
	case f.Client.ID == "goose":
		program, env = "cmd", "envs"
	case r.get(n, "transport").is(table): // Cline's CLI
		n, key = n.at("transport"), under(key, "transport")
	case r.get(n, "command").is(table): // older Zed
		n, key, program = n.at("command"), under(key, "command"), "path"
	}
	at := fields{under(key, program), under(key, args), under(key, env)}
	e.Cwd, e.EnvFile = r.get(n, "cwd").String(), r.get(n, "envFile").String()
	e.Inherit = inherited(cmp.Or(r.get(n, "env_vars"), r.get(n, "env_keys")))

	variables := r.get(n, env)
	for _, variable := range r.members(variables) {
		if variable.is(text) || variable.is(scalar) {
			if e.Env == nil {
				e.Env = map[string]string{}
			}
			e.Env[variable.name] = variable.text
		}
	}

	first := r.get(n, program)
	command, ok := r.get(n, args).words()
	if first.is(array) && f.Client.ID == "opencode" {
		at.program, at.args = nil, at.program
		command, ok = first.words()
	} else {
		command, ok = append([]string{first.String()}, command...), ok && first.is(text)
	}
	ok = ok && len(command) > 0 && command[0] != ""
	transport := r.get(n, "type").String()
	hasURL := slices.ContainsFunc([]string{"url", "serverUrl", "httpUrl", "uri"}, func(name string) bool { return r.get(n, name).String() != "" })
	switch {
	case hasURL && (first.String() == "" && !ok || !slices.Contains([]string{"", "stdio", "local"}, transport)):
		e.Remote, e.Skip = true, "it is a remote server"
	case first.is(null) && f.Client.ID == "zed":
		e.Skip = "an extension starts it"
	case first.is(null):
		e.Skip = "it has no command"
	case !ok:
		e.Skip = "its command is not a program and a list of strings"
	default:
		e.Command = command
		switch {
		case !f.Editable():
			e.Skip = "corral does not edit YAML"
		case hasURL && transport == "":
			e.Skip = "it has both a command and a URL"
		case !variables.is(table) && !variables.is(null):
			e.Skip = "its " + env + " is not a table of variables"
		}
	}
	return e, at
}

// inherited reads a list whose items are names, or tables with a name.
func inherited(list *node) (names []string) {
	if list.is(array) {
		for _, item := range list.items {
			names = append(names, cmp.Or(item.at("name"), item).text)
		}
	}
	return names
}
