package review

import (
	"fmt"

	"corral/launcher/install"
	"corral/launcher/plan"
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
	request, err := plan.RequestOf(r.Dirs, profile)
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
	if keyOf(seen.Request()) != request.Key() {
		return changedMeanwhile(name, "what it asks to have installed")
	}
	resolved, err := r.install(seen, func(i install.Installer) (*install.Package, error) { return i.Install(request) })
	if err != nil {
		return err
	}
	// The trial start has the server's grants, so the question comes first.
	if err := r.confirmMove(old, resolved); err != nil {
		return err
	}
	if err := r.switchTo(resolved); err != nil {
		return fmt.Errorf("the update did not finish: %w", err)
	}
	r.Screen.Say(term.Green, fmt.Sprintf("%q now runs %s, from its next call.", name, resolved.Title()))
	return nil
}

func (r Review) confirmMove(old, next *plan.Plan) error {
	if old == nil || old.Release == nil {
		return r.Confirm(fmt.Sprintf("Use %s?", next.Title()))
	}
	if old.Title() != next.Title() {
		return r.Confirm(fmt.Sprintf("Try the move from %s to %s?", old.Title(), next.Release.Version))
	}
	if next.Request().Pinned() {
		file := r.Dirs.Abbreviate(r.Dirs.Profile(next.Name))
		r.Screen.Say(term.Plain, fmt.Sprintf("The command names that version. For another, change it in %s first.", file))
	}
	return r.Confirm(fmt.Sprintf("It is still %s. Use it with its dependencies as they resolve today?", next.Title()))
}

// switchTo reviews the new version's definitions, and then records it with them.
func (r Review) switchTo(next *plan.Plan) error {
	offered, err := r.survey(next)
	if err != nil {
		return err
	}
	accepted, left, err := r.choose(next, offered)
	if err != nil {
		return err
	}
	if left > 0 && r.Screen.Yes {
		return hint.Errorf("%d of its definitions are flagged", left).
			Hint("run `corral update %s` in a terminal, and read them", next.Name)
	}
	if left > 0 {
		if err := r.Confirm(fmt.Sprintf("Switch to it, with %d held?", left)); err != nil {
			return err
		}
	}
	// The switch comes first: after a crash the new version's changes are held, and no earlier pin is lost.
	if err := r.Save(next); err != nil {
		return err
	}
	return r.pin(next, accepted, offered)
}
