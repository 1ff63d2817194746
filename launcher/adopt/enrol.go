package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher"
	"corral/launcher/approval"
	"corral/launcher/clients"
	"corral/launcher/display"
	"corral/launcher/store"
	"corral/profiles"
)

// An Adopter is a review that also edits clients' configs.
type Adopter struct {
	launcher.Review
	backedUp map[string]bool // one backup of a file for each command, however many entries change
}

// New returns an Adopter for one command.
func New(review launcher.Review) Adopter { return Adopter{review, map[string]bool{}} }

// enrol has a draft approved under a name, and tries it. A profile of that name
// that exists is used as it is. After a failed trial the profile stays, to be mended.
func (a Adopter) enrol(name string, d *draft, project string) error {
	review := a.Review
	review.Lookup = review.Lookup.Over(d.values)
	if project != "" {
		review.Place = approval.Place{Dir: project, Workspace: project}
		review.Project = project
	}
	profile, err := profiles.Load(a.Dirs.Profiles(), name)
	fresh, proposal := err != nil, d.Proposal
	if fresh {
		profile = d.Profile
		a.showNotes(d)
	} else {
		d = &draft{} // what goes with a profile happens once, when it is shown
	}
	undo, err := a.create(d.Create)
	var plan *approval.Plan
	if err == nil {
		plan, err = review.Command(name, profile)
	}
	if err != nil {
		undo()
		return err
	}
	if err := a.offerData(name, proposal); err != nil {
		return err
	}
	if fresh {
		if err := store.WriteFile(a.Dirs.Profile(name), []byte(profile.Canonical())); err != nil {
			return err
		}
	}
	if err := review.Save(plan); err != nil {
		return err
	}
	return review.Definitions(plan)
}

// create makes the folders that a grant needs before it can be shown. Undo removes them again.
func (a Adopter) create(dirs []string) (undo func(), err error) {
	var made []string
	undo = func() {
		for _, dir := range made {
			_ = os.Remove(dir) // if it is no longer empty, it stays
		}
	}
	for _, dir := range dirs {
		dir = a.Dirs.Expand(dir)
		for missing := dir; ; missing = filepath.Dir(missing) {
			if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			made = append(made, missing)
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return undo, err
		}
	}
	return undo, nil
}

func (a Adopter) showNotes(d *draft) {
	for _, note := range d.Notes {
		a.Screen.Item(display.Plain, "note: ", note)
	}
}

// nameFor returns the profile for an entry: one that has its command and all
// that it needs, or else a free name close to the entry's.
func (a Adopter) nameFor(entry string, d *draft) string {
	words := strings.FieldsFunc(entry, func(r rune) bool { return profiles.CheckName("a"+string(r)) != nil })
	base := strings.TrimLeft(strings.Join(words, "-"), ".-")
	base = cmp.Or(base[:min(len(base), 56)], "server")
	for n, name := 1, base; ; n, name = n+1, fmt.Sprint(base, "-", n+1) {
		if _, err := os.Lstat(a.Dirs.Profile(name)); err != nil {
			return name
		}
		if existing, err := profiles.Load(a.Dirs.Profiles(), name); err == nil && serves(existing, d.Profile) {
			return name
		}
	}
}

func serves(have, want profiles.Profile) bool {
	covers := func(have, want []string) bool {
		return !slices.ContainsFunc(want, func(item string) bool { return !slices.Contains(have, item) })
	}
	for name, value := range want.Env.Set {
		if have.Env.Set[name] != value {
			return false
		}
	}
	return slices.Equal(have.Command, want.Command) && cmp.Or(want.Cwd, have.Cwd) == have.Cwd &&
		covers(append(have.SecretNames(), have.Env.Pass...), append(want.SecretNames(), want.Env.Pass...)) &&
		covers(slices.Concat(have.Files.Read, have.Files.Write), want.Files.Read) && covers(have.Files.Write, want.Files.Write) &&
		covers(have.Files.Sockets, want.Files.Sockets) && covers(have.Files.Workspace.Under, want.Files.Workspace.Under) &&
		covers(have.Network.Allow, want.Network.Allow) && covers(have.Network.AllowPrivate, want.Network.AllowPrivate)
}

// runCommand is what an entry runs. Clients have a poor PATH, so the path is
// whole; the name on PATH is preferred, since it outlives an upgrade.
func runCommand(name string) ([]string, error) {
	binary, err := os.Executable()
	if path, missing := exec.LookPath("corral"); missing == nil {
		if real, _ := filepath.EvalSymlinks(path); real == binary {
			binary = path
		}
	}
	return []string{binary, "run", name}, err
}

// profileOf returns the profile that an entry runs through corral, or "".
func profileOf(e clients.Entry) string {
	if len(e.Command) != 3 || e.Command[1] != "run" || profiles.CheckName(e.Command[2]) != nil {
		return ""
	}
	if binary, _ := os.Executable(); filepath.Base(e.Command[0]) != "corral" && e.Command[0] != binary {
		return ""
	}
	return e.Command[2]
}
