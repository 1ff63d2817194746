package install

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/install/toolchain"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// An npmJob is an installation with npm, whichever of npx, pnpm and bun the command names.
type npmJob struct {
	*job
	npm      string
	rc       npmrc // the user's settings, in npm's words
	defaults npmrc // this npm's own
	age      npmAge
}

// installNPM fetches with the user's credentials and no scripts, reads all that
// it needs, and only then lets the packages' code run.
func (j *job) installNPM() error {
	n, err := j.prepareNPM()
	if err != nil {
		return err
	}
	if err := n.fetch(); err != nil {
		return err
	}
	lock, err := j.keepNPM()
	if err != nil {
		return hint.Errorf("cannot keep npm's lockfile: %w", err).Hint("corral needs npm 7 or later")
	}
	if err := n.checkSources(lock); err != nil {
		return err
	}
	name, main := lock.main(j.request)
	if j.old == nil {
		n.describe(name, main)
		n.pkg.Undated = n.pkg.Undated || n.hasUndatedRegistry(lock)
	}
	scripts, err := n.chooseScripts(lock)
	if err != nil {
		return err
	}
	j.pkg.Scripts = scripts.allowed.names()
	if j.peek {
		return nil
	}
	if err := j.consent(); err != nil {
		return err
	}
	if err := n.runScripts(scripts); err != nil {
		return err
	}
	const bin = npmModules + ".bin"
	j.pkg.Runtime.Path = slices.Insert(j.pkg.Runtime.Path, 0, filepath.Join(j.files, bin))
	if j.request.command == "node" {
		j.pkg.Program = j.pkg.Runtime.Program
		return nil
	}
	return j.setProgram(bin, cmp.Or(j.request.command, main.program(name)), "--package")
}

// prepareNPM finds Node and npm, and gives npm the user's settings.
func (j *job) prepareNPM() (*npmJob, error) {
	var npm toolchain.Found
	node, err := j.find("node", j.runnerDir())
	if err == nil {
		npm, err = j.find("npm", filepath.Dir(node.Program))
	}
	if err != nil {
		return nil, fmt.Errorf("npm packages need Node and npm: %w", err)
	}
	j.pkg.Runtime = node
	j.needs = npm.Needs
	n := &npmJob{job: j, npm: npm.Program}
	if err := n.gatherSettings(); err != nil {
		return nil, err
	}
	n.age, err = n.rc.age(j.MinAge)
	if err != nil {
		return nil, err
	}
	if j.hasFloor() {
		n.age = npmAge{ageRule: j.floored(n.age.ageRule)}
	}
	if err := n.keepIdleShell(); err != nil {
		return nil, err
	}
	return n, n.handOverSettings()
}

// fetch gets what the request means today, or what the lockfile of the package being mended lists.
func (n *npmJob) fetch() error {
	if n.old == nil {
		if err := n.keepOrigins(origins{NPMDefault: n.defaults["registry"]}); err != nil {
			return err
		}
		return n.explain(n.resolve())
	}
	keepOrigins := n.keepOldOrigins
	if n.bill != nil {
		keepOrigins = n.keepBillOrigins
	}
	if err := errors.Join(n.restoreNPM(), keepOrigins()); err != nil {
		return err
	}
	args := append(n.withoutScripts("ci"), n.billCutoff()...)
	_, err := n.run(step{doing: fetching, signedIn: true, hint: n.lockedHint(), args: args})
	if err == nil && n.bill != nil {
		return n.checkFetched()
	}
	return n.explain(err)
}

const fetching = "fetching with npm"

// explain names the setting behind a failure of npm's, if there is one.
func (n *npmJob) explain(err error) error {
	var failure *stepFailure
	if !errors.As(err, &failure) {
		return err
	}
	for code, setting := range map[string]string{"EALLOWGIT": "allow-git", "EALLOWREMOTE": "allow-remote"} {
		if strings.Contains(failure.output, "code "+code) {
			return hint.Errorf("cannot install %q: npm's %s is %q", failure.subject, setting, n.rc[setting]).
				Hint("if you trust that source, put --%s=root before the package, or --%[1]s=all for its dependencies too", setting)
		}
	}
	if n.rc["strict-ssl"] == "false" {
		return hint.For(failure).Hint("corral checks certificates despite strict-ssl=false; name a private CA with cafile in ~/.npmrc")
	}
	return err
}

// checkSources does for pnpm's blockExoticSubdeps what npm's allow-git and allow-remote do, with any npm.
func (n *npmJob) checkSources(lock npmLock) error {
	if n.rc["block-exotic-subdeps"] != "true" {
		return nil
	}
	for place, entry := range lock.Packages {
		for name, wanted := range entry.wants() {
			if place != "" && match(remote+`|`+gitHosted, wanted) != nil {
				return hint.Errorf("the dependency %s comes from git or a URL, which pnpm's blockExoticSubdeps forbids", term.Distrust(name)).
					Hint("if you trust it, put --config.block-exotic-subdeps=false before the package")
			}
		}
	}
	return nil
}

// describe records what the registry says of the main package.
func (n *npmJob) describe(name string, main npmEntry) {
	n.pkg.Name = cmp.Or(main.Name, name)
	n.pkg.Version = main.Version
	n.pkg.Source = main.Resolved
	if n.request.Name == "" {
		return
	}
	release := n.release(n.request.Name + "@" + main.Version)
	n.pkg.Publisher = cmp.Or(release.publisher(), noPublisher)
	n.pkg.Deprecated = release.deprecation()
	if !n.age.applies() {
		return
	}
	n.pkg.Undated = release.date(main.Version).IsZero()
	if !n.request.specs[0].exact {
		n.pkg.PassedOver = n.passedOver(release)
	}
}
