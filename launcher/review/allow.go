package review

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/profiles/tomledit"
	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// Allow widens an approved profile by the additions or, with none, by those of
// its denials that the user picks. It approves that and nothing else.
func (r Review) Allow(name string, additions []audit.Allowance) error {
	if _, err := profiles.Load(r.Dirs.Profiles(), name); err != nil {
		return err
	}
	old, err := plan.Recorded(r.Dirs, name)
	if err != nil {
		return err
	}
	files, err := old.Access(r.Dirs, plan.Place{})
	if err != nil {
		return err
	}
	files.Shield(r.Dirs.Found(name)).Close() // what it covers is not granted yet
	fromDenials := len(additions) == 0
	if fromDenials {
		additions, err = r.walk(old, files.Reach)
		if err != nil {
			return err
		}
	}
	additions = slices.DeleteFunc(additions, func(a audit.Allowance) bool { return allows(old.Profile, files.Reach, a) })
	if len(additions) == 0 {
		r.Screen.Say(term.Plain, "There is nothing to add.")
		return nil
	}
	wider, err := r.widen(old, additions)
	if err != nil {
		return err
	}
	if !fromDenials { // the walk has asked about each
		r.Screen.Say(term.Bold, fmt.Sprintf("This widens what %q can reach.", name))
		r.Screen.Gap()
		r.showChange(old, wider)
		if err := r.Confirm("Allow this?"); err != nil {
			return err
		}
	}
	return r.saveWider(old, wider, additions)
}

// allows reports whether a server has already what an allowance would give it.
func allows(profile profiles.Profile, reach *access.Reach, a audit.Allowance) bool {
	switch a.Key {
	case audit.AllowRead, audit.AllowWrite, audit.AllowSocket:
		return reach.Gives(access.Key(a.Key), a.Value)
	case audit.AllowProgram:
		return slices.Contains(profile.Files.Programs, a.Value)
	case audit.AllowPrivate:
		return slices.Contains(profile.Network.AllowPrivate, a.Value)
	}
	hosts, _ := profile.Network.Hosts() // checked when the profile was parsed
	covers := func(h egress.Host) bool { return h.Allows(a.Value, 443) }
	return slices.Contains(profile.Network.Allow, a.Value) || slices.ContainsFunc(hosts, covers)
}

// widen returns the plan with the additions. It starts from the approved
// profile and not from its file, which may hold other edits.
func (r Review) widen(old *plan.Plan, additions []audit.Allowance) (*plan.Plan, error) {
	text, err := r.appendTo([]byte(old.Profile.Canonical()), additions)
	if err != nil {
		return nil, err
	}
	profile, err := profiles.Parse(old.Name, text)
	if err != nil {
		return nil, err
	}
	var helpers []string
	for _, a := range additions {
		if a.Key == audit.AllowProgram {
			helpers = append(helpers, a.Value)
		}
	}
	return old.Widen(r.Dirs, profile, helpers)
}

// appendTo adds allowances to a profile's text, and keeps all else as it is.
func (r Review) appendTo(text []byte, additions []audit.Allowance) ([]byte, error) {
	for _, a := range additions {
		longer, err := tomledit.AppendString(text, strings.Split(a.Key, "."), r.Dirs.Abbreviate(a.Value))
		if err != nil {
			return nil, err
		}
		text = longer
	}
	return text, nil
}

func (r Review) saveWider(old, wider *plan.Plan, additions []audit.Allowance) error {
	unlock, err := state.Lock(r.Dirs.Profiles())
	if err != nil {
		return err
	}
	defer unlock()
	if now, err := plan.Recorded(r.Dirs, old.Name); err != nil || r.differs(old, now) {
		return hint.Errorf("the approval of %q changed meanwhile", old.Name).Hint("run this again")
	}
	path := r.Dirs.Profile(old.Name)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err = r.appendTo(text, additions)
	if err != nil {
		return err
	}
	// The profile first: a crash in between leaves a change that is not approved.
	if err := state.WriteFile(path, text); err != nil {
		return err
	}
	if err := r.Save(wider); err != nil {
		return err
	}
	r.reportAdded(old.Name, additions)
	return nil
}

func (r Review) reportAdded(name string, additions []audit.Allowance) {
	r.Screen.Gap()
	r.Screen.Say(term.Green, fmt.Sprintf("Added to %s, and approved.", r.Dirs.Abbreviate(r.Dirs.Profile(name))))
	if slices.ContainsFunc(additions, func(a audit.Allowance) bool { return strings.HasPrefix(a.Key, "files.") }) {
		r.Screen.Say(term.Plain, "A running server is restarted at its next call, and then sees the files.")
	} else {
		r.Screen.Say(term.Plain, "A running server can reach the host now.")
	}
	if _, err := plan.Current(r.Dirs, name); err != nil {
		r.Screen.Say(term.Yellow, fmt.Sprintf("The profile has other edits, which are not approved. "+
			"It will not start again until you run `corral approve %s`.", name))
	}
}
