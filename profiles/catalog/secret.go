package catalog

import (
	"cmp"
	"slices"

	"corral/profiles"
)

// A secret is a variable for which the package works with a stand-in.
type secret struct {
	Name     string   `toml:"name"`
	Header   string   `toml:"header"`
	Query    string   `toml:"query"`
	Hosts    []string `toml:"hosts"`    // if not all of the entry's
	Optional bool     `toml:"optional"` // the server also starts without it
}

// addSecret keeps the credential out of the sandbox, unless that would stop a server that works.
func (d *draft) addSecret() {
	s := d.entry.Secret
	unused := s.Optional && d.server.Env[s.Name] == ""
	if s.Name == "" || unused {
		return
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(d.secretHosts())))
	if d.plainEndpoint || len(hosts) == 0 {
		d.note("The server holds the real %s: a stand-in needs an https URL.", s.Name)
		return
	}
	if s.Query == "" {
		s.Header = cmp.Or(s.Header, "Authorization")
	}
	d.Profile.Secrets = map[string]profiles.Secret{s.Name: {Hosts: hosts, Header: s.Header, Query: s.Query}}
}

// secretHosts returns where the credential may go.
func (d *draft) secretHosts() []string {
	switch {
	case d.has(d.entry.Endpoints...):
		return d.endpoints
	case d.entry.Secret.Hosts != nil:
		return d.entry.Secret.Hosts
	}
	return d.entry.Hosts
}
