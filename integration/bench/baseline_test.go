package bench

import (
	"flag"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"corral/integration/harness"
)

var baseline = flag.String("baseline", "", "the full path of another build of corral, to compare with")

// baselineRows are what a change to corral costs a local launch and a call. There are none without -baseline.
func baselineRows(b *testing.B) []comparison {
	if *baseline == "" {
		return nil
	}
	ours := newBuild(b, harness.Binary("corral"))
	theirs := newBuild(b, *baseline)
	const what = "Beside another build: "
	return []comparison{
		{what + "launch /bin/true", "ms", ours.launch(), "baseline", theirs.launch(), ratioAtMost(1.15)},
		{what + "start a local server and list its tools", "ms", ours.start(), "baseline", theirs.start(), ratioAtMost(1.15)},
		{what + "small call", "ms", ours.reads(200, 100), "baseline", theirs.reads(200, 100), ratioAtMost(1.05)},
		{what + "read 1 MB", "ms", ours.reads(1<<20, 1), "baseline", theirs.reads(1<<20, 1), ratioAtMost(1.15)},
	}
}

// A build is a corral with a user of its own, who has approved the test server with it.
// That server starts at once, so the launch is nearly all that is timed.
type build struct {
	*harness.User
	program func() string
}

func newBuild(b *testing.B, path string) build {
	u := harness.NewUser(b)
	return build{u, sync.OnceValue(func() string {
		program := filepath.Join(u.Mkdir("build"), "corral")
		harness.NoError(b, harness.CopyProgram(path, program))
		u.Profile("s", fmt.Sprintf("command = [%q]\n%s", harness.Binary("testserver"), startAtLaunch))
		u.MustRun(program, "approve", "s", "--yes")
		return program
	})}
}

func (b build) launch() measure {
	return warm(milliseconds(1, func() { b.MustRun(b.program(), "exec", "s", "--", "/bin/true") }))
}

func (b build) start() measure {
	return warm(milliseconds(1, func() { finish(openAndList(b.User, []string{b.program(), "run", "s"})) }))
}

// reads times the filesystem server under this build.
func (b build) reads(size, repeats int) measure {
	timed := sync.OnceValue(func() measure {
		command := harness.ToJSON([]string{harness.NPMServer(b.T, "filesystem"), b.Mkdir("notes")})
		b.Profile("fs", "command = "+command+"\n"+notesAccess)
		b.MustRun(b.program(), "approve", "fs", "--yes")
		return filesystem{User: b.User}.reads([]string{b.program(), "run", "fs"}, size, repeats)
	})
	return func() float64 { return timed()() }
}
