package launcher

import (
	"errors"
	"fmt"

	"corral/launcher/approval"
	"corral/launcher/custody"
	"corral/launcher/store"
	"corral/sandbox/hint"
)

// readSecrets adds to values the real value of each secret that it lacks.
func readSecrets(dirs store.Dirs, plan *approval.Plan, lookup approval.Lookup, values map[string]string) (all custody.Secrets, err error) {
	for _, name := range plan.Profile.SecretNames() {
		s := plan.Profile.Secrets[name]
		text, known := values[name]
		var advice string
		switch {
		case known:
			advice = "give the real value, or none"
		case s.File != "":
			text, err = custody.FromFile(dirs.Expand(s.File))
			advice = fmt.Sprintf("put the value alone in %q", s.File)
		case s.Command != nil:
			text, err = custody.FromCommand(approval.Host(dirs, plan), plan.SecretCommand(dirs, name), plan.SecretPrograms[name].Path)
			advice = "its command must print the value on the first line, with no terminal; try it"
		default:
			if text, known = lookup(name); !known {
				err = errors.New("it is not set")
			}
			advice = `set it in the "env" of this server's entry in the client's config, or give the secret a file or a command`
		}
		if err == nil {
			values[name], err = custody.Clean(text)
		}
		if err != nil {
			return nil, hint.Errorf("profile %q: the secret %s: %w", plan.Name, name, err).Hint("%s", advice)
		}
		all = append(all, custody.New(name, s, values[name]))
	}
	return all, nil
}
