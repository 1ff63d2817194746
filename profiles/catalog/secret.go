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
	if s.Name == "" || s.Optional && d.server.Env[s.Name] == "" {
		return
	}
	hosts := slices.Clone(d.endpoints)
	if !d.has(d.entry.Endpoints...) {
		if hosts = s.Hosts; hosts == nil {
			hosts = d.entry.Hosts
		}
	}
	if d.plainEndpoint || len(hosts) == 0 {
		d.note("The server holds the real %s: a stand-in needs an https URL.", s.Name)
		return
	}
	if s.Query == "" {
		s.Header = cmp.Or(s.Header, "Authorization")
	}
	d.Profile.Secrets = map[string]profiles.Secret{s.Name: {Hosts: slices.Compact(slices.Sorted(slices.Values(hosts))), Header: s.Header, Query: s.Query}}
}
