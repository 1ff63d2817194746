package install

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"corral/sandbox/hint"

	"github.com/BurntSushi/toml"
)

// An index is a Python registry, in the shape of uv's settings.
type index struct {
	Name     string `toml:"name"`
	URL      string `toml:"url"`
	Default  bool   `toml:"default"`  // in place of the manager's own
	Explicit bool   `toml:"explicit"` // only for packages that a project pins to it
}

// indexesIn reads a list of URLs, each perhaps written as name=URL.
func indexesIn(list string, isDefault bool) (indexes []index) {
	for word := range strings.FieldsSeq(list) {
		m := match(`(?:([\w.-]+)=)?(.*)`, word)
		indexes = append(indexes, index{Name: m[1], URL: m[2], Default: isDefault})
	}
	return indexes
}

// uvIndexes returns those of uv's settings, the strongest first.
func (j *job) uvIndexes() ([]index, error) {
	indexes := slices.Concat(
		indexesIn(j.Getenv("UV_DEFAULT_INDEX")+" "+j.Getenv("UV_INDEX_URL"), true),
		indexesIn(j.Getenv("UV_INDEX")+" "+j.Getenv("UV_EXTRA_INDEX_URL"), false))
	files := []string{filepath.Join(filepath.Dir(j.Dirs.Config), "uv/uv.toml"), "/etc/xdg/uv/uv.toml", "/etc/uv/uv.toml"}
	if file := j.Getenv("UV_CONFIG_FILE"); file != "" {
		files = []string{file}
	}
	for _, file := range files {
		var config struct {
			Index []index  `toml:"index"`
			URL   string   `toml:"index-url"`
			Extra []string `toml:"extra-index-url"`
		}
		// The parser's message may quote a password.
		if toml.Unmarshal(j.readSettings(file), &config) != nil {
			return nil, hint.Errorf("cannot read uv's settings in %q", file).
				Hint("`uv tool list` shows what is wrong with them")
		}
		indexes = slices.Concat(indexes, config.Index, indexesIn(config.URL, true), indexesIn(strings.Join(config.Extra, " "), false))
	}
	return slices.DeleteFunc(indexes, func(i index) bool { return i.Explicit }), nil
}

// pipSettings returns what `pip install` would use, by key. A Python often has
// no pip to ask until it is in a virtualenv.
func (j *job) pipSettings() map[string]string {
	all := map[string]string{}
	for _, file := range []string{"/etc/xdg/pip/pip.conf", "/etc/pip.conf", "~/.pip/pip.conf", filepath.Join(filepath.Dir(j.Dirs.Config), "pip/pip.conf"), j.Getenv("PIP_CONFIG_FILE")} {
		var section, key string
		for line := range strings.Lines(string(j.readSettings(file))) {
			line = strings.TrimRight(line, " \t\r\n")
			if m := match(`\[(.*)\]`, line); m != nil {
				section = m[1]
			} else if m := match(`\s*([\w-]+)\s*(?:=|:\s)\s*(.*)`, line); m != nil {
				key = section + "." + strings.ToLower(strings.ReplaceAll(m[1], "_", "-"))
				all[key] = m[2]
			} else if match(`\s+[^#;\s].*`, line) != nil {
				all[key] += line
			}
		}
	}
	settings := map[string]string{}
	for _, key := range []string{"index-url", "extra-index-url", "cert", "proxy"} {
		settings[key] = cmp.Or(j.Getenv("PIP_"+variableName(key)), all["install."+key], all["global."+key])
	}
	return settings
}

func variableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

// netrcHeader returns the credential for a host. The entry for any host is not
// used, as it was not written with registries in mind.
func netrcHeader(netrc, host string) string {
	entry := map[string]string{}
	words := strings.Fields(netrc)
	for i := 0; i+1 < len(words); i++ {
		if word := words[i]; listed("machine default", word) && entry["machine"] == host {
			break
		} else if listed("machine login password", word) {
			if i++; word == "machine" {
				clear(entry)
			}
			entry[word] = strings.Trim(words[i], `"`)
		}
	}
	if entry["machine"] != host {
		return ""
	}
	return basic(entry["login"], entry["password"])
}

// readIndexes adds the user's indexes to the job's settings and its variables.
// It takes the runner's own settings, or the other manager's if those name no index.
func (j *job) readIndexes() error {
	pip := j.pipSettings()
	j.settings.proxy = pip["proxy"]
	j.readCAs(pip["cert"])
	indexes, err := j.uvIndexes()
	if err != nil {
		return err
	}
	pips := slices.Concat(indexesIn(pip["index-url"], true), indexesIn(pip["extra-index-url"], false))
	if len(indexes) == 0 || len(pips) > 0 && filepath.Base(j.request.runner) == "pipx" {
		indexes = pips
	}
	netrc := string(j.readSettings(cmp.Or(j.Getenv("NETRC"), "~/.netrc")))
	var main string
	var extra, plain []string
	for _, i := range slices.Concat(indexesIn(j.request.registry, true), indexesIn(strings.Join(j.request.indexes, " "), false), indexes) {
		if i.Default && main != "" {
			continue
		}
		u, header, err := j.settings.addRegistry(i.URL)
		if err != nil {
			return err
		}
		if prefix := "UV_INDEX_" + variableName(i.Name); header == "" && j.Getenv(prefix+"_USERNAME")+j.Getenv(prefix+"_PASSWORD") != "" {
			header = basic(j.Getenv(prefix+"_USERNAME"), j.Getenv(prefix+"_PASSWORD"))
		}
		// Files lie beside the listing, not under it.
		j.settings.addCredential(u, indexRoot(u.Path), cmp.Or(header, netrcHeader(netrc, u.Hostname())))
		if i.Default {
			main = u.String()
		} else {
			extra = append(extra, u.String())
		}
		if u.Scheme == "http" {
			plain = append(plain, u.Host)
		}
	}
	for _, variable := range [][2]string{
		{"UV_DEFAULT_INDEX", main}, {"UV_INDEX", strings.Join(extra, " ")},
		{"PIP_INDEX_URL", main}, {"PIP_EXTRA_INDEX_URL", strings.Join(extra, " ")},
		{"PIP_TRUSTED_HOST", strings.Join(plain, " ")}, // or pip passes over an http index
	} {
		if variable[1] != "" {
			j.env = append(j.env, variable[0]+"="+variable[1])
		}
	}
	return nil
}

func indexRoot(listing string) string {
	return match(`(?s)(.*?)(?:/\+?simple)?/?`, listing)[1]
}
