package plan

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"corral/launcher/credential"
	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// findSecretPrograms resolves each secret's command as the user's terminal does.
func (p *Plan) findSecretPrograms(finder toolchain.Finder) error {
	p.SecretPrograms = map[string]toolchain.Found{}
	for _, name := range p.Profile.SecretNames() {
		if command := p.Profile.Secrets[name].Command; command != nil {
			found, err := finder.Find(command[0], command[1:])
			if err != nil {
				return fmt.Errorf("profile %q: the secret %s: %w", p.Name, name, err)
			}
			p.SecretPrograms[name] = found
		}
	}
	return nil
}

// SecretCommand returns the words that print a secret.
func (p *Plan) SecretCommand(dirs state.Dirs, name string) []string {
	args, _ := profiles.Expand(p.Profile.Secrets[name].Command[1:], nil) // they have no variable
	for i := range args {
		args[i] = dirs.Expand(args[i])
	}
	return append([]string{p.SecretPrograms[name].Program}, args...)
}

// A source is a path that a secret comes from, or that decides where it goes.
type source struct {
	path, what string
	private    bool // it may hold the value
	runs       bool // all that is beneath it counts too
}

func (p *Plan) secretSources(dirs state.Dirs) (sources []source) {
	for _, name := range p.Profile.SecretNames() {
		s := p.Profile.Secrets[name]
		if s.File != "" {
			sources = append(sources, source{path: dirs.Expand(s.File), what: "the file of the secret " + name, private: true})
		}
		if s.Command == nil {
			continue
		}
		what := "part of the command of the secret " + name
		for _, need := range p.SecretPrograms[name].Needs {
			sources = append(sources, source{path: need.Path, what: what, runs: true})
		}
		sources = append(sources, source{path: p.SecretPrograms[name].Program, what: what})
		for _, word := range p.SecretCommand(dirs, name)[1:] {
			word = strings.NewReplacer("${HOME}", "~", "$HOME", "~").Replace(word)
			for _, part := range append(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t\n=<>;&|()'\"", r) }), word) {
				if path := dirs.Expand(part); filepath.IsAbs(path) && path != "/" {
					sources = append(sources, source{path: path, what: what, private: !sandbox.IsSystem(path), runs: true})
				}
			}
		}
	}
	if len(p.Profile.Secrets) > 0 {
		for _, variable := range slices.Sorted(maps.Keys(p.CA)) {
			sources = append(sources, source{path: p.CA[variable], what: "trusted to vouch for the hosts of its secrets"})
		}
	}
	return sources
}

// reaches says what the access lets a server do to a source, or returns "".
func (a *Access) reaches(s source) string {
	real, links, _ := sandbox.Trace(s.path) // what is absent could be created
	switch {
	case s.private && (a.Reads(real) || sandbox.IsSystem(real)):
		return "read"
	case a.Writes(real), slices.ContainsFunc(links, func(l sandbox.Link) bool { return a.Writes(l.Path) }),
		s.runs && slices.ContainsFunc(a.Grants, func(g sandbox.Grant) bool { return g.Access == sandbox.Write && sandbox.Within(g.Path, real) }):
		return "change"
	}
	return ""
}

func (p *Plan) keepSecretsApart(dirs state.Dirs, a *Access) error {
	for _, s := range p.secretSources(dirs) {
		if act := a.reaches(s); act != "" {
			return hint.Errorf("profile %q: the server could %s %q, which is %s", p.Name, act, s.path, s.what).
				Hint("move it out of the server's grants, or hide its folder with files.deny")
		}
	}
	return nil
}

// secretRisks returns where one server's grants reach another's secrets.
func (p *Plan) secretRisks(dirs state.Dirs, others []*Plan) (risks []string) {
	own := sync.OnceValues(func() (*Access, error) { return p.Access(dirs, Place{}) })
	for _, other := range others {
		for _, pair := range [][2]*Plan{{p, other}, {other, p}} {
			sources := pair[1].secretSources(dirs)
			if len(sources) == 0 {
				continue
			}
			a, err := own()
			if pair[0] == other {
				a, err = other.Access(dirs, Place{})
			}
			for _, s := range sources {
				if err == nil && a.reaches(s) != "" {
					risks = append(risks, fmt.Sprintf("The server %q can %s %s, which for %q is %s.", pair[0].Name, a.reaches(s), dirs.Abbreviate(s.path), pair[1].Name, s.what))
				}
			}
		}
	}
	return slices.Compact(risks)
}

// Credentials returns the variables that the server is given whole, and that look like credentials.
func (p *Plan) Credentials() []string {
	names := slices.Concat(p.Profile.Env.Pass, p.Profile.Variables(), slices.Collect(maps.Keys(p.Profile.Env.Set)))
	names = slices.DeleteFunc(names, func(name string) bool {
		_, standIn := p.Profile.Secrets[name]
		return standIn || !credential.Named(name)
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (p *Plan) secretRows(dirs state.Dirs, add func(label string, texts ...string)) {
	for _, name := range p.Credentials() {
		add("Secrets", name+": the server HOLDS the real value")
	}
	for _, name := range p.Profile.SecretNames() {
		s := p.Profile.Secrets[name]
		place, from := "the header "+s.Header, cmp.Or(s.File, "the client")
		if s.Query != "" {
			place = "the query key " + term.Command(s.Query)
		}
		if s.Command != nil {
			from = "this command, run OUTSIDE the sandbox at each start: " + term.Command(p.SecretCommand(dirs, name)...)
		}
		var hosts []string
		for _, host := range s.Targets() {
			hosts = append(hosts, host.String())
		}
		add("Secrets", fmt.Sprintf("%s: the server holds only a stand-in. corral puts the real value in %s of %s requests to %s. It comes from %s",
			name, place, cmp.Or(strings.Join(s.Methods, ", "), "all"), strings.Join(hosts, ", "), from))
		for _, need := range p.SecretPrograms[name].Needs {
			add("Secrets", fmt.Sprintf("%s: that command also runs %s (%s)", name, dirs.Abbreviate(need.Path), need.Why))
		}
	}
}

// UserCAs returns the certificates that the user's CA settings name.
func (p *Plan) UserCAs() (certificates []byte) {
	for _, path := range slices.Compact(slices.Sorted(maps.Values(p.CA))) {
		files, _ := filepath.Glob(filepath.Join(path, "*.[0-9]")) // as SSL_CERT_DIR has them
		for _, file := range append(files, path) {
			text, _ := os.ReadFile(file) // a CA that is missed fails closed
			for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
				if block.Type == "CERTIFICATE" {
					certificates = append(certificates, pem.EncodeToMemory(block)...)
				}
			}
		}
	}
	return certificates
}
