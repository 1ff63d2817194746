package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"corral/profiles"
	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// keys is the whole format. The library ignores case, and so would let "Files" replace "files".
var keys = [...]string{
	"only_vetted", "ask", "require", "min_age", "journald", "never", "never.files", "never.hosts", "never.packages",
}

// parse checks the text of a policy. The file is for messages.
func parse(file string, text []byte) (Policy, error) {
	p := Policy{File: file}
	if err := p.decode(string(text)); err != nil {
		return Policy{}, hint.Errorf("the policy %s is malformed: %v", file, err).
			Hint("%s", strings.TrimPrefix(hint.Of(err)+"; no server starts under it until its administrator mends it", "; "))
	}
	return p, nil
}

func (p *Policy) decode(text string) error {
	written := struct {
		OnlyVetted bool `toml:"only_vetted"`
		Ask        bool
		Require    []string
		MinAge     string `toml:"min_age"`
		Journald   bool
		Never      Never
	}{Ask: true}
	meta, err := toml.Decode(text, &written)
	if err != nil {
		return err
	}
	for _, key := range meta.Keys() {
		if !slices.Contains(keys[:], key.String()) {
			return hint.Errorf("unknown key %q", key.String()).Hint("the keys are %s", strings.Join(keys[:], ", "))
		}
	}
	p.OnlyVetted = written.OnlyVetted
	p.NoAsk = !written.Ask
	p.Require = written.Require
	p.Journald = written.Journald
	p.Never = written.Never
	for _, key := range p.Require {
		if requirable[key] == nil {
			return hint.Errorf("require cannot have %q", key).Hint(`it takes "owner", "review_by" and "zone"`)
		}
	}
	if meta.IsDefined("min_age") {
		p.MinAge, err = profiles.ParseAge(written.MinAge)
		if err != nil {
			return fmt.Errorf("min_age: %w", err)
		}
	}
	return p.parseNever()
}

func (p *Policy) parseNever() error {
	for _, path := range p.Never.Files {
		isRooted := filepath.IsAbs(path) || path == "~" || strings.HasPrefix(path, "~/")
		if !isRooted || strings.ContainsAny(path, "*$\x00") || slices.Contains(strings.Split(path, "/"), "..") {
			return hint.Errorf("never.files cannot have %q", path).Hint(`write a path from "/" or "~/", with no wildcard, variable or ".."`)
		}
	}
	for _, pattern := range p.Never.Hosts {
		ban, err := egress.ParseBan(pattern, p.Forbidden("hosts", pattern))
		if err != nil {
			return fmt.Errorf("never.hosts: %w", err)
		}
		p.bans = append(p.bans, ban)
	}
	for _, entry := range p.Never.Packages {
		banned, ok := parsePackage(entry)
		if !ok {
			return hint.Errorf("never.packages cannot have %q", entry).
				Hint(`write "npm:NAME" or "pypi:NAME", with "@" and an exact version to ban that one alone`)
		}
		p.packages = append(p.packages, banned)
	}
	return nil
}
