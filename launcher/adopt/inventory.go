package adopt

import (
	"fmt"
	"os/exec"
	"strings"

	"corral/launcher/approval"
	"corral/launcher/clients"
	"corral/launcher/display"
	"corral/profiles"
)

// The states of a server.
const (
	Confined   = "confined"
	Unwrapped  = "unwrapped"
	Unapproved = "unapproved"
	Broken     = "broken" // the corral that it runs is not there
	Remote     = "remote"
	Disabled   = "disabled"
	Unreadable = "unreadable" // the config, so its servers are unknown
)

// A Server is one entry of a client's config, or a profile that no entry runs.
type Server struct {
	Name     string `json:"name"`
	Client   string `json:"client,omitempty"`
	File     string `json:"file,omitempty"`
	Project  string `json:"project,omitempty"`
	State    string `json:"state"`
	Profile  string `json:"profile,omitempty"`
	Version  string `json:"version,omitempty"`
	Zone     string `json:"zone,omitempty"`
	Owner    string `json:"owner,omitempty"`
	ReviewBy string `json:"review_by,omitempty"`
	Overdue  bool   `json:"overdue"`
	Note     string `json:"note,omitempty"`
}

// Fails reports whether the server is one that `list --check` objects to.
func (s Server) Fails() bool {
	return s.State == Unwrapped || s.State == Unapproved || s.State == Broken || s.State == Unreadable || s.Overdue && s.State == Confined
}

// Inventory lists every server of every client, then the profiles that none runs.
func (a Adopter) Inventory() (servers []Server) {
	files, _ := a.files(nil, true)
	states, used := map[string]Server{}, map[string]bool{}
	state := func(name string) Server {
		if _, ok := states[name]; !ok {
			states[name] = a.state(name)
		}
		return states[name]
	}
	for _, f := range files {
		config, err := clients.Open(f)
		if err != nil {
			servers = append(servers, Server{Client: f.Client.Name, File: f.Path, State: Unreadable, Note: display.OneLine(err)})
			continue
		}
		for _, e := range config.Entries() {
			s := Server{State: Unwrapped, Note: obstacle(e)}
			if name := profileOf(e); name != "" {
				s, used[name] = state(name), true
				if _, err := exec.LookPath(e.Command[0]); err != nil && !strings.Contains(e.Command[0], "$") {
					here, _ := runCommand(name)
					s.State, s.Note = Broken, fmt.Sprintf("it runs %q, which is missing; change that to %q", e.Command[0], here[0])
				}
			}
			if e.Remote {
				s = Server{State: Remote}
			} else if e.Disabled {
				s.State, s.Note = Disabled, ""
			}
			s.Name, s.Client, s.File, s.Project = e.Name, config.File.Client.Name, f.Path, e.Project
			servers = append(servers, s)
		}
	}
	for _, name := range a.Dirs.Names() {
		if !used[name] {
			servers = append(servers, state(name))
		}
	}
	return servers
}

func (a Adopter) state(name string) Server {
	s := Server{Name: name, Profile: name, State: Confined}
	profile, _ := profiles.Load(a.Dirs.Profiles(), name) // Current reports it
	s.Owner, s.ReviewBy, s.Overdue = profile.Owner, string(profile.ReviewBy), profile.Overdue()
	s.Zone = profile.Zone
	plan, err := approval.Current(a.Dirs, name)
	if err == nil {
		if plan.Package != nil {
			s.Version = plan.Package.Version
		}
		_, err = plan.Access(a.Dirs, approval.Place{})
	}
	if err != nil {
		s.State, s.Note = Unapproved, display.OneLine(err)
	}
	return s
}
