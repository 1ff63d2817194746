package wrap

import (
	"cmp"
	"fmt"

	"corral/launcher/clients"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// mend makes good an entry that claims to run a profile and has a fault.
func (a Adopter) mend(f clients.File, e clients.Entry, run wrapRun) error {
	name := profileOf(e)
	if err := cmp.Or(checkPreload(e), a.checkFolders(f, e), a.checkProfileExists(f, e)); err != nil {
		return err
	}
	problem := a.faultOf(f, e).err
	a.Screen.Say(term.Yellow, "It is not confined: "+problem.Error()+".")
	if run.dry {
		return nil
	}
	otherProgram := a.programFault(f, e) != nil
	rewrite := otherProgram || !a.envFileSettled(f, e)
	if why := a.uneditable(f, run); rewrite && why != "" {
		return hint.For(problem).Hint("%s", why)
	}
	if otherProgram {
		if err := a.Confirm("Point the entry at this corral?"); err != nil {
			return err
		}
	}
	if a.checkBound(f, e, name) != nil {
		if err := a.bind(f, e, name); err != nil {
			return err
		}
	}
	if rewrite {
		if err := a.rewrite(f, e, name); err != nil {
			return err
		}
	}
	a.Screen.Say(term.Green, fmt.Sprintf("It now runs as: corral run %s", name))
	return nil
}

// rewrite has the entry name this corral by its path, and takes all say from its envFile.
func (a Adopter) rewrite(f clients.File, e clients.Entry, name string) error {
	command, err := runCommand(name)
	if err != nil {
		return err
	}
	change := clients.Change{Command: command}
	if e.EnvFile != "" {
		change.Env = withPins(a.foldersOf(f, e), nil)
	}
	if err := a.guardEnvFile(a.envFileOf(f.Client, e)); err != nil {
		return err
	}
	return a.edit(f, func(config *clients.Config) error {
		if err := unchanged(config, e); err != nil {
			return err
		}
		later, err := config.Wrap(e, change)
		w, _ := a.wrappingOf(name, f, e)
		if err != nil || w.Undo == nil {
			return err
		}
		both := w.Undo.Then(later)
		w.Undo = &both
		return a.remember(name, f, e, w)
	})
}
