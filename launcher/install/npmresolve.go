package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// npm has one cutoff for a whole tree, but keeps what a lockfile lists, whatever its age. So a version that
// may be young is admitted by seeding the lockfile with it, and all the rest is still resolved by the cutoff.

// A seed is the entries that a lockfile starts with, by place, as npm wrote them.
type seed map[string]json.RawMessage

// maxAdmissions bounds the work that a registry can cause.
const maxAdmissions = 300

// resolve installs the request without scripts.
func (n *npmJob) resolve() error {
	n.announce(fetching)
	if _, known := n.defaults["min-release-age-exclude"]; !known && n.age.applies() && len(n.age.exempt) > 0 {
		n.Progress("this npm lacks min-release-age-exclude, so an exempt dependency is young only if no older version fits")
	}
	admitted := seed{}
	for _, s := range n.request.specs {
		// An npm that knows of exemptions is handed them as well, and applies them to dependencies.
		if s.name != "" && n.age.applies() && n.age.exempts(s.name, "") {
			if err := n.admit(admitted, s.name, n.tagged(s)); err != nil {
				return err
			}
		}
	}
	for round := 0; ; round++ {
		err := n.install(admitted)
		name, wanted := heldBack(err)
		if name == "" || !n.age.applies() {
			return n.report(err)
		}
		wanted = cmp.Or(wanted, n.soughtRange(name, admitted))
		version, young := n.oldestNeeded(name, wanted)
		if !young {
			return n.report(err)
		}
		if round > maxAdmissions || !n.mayBeYoung(name, version) {
			return n.age.refusal(name+"@"+wanted, n.Server)
		}
		release := name + "@" + version
		if admitted[npmModules+name] != nil {
			// The tree needs a second young version of one package, and a seed has one place for it.
			date := n.release(release).date(version)
			if n.age.bindsExact || !n.age.tooYoung(date) {
				return n.age.refusal(release, n.Server)
			}
			n.age.cutoff = date
			n.Progress("the dependencies need two young versions of " + name + ", so all may be as young as its " + version)
			continue
		}
		if err := n.admit(admitted, name, release); err != nil {
			return err
		}
	}
}

// tagged returns a spec as npm is asked for it: a bare name stands for the user's tag.
func (n *npmJob) tagged(s spec) string {
	if s.bare {
		return s.name + "@" + cmp.Or(n.rc["tag"], "latest")
	}
	return s.text
}

// mayBeYoung reports whether a package with no version that is old enough is installed all the same.
func (n *npmJob) mayBeYoung(name, version string) bool {
	if n.age.exempts(name, version) {
		return true
	}
	if n.age.bindsExact {
		return false
	}
	if i := slices.IndexFunc(n.request.specs, func(s spec) bool { return s.name == name }); i >= 0 {
		return n.request.specs[i].exact
	}
	// The dependency of a package that the command fixes, by its version or its URL.
	return slices.ContainsFunc(n.request.specs, func(s spec) bool { return s.exact || s.name == "" })
}

// heldBack returns the package for which npm found no version, and the range or tag that it sought.
func heldBack(err error) (name, wanted string) {
	var failure *stepFailure
	if !errors.As(err, &failure) {
		return "", ""
	}
	const noMatch = `No matching version found for (` + npmName + `)@(` + npmRange + `) with a date before`
	if m := regexp.MustCompile(noMatch).FindStringSubmatch(failure.output); m != nil {
		return m[1], m[2]
	}
	if m := regexp.MustCompile(`No versions available for (` + npmName + `)`).FindStringSubmatch(failure.output); m != nil {
		return m[1], ""
	}
	return "", ""
}

// soughtRange finds what is wanted of a package that has no old version at all, which npm does not say.
func (n *npmJob) soughtRange(name string, admitted seed) string {
	for _, s := range n.request.specs {
		if s.name == name {
			return strings.TrimPrefix(n.tagged(s), name+"@")
		}
	}
	for _, place := range slices.Sorted(maps.Keys(admitted)) {
		var entry npmEntry
		_ = json.Unmarshal(admitted[place], &entry) // admit has read it
		if wanted := entry.wants()[name]; wanted != "" && match(npmRange, wanted) != nil {
			return wanted
		}
	}
	return "*"
}

// oldestNeeded returns the highest matching version that is old enough, or else the one that has been out longest.
func (n *npmJob) oldestNeeded(name, wanted string) (version string, young bool) {
	versions := n.versions(name + "@" + wanted)
	if len(versions) == 0 {
		return "", false
	}
	release := n.release(name + "@" + versions[0])
	for _, version := range slices.Backward(versions) {
		if !n.age.tooYoung(release.date(version)) {
			return version, false
		}
	}
	return slices.MinFunc(versions, func(a, b string) int { return release.date(a).Compare(release.date(b)) }), true
}

// admit adds a release to the seed, with the dependencies that it fixes exactly, for which there is no older choice.
func (n *npmJob) admit(admitted seed, name, release string) error {
	if err := n.startTree(nil, nil); err != nil {
		return err
	}
	if err := n.npmInstall([]string{"--package-lock-only"}, []string{release}); err != nil {
		return n.report(err)
	}
	data, err := readIn(n.files, npmLockfile)
	if err != nil {
		return err
	}
	var lock npmLock
	var raw struct{ Packages seed }
	if err := errors.Join(json.Unmarshal(data, &lock), json.Unmarshal(data, &raw)); err != nil {
		return err
	}
	optional := map[string]string{}
	for _, place := range lock.fixedBy(npmModules + name) {
		if admitted[place] == nil {
			admitted[place] = raw.Packages[place]
			maps.Copy(optional, lock.Packages[place].Optional)
		}
	}
	// npm would leave out an optional dependency that a locked package lacks.
	for _, name := range slices.Sorted(maps.Keys(optional)) {
		isRange := match(npmName, name) != nil && match(npmRange, optional[name]) != nil && !isExactNPM(optional[name])
		if !isRange || admitted[npmModules+name] != nil || len(admitted) > maxAdmissions {
			continue
		}
		if version, _ := n.oldestNeeded(name, optional[name]); version != "" {
			if err := n.admit(admitted, name, name+"@"+version); err != nil {
				return err
			}
		}
	}
	return nil
}

// install resolves the request by the cutoff, around what has been admitted.
func (n *npmJob) install(admitted seed) error {
	var toAdd []string
	locked := map[string]string{}
	for _, s := range n.request.specs {
		var entry npmEntry
		// npm resolves anew whatever its command names, so an admitted package goes in the manifest.
		if s.name != "" && json.Unmarshal(admitted[npmModules+s.name], &entry) == nil {
			locked[s.name] = entry.Version
		} else {
			toAdd = append(toAdd, n.tagged(s))
		}
	}
	if err := n.startTree(locked, admitted); err != nil {
		return err
	}
	flags := n.age.flags()
	if n.peek {
		flags = append(flags, "--package-lock-only")
	}
	return n.npmInstall(flags, toAdd)
}

// startTree writes the manifest and the lockfile that npm starts from.
func (n *npmJob) startTree(dependencies map[string]string, admitted seed) error {
	manifest, err := json.Marshal(struct {
		Name         string            `json:"name"`
		Private      bool              `json:"private"`
		Dependencies map[string]string `json:"dependencies,omitempty"`
	}{"corral-server", true, dependencies})
	if err != nil {
		return err
	}
	packages := seed{"": manifest}
	maps.Copy(packages, admitted)
	lockfile, err := json.Marshal(struct {
		Version  int  `json:"lockfileVersion"`
		Packages seed `json:"packages"`
	}{3, packages})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(n.files) // an earlier step could write there
	if err != nil {
		return err
	}
	defer root.Close()
	return errors.Join(root.WriteFile(npmManifest, manifest, 0o600), root.WriteFile(npmLockfile, lockfile, 0o600))
}

// npmInstall fails unremarked, since a failure may only mean that a package has to be admitted.
func (n *npmJob) npmInstall(flags, specs []string) error {
	args := slices.Concat(n.withoutScripts("install"), flags, []string{"--save-exact", "--"}, specs)
	_, err := n.run(step{signedIn: true, args: args})
	return err
}

// report shows the output of an npmInstall that has failed for good.
func (n *npmJob) report(err error) error {
	var failure *stepFailure
	if errors.As(err, &failure) {
		failure.doing = fetching
		for line := range strings.Lines(failure.output) {
			n.Progress("    " + strings.TrimRight(line, "\r\n"))
		}
	}
	return err
}
