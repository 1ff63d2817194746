package wrap

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// An Addition is a new server, and the config that is to have it, if any.
type Addition struct {
	Name    string
	Command []string
	Env     []string // NAME=VALUE, or NAME for the value that it has here
	Client  string
	Project bool
	File    string
}

// Add writes a profile for a command, has it approved, and writes or prints the client's entry.
func (a Adopter) Add(add Addition) error {
	if err := profiles.CheckName(add.Name); err != nil {
		return err
	}
	f, err := a.target(add)
	if err != nil {
		return err
	}
	e := clients.Entry{Name: add.Name, Command: add.Command, Env: map[string]string{}, Project: a.Place.Dir}
	for _, variable := range add.Env {
		name, value, given := strings.Cut(variable, "=")
		if !given {
			value = a.Lookup.Get(name)
		}
		e.Env[name] = value
	}
	if why := a.obstacle(clients.File{}, e); why != "" {
		return hint.Errorf("cannot add %q: %s", add.Name, why).Hint("put it in the client's config as it is")
	}
	d, err := newDraft(a.Review, clients.Client{}, e)
	if err != nil {
		return err
	}
	release, err := a.claim(add.Name)
	if err != nil {
		return hint.Errorf("cannot take the name %q: %w", add.Name, err).Hint("finish any other corral that is adding it")
	}
	defer release()
	if slices.Contains(a.Dirs.Names(), add.Name) && !a.suits(add.Name, d) {
		return hint.Errorf("there is another profile named %q", add.Name).
			Hint("choose a new name, or run `corral remove %s` first", add.Name)
	}
	command, err := runCommand(add.Name)
	if err != nil {
		return err
	}
	if err := a.enrol(add.Name, d, ""); err != nil {
		return err
	}
	env := d.change.Env
	tracked := add.File == "" && f.Path != "" && a.tracked(f)
	if tracked {
		a.Screen.Say(term.Yellow, fmt.Sprintf("git tracks %s, so it is left as it is. To write it all the same, name it with --file.", a.Dirs.Abbreviate(f.Path)))
	}
	if f.Path == "" || !f.Editable() || tracked {
		for name := range d.values {
			env[name] = "PUT ITS VALUE HERE"
		}
		for i, name := range d.change.Move {
			env[name] = fmt.Sprintf("PUT WORD %d OF THE COMMAND HERE", i+1)
		}
		a.Screen.Say(term.Green, "It answered. Put this in your client's config:")
		a.Screen.Gap()
		for line := range strings.Lines(f.Client.Snippet(add.Name, command, env)) {
			a.Screen.Verbatim(term.Plain, strings.TrimSuffix(line, "\n"))
		}
		return nil
	}
	maps.Copy(env, d.values)
	for _, name := range d.change.Move {
		env[name] = f.Client.Protect(env[name])
	}
	e.Project = f.Project
	err = a.edit(f, func(config *clients.Config) error {
		if err := config.Add(add.Name, command, env); err != nil {
			return err
		}
		return a.rememberWritten(add.Name, config, e, nil)
	})
	if err == nil {
		a.Screen.Say(term.Green, fmt.Sprintf("It answered, and is now in %s. Restart the client.", a.Dirs.Abbreviate(f.Path)))
	}
	return err
}

// target returns the config that an addition goes into: one with no path if it is only printed.
func (a Adopter) target(add Addition) (clients.File, error) {
	home, configHome, project := a.Dirs.Home, filepath.Dir(a.Dirs.Config), ""
	if add.Project {
		project = a.Place.Dir
	}
	switch {
	case add.File != "":
		path, err := filepath.Abs(add.File)
		return clients.Named(path, home, configHome), err
	case add.Client != "":
		return clients.Target(add.Client, home, configHome, project)
	case add.Project:
		return clients.File{}, hint.Errorf("--project needs a client").
			Hint("add --client, such as --client cursor")
	}
	return clients.File{Client: clients.Table()[0]}, nil
}
