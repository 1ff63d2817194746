package bench

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"corral/integration/harness"
)

var only = flag.String("only", "", "measure only the rows that have this text")

// BenchmarkTargets prints a Markdown table of corral's costs. A missed target is no failure.
// Run it with `make bench`: it makes its own rounds, so it wants -benchtime=1x.
// -args -only=text leaves out the rows without that text.
func BenchmarkTargets(b *testing.B) {
	table := tableHead
	fs := newFilesystem(b)
	rows := slices.Concat(
		startRows(b, fs), baselineRows(b), runningRows(b, fs), flowRows(b, fs),
		fileRows(b), networkRows(b), remoteRows(b), growthRows(b),
	)
	for _, c := range rows {
		if strings.Contains(c.what, *only) {
			table += c.row()
		}
	}
	for _, s := range []study{manySessions(b), afterLargeResult(b, fs)} {
		if strings.Contains(s.what, *only) {
			table += s.rows(s.what)
		}
	}
	fmt.Printf("\nMedians of at least %d interleaved rounds, unless a row says otherwise. ", benchRounds)
	fmt.Printf("The ratio is corral's figure over the other.\n\n%s\n", table)
	b.ReportMetric(0, "ns/op")
}

// filesystem is the real filesystem server, and the commands that start it on one user's notes.
type filesystem struct {
	*harness.User
	bare     []string
	confined []string // with corral's defaults, so it waits for its first use
	atLaunch []string
}

const notesAccess = `files.write = ["~/notes"]` + "\nlimits.calls_per_minute = 100000"

func newFilesystem(b *testing.B) filesystem {
	u := harness.NewUser(b)
	bare := []string{harness.NPMServer(b, "filesystem"), u.Mkdir("notes")}
	harness.RealServer{Command: bare, Access: notesAccess}.Install(u, "fs")
	harness.RealServer{Command: bare, Access: notesAccess + "\n" + startAtLaunch}.Install(u, "eager")
	return filesystem{User: u, bare: bare, confined: []string{"corral", "run", "fs"}, atLaunch: []string{"corral", "run", "eager"}}
}

// startAtLaunch is the line of a profile for rows that are about a running server.
const startAtLaunch = `start = "launch"`

// note writes a file among the notes, and returns the arguments that read it.
func (fs filesystem) note(name, text string) string {
	return fmt.Sprintf(`{"path":%q}`, fs.Write("notes/"+name, text))
}

// textOf returns so many bytes of short lines.
func textOf(size int) string {
	const line = "0123456789abcde\n"
	return strings.Repeat(line, size/len(line))
}

// calls times a call in one session, which has made it once before.
func (fs filesystem) calls(command []string, tool string, arguments func() string, repeats int) measure {
	session := sync.OnceValue(func() *harness.RawSession {
		s := openAndList(fs.User, command)
		call(s, tool, arguments())
		return s
	})
	return func() float64 {
		s := session()
		return milliseconds(repeats, func() { call(s, tool, arguments()) })()
	}
}

// runningRows are what corral costs once the server has started.
func runningRows(b *testing.B, fs filesystem) []comparison {
	versusBare := func(what, tool string, prepare func() string, repeats int, t target) comparison {
		arguments := sync.OnceValue(prepare)
		confined := fs.calls(fs.confined, tool, arguments, repeats)
		bare := fs.calls(fs.bare, tool, arguments, repeats)
		return comparison{"Filesystem server: " + what, "ms", confined, "bare", bare, t}
	}
	small := func() string { return fs.note("small.txt", "hello") }
	large := func() string { return fs.note("large.txt", textOf(1<<20)) }
	tree := func() string {
		for i := range 20000 {
			fs.Write(fmt.Sprintf("notes/tree/%d/%d.txt", i/100, i), "")
		}
		return fmt.Sprintf(`{"path":%q,"pattern":"**/19999.txt"}`, fs.Path("notes/tree"))
	}
	idleMemory := func() float64 {
		s := openAndList(fs.User, fs.atLaunch)
		defer finish(s)
		time.Sleep(restTime)
		return memory(b, ownProcesses(s))
	}
	resting := sync.OnceValue(func() *harness.RawSession {
		defer time.Sleep(restTime)
		return openAndList(fs.User, fs.atLaunch)
	})
	idleCPU := func() float64 {
		own := ownProcesses(resting())
		before := processorTime(b, own)
		const watched = 5 * time.Second // long enough to hold one look for a policy
		time.Sleep(watched)
		return (processorTime(b, own) - before).Seconds() * 1e6 / watched.Seconds()
	}
	return []comparison{
		{"Own processes beside an idle server (anonymous memory)", "MB", idleMemory, "", nil, target{}},
		{"Own processes beside an idle server (CPU)", "µs/s", idleCPU, "", nil, under(100, "µs/s")},
		checkingAList(b),
		versusBare("small call", "read_text_file", small, 100, ratioAtMost(1.2)),
		versusBare("read 1 MB", "read_text_file", large, 3, ratioAtMost(1.2)),
		versusBare("search 20,000 files", "search_files", tree, 1, ratioAtMost(1.3)),
	}
}

// afterLargeResult is whether corral gives back the memory that one result took.
func afterLargeResult(b *testing.B, fs filesystem) study {
	return study{"Own processes, a minute after a 50 MB result (anonymous memory, one round)", func(what string) string {
		s := openAndList(fs.User, fs.confined)
		defer finish(s)
		call(s, "read_text_file", fs.note("small.txt", "hello"))
		time.Sleep(restTime)
		before := memory(b, ownProcesses(s))
		call(s, "read_text_file", fs.note("huge.txt", textOf(25e6))) // the result has the text twice
		time.Sleep(time.Minute)
		c := comparison{what: what, unit: "MB", against: "before", target: addsUnder(2, "MB")}
		return c.line(memory(b, ownProcesses(s)), before)
	}}
}

// openAndList starts a server and lists its tools. It uses no SDK, whose parsing would pad both
// sides and flatter the ratio.
func openAndList(u *harness.User, command []string) *harness.RawSession {
	s := u.StartCommand(command...)
	s.Send(`{"jsonrpc":"2.0","id":0,"method":"initialize",` +
		`"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`)
	receiveWith(s, `"serverInfo"`)
	s.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	receiveWith(s, `"inputSchema"`)
	return s
}

// call makes a call of the filesystem server's, which must succeed.
func call(s *harness.RawSession, tool, arguments string) {
	s.Send(harness.CallLine(2, tool, arguments))
	receiveWith(s, `"structuredContent"`)
}

// receiveWith keeps a quick refusal from being timed as an answer.
func receiveWith(s *harness.RawSession, want string) {
	if line := s.Receive(); !strings.Contains(line, want) {
		s.T.Fatalf("no %s in %.300s", want, line)
	}
}

// finish ends a session as a client does.
func finish(s *harness.RawSession) {
	s.CloseStdin()
	s.Wait()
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
	u.Offering("s", harness.Tools(definitions...), startAtLaunch)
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
