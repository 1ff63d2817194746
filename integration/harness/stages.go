package harness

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

// Options say how a package's tests stand to the checkout.
type Options struct {
	// Root is the path from the package's folder to integration/. Empty means that folder itself.
	Root string
	// Collect, unless nil, runs in the package's folder after the tests, and is given their os.TempDir.
	// The tests themselves cannot write to the checkout.
	Collect func(tmp string) error
}

// Main runs a package's tests through the three stages.
func Main(m *testing.M, options Options) {
	flag.Parse()
	err := runStage(m, options)
	// A later stage that failed has already said why.
	if _, reported := err.(*exec.ExitError); err != nil && !reported { //nolint:errorlint // A wrapped one is a tool's, and is news.
		fmt.Fprintln(os.Stderr, "integration:", err)
	}
	if err != nil {
		os.Exit(1)
	}
}

func runStage(m *testing.M, options Options) error {
	stage := os.Getenv(stageVariable)
	if stage == "" {
		return hostStage(options)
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

// Binary returns the path of "corral" or "testserver".
func Binary(name string) string { return filepath.Join(suite.Scratch, "bin", name) }

// Path returns the PATH that a new user has.
func Path() string { return suite.Path }

// Testdata returns the full path of a file of integration/testdata.
func Testdata(name string) string { return filepath.Join(suite.Scratch, "testdata", name) }

func hostStage(options Options) (err error) {
	// The unprivileged user must be able to read all that is made here.
	syscall.Umask(0o022)
	suite.UID, suite.GID = os.Geteuid(), os.Getegid()
	// Not under /tmp, which a sandbox replaces: a real home is not there either.
	if suite.Scratch, err = os.MkdirTemp("/var/tmp", "corral-"); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(suite.Scratch)) }()
	if err := fillScratch(options.Root); err != nil {
		return err
	}
	suite.Path = Binary("") + ":/usr/bin:/bin:/usr/local/bin"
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
	err = reexec("namespace", attr)
	if options.Collect != nil {
		return cmp.Or(err, options.Collect(filepath.Join(suite.Scratch, "tmp")))
	}
	return err
}

// fillScratch copies in all that the tests read, since the checkout and Go's build folder may be
// closed to the user they run as.
func fillScratch(root string) error {
	tmp := filepath.Join(suite.Scratch, "tmp")
	if err := errors.Join(
		os.Chmod(suite.Scratch, 0o755),
		os.Mkdir(Binary(""), 0o755),
		os.Mkdir(tmp, 0o755),
		os.Chmod(tmp, 0o777|os.ModeSticky),
		os.CopyFS(filepath.Join(suite.Scratch, "testdata"), os.DirFS(filepath.Join(root, "testdata"))),
		CopyProgram("/proc/self/exe", filepath.Join(suite.Scratch, "integration.test")),
	); err != nil {
		return err
	}
	if dir := os.Getenv("CORRAL_TEST_BIN"); dir != "" {
		return errors.Join(
			CopyProgram(filepath.Join(dir, "corral"), Binary("corral")),
			CopyProgram(filepath.Join(dir, "testserver"), Binary("testserver")),
		)
	}
	// Stripped like the installed binary, because its size is part of the launch time.
	race := fmt.Sprint("-race=", os.Getenv("CORRAL_TEST_RACE") == "1")
	return errors.Join(
		runTool(".", "go", "build", "-buildvcs=false", "-ldflags=-s -w", race, "-o", Binary("corral"), "corral/cmd/corral"),
		runTool(".", "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", Binary("testserver"), "corral/integration/testserver"),
	)
}

func CopyProgram(from, to string) error {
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
		suiteVariable + "=" + ToJSON(suite),
		"PATH=" + suite.Path,
		"TMPDIR=" + filepath.Join(suite.Scratch, "tmp"),
	}
	return cmd
}

// ToJSON encodes v. Strings and lists of them come out as valid TOML too.
func ToJSON[T any](v T) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// NoError ends the test if err is not nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
