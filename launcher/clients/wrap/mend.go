package wrap

import (
	"cmp"
	"fmt"

	"corral/launcher/clients"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// mend makes good an entry that claims to run a profile and has a fault.
func (w Wrapper) mend(f clients.File, e clients.Entry, run wrapRun) error {
	name := profileOf(e)
	if err := cmp.Or(checkPreload(e), w.checkFolders(f, e), w.checkProfileExists(f, e)); err != nil {
		return err
	}
	problem := w.faultOf(f, e).err
	w.Screen.Say(term.Yellow, "It is not confined: "+problem.Error()+".")
	if run.dry {
		return nil
	}
	otherProgram := w.programFault(f, e) != nil
	rewrite := otherProgram || !w.envFileSettled(f, e)
	if why := w.uneditable(f, run); rewrite && why != "" {
		return hint.For(problem).Hint("%s", why)
	}
	if otherProgram {
		if err := w.Confirm("Point the entry at this corral?"); err != nil {
			return err
		}
	}
	if w.checkBound(f, e, name) != nil {
		if err := w.bind(f, e, name); err != nil {
			return err
		}
	}
	if rewrite {
		if err := w.rewrite(f, e, name); err != nil {
			return err
		}
	}
	w.Screen.Say(term.Green, fmt.Sprintf("It now runs as: corral run %s", name))
	return nil
}

// rewrite has the entry name this corral by its path, and takes all say from its envFile.
func (w Wrapper) rewrite(f clients.File, e clients.Entry, name string) error {
	command, err := runCommand(name)
	if err != nil {
		return err
	}
	change := clients.Change{Command: command}
	if e.EnvFile != "" {
		change.Env = withPins(w.foldersOf(f, e), nil)
	}
	if err := w.guardEnvFile(w.envFileOf(f.Client, e)); err != nil {
		return err
	}
	return w.edit(f, func(config *clients.Config) error {
		if err := unchanged(config, e); err != nil {
			return err
		}
		later, err := config.Wrap(e, change)
		if err != nil {
			return err
		}
		b, _ := w.bindingOf(name, f, e)
		if b.Undo == nil {
			return nil
		}
		both := b.Undo.Then(later)
		b.Undo = &both
		return w.remember(name, f, e, b)
	})
}
