package bench

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"corral/integration/harness"
)

// A job is set up at some size, and returns the command that does it, and that command's input.
type job func(u *harness.User, size int) (command []string, request string)

// growthRows compare each job at ten times its usual size with the usual one.
func growthRows(b *testing.B) (rows []comparison) {
	run := []string{"corral", "run", "s"}
	for _, c := range []struct {
		what  string
		usual int
		job   job
	}{
		{"a result of %d MB", 1, func(u *harness.User, size int) ([]string, string) {
			u.Confine("s")
			return run, harness.CallLine(1, "echo", fmt.Sprintf(`{"text":"Ten bytes ","repeat":%d}`, size*1e5))
		}},
		{"a list of %d tools", 100, func(u *harness.User, size int) ([]string, string) {
			u.Offering("s", harness.Tools(numbered(size, func(i int) string {
				return harness.Tool(fmt.Sprint("tool", i), strings.Repeat("It does a thing. ", 30))
			})...), startAtLaunch)
			u.Approve("s")
			return run, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
		}},
		{"a launch with %d grants", 50, func(u *harness.User, size int) ([]string, string) {
			u.Confine("s", "files.write = "+harness.ToJSON(numbered(size, func(i int) string { return u.Mkdir(fmt.Sprint("folder", i)) })))
			return run, harness.CallLine(1, "echo", "{}")
		}},
		{"`list` with %d profiles", 10, func(u *harness.User, size int) ([]string, string) {
			for i := range size {
				u.Confine(fmt.Sprint("s", i))
			}
			return []string{"corral", "list"}, ""
		}},
		{"`logs` with %d lines", 5000, func(u *harness.User, size int) ([]string, string) {
			u.Confine("s")
			const line = `{"time":"2027-01-04T09:30:00Z","server":"s","run":"a","event":"denied","kind":"file","action":"read","target":"/%d","count":1,"format":1}` + "\n"
			u.Write(".local/state/corral/logs/s/denials.jsonl", strings.Join(numbered(size, func(i int) string { return fmt.Sprintf(line, i) }), ""))
			return []string{"corral", "logs", "s"}, ""
		}},
	} {
		large, usual := c.job.at(b, 10*c.usual), c.job.at(b, c.usual)
		what, against := "Growth: "+fmt.Sprintf(c.what, 10*c.usual), "at "+fmt.Sprint(c.usual)
		for i, unit := range []string{"ms", "MiB"} {
			rows = append(rows, comparison{what, unit, func() float64 { return large()[i] }, against, func() float64 { return usual()[i] }, ratioAtMost(10)})
		}
	}
	return rows
}

func numbered(count int, item func(int) string) (items []string) {
	for i := range count {
		items = append(items, item(i))
	}
	return items
}

// at returns what does the job, and gives its milliseconds and corral's peak memory.
func (j job) at(b *testing.B, size int) func() [2]float64 {
	u := harness.NewUser(b)
	prepare := sync.OnceValues(func() ([]string, string) { return j(u, size) })
	return func() [2]float64 {
		command, request := prepare()
		start := time.Now()
		if request == "" {
			// By GNU time, since a child of ours would start with our own peak.
			r := u.Run("/usr/bin/time", append([]string{"-f", "%M"}, command...)...)
			kibibytes, err := strconv.Atoi(strings.TrimSpace(r.Stderr))
			harness.NoError(b, err)
			return [2]float64{time.Since(start).Seconds() * 1000, float64(kibibytes) / 1024}
		}
		s := u.StartCommand(command...)
		defer finish(s)
		s.Send(request)
		receiveWith(s, `"result"`)
		return [2]float64{time.Since(start).Seconds() * 1000, float64(harness.PeakMemory(b, s.Cmd.Process.Pid))}
	}
}
