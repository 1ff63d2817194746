package review

import (
	"errors"
	"fmt"
	"slices"

	"corral/launcher/access"
	"corral/launcher/install"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// errAhead ends an install that the minimum age would make a step back.
var errAhead = errors.New("the installed version is newer than any that is old enough")

// An update is one server on its way to another version.
type update struct {
	Review
	name    string
	version string           // that the user named, or ""
	read    profiles.Profile // as its file has it
	request *install.Request // what that asks for
	old     *plan.Plan       // nil if it was never approved
	current *install.Package // old's, if any
	routine bool             // it is one of all servers
}

// Update installs a version beside the old one, and moves the pin if the user agrees and it answers.
// With no version it takes the newest that the command allows. It returns what came of it, in a few words.
func (r Review) Update(name, version string) (string, error) {
	u, err := r.newUpdate(name, version)
	if err != nil {
		return "", err
	}
	if version != "" && u.old == nil {
		return "", hint.Errorf("profile %q is not approved, so it has no pin to move", name).Hint(access.ApproveHint, name)
	}
	seen, err := r.ask(name, u.read)
	if err != nil {
		return "", err
	}
	return u.run(seen)
}

// UpdateAsApproved is Update as a routine. It approves no change of access, and builds nothing again at the same versions.
func (r Review) UpdateAsApproved(name, version string) (string, error) {
	u, err := r.newUpdate(name, version)
	if err != nil {
		return "", err
	}
	application, err := r.Apply(name, u.read)
	if err != nil {
		return "", err
	}
	if !application.Approved {
		return "", hint.Errorf("what %q runs or reaches has changed since it was approved", name).Hint(access.ApproveHint, name)
	}
	u.routine = true
	return u.run(application.Plan)
}

// run updates a plan that the user has agreed to.
func (u *update) run(seen *plan.Plan) (string, error) {
	if keyOf(seen.Request()) != u.request.Key() {
		return "", changedMeanwhile(u.name, "what it asks to have installed")
	}
	next, err := u.fetch(seen)
	if errors.Is(err, errAhead) {
		return u.stay(seen)
	}
	if err != nil {
		return "", err
	}
	if u.isSameInstall(seen, next) {
		next.Package.Discard()
		return u.stay(seen)
	}
	if err := u.adopt(next); err != nil {
		return "", fmt.Errorf("the update did not finish: %w", err)
	}
	u.sayRuns(next)
	return "updated: " + describeMove(u.current, next.Package) + deprecatedMark(next.Package), nil
}

func (r Review) sayRuns(p *plan.Plan) {
	r.Screen.Say(term.Green, fmt.Sprintf("%q now runs %s, from its next call.", p.Name, p.Title()))
}

// deprecatedMark is what the table of outcomes adds to a version.
func deprecatedMark(pkg *install.Package) string {
	if pkg.Deprecated != "" {
		return " (deprecated)"
	}
	return ""
}

func (r Review) newUpdate(name, version string) (*update, error) {
	if err := r.checkNotVetted(name, "its version"); err != nil {
		return nil, err
	}
	profile, err := profiles.Load(r.Dirs.Profiles(), name)
	if err != nil {
		return nil, err
	}
	if profile.IsRemote() {
		return nil, hint.Errorf("%q is a remote server, so corral has no version to move", name).
			Hint("`corral approve %s` reviews what has changed in its definitions", name)
	}
	request, err := plan.RequestOf(r.Dirs, profile)
	if err != nil {
		return nil, err
	}
	if request == nil {
		return nil, hint.Errorf("the command of %q is not npx, uvx or their like, so corral has no pin to move", name).
			Hint("update the program yourself, then run `corral approve %s`", name)
	}
	u := &update{Review: r, name: name, version: version, read: profile, request: request}
	if old, err := plan.Recorded(r.Dirs, name); err == nil { // asking reports a record that must not be replaced
		u.old = old
		u.current = old.Package
	}
	return u, nil
}

// at returns the command and the request for a version of the main package.
func (u *update) at(version string) ([]string, *install.Request, error) {
	command, err := install.AtVersion(u.read.Command, version)
	if err != nil {
		return nil, nil, err
	}
	request, err := install.Parse(command)
	return command, request, err
}

// target returns the profile that is to be approved, and what to install for it.
// A command that takes any version stays as it is: the pin is in the approval.
func (u *update) target(seen *plan.Plan) (profiles.Profile, *install.Request, error) {
	profile := u.read
	version := u.version
	if version == "" {
		return profile, u.request, nil
	}
	if version == install.Latest && !u.request.TakesAnyVersion() {
		newest, err := u.peek(seen, version)
		if err != nil {
			return profile, nil, err
		}
		u.showAge(u.subject(), newest)
		if u.isAhead(newest) {
			return profile, nil, errAhead
		}
		version = newest.Version
	}
	command, request, err := u.at(version)
	if !u.request.TakesAnyVersion() {
		profile.Command = command
	}
	return profile, request, err
}

// isAhead reports whether the installed version, taken with --now or by its number, is newer than the minimum age allows.
func (u *update) isAhead(next *install.Package) bool {
	if u.current == nil || u.current.Key != u.request.Key() {
		return false
	}
	return next.PassedOver != "" && install.Older(next.Version, u.current.Version)
}

// fetch installs the target. Each concern is weighed as soon as it is known, so a new script has not run by then.
func (u *update) fetch(seen *plan.Plan) (*plan.Plan, error) {
	profile, request, err := u.target(seen)
	if err != nil {
		return nil, err
	}
	wanted := *seen
	wanted.Profile = profile
	scale := weighing{review: u.Review, command: u.command()}
	consent := func(pkg *install.Package) error {
		if request.Version() == "" && u.isAhead(pkg) {
			return errAhead
		}
		return scale.weigh(pkg.Name+" "+pkg.Version, concernsOf(u.current, pkg))
	}
	next, err := u.install(&wanted, func(i install.Installer) (*install.Package, error) {
		if err := u.foreseeBuild(i, request, &scale); err != nil {
			return nil, err
		}
		i.Consent = consent
		pkg, err := i.Install(request)
		if err != nil {
			return nil, err
		}
		pkg.Key = wanted.Request().Key()
		if err := consent(pkg); err != nil { // for one that ran no code
			pkg.Discard()
			return nil, err
		}
		return pkg, nil
	})
	if err != nil || u.isSameInstall(seen, next) {
		return next, err
	}
	if err := scale.weigh(next.Title(), u.newHosts(u.current, next.Package)); err != nil {
		next.Package.Discard()
		return nil, err
	}
	return next, nil
}

// foreseeBuild asks before the first build that a server ever needs, which may come before its package can be named.
func (u *update) foreseeBuild(i install.Installer, request *install.Request, scale *weighing) error {
	if u.current == nil || len(u.current.Scripts) > 0 || !i.BuildsToResolve(request) {
		return nil
	}
	unnamed := concern{"new install script", "a package has no wheel, and must be built to tell what it needs"}
	return scale.weigh("another version of "+u.current.Name, []concern{unnamed})
}

// subject is the argument of this update.
func (u *update) subject() string {
	if u.version == "" {
		return u.name
	}
	return u.name + "@" + u.version
}

// command is what the user types to repeat this update.
func (u *update) command() string {
	words := []string{"corral", "update", u.subject()}
	if u.Now {
		words = append(words, "--now")
	}
	return term.Command(words...)
}

// isSameInstall reports whether next would change nothing. What scripts have built may differ though no version does.
func (u *update) isSameInstall(seen, next *plan.Plan) bool {
	rebuilds := len(next.Package.Scripts) > 0 && !u.routine
	if seen.Program == "" || rebuilds {
		return false
	}
	was, now := seen.Package, next.Package
	sameRuntime := was.Runtime.Program == now.Runtime.Program
	sameStanding := was.Publisher == now.Publisher && was.Deprecated == now.Deprecated
	sameCommand := slices.Equal(seen.Profile.Command, next.Profile.Command)
	return sameRuntime && sameStanding && sameCommand && was.SameVersions(now)
}

// stay keeps the installed version, under the profile that the user has just seen.
func (u *update) stay(seen *plan.Plan) (string, error) {
	seen, err := u.Install(seen)
	if err != nil {
		return "", err
	}
	if err := u.switchTo(seen, u.read, nil); err != nil {
		return "", err
	}
	u.Screen.Say(term.Green, fmt.Sprintf("%q is up to date, at %s.", u.name, seen.Title()))
	if u.version == "" && u.request.Version() != "" {
		u.Screen.Say(term.Plain, fmt.Sprintf("The command names that version. For another: corral update %s@VERSION", u.name))
		return "stays at " + seen.Package.Version + ", which its command names" + deprecatedMark(seen.Package), nil
	}
	return "up to date: " + seen.Package.Version + deprecatedMark(seen.Package), nil
}

func describeMove(old, next *install.Package) string {
	switch {
	case old == nil:
		return next.Version
	case old.Version == next.Version:
		return next.Version + ", with today's dependencies"
	}
	return old.Version + " -> " + next.Version
}

func (u *update) confirmMove(next *plan.Plan) error {
	if u.current == nil {
		return u.Confirm(fmt.Sprintf("Use %s?", next.Title()))
	}
	if !slices.Equal(u.read.Command, next.Profile.Command) {
		u.Screen.Say(term.Plain, "The profile's command becomes: "+term.Command(next.Profile.Command...))
	}
	if u.old.Title() != next.Title() {
		return u.Confirm(fmt.Sprintf("Try the move from %s to %s?", u.old.Title(), next.Release.Version))
	}
	return u.Confirm(fmt.Sprintf("It is still %s. Use it with its dependencies as they resolve today?", next.Title()))
}

// adopt reviews the new version's definitions, and then records it with them.
func (u *update) adopt(next *plan.Plan) error {
	// The trial start has the server's grants, so the question comes first.
	if err := u.confirmMove(next); err != nil {
		return err
	}
	offered, err := u.survey(next)
	if err != nil {
		return err
	}
	accepted, left, err := u.choose(next, offered)
	if err != nil {
		return err
	}
	if left > 0 && u.Screen.Yes {
		return hint.Errorf("%d of its definitions are flagged", left).Hint("run `%s` in a terminal, and read them", u.command())
	}
	if left > 0 {
		if err := u.Confirm(fmt.Sprintf("Switch to it, with %d held?", left)); err != nil {
			return err
		}
	}
	if err := u.switchTo(next, u.read, accepted); err != nil {
		return err
	}
	return u.pin(next, accepted, offered)
}
