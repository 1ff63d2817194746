package bench

import (
	"slices"
	"sync"
	"testing"
	"time"

	"corral/integration/harness"
)

// startRows are what a start costs. Each is of a server that corral has seen in an earlier session.
func startRows(b *testing.B, fs filesystem) []comparison {
	const greeting = "Greeting and first tools/list"
	settings := fs.Write("srt.json", `{
		"network": {"allowedDomains": [], "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": ["~/notes"], "denyWrite": []}
	}`)
	srt := []string{harness.Fixture(b, "bench", "node_modules/.bin/srt"), "--settings", settings, "--"}
	bwrap := []string{"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--"}
	corralExec := []string{"corral", "exec", "fs", "--"}
	launch := func(sandbox []string) measure {
		args := slices.Concat(sandbox[1:], []string{"/bin/true"})
		return milliseconds(1, func() { fs.MustRun(sandbox[0], args...) })
	}
	small := fs.note("small.txt", "hello")
	firstCall := func(command []string) measure {
		return warm(func() float64 {
			start := time.Now()
			s := openAndList(fs.User, command)
			defer finish(s)
			call(s, "read_text_file", small)
			return time.Since(start).Seconds() * 1000
		})
	}
	uncalled := func(command []string) measure {
		return warm(func() float64 {
			s := openAndList(fs.User, command)
			defer finish(s)
			time.Sleep(restTime)
			return memory(b, processes(s))
		})
	}
	waiting := firstList(fs.User, fs.confined)
	bare := firstList(fs.User, fs.bare)
	harness.ServeMirror(b)
	npx := []string{"npx", "-y", "@modelcontextprotocol/server-filesystem@2026.8.31", fs.Path("notes")}
	uvx := []string{harness.Fixture(b, "uv", "venv/bin/uvx"), "mcp-server-time@2026.10.19"}
	return []comparison{
		{"Launch /bin/true", "ms", launch(corralExec), "srt", launch(srt), ratioAtMost(0.1)},
		{"Launch /bin/true", "ms", launch(corralExec), "bubblewrap", launch(bwrap), target{}},
		largeGrant(b),
		{greeting + ": filesystem server", "ms", waiting, "bare", bare, ratioAtMost(0.1)},
		{greeting + ": filesystem server in a sandbox", "ms", waiting, "srt", firstList(fs.User, slices.Concat(srt, fs.bare)), target{}},
		againstRunner(b, greeting+": filesystem server from npm", "npx -y", npx),
		againstRunner(b, greeting+": time server from PyPI", "uvx", uvx),
		{greeting + ": `" + startAtLaunch + "`", "ms", firstList(fs.User, fs.atLaunch), "bare", bare, ratioAtMost(1.2)},
		{"Filesystem server: anonymous memory while waiting", "MB", uncalled(fs.confined), "bare", uncalled(fs.bare), ratioAtMost(0.125)},
		{"Filesystem server: start and first call", "ms", firstCall(fs.confined), "bare", firstCall(fs.bare), ratioAtMost(1.3)},
	}
}

// warm discards a first sample, in which corral learns the server and a runner fills its cache.
func warm(m measure) measure {
	first := sync.OnceValue(m)
	return func() float64 {
		first()
		return m()
	}
}

func firstList(u *harness.User, command []string) measure {
	return warm(func() float64 {
		start := time.Now()
		s := openAndList(u, command)
		defer finish(s)
		return time.Since(start).Seconds() * 1000
	})
}

// againstRunner compares a command that fetches a package with what `corral add` makes of it.
// It has a user of its own, since the mirror's CA would slow the start of Node in other rows.
func againstRunner(b *testing.B, what, runner string, command []string) comparison {
	u := harness.NewUser(b)
	u.UseMirror()
	u.Setenv("PATH", harness.Path()+":"+harness.Fixture(b, "uv", "venv/bin"))
	add := sync.OnceFunc(func() { u.MustRun("corral", slices.Concat([]string{"add", "s", "--yes", "--"}, command)...) })
	added := firstList(u, []string{"corral", "run", "s"})
	confined := func() float64 {
		add()
		return added()
	}
	return comparison{what, "ms", confined, runner, firstList(u, command), ratioAtMost(0.1)}
}
