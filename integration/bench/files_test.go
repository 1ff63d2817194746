package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"corral/integration/harness"
)

// timeCommand prints how many milliseconds its arguments take as a command, which leaves out the launch.
const timeCommand = `import subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE)
print((time.perf_counter() - start) * 1000)`

// fileRows are what watching costs the programs that walk a tree.
func fileRows(b *testing.B) []comparison {
	u := harness.NewUser(b)
	tree := u.Path("tree")
	prepare := sync.OnceFunc(func() {
		for i := range 10000 {
			u.Write(fmt.Sprintf("tree/%d/%d.txt", i/100, i), fmt.Sprintln("line", i))
		}
		u.MustRun("sh", "-c", "cd tree && git init -q && git add . && git -c user.name=u -c user.email=u@example.com -c gc.auto=0 commit -qm all")
		u.MustRun("sh", "-c", "sleep 1; git -C tree status") // so that the index is newer than the files
		u.Confine("s", `files.write = ["~/tree"]`)
	})
	timed := func(command ...string) measure {
		return func() float64 {
			prepare()
			took, err := strconv.ParseFloat(strings.TrimSpace(u.MustRun(command[0], command[1:]...)), 64)
			harness.NoError(b, err)
			return took
		}
	}
	row := func(name string, t target, command ...string) comparison {
		bare := append([]string{"/usr/bin/python3", "-c", timeCommand}, command...)
		confined := append([]string{"corral", "exec", "s", "--"}, bare...)
		return comparison{"10,000 files: " + name, "ms", timed(confined...), "bare", timed(bare...), t}
	}
	return []comparison{
		row("git status", ratioAtMost(1.3), "git", "-C", tree, "status"),
		row("du", ratioAtMost(1.3), "du", "-s", "--exclude=.git", tree),
		row("tar", ratioAtMost(1.3), "tar", "-cf", "-", "--exclude=.git", "-C", tree, "."),
		row("rg", target{}, "rg", "line 9999", tree),
	}
}

// largeGrant is what the size of a write grant adds to a launch.
func largeGrant(b *testing.B) comparison {
	const folders, filesEach = 5000, 100
	u := harness.NewUser(b)
	prepare := sync.OnceFunc(func() {
		for i := range folders {
			// Links are quicker to make than files, and a walk cannot tell them apart.
			first := u.Write(fmt.Sprintf("large/%d/%d/0.txt", i/100, i), "")
			for j := 1; j < filesEach; j++ {
				harness.NoError(b, os.Link(first, filepath.Join(filepath.Dir(first), fmt.Sprintf("%d.txt", j))))
			}
		}
		u.Mkdir("empty")
		u.Confine("large", `files.write = ["~/large"]`)
		u.Confine("empty", `files.write = ["~/empty"]`)
	})
	launch := func(profile string) measure {
		timed := milliseconds(1, func() { u.MustRun("corral", "exec", profile, "--", "/bin/true") })
		return func() float64 {
			prepare()
			return timed()
		}
	}
	return comparison{"Launch with a write grant of 500,000 files", "ms", launch("large"), "empty", launch("empty"), addsUnder(200, "ms")}
}
