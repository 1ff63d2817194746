// Package review is the user deciding about a server: approve, allow and update,
// the trial starts that they need, and their screens.
//
// It records only what it has shown, and takes no part in a client's session.
package review

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/host"
	"corral/launcher/install"
	"corral/launcher/local"
	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/launcher/policy"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox"
)

// ErrDeclined is the user's no.
var ErrDeclined = errors.New("not approved")

// A Review is the user, deciding about servers.
type Review struct {
	Screen *term.Screen
	Dirs   state.Dirs
	// Lookup and Place are what the server's client would give corral.
	Lookup plan.Lookup
	Place  plan.Place
	// Project is the folder whose config named the server, if one did.
	Project string
	// Only limits a review of definitions to these names, which may then be approved though flagged.
	Only []string
	// Now takes the newest version, however young.
	Now bool
	// How is what the log says of its approvals, if they do not come from the Screen.
	How audit.How

	filled map[string]string // the values given for the trial starts of one survey
	links  *trialLinks       // those that they open
}

// Approve reviews the named profile.
func (r Review) Approve(name string) error {
	profile, err := profiles.Load(r.Dirs.Profiles(), name)
	if err != nil {
		return err
	}
	resolved, err := r.Command(name, profile)
	if err != nil {
		return err
	}
	if err := r.Save(resolved); err != nil {
		return err
	}
	// The command stays approved: `corral exec` and `corral allow` need that to mend it.
	offered, err := r.survey(resolved)
	if NeedsLogin(err) {
		return fmt.Errorf("the URL is approved; approve again for its definitions, once you are logged in: %w", err)
	}
	if errors.Is(err, errTrial) {
		const outcome = "The %s is approved, but whatever it offers later will be held until you approve again"
		r.Screen.Problem(fmt.Sprintf(outcome, wordingFor(profile).subject), err)
		nothingToReview := len(pins.Held(r.Dirs, name).List()) == 0 && len(r.Only) == 0
		if nothingToReview {
			return nil
		}
		offered = pins.Set{}
	} else if err != nil {
		return err
	}
	if err := r.chooseAndPin(resolved, offered); err != nil {
		return err
	}
	r.Screen.Say(term.Green, fmt.Sprintf("Approved. A client starts it with: corral run %s", name))
	return nil
}

// Command shows a profile's command and access, or what has changed, and asks.
// It then installs the package, if one is wanted. It records nothing.
func (r Review) Command(name string, profile profiles.Profile) (*plan.Plan, error) {
	resolved, err := r.ask(name, profile)
	if err != nil {
		return nil, err
	}
	return r.Install(resolved)
}

// Install returns a plan that the user has agreed to, with its package installed if it lacks one. It asks nothing.
func (r Review) Install(seen *plan.Plan) (*plan.Plan, error) {
	if !seen.NeedsInstall() {
		return seen, nil
	}
	request := seen.Request()
	if seen.Package != nil {
		r.Screen.Say(term.Plain, "Its runtime or its files have gone or moved. Installing the same versions again.")
		return r.install(seen, func(i install.Installer) (*install.Package, error) { return i.Mend(request, seen.Package) })
	}
	return r.install(seen, func(i install.Installer) (*install.Package, error) { return i.Install(request) })
}

// ask returns the plan that the user agreed to.
func (r Review) ask(name string, profile profiles.Profile) (*plan.Plan, error) {
	a, err := r.Apply(name, profile)
	if err != nil {
		return nil, err
	}
	words := wordingFor(profile)
	if a.IsNew() {
		r.Screen.Say(term.Bold, fmt.Sprintf(words.introduction, name))
		r.Screen.Say(term.Plain, words.reach)
		r.Screen.Gap()
	}
	r.ShowApplication(a, nil)
	if a.Approved {
		return a.Plan, nil
	}
	return a.Plan, r.Confirm("Approve this " + words.subject + " and its access?")
}

// Confirm asks, and makes an error of any answer but yes.
func (r Review) Confirm(question string) error {
	yes, err := r.Screen.Ask(question)
	if err != nil {
		return err
	}
	if !yes {
		return ErrDeclined
	}
	return nil
}

// variablesOf returns the variables that a profile passes or sets.
func (r Review) variablesOf(seen *plan.Plan) map[string]string {
	variables := map[string]string{}
	for _, name := range seen.Profile.Env.Pass {
		variables[name] = r.Lookup.Get(name)
	}
	maps.Copy(variables, seen.Profile.Env.Set)
	return variables
}

// An installation is one use of a server's installer.
type installation func(install.Installer) (*install.Package, error)

// withInstaller gives do the installer for a plan.
func (r Review) withInstaller(seen *plan.Plan, do installation) (*install.Package, error) {
	network, err := seen.Network()
	if err != nil {
		return nil, err
	}
	if err := r.Dirs.CheckExec(); err != nil {
		return nil, err
	}
	rules, err := policy.Load()
	if err != nil {
		return nil, err
	}
	minAge := seen.Profile.MinAge.Duration()
	if r.Now {
		minAge = new(time.Duration(0))
	}
	network.Hosts = nil // an install takes the user's proxy, and none of the server's hosts
	log := local.OpenLog(r.Dirs, seen.Name)
	defer log.Close()
	return do(install.Installer{
		Dirs:      r.Dirs,
		Server:    seen.Name,
		Getenv:    os.Getenv,
		Network:   network,
		MinAge:    minAge,
		Floor:     install.Floor{Age: rules.AgeFloor(), Rule: rules.Rule("min_age")},
		Admit:     func(locked []install.Dependency) error { return rules.CheckPackages(seen.Name, locked) },
		Variables: r.variablesOf(seen),
		Host:      r.Host(seen),
		Progress:  func(line string) { r.Screen.Item(term.Dim, "  | ", line) },
		Denied: func(d sandbox.Denial) {
			e := denials.Event(d)
			e.Tool = "its install"
			e.Allow = audit.Allowance{} // the profile has no say there
			log.Add(e)
		},
	})
}

// install returns the plan again, with the package that do installs.
func (r Review) install(seen *plan.Plan, do installation) (*plan.Plan, error) {
	wanted := keyOf(seen.Request())
	pkg, err := r.withInstaller(seen, do)
	if err != nil {
		return nil, err
	}
	resolved, err := plan.NewPlan(r.Dirs, seen.Name, seen.Profile, pkg, r.Lookup)
	if err != nil {
		return nil, err
	}
	if keyOf(resolved.Request()) != wanted {
		return nil, changedMeanwhile(seen.Name, "what it asks to have installed")
	}
	if what := drift(seen, resolved); what != "" {
		return nil, changedMeanwhile(seen.Name, what)
	}
	r.Screen.Say(term.Bold, "Installed "+resolved.Title()+".")
	r.showPackage(seen, resolved)
	r.showAge(seen.Name, pkg)
	return resolved, nil
}

// Host returns this machine, with nothing trusted that a server or the project could have changed.
// Pending is the plan under review, or nil.
func (r Review) Host(pending *plan.Plan) host.Host {
	return distrusting(plan.Host(r.Dirs, pending), r.Project)
}

// distrusting returns a machine on which nothing in these projects is trusted. A folder that holds the home is no project.
func distrusting(machine host.Host, projects ...string) host.Host {
	for _, project := range projects {
		if project != "" && !sandbox.Within(machine.Writers.Home, project) {
			machine.Writers.Places = append(machine.Writers.Places, access.Writer{Who: "the project", Path: project})
		}
	}
	return machine
}
