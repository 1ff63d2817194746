package wrap

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/local"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// An Addition is a new server, and the config that is to have it, if any.
type Addition struct {
	Name    string
	Command []string
	URL     string   // in place of Command
	Headers []string // for the URL, each as "Name: value"
	Env     []string // NAME=VALUE, or NAME for the value that it has here
	Client  string
	Project bool
	File    string
}

// Add writes a profile for a command or a URL, has it approved, and writes or prints the client's entry.
func (w Wrapper) Add(add Addition) error {
	if err := profiles.CheckName(add.Name); err != nil {
		return err
	}
	f, err := w.target(add)
	if err != nil {
		return err
	}
	e := w.entryFor(add)
	e.Env, err = w.variablesOf(add, f)
	if err != nil {
		return err
	}
	if why := w.obstacle(clients.File{}, e); why != "" {
		return hint.Errorf("cannot add %q: %s", add.Name, why).Hint("put it in the client's config as it is")
	}
	d, err := w.newDraft(clients.Client{}, e)
	if err != nil {
		return err
	}
	release, err := w.claim(add.Name)
	if err != nil {
		return hint.Errorf("cannot take the name %q: %w", add.Name, err).Hint("finish any other corral that is adding it")
	}
	b := &batch{claims: []func(){release}}
	defer b.release()
	if slices.Contains(w.Dirs.Names(), add.Name) && !w.suits(add.Name, d) {
		return hint.Errorf("there is another profile named %q", add.Name).
			Hint("choose a new name, or run `corral remove %s` first", add.Name)
	}
	a := &applicant{entry: e, draft: d}
	if err := w.join(b, add.Name, a); err != nil {
		return err
	}
	w.noteTenures()
	w.enrol(b)
	w.dropUnused(b)
	w.showFailures(b)
	if err := a.failure(); err != nil {
		return err
	}
	if lacks := a.lacks(); lacks != "" {
		w.Screen.Say(term.Yellow, "It is not ready yet, and needs: "+lacks)
	}
	w.partClashesOf(add.Name, f)
	tracked := add.File == "" && f.Path != "" && w.tracked(f)
	if tracked {
		w.Screen.Say(term.Yellow, fmt.Sprintf("git tracks %s, so it is left as it is. To write it all the same, name it with --file.",
			w.Dirs.Abbreviate(f.Path)))
	}
	if f.Path == "" || !f.Editable() || tracked {
		w.printEntry(f.Client, add.Name, d)
		return nil
	}
	return w.writeEntry(f, e, d)
}

// entryFor returns the entry that would run an addition unconfined, without its variables.
func (w Wrapper) entryFor(add Addition) clients.Entry {
	e := clients.Entry{Name: add.Name, Command: add.Command, Project: w.Place.Dir}
	if add.URL != "" { // a bridge says the same, with variables as a profile spells them
		e.Command = []string{bridgeProgram, add.URL}
		for _, header := range add.Headers {
			e.Command = append(e.Command, "--header", header)
		}
	}
	return e
}

// variablesOf returns the variables of an addition's entry. An entry that is only printed shows no value,
// so a dummy will do for one that is not set. A config must have the real one.
func (w Wrapper) variablesOf(add Addition, f clients.File) (map[string]string, error) {
	env := map[string]string{}
	for _, variable := range add.Env {
		name, value, hasValue := strings.Cut(variable, "=")
		if !hasValue {
			value, hasValue = w.Lookup(name)
		}
		switch {
		case hasValue:
			env[name] = value
		case f.Path == "":
			env[name] = local.Dummy
		default:
			return nil, hint.Errorf("--env names the variable %q, which is not set", name).
				Hint("export it, or give its value as --env NAME=VALUE")
		}
	}
	return env, nil
}

// printEntry prints an entry for the user to paste. It shows no value, since any may be a secret.
func (w Wrapper) printEntry(client clients.Client, name string, d *draft) {
	env := maps.Clone(d.change.Env)
	for variable := range d.values {
		env[variable] = "PUT ITS VALUE HERE"
	}
	for i, variable := range d.change.Move {
		env[variable] = fmt.Sprintf("PUT WORD %d OF THE COMMAND HERE", i+1)
		if d.Profile.IsRemote() {
			env[variable] = fmt.Sprintf("PUT WHAT FOLLOWS '%s' HERE", d.change.Leave[i])
		}
	}
	w.Screen.Say(term.Green, "It answered. Put this in your client's config:")
	w.Screen.Gap()
	for line := range strings.Lines(client.Snippet(name, d.change.Command, env)) {
		w.Screen.Verbatim(term.Plain, strings.TrimSuffix(line, "\n"))
	}
}

func (w Wrapper) writeEntry(f clients.File, e clients.Entry, d *draft) error {
	env := maps.Clone(d.change.Env)
	maps.Copy(env, d.values)
	for _, variable := range d.change.Move {
		env[variable] = f.Client.Protect(env[variable])
	}
	e.Project = f.Project
	err := w.edit(f, func(config *clients.Config) error {
		if err := config.Add(e.Name, d.change.Command, env); err != nil {
			return err
		}
		return w.rememberWritten(e.Name, config, e, nil)
	})
	if err != nil {
		return err
	}
	w.Screen.Say(term.Green, fmt.Sprintf("It answered, and is now in %s. Restart the client.", w.Dirs.Abbreviate(f.Path)))
	return nil
}

// target returns the config that an addition goes into: one with no path if it is only printed.
func (w Wrapper) target(add Addition) (clients.File, error) {
	project := ""
	if add.Project {
		project = w.Place.Dir
	}
	switch {
	case add.File != "":
		path, err := filepath.Abs(add.File)
		return w.named(path), err
	case add.Client != "":
		return clients.Target(add.Client, w.Dirs.Home, w.configHome(), project)
	case add.Project:
		return clients.File{}, hint.Errorf("--project needs a client").
			Hint("add --client, such as --client cursor")
	}
	return clients.File{Client: clients.Table()[0]}, nil
}
