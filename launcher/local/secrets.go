package local

import (
	"errors"
	"fmt"

	"corral/launcher/credential"
	"corral/launcher/plan"
	"corral/sandbox/hint"
)

// readSecrets makes a stand-in for each of the profile's secrets, and notes its real value in l.Secrets.
func (l Launch) readSecrets() (all credential.Secrets, err error) {
	for _, name := range l.Plan.Profile.SecretNames() {
		text, advice, err := l.readSecret(name)
		if err == nil {
			text, err = credential.Clean(text)
		}
		if err != nil {
			return nil, hint.Errorf("profile %q: the secret %s: %w", l.Plan.Name, name, err).Hint("%s", advice)
		}
		l.Secrets[name] = text
		all = append(all, credential.New(name, l.Plan.Profile.Secrets[name], text))
	}
	return all, nil
}

// readSecret returns a secret's text, and what to tell the user if that turns out to be of no use.
func (l Launch) readSecret(name string) (text, advice string, err error) {
	if text, known := l.Secrets[name]; known {
		return text, "give the real value, or none", nil
	}
	switch secret := l.Plan.Profile.Secrets[name]; {
	case secret.File != "":
		text, err = credential.FromFile(l.Dirs.Expand(secret.File))
		return text, fmt.Sprintf("put the value alone in %q", secret.File), err
	case secret.Command != nil:
		machine := plan.Host(l.Dirs, l.Plan)
		text, err = credential.FromCommand(machine, l.Plan.SecretCommand(l.Dirs, name), l.Plan.SecretPrograms[name].Path)
		return text, "its command must print the value on the first line, with no terminal; try it", err
	}
	text, set := l.Lookup(name)
	if !set {
		err = errors.New("it is not set")
	}
	return text, `set it in the "env" of this server's entry in the client's config, or give the secret a file or a command`, err
}
