package review

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"corral/launcher/audit"
	"corral/launcher/install"
	"corral/launcher/install/toolchain"
	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/launcher/vetted"
	"corral/profiles"
	"corral/sandbox/hint"
)

// An ImportMode says on whose word a file is taken.
type ImportMode int

const (
	// ImportAsking shows the command and its access, and asks the user.
	ImportAsking ImportMode = iota
	// ImportVetted asks nothing. The caller has checked that the file is the administrator's.
	ImportVetted
)

// Import installs and approves exactly the server in a file, with the file's definitions as its only pins.
// It does not start the server. Until the last step, nothing that the user has is changed.
func (r Review) Import(file *vetted.File, how ImportMode) error {
	if how == ImportVetted {
		r.How = audit.AsVetted
	}
	err := r.importFile(file, how)
	if err != nil && !errors.Is(err, ErrDeclined) {
		return fmt.Errorf("cannot import %q: %w", file.Path, err)
	}
	return err
}

func (r Review) importFile(file *vetted.File, how ImportMode) error {
	stamp := state.Stamp(r.Dirs.Profile(file.Name))
	old, err := r.replacedBy(file)
	if err != nil {
		return err
	}
	seen, err := r.resolveImport(file)
	if err != nil {
		return err
	}
	approved := pins.Set{}
	for _, d := range file.Definitions {
		approved.Add(d)
	}
	if how == ImportAsking {
		r.showImport(file, old, seen)
		r.pointOutFlagged(file.Name, approved)
		if err := r.Confirm("Import this " + wordingFor(file.Profile).subject + ", its access and its definitions?"); err != nil {
			return err
		}
	}
	next, err := r.installImport(file, old, seen)
	if err != nil {
		return err
	}
	if how == ImportVetted {
		next.Vetted = file.Digest
	}
	if err := r.saveImport(next, old, approved, stamp); err != nil {
		return err
	}
	if how == ImportAsking {
		r.Screen.Say(term.Green, fmt.Sprintf("Imported. A client starts it with: corral run %s", file.Name))
	}
	return nil
}

// replacedBy returns the approval that a file would replace, or nil. Another server must not inherit a private home or a login.
func (r Review) replacedBy(file *vetted.File) (*plan.Plan, error) {
	var existing []profiles.Profile
	if _, err := os.Lstat(r.Dirs.Profile(file.Name)); !errors.Is(err, fs.ErrNotExist) {
		profile, err := profiles.Load(r.Dirs.Profiles(), file.Name)
		if err != nil {
			return nil, err
		}
		existing = append(existing, profile)
	}
	old, err := plan.Recorded(r.Dirs, file.Name)
	if errors.Is(err, state.ErrNewer) { // any other record that cannot be read is replaced
		return nil, err
	}
	if old != nil {
		existing = append(existing, old.Profile)
	}
	for _, profile := range existing {
		if !r.isVersionOf(profile, file.Profile) {
			return nil, hint.Errorf("you have a profile %q already, for another server", file.Name).
				Hint("run `corral remove %s` first, or change the name in a copy of the file", file.Name)
		}
	}
	return old, nil
}

// isVersionOf reports whether two profiles are for one URL, package, script or program.
func (r Review) isVersionOf(a, b profiles.Profile) bool {
	if a.IsRemote() || b.IsRemote() {
		first, _, _ := strings.Cut(a.URL, "?")
		second, _, _ := strings.Cut(b.URL, "?")
		return first == second
	}
	home := vetted.NewHome(r.Dirs.Home)
	a = home.Portable(a)
	b = home.Portable(b)
	first, _ := plan.RequestOf(r.Dirs, a) // one that cannot be read is compared by its words
	second, _ := plan.RequestOf(r.Dirs, b)
	if first != nil && second != nil {
		return first.SameSubject(second)
	}
	return slices.Equal(toolchain.Subject(a.Command), toolchain.Subject(b.Command))
}

// resolveImport returns the plan to show, if the code on this machine is the file's.
func (r Review) resolveImport(file *vetted.File) (*plan.Plan, error) {
	seen, err := plan.NewPlan(r.Dirs, file.Name, file.Profile, nil, r.Lookup)
	if err != nil {
		return nil, err
	}
	if err := file.CheckFor(seen.Request()); err != nil {
		return nil, err
	}
	found, err := r.codeOf(seen)
	if err != nil {
		return nil, err
	}
	if difference := file.Code.Difference(found); difference != "" {
		return nil, hint.Errorf("the code of %q here is not what was exported: %s", file.Name, difference).
			Hint("get the version that was exported, or have this one exported")
	}
	return seen, nil
}

// installImport keeps the installed package if it is the file's already.
func (r Review) installImport(file *vetted.File, old, seen *plan.Plan) (*plan.Plan, error) {
	request := seen.Request()
	if request == nil {
		return seen, nil
	}
	if hasInstalled(old, request, file.Package) {
		return r.install(seen, func(install.Installer) (*install.Package, error) { return old.Package, nil })
	}
	var installed *install.Package
	next, err := r.install(seen, func(i install.Installer) (*install.Package, error) {
		if r.How == audit.AsVetted { // the administrator chose the version
			i.Floor = install.Floor{}
		}
		pkg, err := i.FromBill(request, file.Package)
		installed = pkg
		return pkg, err
	})
	if err != nil && installed != nil {
		installed.Discard()
	}
	return next, err
}

func hasInstalled(old *plan.Plan, request *install.Request, wanted *install.Bill) bool {
	if old == nil {
		return false
	}
	if _, stillWanted := old.PackageFor(request); !stillWanted || !old.Package.Intact() {
		return false
	}
	bill, err := old.Package.Bill()
	if err != nil {
		return false
	}
	return reflect.DeepEqual(bill, wanted)
}

// saveImport records the server. Stamp is that of its profile when the import began.
func (r Review) saveImport(next, old *plan.Plan, approved pins.Set, stamp string) error {
	if err := os.MkdirAll(r.Dirs.Profiles(), 0o700); err != nil {
		return err
	}
	unlock, err := state.Lock(r.Dirs.Profiles())
	if err != nil {
		return err
	}
	defer unlock()
	if state.Stamp(r.Dirs.Profile(next.Name)) != stamp {
		return changedMeanwhile(next.Name, "its profile")
	}
	if err := r.keepPrevious(old, next); err != nil {
		return err
	}
	if err := r.saveWithProfile(old, next); err != nil {
		return err
	}
	// Until this is done the new version's definitions are held, which is the safe side.
	err = pins.Replace(r.Dirs, next.Name, approved)
	r.saved(old, next)
	return err
}

// saveWithProfile leaves a profile that means the same as it is, with its comments.
func (r Review) saveWithProfile(old, next *plan.Plan) error {
	text := next.Profile.Canonical()
	if now, err := profiles.Load(r.Dirs.Profiles(), next.Name); err == nil && now.Canonical() == text {
		return next.Save(r.Dirs)
	}
	if _, err := next.Admit(); err != nil { // before the profile is written
		return err
	}
	if old != nil {
		return next.SaveWithProfile(r.Dirs, old, []byte(text))
	}
	if err := state.WriteFile(r.Dirs.Profile(next.Name), []byte(text)); err != nil {
		return err
	}
	return next.Save(r.Dirs)
}
