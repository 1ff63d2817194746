package amend

import (
	"corral/launcher/audit"
	"corral/profiles"
	"corral/profiles/tomledit"
	"corral/sandbox/hint"
)

// A Secret is a variable that is to have a stand-in, and where its real value may go.
type Secret struct {
	Variable      string
	Hosts         []audit.Allowance
	Header, Query string // with neither, the profile's or the default stays
}

// StandingIn describes a secret in the profile, or adds to its description, and stops passing the variable whole.
func StandingIn(profile profiles.Profile, s Secret) Edit {
	if err := s.check(profile); err != nil {
		return func([]byte) ([]byte, error) { return nil, err }
	}
	table := "secrets." + s.Variable + "."
	edits := []Edit{removing("env.pass", s.Variable)}
	for _, host := range s.Hosts {
		edits = append(edits, appending(table+"hosts", host.Value))
	}
	if s.Header != "" {
		edits = append(edits, deleting(table+"query"), setting(table+"header", tomledit.Quote(s.Header)))
	}
	if s.Query != "" {
		edits = append(edits, deleting(table+"header"), setting(table+"query", tomledit.Quote(s.Query)))
	}
	return All(edits...)
}

func (s Secret) check(profile profiles.Profile) error {
	if err := profiles.CheckVariable(s.Variable); err != nil {
		return err
	}
	if _, inProfile := profile.Env.Set[s.Variable]; inProfile {
		return hint.Errorf("the profile itself holds the value of %s", s.Variable).
			Hint("move it from [env.set] to the \"env\" of the server's entry in the client, and approve that first")
	}
	if len(s.Hosts) == 0 {
		return hint.Errorf("the secret %s needs a host", s.Variable).Hint("add --host, for where its real value may go")
	}
	return nil
}
