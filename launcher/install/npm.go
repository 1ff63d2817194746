package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"corral/launcher/install/toolchain"
	"corral/sandbox/hint"
)

// installNPM fetches with the user's credentials and no scripts, reads all that
// it needs, and only then lets the packages' code run.
func (j *job) installNPM() error {
	npm, rc, err := j.prepareNPM()
	if err != nil {
		return err
	}
	if err := j.fetchNPM(npm); err != nil {
		return err
	}
	lock, err := j.keepNPM()
	if err != nil {
		return hint.Errorf("cannot keep npm's lockfile: %w", err).Hint("corral needs npm 7 or later")
	}
	name, main := lock.main(j.request)
	if j.old == nil {
		j.pkg.Name = cmp.Or(main.Name, name)
		j.pkg.Version = main.Version
		j.pkg.Source = main.Resolved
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

// fetchNPM gets what the request means today, or what the lockfile of the package being mended lists.
func (j *job) fetchNPM(npm string) error {
	fetch := step{doing: "fetching with npm", signedIn: true, hint: j.lockedHint()}
	var err error
	if j.old == nil {
		fetch.args = append([]string{npm, "install", "--ignore-scripts", "--save-exact", "--"}, j.request.texts()...)
		err = os.WriteFile(filepath.Join(j.files, npmManifest), []byte(`{"name":"corral-server","private":true}`), 0o600)
	} else {
		fetch.args = []string{npm, "ci", "--ignore-scripts"}
		err = j.restoreNPM()
	}
	if err != nil {
		return err
	}
	_, err = j.run(fetch)
	return err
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
	j.pkg.Runtime = node
	j.needs = npm.Needs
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

// npmPublisher returns the account that the registry says published this version, or "".
func (j *job) npmPublisher(npm string) string {
	release := j.request.Name + "@" + j.pkg.Version
	out, _ := j.run(step{signedIn: true, args: []string{npm, "view", "--json", "--", release, "_npmUser"}})
	// Some versions of npm print a string, and others an object.
	var publisher string
	if json.Unmarshal(out, &publisher) == nil {
		return publisher
	}
	var user struct{ Name string }
	_ = json.Unmarshal(out, &user) // many registries name nobody
	return user.Name
}

// offerNodeHeaders spares node-gyp their download, if they were installed with Node.
func (j *job) offerNodeHeaders() {
	node, err := filepath.EvalSymlinks(j.pkg.Runtime.Program)
	if err != nil {
		return
	}
	prefix := filepath.Dir(filepath.Dir(node))
	headers := filepath.Join(prefix, "include", "node")
	if _, err := os.Stat(filepath.Join(headers, "node.h")); err == nil {
		j.needs = append(j.needs, toolchain.Need{Path: headers, Why: "Node's headers"})
		j.env = append(j.env, "npm_config_nodedir="+prefix)
	}
}

// runNPMScripts runs the packages' own code, and so is not signed in.
func (j *job) runNPMScripts(npm string, lock npmLock) error {
	j.offerNodeHeaders()
	scripts := step{doing: "running install scripts", args: []string{npm, "rebuild"}}
	// A package from git is built only as it is unpacked. The rest are in the cache by now.
	if slices.ContainsFunc(slices.Collect(maps.Values(lock.Packages)), npmEntry.fromGit) {
		scripts.args = []string{npm, "ci", "--prefer-offline"}
	}
	_, err := j.run(scripts)
	return err
}
