package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Binary returns the path of "corral" or "testserver".
func Binary(name string) string { return filepath.Join(suite.Scratch, "bin", name) }

// Path returns the PATH that a new user has.
func Path() string { return suite.Path }

// Testdata returns the full path of a file of integration/testdata.
func Testdata(name string) string { return filepath.Join(suite.Scratch, "testdata", name) }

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

// CopyProgram copies a file, and makes the copy executable.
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
