package install

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"corral/launcher/host"
	"corral/launcher/install/toolchain"
	"corral/sandbox"
	"corral/sandbox/hint"
)

const (
	stepTimeout = 30 * time.Minute // enough to compile a large native module
	maxOutput   = 4 << 10          // of a failed step, shown
)

// A job is one installation under way.
type job struct {
	Installer
	request *Request
	old     *Package // the one being mended, if any
	pkg     Package
	files   string // the one folder that lasts and can be written

	needs    []toolchain.Need
	hidden   []string // the user's settings, which a runtime's folder may hold
	env      []string
	settings settings
}

// find looks for a program in the folder first, then on the user's PATH.
func (j *job) find(program, first string) (toolchain.Found, error) {
	found, err := toolchain.Finder{Host: j.Host, SearchPath: first + ":" + j.Getenv("PATH")}.Find(program, nil)
	if err == nil {
		err = j.Host.Trust(found.Program)
	}
	return found, err
}

// runnerDir is where the command found its runner, and so the likeliest place for the rest.
func (j *job) runnerDir() string { return filepath.Dir(j.Dirs.Expand(j.request.runner)) }

// ask runs one of the user's own tools outside any sandbox, so it runs in HOME,
// away from the settings of a project that a server can write.
func (j *job) ask(program string, args ...string) ([]byte, error) {
	out, err := j.Host.Run(host.Program{
		Words: append([]string{program}, args...),
		Path:  slices.Concat(j.pkg.Runtime.Path, filepath.SplitList(j.Getenv("PATH"))),
	})
	return out.Stdout, err
}

// A step is one command, in a sandbox of its own.
type step struct {
	doing    string // "" for a step that may fail unremarked
	hint     string
	args     []string
	signedIn bool // the registries' credentials are added to its requests
}

func (j *job) policy(s step) (sandbox.Policy, error) {
	home, links, err := sandbox.Trace(j.Dirs.Home)
	if err != nil {
		return sandbox.Policy{}, err
	}
	path := strings.Join(slices.Concat(j.pkg.Runtime.Path, []string{"/usr/local/bin", "/usr/bin", "/bin"}), ":")
	p := sandbox.Policy{
		Program: s.args[0], Args: s.args, Dir: j.files,
		Env:  append([]string{"HOME=" + home, "PATH=" + path, "LANG=C.UTF-8", "NO_COLOR=1"}, j.env...),
		User: "user", Home: home, PrivateHome: filepath.Join(j.pkg.Dir, workName, "home"),
		Grants: []sandbox.Grant{{Path: j.pkg.Dir, Access: sandbox.Read}, {Path: j.files, Access: sandbox.Write}},
		Links:  links,
	}
	for _, need := range slices.Concat(j.pkg.Runtime.Needs, j.needs) {
		real, links, err := sandbox.Trace(need.Path)
		if err != nil {
			return p, hint.Errorf("cannot find %s: %w", need.Why, err).Hint("install it again")
		}
		p.Grants, p.Links = append(p.Grants, sandbox.Grant{Path: real, Access: sandbox.Read}), append(p.Links, links...)
	}
	for _, path := range j.hidden {
		if real, _, err := sandbox.Trace(path); err == nil {
			p.Grants = append(p.Grants, sandbox.Grant{Path: real, Access: sandbox.Hidden})
		}
	}
	p.Network, err = j.settings.rules(j.Network, s.signedIn)
	return p, err
}

// run returns the step's standard output.
func (j *job) run(s step) ([]byte, error) {
	if s.doing != "" {
		j.Progress(s.doing)
	}
	policy, err := j.policy(s)
	if err != nil {
		return nil, err
	}
	p, err := sandbox.Start(policy, j.Dirs.Scratch(), j.Denied)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(stepTimeout, p.Kill).Stop()
	_ = p.Stdin.Close()
	var stdout, stderr []byte
	var reading sync.WaitGroup
	reading.Go(func() { stdout = tail(p.Stdout, maxFile) })
	reading.Go(func() { stderr = tail(p.Stderr, maxOutput) })
	status := p.Wait()
	reading.Wait()
	if status == 0 {
		return stdout, nil
	}
	if s.doing != "" {
		for line := range strings.Lines(string(stderr)) {
			j.Progress("    " + strings.TrimRight(line, "\r\n"))
		}
	}
	return nil, hint.Errorf("cannot install %q: %s failed with status %d", j.request.specs[0].text, s.doing, status).
		Hint("%s", cmp.Or(s.hint, "its last output is above"))
}

// tail reads a pipe to its end, closes it, and returns at most the last limit bytes.
func tail(pipe io.ReadCloser, limit int) (kept []byte) {
	defer pipe.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := pipe.Read(buffer)
		kept = append(kept, buffer[:n]...)
		if kept = kept[max(0, len(kept)-limit):]; err != nil {
			return kept
		}
	}
}

// keep writes a file in the package's folder, where sandboxes can only read it.
func (j *job) keep(name string, data []byte) error {
	return os.WriteFile(filepath.Join(j.pkg.Dir, name), data, 0o600)
}

// kept returns a file that was kept with the package being mended.
func (j *job) kept(name string) ([]byte, error) {
	data, err := readIn(j.old.Dir, name)
	if err != nil {
		return nil, hint.Errorf("cannot read the lockfile in %q: %w", j.old.Dir, err).
			Hint("%s", j.updateHint())
	}
	return data, nil
}

func (j *job) updateHint() string {
	return fmt.Sprintf("`corral update %s` installs what the registry has today", j.Server)
}

// lockedHint explains a failure to install what a lockfile lists.
func (j *job) lockedHint() string {
	if j.old == nil {
		return ""
	}
	return "a hash that differs means that the file is not the one you approved; if you trust the change, " + j.updateHint()
}

// setProgram chooses an installed program. Flag is how the runner names a package apart from it.
func (j *job) setProgram(bin, name, flag string) error {
	if !validCommand(name) || !isProgramIn(j.files, filepath.Join(bin, name)) {
		return hint.Errorf("%q has no program named %q", j.pkg.Name, name).
			Hint("name the package with %s, and the program after it", flag)
	}
	j.pkg.Program = filepath.Join(j.files, bin, name)
	return nil
}
