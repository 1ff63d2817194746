package install

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"corral/sandbox/hint"
)

// passedToNPM are the user's settings that change what is installed, and hold no secret.
const passedToNPM = "legacy-peer-deps before min-release-age replace-registry-host"

// An npmrc is npm's settings, by key.
type npmrc map[string]string

// readNPMRC asks npm for its settings. It withholds credentials, so those come
// from the files that it names, and from the environment.
func (j *job) readNPMRC(npm string) (npmrc, error) {
	var listing map[string]json.RawMessage
	out, err := j.ask(npm, "config", "list", "--json", "--update-notifier=false", "--logs-max=0")
	if err == nil {
		err = json.Unmarshal(out, &listing)
	}
	if err != nil {
		return nil, hint.Errorf("cannot ask npm for its settings: %w", err).
			Hint("see what `npm config list` says in your home folder")
	}
	rc := npmrc{}
	for key, raw := range listing {
		var value string
		if json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		rc[key] = value
	}
	for _, file := range []string{rc["globalconfig"], rc["userconfig"]} {
		rc.parse(string(j.readSettings(file)), j.Getenv)
	}
	for _, variable := range os.Environ() {
		if m := match(`(?i:npm_config_)([^=]+)=(.+)`, variable); m != nil {
			if !strings.HasPrefix(m[1], "//") {
				m[1] = strings.ToLower(m[1][:1] + strings.ReplaceAll(m[1][1:], "_", "-"))
			}
			rc[m[1]] = m[2]
		}
	}
	return rc, nil
}

func (rc npmrc) parse(text string, getenv func(string) string) {
	text = regexp.MustCompile(`\$\{[^${}]+\}`).ReplaceAllStringFunc(text, func(use string) string {
		return getenv(strings.Trim(use, "${?}"))
	})
	for line := range strings.Lines(text) {
		m := match(`([^#;=\s][^=\s]*)\s*=\s*(?:(".*")|'(.*)'|([^#;]*?))\s*(?:[#;].*)?`, strings.TrimSpace(line))
		if m == nil {
			continue
		}
		value := m[3] + m[4]
		_ = json.Unmarshal([]byte(m[2]), &value) // if it is in double quotes
		if m[1] == "ca[]" {
			value = rc[m[1]] + "\n" + value
		}
		rc[m[1]] = value
	}
}

// header returns the credential whose keys start with place, as in "//host/path/".
func (rc npmrc) header(place string) string {
	password, _ := base64.StdEncoding.DecodeString(rc[place+":_password"])
	switch {
	case rc[place+":_authToken"] != "":
		return "Bearer " + rc[place+":_authToken"]
	case rc[place+":_auth"] != "":
		return "Basic " + rc[place+":_auth"]
	case len(password) > 0:
		return basic(rc[place+":username"], string(password))
	}
	return ""
}

// apply adds the registries to s, takes the credentials out of their URLs, and
// returns the settings that a sandbox may see, as the text of an .npmrc.
func (rc npmrc) apply(s *settings) (string, error) {
	s.proxy = cmp.Or(rc["https-proxy"], rc["proxy"])
	s.addCAs([]byte(rc["ca"] + "\n" + rc["ca[]"]))
	// By default npm waits over a minute before it reports a wrong hash.
	text := "audit=false\nfund=false\nupdate-notifier=false\nfetch-retry-mintimeout=500\nfetch-retry-maxtimeout=3000\n"
	keys := slices.Sorted(maps.Keys(rc))
	for _, key := range keys {
		if key == "registry" || match(`@[\w.~-]+:registry`, key) != nil {
			registry, header, err := s.addRegistry(rc[key])
			if err != nil {
				return "", err
			}
			rc[key] = registry.String()
			own := strings.TrimSuffix(registry.Path, "/") + "/"
			for _, key := range keys {
				m := match(`(//([^/]+)(/.*)?):(?:_authToken|_auth|_password)`, key)
				if m == nil || !strings.EqualFold(m[2], registry.Host) {
					continue
				}
				if path := strings.TrimSuffix(m[3], "/") + "/"; !strings.HasPrefix(own, path) {
					s.addCredential(registry, path, rc.header(m[1])) // some registries keep tarballs apart
				}
			}
			// As in npm, the nearest entry at or above the registry counts.
			for place := "//" + registry.Host + own; header == "" && len(place) > len("//"); place = place[:strings.LastIndexByte(place[:len(place)-1], '/')+1] {
				header = cmp.Or(rc.header(place), rc.header(place[:len(place)-1]))
			}
			s.addCredential(registry, own, header)
		} else if !listed(passedToNPM, key) || rc[key] == "" {
			continue
		}
		text += key + "=" + rc[key] + "\n"
	}
	return text, nil
}
