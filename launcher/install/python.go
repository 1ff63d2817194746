package install

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/launcher/wordlist"
	"corral/sandbox/hint"
)

const pythonLockfile = "requirements.txt"

// A pythonJob is a job for uv or pip.
type pythonJob struct {
	*job
	uv     string // "" if pip installs
	python string // the virtualenv's

	ownIndex      string // the manager's default
	hasCutoff     bool   // the manager can leave young files out
	pythonVersion string

	// The user's settings, as a sandbox may see them.
	config                  uvConfig // nil for pip
	indexes                 []index
	noIndex                 bool
	links                   []string          // the places of find-links
	folders                 map[string]string // the user's folder behind each of those that is local
	constraints             []string
	builtAlways, builtNever []string
	age                     pythonAge

	cutoffFlags []string           // with which the manager applies that rule, if it does
	listings    map[string]listing // by package
	listed      map[string]string  // the version for which each was fetched
}

func (j *job) installPython() error {
	python := &pythonJob{
		job:      j,
		python:   filepath.Join(j.files, "bin", "python"),
		folders:  map[string]string{},
		listings: map[string]listing{},
		listed:   map[string]string{},
	}
	if j.request.local != nil {
		python.constraints = slices.Clone(j.request.local.constraints)
	}
	return python.install()
}

// install makes a virtualenv, locks the requirements, and installs the lock.
// A source distribution runs code even while it is resolved, so every step may.
func (j *pythonJob) install() error {
	users, err := j.readUserSettings()
	if err != nil {
		return err
	}
	envFiles, err := j.envFiles()
	if err != nil {
		return err
	}
	if err := j.prepare(users); err != nil {
		return err
	}
	lock, err := j.lockOrKept()
	if errors.Is(err, errSourceOnly) {
		return nil
	}
	if err != nil || j.peek {
		return err
	}
	if err := j.consent(); err != nil {
		return err
	}
	if err := j.installLock(lock); err != nil {
		return err
	}
	j.pkg.Runtime.Path = slices.Insert(j.pkg.Runtime.Path, 0, filepath.Dir(j.python))
	if err := j.setPythonProgram(j.python); err != nil {
		return err
	}
	return j.startWithEnvFiles(envFiles)
}

// prepare chooses the Python and the manager, makes the virtualenv, and gives the manager its settings.
func (j *pythonJob) prepare(users userSettings) error {
	uv, err := j.find("uv", j.runnerDir())
	if err != nil {
		uv = toolchain.Found{} // pip will do
	}
	if err := j.choosePython(uv.Program); err != nil {
		return err
	}
	if !j.wantsPip(users) {
		j.uv = uv.Program
		j.needs = uv.Needs
	}
	j.env = append(j.env,
		"UV_NO_CONFIG=1", "UV_PYTHON_DOWNLOADS=never", "UV_LINK_MODE=copy",
		"PIP_CONFIG_FILE=/dev/null", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1",
	)
	if err := j.makeVirtualenv(); err != nil {
		return err
	}
	if j.old == nil {
		if err := j.askManager(); err != nil {
			return err
		}
	}
	return j.useSettings(users)
}

func (j *pythonJob) lockOrKept() ([]byte, error) {
	if j.old == nil {
		return j.lock()
	}
	lock, err := j.kept(pythonLockfile)
	if err != nil {
		return nil, err
	}
	return lock, j.keepOldOrigins()
}

func (j *pythonJob) makeVirtualenv() error {
	base := j.pkg.Runtime.Program
	venv := step{doing: "making a virtualenv", args: []string{j.uv, "venv", "--no-project", "--python", base, j.files}}
	if j.uv == "" {
		venv.args = []string{base, "-I", "-m", "venv", j.files}
		venv.hint = "install uv, or your system's python3-venv package"
	}
	if _, err := j.run(venv); err != nil {
		return err
	}
	return j.addEditables()
}

// startAfresh empties the two folders that a step can write, and makes the virtualenv again.
func (j *pythonJob) startAfresh() error {
	for _, dir := range []string{j.files, filepath.Join(j.pkg.Dir, homeName)} {
		if err := state.RemoveTree(dir); err != nil {
			return err
		}
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	return j.makeVirtualenv()
}

// explain shows the output of a step that failed unremarked, and says what the step was doing.
func (j *job) explain(err error, doing, advice string) error {
	failure, found := errors.AsType[*stepFailure](err)
	if !found || failure.doing != "" {
		return err
	}
	j.show(failure, doing)
	return hint.For(failure).Hint("%s", advice)
}

func (j *job) show(failure *stepFailure, doing string) {
	for line := range strings.Lines(failure.output) {
		j.Progress("    " + strings.TrimRight(line, "\r\n"))
	}
	failure.doing = doing
}

func (j *job) setPythonProgram(python string) error {
	if wordlist.Has("python python3", j.request.command) {
		j.pkg.Program = python
		return nil
	}
	if j.request.local != nil {
		return j.setProgram("bin", j.request.command, "--with")
	}
	name := cmp.Or(j.request.command, j.pkg.Name)
	// Any spelling names a package, and its program usually has the normal one.
	if name == j.request.specs[0].written && !isProgramIn(j.files, "bin/"+name) {
		name = NormalName(name)
	}
	return j.setProgram("bin", name, "--from (for pipx, --spec)")
}

// choosePython sets the runtime, from the user's machine alone.
func (j *job) choosePython(uv string) error {
	wanted := cmp.Or(j.request.python, j.preferredPython(), j.wantedPython)
	// uv would run it outside any sandbox, to learn its version.
	if path := j.Dirs.Expand(wanted); filepath.IsAbs(path) {
		if err := j.Host.Trust(path); err != nil {
			return err
		}
	}
	found, err := j.findPython(uv, wanted)
	if before := j.pythonBefore(); wanted == "" && before != "" {
		if same, missing := j.findPython(uv, before); missing == nil {
			found = same
			err = nil
		}
	}
	if err != nil {
		problem := hint.Errorf("cannot find the Python %q", cmp.Or(wanted, "python3"))
		if uv == "" {
			return problem.Hint("install it, or correct --python")
		}
		if wanted == "" {
			return problem.Hint("run `uv python install`")
		}
		return problem.Hint("run `%s`", term.Command("uv", "python", "install", wanted))
	}
	// A virtualenv does not use what `pip install --user` installed.
	found.Needs = slices.DeleteFunc(found.Needs, func(n toolchain.Need) bool { return filepath.Base(n.Path) == "site-packages" })
	j.pkg.Runtime = found
	return nil
}

func (j *job) findPython(uv, wanted string) (toolchain.Found, error) {
	name, err := j.pythonProgram(uv, wanted)
	if err != nil {
		return toolchain.Found{}, err
	}
	found, err := j.find(name, "")
	if err != nil {
		return toolchain.Found{}, err
	}
	// The real file is in no virtualenv, and is gone if its version is.
	real, err := filepath.EvalSymlinks(found.Program)
	if err != nil {
		return toolchain.Found{}, err
	}
	return j.find(real, "")
}

// pythonProgram returns the name or path of the program that a value of --python means.
func (j *job) pythonProgram(uv, wanted string) (string, error) {
	if uv != "" {
		args := []string{"python", "find", "--system", "--no-project", "--no-python-downloads"}
		if wanted != "" {
			args = append(args, j.Dirs.Expand(wanted))
		}
		out, err := j.ask(uv, args...)
		return strings.TrimSpace(string(out)), err
	}
	if isVersion := match(`\d+(\.\d+)?`, wanted) != nil; isVersion {
		return "python" + wanted, nil
	}
	if isRange := match(`[<>=!~].*`, wanted) != nil; isRange {
		return j.pythonWithin(wanted)
	}
	return cmp.Or(wanted, "python3"), nil
}

// installLock keeps the lock and installs it. A commit has no hash, and pip
// takes hashes for all of a list or for none, so those from git go apart.
func (j *pythonJob) installLock(lock []byte) error {
	if j.uv != "" {
		delete(j.config, overridesKey) // the lock has them, with their hashes
		if err := j.keepUVConfig(); err != nil {
			return err
		}
	}
	// The folder is read-only from here on, so bytecode is compiled now or never.
	install := []string{j.uv, "pip", "install", "--python", j.python, "--no-deps"}
	// To compile, uv starts the virtualenv's Python, which runs any wheel's .pth file while the step is signed in.
	compilesApart := j.uv != "" && j.bill != nil
	if j.uv == "" {
		install = []string{j.python, "-I", "-m", "pip", "install", "--no-deps", "--compile"}
	} else if !compilesApart {
		install = append(install, "--compile-bytecode")
	}
	install = append(install, j.cutoffFlags...) // for what a build needs
	install = append(install, j.bill.wheelsOnly()...)
	var hashed string
	var fromGit []string
	for line := range strings.Lines(string(lock)) {
		if strings.Contains(line, " @ git+") {
			fromGit = append(fromGit, strings.TrimSpace(line))
		} else {
			hashed += line
		}
	}
	const list = workName + "/hashed.txt"
	if err := errors.Join(j.keep(pythonLockfile, lock), j.keep(list, []byte(hashed))); err != nil {
		return err
	}
	var err error
	if hashed != "" {
		args := slices.Concat(install, []string{"--require-hashes", "-r", filepath.Join(j.pkg.Dir, list)})
		_, err = j.run(step{doing: "installing the locked versions", args: args, signedIn: true, hint: j.lockedHint()})
	}
	if err == nil && fromGit != nil {
		_, err = j.run(step{doing: "installing from git", args: slices.Concat(install, fromGit), signedIn: true})
	}
	if err == nil && compilesApart {
		compile := []string{j.python, "-I", "-S", "-m", "compileall", "-qq", "-j0", filepath.Join(j.files, "lib")}
		_, _ = j.run(step{args: compile}) // as for uv, a file that does not compile is no fault
	}
	return err
}
