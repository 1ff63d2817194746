package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"corral/integration/harness"
)

var only = flag.String("only", "", "measure only the rows that have this text")

// BenchmarkTargets prints a Markdown table of corral's costs. A missed target is no failure.
// Run it with `make bench`: it makes its own rounds, so it wants -benchtime=1x.
// -args -only=text leaves out the rows without that text.
func BenchmarkTargets(b *testing.B) {
	table := "| Measure | corral | Compared with | Ratio | Target | Met |\n|---|--:|---|--:|---|---|\n"
	for _, c := range comparisons(b) {
		if strings.Contains(c.what, *only) {
			table += c.row()
		}
	}
	fmt.Printf("\nMedians of at least %d interleaved rounds. The ratio is corral's figure over the other.\n\n%s\n", benchRounds, table)
	b.ReportMetric(0, "ns/op")
}

func comparisons(b *testing.B) []comparison {
	u := harness.NewUser(b)
	small := u.Write("notes/small.txt", "hello")
	large := u.Write("notes/large.txt", strings.Repeat("0123456789abcde\n", 1<<16))
	bare := []string{harness.NPMServer(b, "filesystem"), u.Path("notes")}
	harness.RealServer{Command: bare, Access: `files.write = ["~/notes"]` + "\nlimits.calls_per_minute = 100000"}.Install(u, "fs")
	confined := []string{"corral", "run", "fs"}
	settings := u.Write("srt.json", `{
		"network": {"allowedDomains": [], "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": ["~/notes"], "denyWrite": []}
	}`)

	launch := func(program string, args ...string) measure {
		return milliseconds(1, func() { u.MustRun(program, append(args, "--", "/bin/true")...) })
	}
	calls := func(command []string, tool, arguments string, repeats int) measure {
		var s *harness.RawSession
		id := 1
		call := func() {
			id++
			s.Send(harness.CallLine(id, tool, arguments))
			receiveWith(s, `"structuredContent"`)
		}
		return func() float64 {
			if s == nil {
				s = openAndList(u, command)
			}
			return milliseconds(repeats, call)()
		}
	}
	versusBare := func(what, tool, arguments string, repeats int, t target) comparison {
		return comparison{"Filesystem server: " + what, "ms", calls(confined, tool, arguments, repeats), "bare", calls(bare, tool, arguments, repeats), t}
	}
	for i := range 20000 {
		u.Write(fmt.Sprintf("notes/tree/%d/%d.txt", i/100, i), "")
	}
	// The binary's own pages are left out: they are the page cache's, and all launchers share them.
	idle := func() float64 {
		s := openAndList(u, confined)
		defer func() { s.CloseStdin(); s.Wait() }()
		time.Sleep(restTime)
		return sumOwn(b, s.Cmd.Process.Pid, "smaps_rollup", "\nAnonymous:") * 1024 / 1e6
	}
	var resting *harness.RawSession
	idleCPU := func() float64 {
		if resting == nil {
			resting = openAndList(u, confined)
			time.Sleep(restTime)
		}
		before := sumOwn(b, resting.Cmd.Process.Pid, "task/*/schedstat", "")
		time.Sleep(time.Second)
		return (sumOwn(b, resting.Cmd.Process.Pid, "task/*/schedstat", "") - before) / 1000
	}
	corralExec := launch("corral", "exec", "fs")
	srt := launch(harness.Fixture(b, "bench", "node_modules/.bin/srt"), "--settings", settings)
	bwrap := launch("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
	return slices.Concat([]comparison{
		{"Launch /bin/true", "ms", corralExec, "srt", srt, ratioAtMost(0.1)},
		{"Launch /bin/true", "ms", corralExec, "bubblewrap", bwrap, target{}},
		{"Own processes, idle (anonymous memory)", "MB", idle, "", nil, target{}},
		{"Own processes, idle (CPU)", "µs/s", idleCPU, "", nil, under(100, "µs/s")},
		{"Filesystem server: first tools/list", "ms", firstList(u, confined), "bare", firstList(u, bare), ratioAtMost(1.2)},
		largeGrant(b),
		againstNPX(b),
		checkingAList(b),
		versusBare("small call", "read_text_file", fmt.Sprintf(`{"path":%q}`, small), 100, ratioAtMost(1.2)),
		versusBare("read 1 MB", "read_text_file", fmt.Sprintf(`{"path":%q}`, large), 3, ratioAtMost(1.2)),
		versusBare("search 20,000 files", "search_files", fmt.Sprintf(`{"path":%q,"pattern":"**/19999.txt"}`, u.Path("notes/tree")), 1, ratioAtMost(1.3)),
	}, fileRows(b), networkRows(b), growthRows(b))
}

// againstNPX has a user of its own, since the mirror's CA would slow the start of Node in other rows.
func againstNPX(b *testing.B) comparison {
	harness.ServeMirror(b)
	u := harness.NewUser(b)
	u.UseMirror()
	npx := []string{"npx", "-y", "@modelcontextprotocol/server-filesystem@2026.8.31", u.Mkdir("notes")}
	u.MustRun("corral", append([]string{"add", "fs", "--yes", "--"}, npx...)...)
	u.MustRun(npx[0], npx[1:]...) // warms npm's cache
	added := firstList(u, []string{"corral", "run", "fs"})
	return comparison{"Filesystem server added through npx: first tools/list", "ms", added, "npx -y", firstList(u, npx), ratioAtMost(0.5)}
}

func firstList(u *harness.User, command []string) measure {
	return func() float64 {
		var s *harness.RawSession
		defer func() { s.CloseStdin(); s.Wait() }()
		return milliseconds(1, func() { s = openAndList(u, command) })()
	}
}

// openAndList starts a server and lists its tools. It uses no SDK, whose parsing would pad both
// sides and flatter the ratio.
func openAndList(u *harness.User, command []string) *harness.RawSession {
	s := u.StartCommand(command...)
	s.Send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	receiveWith(s, `"serverInfo"`)
	s.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	receiveWith(s, `"inputSchema"`)
	return s
}

// receiveWith keeps a quick refusal from being timed as an answer.
func receiveWith(s *harness.RawSession, want string) {
	if line := s.Receive(); !strings.Contains(line, want) {
		s.T.Fatalf("no %s in %.300s", want, line)
	}
}

// sumOwn adds up the number after a label in some files of /proc, over pid and its descendants but the Node server.
func sumOwn(t testing.TB, pid int, files, label string) (total float64) {
	if name, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/cmdline")); strings.HasPrefix(string(name), "node\x00") {
		return 0
	}
	paths, _ := filepath.Glob(fmt.Sprint("/proc/", pid, "/", files))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		harness.NoError(t, err)
		var n float64
		_, after, _ := strings.Cut(string(text), label)
		_, err = fmt.Sscan(after, &n)
		harness.NoError(t, err)
		total += n
	}
	for _, child := range harness.Children(t, pid) {
		total += sumOwn(t, child, files, label)
	}
	return total
}

// checkingAList is what corral adds to a tools/list of 76 KB, the longest that a catalog server has.
func checkingAList(b *testing.B) comparison {
	u := harness.NewUser(b)
	const field = `"field%d":{"type":"string","description":"What goes into this field, said in a sentence of the usual length."}`
	var definitions []string
	for i := 0; len(harness.Tools(definitions...)) < 76000; i++ {
		fields := make([]string, 25)
		for j := range fields {
			fields[j] = fmt.Sprintf(field, len(fields)-j)
		}
		definitions = append(definitions, fmt.Sprintf(`{"name":"tool%d","inputSchema":{"type":"object","properties":{%s}}}`, i, strings.Join(fields, ",")))
	}
	u.Offering("s", harness.Tools(definitions...))
	list := func(command ...string) measure {
		var s *harness.RawSession
		return func() float64 {
			if s == nil {
				u.Approve("s")
				s = openAndList(u, command)
			}
			return milliseconds(20, func() {
				s.Send(`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
				receiveWith(s, `"tool20"`)
			})()
		}
	}
	return comparison{"A tools/list of 76 KB", "ms", list("corral", "run", "s"), "bare", list("testserver", "-definitions", u.Path("defs/s")), addsUnder(2, "ms")}
}
