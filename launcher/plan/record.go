package plan

import (
	"errors"
	"io/fs"

	"corral/launcher/access"
	"corral/launcher/install"
	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// A record is a plan as format 1 stores it. Other releases read and write it too,
// so its names and their order stay as they are.
type record struct {
	Name           string                     `json:"name"`
	Profile        profiles.Profile           `json:"profile"`
	Package        *install.Package           `json:"package,omitempty"`
	Skip           int                        `json:"skip"`
	Program        string                     `json:"program"`
	Path           []string                   `json:"path,omitempty"`
	Needs          []toolchain.Need           `json:"needs,omitempty"`
	Links          []sandbox.Link             `json:"links,omitempty"`
	SecretPrograms map[string]toolchain.Found `json:"secret_programs,omitempty"`
	UserPath       []string                   `json:"user_path,omitempty"`
	Real           map[string]string          `json:"real,omitempty"`
	Proxy          map[string]string          `json:"proxy,omitempty"`
	CA             map[string]string          `json:"ca,omitempty"`
	Dir            string                     `json:"dir,omitempty"`
	Previous       *Previous                  `json:"previous,omitempty"`
	Vetted         string                     `json:"vetted,omitempty"`
	Next           *record                    `json:"next,omitempty"` // see SaveWithProfile
}

// Save records the plan as approved.
func (p *Plan) Save(dirs state.Dirs) error {
	if _, err := p.Admit(); err != nil {
		return err
	}
	return state.Save(dirs.Approval(p.Name), p.record())
}

func (p *Plan) record() record {
	return record{
		Name:           p.Name,
		Profile:        p.Profile,
		Package:        p.Package,
		Skip:           p.Skip,
		Program:        p.Program,
		Path:           p.Path,
		Needs:          p.Needs,
		Links:          p.Links,
		SecretPrograms: p.SecretPrograms,
		UserPath:       p.UserPath,
		Real:           p.Real,
		Proxy:          p.Proxy,
		CA:             p.CA,
		Dir:            p.Dir,
		Previous:       p.Previous,
		Vetted:         p.Vetted,
	}
}

func (r record) plan() *Plan {
	return &Plan{
		Lock:           Lock{Name: r.Name, Profile: r.Profile, Release: releaseOf(r.Package)},
		Package:        r.Package,
		Skip:           r.Skip,
		Program:        r.Program,
		Path:           r.Path,
		Needs:          r.Needs,
		Links:          r.Links,
		SecretPrograms: r.SecretPrograms,
		UserPath:       r.UserPath,
		Real:           r.Real,
		Proxy:          r.Proxy,
		CA:             r.CA,
		Dir:            r.Dir,
		Previous:       r.Previous,
		Vetted:         r.Vetted,
	}
}

// namesServer reports whether a record has a URL, or a command that can be run.
func (r record) namesServer() bool {
	if r.Profile.IsRemote() {
		return profiles.CheckURL(r.Profile.URL) == nil
	}
	return r.Skip >= 1 && len(r.Profile.Command) >= r.Skip
}

// Recorded returns the plan that was last approved, whatever the profile says today.
func Recorded(dirs state.Dirs, name string) (*Plan, error) {
	stored, err := state.Load[record](dirs.Approval(name))
	stored = stored.inForce(dirs, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, hint.Errorf("profile %q is not approved", name).Hint(access.ApproveHint, name)
	case errors.Is(err, state.ErrDamaged):
		return nil, hint.Errorf("the approval record %w", err).Hint(access.ApproveHint, name)
	case err != nil:
		return nil, err
	case stored.Name != name || !stored.namesServer():
		return nil, hint.Errorf("%q is not the approval of %q", dirs.Approval(name), name).Hint(access.ApproveHint, name)
	}
	stored.Package = stored.Package.Located(dirs, name)
	if stored.Previous != nil {
		stored.Previous.Package = stored.Previous.Package.Located(dirs, name)
	}
	return stored.plan(), nil
}

// Current returns the approved plan if today's profile means the same, and the administrator's policy admits it.
func Current(dirs state.Dirs, name string) (*Plan, error) {
	profile, err := profiles.Load(dirs.Profiles(), name)
	if err != nil {
		return nil, err
	}
	approved, err := Recorded(dirs, name)
	if err != nil {
		return nil, err
	}
	if profile.Canonical() != approved.Profile.Canonical() {
		return nil, hint.Errorf("profile %q has changed since it was approved", name).Hint(access.ApproveHint, name)
	}
	if _, err := approved.Admit(); err != nil {
		return nil, err
	}
	return approved, nil
}

// Others returns the recorded plans of every other server.
func Others(dirs state.Dirs, name string) (plans []*Plan) {
	for _, other := range dirs.Names() {
		if approved, err := Recorded(dirs, other); err == nil && other != name {
			plans = append(plans, approved)
		}
	}
	return plans
}
