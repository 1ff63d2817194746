package wrap

import (
	"testing"

	"corral/launcher/clients"
)

// projectEntry returns a project's entry that runs the profile "notes".
func projectEntry(project string) (clients.File, clients.Entry) {
	f := clients.File{Path: project + "/.cursor/mcp.json", Client: clients.ByID("cursor"), Project: project}
	return f, clients.Entry{
		Name:    "notes",
		Project: project,
		Command: []string{"corral", "run", "notes"},
		Env:     map[string]string{"TOKEN": "one", "PYTHONPATH": "lib", "PERL5LIB": "lib", "PATH": "bin"},
	}
}

func bindAsItStands(t *testing.T, w Wrapper, f clients.File, e clients.Entry) {
	t.Helper()
	b, _ := w.bindingOf("notes", f, e)
	b.Agreed = agree(w.clausesOf(f, e))
	if err := w.remember("notes", f, e, b); err != nil {
		t.Fatal(err)
	}
}

func TestABindingHoldsForOneEntryOfOneProject(t *testing.T) {
	w := scratch(t, nil)
	f, e := projectEntry(w.Place.Dir)
	write(t, f.Path, "{}")
	if w.checkBound(f, e, "notes") == nil {
		t.Error("it runs before it is bound")
	}
	if err := w.checkBound(w.named(w.Dirs.Home+"/.cursor/mcp.json"), e, "notes"); err != nil {
		t.Error("the user's own config needs no binding:", err)
	}
	bindAsItStands(t, w, f, e)
	if err := w.checkBound(f, e, "notes"); err != nil {
		t.Error(err)
	}
	if w.checkBound(f, e, "mail") == nil {
		t.Error("it runs another profile")
	}
	otherFile, otherEntry := projectEntry(w.Dirs.Home + "/other")
	link(t, f.Path, otherFile.Path)
	if w.checkBound(otherFile, otherEntry, "notes") == nil {
		t.Error("another project runs it through a link to the config")
	}
	e.Name = "renamed"
	if w.checkBound(f, e, "notes") == nil {
		t.Error("another entry runs it")
	}
}

func TestWhichChangesABindingSurvives(t *testing.T) {
	w := scratch(t, nil)
	f, bound := projectEntry(w.Place.Dir)
	bindAsItStands(t, w, f, bound)
	set := func(name, value string) func(*clients.Entry) {
		return func(e *clients.Entry) { e.Env[name] = value }
	}
	for _, c := range []struct {
		what     string
		change   func(*clients.Entry)
		survives bool
	}{
		{"a rotated token", set("TOKEN", "two"), true},
		{"a variable less", func(e *clients.Entry) { delete(e.Env, "TOKEN") }, true},
		{"a variable more", set("DEBUG", "1"), false},
		{"one of the user's variables", set("TOKEN", "${env:AWS_SECRET}"), false},
		{"other Python code", set("PYTHONPATH", "other"), false},
		{"other Perl code", set("PERL5LIB", "other"), false},
		{"another PATH", set("PATH", "other"), false},
		{"a workspace", set(workspaceVariable, "/"), false},
		{"a folder to start in", func(e *clients.Entry) { e.Cwd = "/" }, false},
		{"an envFile", func(e *clients.Entry) { e.EnvFile = ".env" }, false},
		{"an inherited variable", func(e *clients.Entry) { e.Inherit = []string{"AWS_SECRET"} }, false},
	} {
		_, e := projectEntry(w.Place.Dir)
		c.change(&e)
		if err := w.checkBound(f, e, "notes"); (err == nil) != c.survives {
			t.Errorf("%s: got %v", c.what, err)
		}
	}
}

func TestABindingWithoutClauses(t *testing.T) {
	w := scratch(t, nil)
	f, e := projectEntry(w.Place.Dir)
	if err := w.remember("notes", f, e, binding{File: f.Path, Project: e.Project, Entry: e.Name}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name, value string
		covered     bool
	}{
		{"TOKEN", "one", true},
		{"TOKEN", "${env:TOKEN}", true},
		{"TOKEN", "${env:AWS_SECRET}", false},
		{workspaceVariable, "/", false},
	} {
		e.Env = map[string]string{c.name: c.value}
		if err := w.checkBound(f, e, "notes"); (err == nil) != c.covered {
			t.Errorf("%v: got %v", e.Env, err)
		}
	}
}

func TestWhichProjectsStopALaunch(t *testing.T) {
	for _, c := range []struct {
		config string
		stops  bool
	}{
		{`{"mcpServers": {"e": {"command": "corral", "args": ["run", "mail"]}}}`, false},
		{`{"mcpServers": {"e": {"command": "corral", "args": ["run", "notes"]}}}`, true},
		{`{"mcpServers": {"e": {"command": "corral", "args": ["run", "--", "notes"], "disabled": true}}}`, true},
		{`{"mcpServers": {"e": {"command": "corral", "args": ["run", "${NAME}"]}}}`, true},
		{`{"mcpServers": {"e": {"command": "${X:-corral}", "args": ["run", "notes"]}}}`, true},
		{`{ corral run notes`, true},
		{`{ something else`, false},
	} {
		w := scratch(t, nil)
		write(t, w.Place.Dir+"/.mcp.json", c.config)
		if err := w.checkProjects("notes"); (err != nil) != c.stops {
			t.Errorf("%s: got %v", c.config, err)
		}
	}
}
