// Package integration tests the built corral binary from outside, as its user would meet it.
//
// TestMain passes through three stages, each a run of this test binary:
//
//	host       builds the binaries and fetches the fixtures; the only stage with a real network,
//	           from which it mirrors the package registries for `make bench` and `make compat`
//	namespace  in new network and mount namespaces, lays out a small imitation of the internet
//	tests      runs the tests there: TestAsRoot* as root, the rest as an unprivileged user
//
// Started by root, "root" is the real one. Started by anyone else, it is uid 0 of a user namespace.
//
//	-short               leave out the fetch and the tests of real servers and clients
//	CORRAL_TEST_BIN=dir  use the corral and testserver in dir, for a machine without Go
//	CORRAL_TEST_RACE=1   build corral with the race detector
package integration

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	stageVariable = "CORRAL_TEST_STAGE"
	suiteVariable = "CORRAL_TEST_SUITE"
	rootTests     = "^TestAsRoot"

	// testerID is who a suite started by root becomes. It is not nobody's 65534, which is also
	// how the kernel shows an unmapped id, and so would hide a missing mapping.
	testerID = 60999
)

// suite is what the host stage hands to the later ones.
var suite struct {
	Scratch  string            // holds bin/, a copy of testdata/, and every test's home
	Path     string            // the PATH of test users
	UID, GID int               // who started the suite
	Fixtures map[string]string // the folder of each fetched set

	NPMMirror, PyPIMirror string // the registries' URLs on the test network; only for benchmarks
}

func TestMain(m *testing.M) {
	flag.Parse()
	err := runStage(m)
	// A later stage that failed has already said why.
	if _, reported := err.(*exec.ExitError); err != nil && !reported { //nolint:errorlint // A wrapped one is a tool's, and is news.
		fmt.Fprintln(os.Stderr, "integration:", err)
	}
	if err != nil {
		os.Exit(1)
	}
}

func runStage(m *testing.M) error {
	stage := os.Getenv(stageVariable)
	if stage == "" {
		return hostStage()
	}
	if err := json.Unmarshal([]byte(os.Getenv(suiteVariable)), &suite); err != nil {
		return err
	}
	if stage == "namespace" {
		return namespaceStage()
	}
	if err := startInternet(); err != nil {
		return err
	}
	m.Run()
	return nil
}

// binary returns the path of "corral" or "testserver".
func binary(name string) string { return filepath.Join(suite.Scratch, "bin", name) }

func hostStage() (err error) {
	// The unprivileged user must be able to read all that is made here.
	syscall.Umask(0o022)
	suite.UID, suite.GID = os.Geteuid(), os.Getegid()
	// Not under /tmp, which a sandbox replaces: a real home is not there either.
	if suite.Scratch, err = os.MkdirTemp("/var/tmp", "corral-"); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(suite.Scratch)) }()
	if err := fillScratch(); err != nil {
		return err
	}
	suite.Path = binary("") + ":/usr/bin:/bin:/usr/local/bin"
	if node, err := exec.LookPath("node"); err == nil {
		suite.Path += ":" + filepath.Dir(node)
	}
	if err := fetchFixtures(); err != nil {
		return err
	}
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS}
	if suite.UID != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: suite.UID, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: suite.GID, Size: 1}}
	}
	return cmp.Or(reexec("namespace", attr), saveCompatRows())
}

// fillScratch copies in all that the tests read, since the checkout and Go's build folder may be
// closed to the user they run as.
func fillScratch() error {
	tmp := filepath.Join(suite.Scratch, "tmp")
	if err := errors.Join(
		os.Chmod(suite.Scratch, 0o755),
		os.Mkdir(binary(""), 0o755),
		os.Mkdir(tmp, 0o755),
		os.Chmod(tmp, 0o777|os.ModeSticky),
		os.CopyFS(filepath.Join(suite.Scratch, "testdata"), os.DirFS("testdata")),
		copyProgram("/proc/self/exe", filepath.Join(suite.Scratch, "integration.test")),
	); err != nil {
		return err
	}
	if dir := os.Getenv("CORRAL_TEST_BIN"); dir != "" {
		return errors.Join(
			copyProgram(filepath.Join(dir, "corral"), binary("corral")),
			copyProgram(filepath.Join(dir, "testserver"), binary("testserver")),
		)
	}
	// Stripped like the installed binary, because its size is part of the launch time.
	race := fmt.Sprint("-race=", os.Getenv("CORRAL_TEST_RACE") == "1")
	return errors.Join(
		runTool(".", "go", "build", "-buildvcs=false", "-ldflags=-s -w", race, "-o", binary("corral"), "../cmd/corral"),
		runTool(".", "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary("testserver"), "./testserver"),
	)
}

func copyProgram(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o755)
}

// runTool runs a set-up command in dir, and shows its output only if it fails.
func runTool(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func namespaceStage() error {
	if err := errors.Join(layOutNetwork(), coverEtc(), coverTools()); err != nil {
		return err
	}
	asRoot, err := selectedRootTests()
	if err != nil {
		return err
	}
	if asRoot != "" {
		err = reexec("tests", &syscall.SysProcAttr{}, "-test.run="+asRoot, "-test.bench=")
	}
	drop := &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: testerID, Gid: testerID}}
	if suite.UID != 0 {
		drop = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: suite.UID, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: suite.GID, Size: 1}},
		}
	}
	skip := strings.TrimSuffix(rootTests+"|"+testFlag("skip"), "|")
	return cmp.Or(err, reexec("tests", drop, "-test.skip="+skip))
}

// selectedRootTests narrows -run to the root tests, and returns "" if it selects none of them.
func selectedRootTests() (string, error) {
	out, err := stageCommand("tests", "-test.list="+rootTests).Output()
	if err != nil {
		return "", fmt.Errorf("listing the tests: %w", err)
	}
	top, subtests, _ := strings.Cut(testFlag("run"), "/")
	selected, err := regexp.Compile(top)
	if err != nil {
		return "", err
	}
	names := slices.DeleteFunc(strings.Fields(string(out)), func(name string) bool { return !selected.MatchString(name) })
	if len(names) == 0 {
		return "", nil
	}
	return "^(" + strings.Join(names, "|") + ")$/" + subtests, nil
}

func testFlag(name string) string { return flag.Lookup("test." + name).Value.String() }

// reexec runs a later stage with this one's flags, then the given ones, which override them.
func reexec(stage string, attr *syscall.SysProcAttr, flags ...string) error {
	// With no log of the files read, go test caches no result: it cannot see corral's source change.
	cmd := stageCommand(stage, slices.Concat(os.Args[1:], []string{"-test.testlogfile="}, flags)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	attr.Pdeathsig = syscall.SIGKILL
	cmd.SysProcAttr = attr
	return cmd.Run()
}

func stageCommand(stage string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(suite.Scratch, "integration.test"), args...)
	cmd.Dir = suite.Scratch
	cmd.Env = []string{
		stageVariable + "=" + stage,
		suiteVariable + "=" + toJSON(suite),
		"PATH=" + suite.Path,
		"TMPDIR=" + filepath.Join(suite.Scratch, "tmp"),
	}
	return cmd
}

// toJSON encodes v. Strings and lists of them come out as valid TOML too.
func toJSON[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// noError ends the test if err is not nil.
func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
