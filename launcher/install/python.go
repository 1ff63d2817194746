package install

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/install/toolchain"
	"corral/sandbox/hint"
)

const pythonLockfile = "requirements.txt"

// installPython makes a virtualenv, locks the requirements, and installs the lock.
// A source distribution runs code even while it is resolved, so every step may.
func (j *job) installPython() error {
	uv, err := j.find("uv", j.runnerDir())
	if err != nil {
		uv = toolchain.Found{} // pip will do
	}
	if err := j.choosePython(uv.Program); err != nil {
		return err
	}
	j.needs = uv.Needs
	j.env = []string{
		"UV_NO_CONFIG=1", "UV_PYTHON_DOWNLOADS=never", "UV_LINK_MODE=copy",
		"PIP_CONFIG_FILE=/dev/null", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1",
	}
	if err := j.readIndexes(); err != nil {
		return err
	}
	base, python := j.pkg.Runtime.Program, filepath.Join(j.files, "bin", "python")
	venv := step{doing: "making a virtualenv", args: []string{uv.Program, "venv", "--no-project", "--python", base, j.files}}
	// The folder is read-only from here on, so bytecode is compiled now or never.
	install := []string{uv.Program, "pip", "install", "--python", python, "--no-deps", "--compile-bytecode"}
	if uv.Program == "" {
		venv.args, venv.hint = []string{base, "-I", "-m", "venv", j.files}, "install uv, or your system's python3-venv package"
		install = []string{python, "-I", "-m", "pip", "install", "--no-deps", "--compile"}
	}
	if _, err := j.run(venv); err != nil {
		return err
	}
	var lock []byte
	if j.old == nil {
		lock, err = j.lockPython(uv.Program, python)
	} else {
		lock, err = j.kept(pythonLockfile)
	}
	if err != nil {
		return err
	}
	if err := j.installLock(install, lock); err != nil {
		return err
	}
	j.pkg.Runtime.Path = slices.Insert(j.pkg.Runtime.Path, 0, filepath.Dir(python))
	if listed("python python3", j.request.command) {
		j.pkg.Program = python
		return nil
	}
	name := cmp.Or(j.request.command, j.pkg.Name)
	if name == j.request.specs[0].written && !isProgramIn(j.files, "bin/"+name) {
		name = normalise(name)
	}
	return j.setProgram("bin", name, "--from (for pipx, --spec)")
}

// choosePython sets the runtime, from the user's machine alone.
func (j *job) choosePython(uv string) error {
	wanted := j.request.python
	name, advice := cmp.Or(wanted, "python3"), "install it, or correct --python"
	if match(`\d+(\.\d+)?`, wanted) != nil {
		name = "python" + wanted
	}
	var err error
	if path := j.Dirs.Expand(wanted); filepath.IsAbs(path) {
		if err := j.Host.Trust(path); err != nil {
			return err
		}
	}
	if uv != "" {
		var out []byte
		args := []string{"python", "find", "--system", "--no-project", "--no-python-downloads"}
		if wanted != "" {
			args = append(args, j.Dirs.Expand(wanted))
		}
		out, err = j.ask(uv, args...)
		name, advice = strings.TrimSpace(string(out)), "run `"+strings.TrimSpace("uv python install "+wanted)+"`"
	}
	var found toolchain.Found
	if err == nil {
		found, err = j.find(name, "")
	}
	// The real file is in no virtualenv, and is gone if its version is.
	if err == nil {
		name, err = filepath.EvalSymlinks(found.Program)
	}
	if err == nil {
		found, err = j.find(name, "")
	}
	if err != nil {
		return hint.Errorf("cannot find the Python %q", cmp.Or(wanted, "python3")).Hint("%s", advice)
	}
	// A virtualenv does not use what `pip install --user` installed.
	found.Needs = slices.DeleteFunc(found.Needs, func(n toolchain.Need) bool { return filepath.Base(n.Path) == "site-packages" })
	j.pkg.Runtime = found
	return nil
}

// installLock keeps the lock and installs it. A commit has no hash, and pip
// takes hashes for all of a list or for none, so those from git go apart.
func (j *job) installLock(install []string, lock []byte) error {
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
	return err
}
