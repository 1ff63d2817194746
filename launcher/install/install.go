// Package install does what npx and uvx would, once and in a sandbox: it turns a
// package runner's command into a folder that holds exact versions.
//
// It must not know of profiles, approval or a server's grants. Registry
// logins stay in this process, where a credential.Injector adds them to requests on their way out.
// It does not judge a package, nor limit what its scripts send to public hosts.
package install

import (
	"path/filepath"
	"time"

	"corral/launcher/host"
	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/sandbox"
	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// noPublisher stands where a registry names nobody. A package's own claim is no substitute.
const noPublisher = "not given by the registry"

// An Installer installs packages for one server.
type Installer struct {
	Dirs    state.Dirs
	Server  string
	Getenv  func(string) string
	Host    host.Host    // runs the user's own tools, to ask for their settings
	Network egress.Rules // only the user's proxy settings are used
	// Variables are the server's. The install gets only those that switch a download off.
	Variables map[string]string
	// MinAge is nil unless the profile or --now chose one. It beats the user's tool setting, which beats defaultMinAge.
	MinAge *time.Duration
	Floor  Floor
	// Admit, unless nil, sees every package before Consent does. Its error ends the install.
	Admit func([]Dependency) error
	// Consent, unless nil, sees what was resolved before any package's code runs. Its error ends the install.
	Consent func(*Package) error
	// Progress gets each step, and the last output of one that fails, which is hostile text.
	Progress func(line string)
	Denied   func(sandbox.Denial)
}

// Install installs what the request means today, in a new folder that stays
// held by this process.
func (in Installer) Install(r *Request) (*Package, error) {
	return job{Installer: in, request: r}.complete()
}

// Mend is Install for the versions and hashes in an older package's lockfile.
func (in Installer) Mend(r *Request, old *Package) (*Package, error) {
	return job{Installer: in, request: r, old: old}.complete()
}

// Peek says what Install would take. It runs no package's code and keeps nothing, so the result has no folder or program.
func (in Installer) Peek(r *Request) (*Package, error) {
	in.Progress("checking what the registry offers")
	// Despite --only-binary, pip builds a dependency that is named by its URL.
	return job{Installer: in, request: r, peek: true, env: []string{noBuilds}}.complete()
}

// complete does as uvx does: if the default Python does not suit the package and the command names none, it takes another.
func (j job) complete() (*Package, error) {
	pkg, err := j.attempt(j.request.python)
	if needed := neededPython(err); needed != "" && j.request.python == "" {
		return j.attempt(needed)
	}
	return pkg, err
}

// attempt does the job in a new folder. It works on a copy, so that each attempt starts afresh.
func (j job) attempt(python string) (*Package, error) {
	dir, release, err := newFolder(j.Dirs.Packages(j.Server))
	if err != nil {
		return nil, hint.Errorf("cannot make a folder for the package: %w", err).
			Hint("check the space and the permissions there")
	}
	discard := func() {
		_ = state.RemoveTree(dir) // or at the next sweep
		release()
	}
	j.wantedPython = python
	j.files = filepath.Join(dir, filesName)
	j.pkg = Package{Publisher: noPublisher}
	if j.old != nil {
		j.pkg = *j.old
		j.pkg.PassedOver = ""
		j.pkg.Undated = false
		j.pkg.MovedFrom = ""
		j.pkg.Program = ""
		j.pkg.Runtime = toolchain.Found{}
	}
	j.pkg.Key = j.request.Key()
	j.pkg.Dir = dir
	steps := j.installNPM
	if j.request.Ecosystem == PyPI {
		steps = j.installPython
	}
	if err := steps(); err != nil {
		discard()
		return nil, j.blameFloor(err)
	}
	if j.old == nil && j.pkg.Scripts == nil {
		j.pkg.Scripts = []string{} // known to be none
	}
	if j.peek {
		discard()
		j.pkg.Dir = ""
		return &j.pkg, nil
	}
	_ = state.RemoveTree(filepath.Join(dir, workName))
	return &j.pkg, nil
}
