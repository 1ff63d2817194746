package review

import (
	"fmt"

	"corral/launcher/install"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// Update installs the newest version that the command allows beside the old
// one, and moves the pin if the user agrees and it answers.
func (r Review) Update(name string) error {
	profile, err := profiles.Load(r.Dirs.Profiles(), name)
	if err != nil {
		return err
	}
	request, err := install.Parse(profile.Command)
	if err != nil {
		return err
	}
	if request == nil {
		return hint.Errorf("the command of %q is not npx, uvx or their like, so corral has no pin to move", name).
			Hint("update the program yourself, then run `corral approve %s`", name)
	}
	seen, old, err := r.ask(name, profile)
	if err != nil {
		return err
	}
	resolved, err := r.install(seen, func(i install.Installer) (*install.Package, error) { return i.Install(request) })
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Use %s?", resolved.Title())
	switch {
	case old == nil || old.Package == nil:
	case old.Title() != resolved.Title():
		question = fmt.Sprintf("Try the move from %s to %s?", old.Title(), resolved.Package.Version)
	default:
		question = fmt.Sprintf("It is still %s. Use it with its dependencies as they resolve today?", resolved.Title())
		if request.Pinned() {
			r.Screen.Say(term.Plain, fmt.Sprintf("The command names that version. For another, change it in %s first.", r.Dirs.Abbreviate(r.Dirs.Profile(name))))
		}
	}
	// The trial start has the server's grants, so the question comes first.
	if err := r.Confirm(question); err != nil {
		return err
	}
	offered, err := r.survey(resolved)
	if err == nil {
		// The switch comes first: after a crash the new version's changes are held, and no earlier pin is lost.
		err = r.pinAfter(resolved, offered, func(left int) error {
			if left > 0 && r.Screen.Yes {
				return hint.Errorf("%d of its definitions are flagged", left).
					Hint("run `corral update %s` in a terminal, and read them", name)
			}
			if left > 0 {
				if err := r.Confirm(fmt.Sprintf("Switch to it, with %d held?", left)); err != nil {
					return err
				}
			}
			return r.Save(resolved)
		})
	}
	if err != nil {
		return fmt.Errorf("the update did not finish: %w", err)
	}
	r.Screen.Say(term.Green, fmt.Sprintf("%q now runs %s, from its next start.", name, resolved.Title()))
	return nil
}
