package doctor

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

//go:embed corral.apparmor
var appArmorProfile string

// probe says what a command finds in the sandbox. Its argument is a file outside.
const probe = `cat /proc/self/status; cat /proc/1/cmdline; echo; cat "$0" 2>/dev/null || echo hidden; cat /proc/net/route`

func (c *checkup) machine() {
	var name unix.Utsname
	_ = unix.Uname(&name) // it cannot fail
	c.ok("kernel", "Linux "+unix.ByteSliceToString(name.Release[:])+", "+unix.ByteSliceToString(name.Machine[:]))
	if c.check("data folder", c.Dirs.CheckExec()) {
		c.ok("data folder", "programs can run from "+c.Dirs.Abbreviate(c.Dirs.Data))
	}
	abi, err := sandbox.LandlockABI()
	if !c.check("Landlock", err) {
		return
	}
	found, unobserved, err := c.trial()
	if !c.check("launch", err) {
		if strings.Contains(err.Error(), "AppArmor") {
			c.printAppArmor()
		}
		return
	}
	c.ok("launch", "a trial command ran in a sandbox")
	for _, layer := range layersIn(found) {
		if layer.holds {
			c.ok(layer.name, layer.text)
		} else {
			c.check(layer.name, hint.Errorf("not so: %s", layer.text).Hint("run no server on this machine, and report this output"))
		}
	}
	c.ok("Landlock", fmt.Sprint("ABI ", abi))
	for _, gap := range sandbox.LandlockGaps(abi) {
		c.note("Landlock", gap)
	}
	if unobserved != nil {
		c.note("observer", unobserved.Error())
	} else {
		c.ok("observer", "the refused read was reported")
	}
	c.ok("limits", Limits(profiles.Limits{}))
}

// A layer is one part of the sandbox, as the probe found it.
type layer struct {
	name  string
	holds bool
	text  string
}

func layersIn(output string) []layer {
	// The table of routes comes last, so if it is empty the output ends with its heading.
	noRoute := strings.HasSuffix(strings.TrimSpace(output), "\tIRTT")
	return []layer{
		{"namespaces", strings.Contains(output, "\x00sandbox\x00\n"), "it had processes of its own"},
		{"privileges", strings.Contains(output, "CapBnd:\t0000000000000000"), "it had no capability, and could gain none"},
		{"mounts", strings.Contains(output, "\nhidden\n"), "a file that was not granted was not there"},
		{"seccomp", strings.Contains(output, "Seccomp:\t2"), "its syscalls were filtered"},
		{"network", noRoute, "it had no route out"},
	}
}

// trial returns what the probe printed, and why its denial was not seen, if it was not.
func (c *checkup) trial() (found string, unobserved, err error) {
	if err := os.MkdirAll(c.Dirs.Data, 0o700); err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp(c.Dirs.Data, "doctor")
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = state.RemoveTree(dir) }()
	real, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", nil, err
	}
	outside := filepath.Join(real, "outside")
	home := filepath.Join(real, "home")
	if err := errors.Join(os.WriteFile(outside, nil, 0o600), os.Mkdir(home, 0o700)); err != nil {
		return "", nil, err
	}
	var seen atomic.Bool
	p, err := sandbox.Start(sandbox.Policy{
		Program: "sh", Args: []string{"sh", "-c", probe, outside}, Env: []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")},
		Dir: home, User: "user", Home: home, PrivateHome: home, Limits: profiles.Limits{}.Machine(), Observe: true,
	}, c.Dirs.Scratch(), func(d sandbox.Denial) { seen.CompareAndSwap(false, d.Target == outside) })
	if err != nil {
		return "", nil, err
	}
	output, err := io.ReadAll(p.Stdout)
	p.Wait()
	if !p.Observed() {
		unobserved = errors.New("a process above corral holds the kernel's one seccomp listener, as on WSL2. " +
			"Every rule holds, but file and syscall denials are not logged; to see them, start the client outside that process")
	} else if !seen.Load() {
		unobserved = errors.New("corral may not read its servers' memory, so file denials are not logged. " +
			"Every rule holds; to see them, set kernel.yama.ptrace_scope to 1")
	}
	return string(output), unobserved, errors.Join(err, p.Stdin.Close(), p.Stdout.Close(), p.Stderr.Close())
}

// Limits says what a profile's limits on processes and memory are, and what enforces them here.
func Limits(limits profiles.Limits) string {
	l := limits.Machine()
	text := fmt.Sprint(l.Processes, " processes and threads")
	if l.Memory > 0 {
		text += " and " + limits.Memory + " of memory"
	}
	if cgroup := l.Cgroup(); cgroup != "" {
		return text + ", by a cgroup in " + cgroup
	}
	text += ", by rlimits, since there is no delegated cgroup to use here"
	if l.Memory > 0 {
		text += "; that counts each process alone and no shared memory, so it stops a leak but not a hostile server"
	}
	if os.Geteuid() == 0 {
		text += "; the kernel exempts root from the limit on processes"
	}
	return text
}

// printAppArmor prints commands that can be pasted as they are.
func (c *checkup) printAppArmor() {
	binary, err := os.Executable()
	if err != nil || strings.ContainsAny(binary, "\"\\*?[]{}^@") || term.Text(binary) != binary {
		c.note("AppArmor", "a profile cannot name this binary's path: install corral in another place")
		return
	}
	if unix.Access(filepath.Dir(binary), unix.W_OK) == nil {
		c.note("AppArmor", "any program of yours could take this binary's place, and with it the right; /usr/local/bin is safer")
	}
	c.Screen.Gap()
	// Each path has a profile of its own, and none replaces the package's.
	sum := sha256.Sum256([]byte(binary))
	name := fmt.Sprintf("corral-%x", sum[:4])
	profile := strings.Replace(appArmorProfile, `corral "/usr/bin/corral"`, name+` "`+binary+`"`, 1)
	commands := fmt.Sprintf("sudo tee /etc/apparmor.d/%s <<'EOF'\n%sEOF\nsudo apparmor_parser -r /etc/apparmor.d/%[1]s", name, profile)
	for line := range strings.Lines(commands) {
		c.Screen.Verbatim(term.Plain, strings.TrimSuffix(line, "\n"))
	}
	c.Screen.Gap()
}
