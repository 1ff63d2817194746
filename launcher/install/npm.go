package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/install/toolchain"
	"corral/sandbox/hint"
)

const (
	npmManifest = "package.json"
	npmLockfile = "package-lock.json"
	npmModules  = "node_modules/"
)

// An npmLock is what corral reads of a lockfile.
type npmLock struct {
	Packages map[string]npmEntry `json:"packages"`
}

type npmEntry struct {
	Name         string            `json:"name"` // if it is not the folder's
	Version      string            `json:"version"`
	Resolved     string            `json:"resolved"`
	Integrity    string            `json:"integrity"`
	InBundle     bool              `json:"inBundle"`
	Link         bool              `json:"link"`
	Bin          map[string]string `json:"bin"`
	Dependencies map[string]string `json:"dependencies"`
}

func (e npmEntry) fromGit() bool { return strings.HasPrefix(e.Resolved, "git") }

// installNPM fetches with the user's credentials and no scripts, reads all that
// it needs, and only then lets the packages' code run.
func (j *job) installNPM() error {
	npm, rc, err := j.prepareNPM()
	if err != nil {
		return err
	}
	fetch := step{
		doing: "fetching with npm", signedIn: true, hint: j.lockedHint(),
		args: append([]string{npm, "install", "--ignore-scripts", "--save-exact", "--"}, j.request.texts()...),
	}
	if j.old == nil {
		err = os.WriteFile(filepath.Join(j.files, npmManifest), []byte(`{"name":"corral-server","private":true}`), 0o600)
	} else {
		fetch.args, err = []string{npm, "ci", "--ignore-scripts"}, j.restoreNPM()
	}
	if err != nil {
		return err
	}
	if _, err := j.run(fetch); err != nil {
		return err
	}
	lock, err := j.keepNPM()
	if err != nil {
		return hint.Errorf("cannot keep npm's lockfile: %w", err).Hint("corral needs npm 7 or later")
	}
	name, main := lock.main(j.request)
	if j.old == nil {
		j.pkg.Name, j.pkg.Version, j.pkg.Source = cmp.Or(main.Name, name), main.Version, main.Resolved
		if j.request.Name != "" {
			j.pkg.Publisher = cmp.Or(j.npmPublisher(npm), noPublisher)
		}
	}
	if rc["ignore-scripts"] != "true" {
		if err := j.runNPMScripts(npm, lock); err != nil {
			return err
		}
	}
	const bin = npmModules + ".bin"
	j.pkg.Runtime.Path = slices.Insert(j.pkg.Runtime.Path, 0, filepath.Join(j.files, bin))
	if j.request.command == "node" {
		j.pkg.Program = j.pkg.Runtime.Program
		return nil
	}
	return j.setProgram(bin, cmp.Or(j.request.command, main.program(name)), "--package")
}

// prepareNPM finds Node and npm, and the user's settings.
func (j *job) prepareNPM() (string, npmrc, error) {
	var npm toolchain.Found
	node, err := j.find("node", j.runnerDir())
	if err == nil {
		npm, err = j.find("npm", filepath.Dir(node.Program))
	}
	if err != nil {
		return "", nil, fmt.Errorf("npm packages need Node and npm: %w", err)
	}
	j.pkg.Runtime, j.needs = node, npm.Needs
	rc, err := j.readNPMRC(npm.Program)
	if err != nil {
		return "", nil, err
	}
	rc["registry"] = cmp.Or(j.request.registry, j.Getenv("npm_config_registry"), j.Getenv("NPM_CONFIG_REGISTRY"), rc["registry"])
	text, err := rc.apply(&j.settings)
	if err != nil {
		return "", nil, err
	}
	j.readCAs(rc["cafile"])
	const config = workName + "/npmrc"
	j.env = []string{"npm_config_userconfig=" + filepath.Join(j.pkg.Dir, config), "npm_config_globalconfig=/dev/null"}
	j.hidden = append(j.hidden, rc["globalconfig"], rc["userconfig"])
	return npm.Program, rc, j.keep(config, []byte(text))
}

// restoreNPM puts the kept lockfile where npm will find it.
func (j *job) restoreNPM() error {
	var data []byte
	for _, name := range []string{npmManifest, npmLockfile} {
		var err error
		if data, err = j.kept(name); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(j.files, name), data, 0o600); err != nil {
			return err
		}
	}
	var lock npmLock
	if err := json.Unmarshal(data, &lock); err != nil {
		return hint.Errorf("the lockfile in %q is damaged: %w", j.old.Dir, err).Hint("%s", j.updateHint())
	}
	for place, e := range lock.Packages {
		if strings.Contains(place, npmModules) && e.Integrity == "" && !e.InBundle && !e.Link && !e.fromGit() {
			return hint.Errorf("the registry gave no hash for %q, so it cannot be fetched again unchanged", place).
				Hint("%s", j.updateHint())
		}
	}
	return nil
}

// keepNPM copies the lockfile out of the reach of scripts.
func (j *job) keepNPM() (lock npmLock, err error) {
	var data []byte
	for _, name := range []string{npmManifest, npmLockfile} {
		if data, err = readIn(j.files, name); err != nil {
			return lock, err
		}
		if err := j.keep(name, data); err != nil {
			return lock, err
		}
	}
	if err = json.Unmarshal(data, &lock); err == nil && len(lock.Packages) == 0 {
		err = errors.New("it lists no packages")
	}
	return lock, err
}

// main returns the request's main package, and the name that it is installed by.
func (l npmLock) main(r *Request) (string, npmEntry) {
	name := r.specs[0].written
	for _, other := range slices.Sorted(maps.Keys(l.Packages[""].Dependencies)) {
		if name == "" && !slices.ContainsFunc(r.specs, func(s spec) bool { return s.written == other }) {
			name = other
		}
	}
	return name, l.Packages[npmModules+name]
}

// program follows npx: the only program, by any of its names, or else the one named like the package.
func (e npmEntry) program(name string) string {
	if name = path.Base(name); e.Bin[name] == "" && len(slices.Compact(slices.Sorted(maps.Values(e.Bin)))) == 1 {
		return slices.Min(slices.Collect(maps.Keys(e.Bin)))
	}
	return name
}

// npmPublisher returns the account that the registry says published this version, or "".
func (j *job) npmPublisher(npm string) (publisher string) {
	out, _ := j.run(step{signedIn: true, args: []string{npm, "view", "--json", "--", j.request.Name + "@" + j.pkg.Version, "_npmUser"}})
	var user struct{ Name string } // versions of npm differ in which they print
	_, _ = json.Unmarshal(out, &publisher), json.Unmarshal(out, &user)
	return cmp.Or(publisher, user.Name)
}

func (j *job) runNPMScripts(npm string, lock npmLock) error {
	// With Node's own headers, node-gyp downloads none.
	if node, err := filepath.EvalSymlinks(j.pkg.Runtime.Program); err == nil {
		prefix := filepath.Dir(filepath.Dir(node))
		headers := filepath.Join(prefix, "include", "node")
		if _, err := os.Stat(filepath.Join(headers, "node.h")); err == nil {
			j.needs = append(j.needs, toolchain.Need{Path: headers, Why: "Node's headers"})
			j.env = append(j.env, "npm_config_nodedir="+prefix)
		}
	}
	scripts := step{doing: "running install scripts", args: []string{npm, "rebuild"}}
	// A package from git is built only as it is unpacked. The rest are in the cache by now.
	if slices.ContainsFunc(slices.Collect(maps.Values(lock.Packages)), npmEntry.fromGit) {
		scripts.args = []string{npm, "ci", "--prefer-offline"}
	}
	_, err := j.run(scripts)
	return err
}
