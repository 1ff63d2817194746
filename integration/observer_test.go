package integration

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// denials returns the log's denials and flags, one a line.
func (u *user) denials(name string) string {
	u.t.Helper()
	var text strings.Builder
	for _, e := range u.events(name, "--denied") {
		fmt.Fprintf(&text, "%s %s %s %s ×%d [%s] %s%s\n", e.Event, e.Kind, e.Action, e.Target, e.Count, e.Tool, e.Fix, e.Sensitive)
	}
	return strings.ReplaceAll(text.String(), u.home, "~")
}

// A real denial is a call that strace sees fail in the sandbox, and succeed without it.
func TestObserverAgainstStrace(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/operations.py")
	noError(t, err)
	operation := regexp.MustCompile(`op\d{3}`)
	watched := regexp.MustCompile(`^\d+ +(open|openat|creat|execve|connect)\(`)
	// failures says of each operation that failed whether a session watches its call.
	failures := func(u *user, command ...string) map[string]bool {
		u.mustRun("strace", append([]string{"-f", "-Z", "-s", "300", "-e", "trace=%file,connect,bind", "-o", "trace"}, command...)...)
		failed := map[string]bool{}
		for line := range strings.Lines(u.read("trace")) {
			// To whoever makes a folder, one that exists is a success.
			if name := operation.FindString(line); name != "" && !strings.Contains(line, "EEXIST") {
				failed[name] = failed[name] || watched.MatchString(line)
			}
		}
		return failed
	}
	prepare := func() *user {
		u := newUser(t)
		u.mustRun("python3", u.write("lib/operations.py", string(script)), "make")
		return u
	}
	bare, u := prepare(), prepare()
	anyway := failures(bare, "python3", "lib/operations.py", "run")
	// The oracle's run is not observed, so that it sees the kernel alone.
	profile := []string{"[files]", `read = ["~/ro", "~/lib"]`, `write = ["~/rw"]`, `deny = ["~/rw/hidden"]`}
	u.confine("oracle", append(profile, "[log]", "files = false")...)
	want := failures(u, "corral", "exec", "oracle", "--", "python3", "lib/operations.py", "run")
	for name := range anyway {
		delete(want, name)
	}
	if len(want) < 40 {
		t.Errorf("only %d operations were denied", len(want))
	}

	for _, lookups := range []bool{false, true} {
		u = prepare()
		u.confine("s", append(profile, "[log]", fmt.Sprint("lookups = ", lookups))...)
		same(t, u.exec("s", "python3", "lib/operations.py", "run").code, 0)
		got := map[string]bool{}
		for _, e := range u.events("s", "--denied") {
			got[cmp.Or(operation.FindString(e.Target), e.Target)] = true
		}
		for name, inSession := range want {
			due := inSession || lookups
			if due && !got[name] {
				t.Errorf("lookups = %t: %s was denied and not logged", lookups, name)
			}
		}
		for name := range got {
			if _, denied := want[name]; !denied {
				t.Errorf("lookups = %t: %s was logged and not denied", lookups, name)
			}
		}
		t.Logf("lookups = %t: %d denied, %d logged", lookups, len(want), len(got))
		if t.Failed() {
			t.Log(u.denials("s"))
		}
	}
}

func TestDenialsExplainThemselves(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("docs/it's a.txt", "text")
	u.write(".ssh/id_ed25519", "secret")
	u.write("work/a", "")
	u.mkdir("out")
	u.mkdir("work/.git")
	greet(t, "unix", u.path("work/service"))
	u.confine("s", "[files]", `write = ["~/work", "~/out"]`)
	for _, e := range []era{legacy, modern} {
		s := u.connect("s", e)
		try := func(act ...string) string {
			text, _ := s.call("try", `{"act":"`+act[0]+`","args":`+toJSON(act[1:])+`}`)
			return text
		}
		holds(t, try("read", u.path("docs/it's a.txt")), "no such file", "blocked: read", "`corral allow s`")
		holds(t, try("connect", "tcp", "stats.example:443"), `resolve "stats.example"`)
		key := try("read", u.path(".ssh/id_ed25519"))
		holds(t, key, "corral logs s")
		lacks(t, key, "corral allow")
		lacks(t, try("read", u.path("absent")), "blocked")
		holds(t, try("syscall", "keyring"), `call "keyctl"`)
		holds(t, try("connect", "unix", u.path("work/service")), "blocked: connect")
		holds(t, try("rename", u.path("work/a"), u.path("out/a")), "blocked: rename")
		holds(t, try("write", u.path("report-"+string(e))), "is at", "homes/s/report-")
		holds(t, try("write", u.path("work/.git/hook")), "blocked: write", "corral logs s")
		same(t, try("write", u.path(".state")), "ok")
		s.Close()
	}
	holds(t, u.denials("s"),
		`denied file read ~/docs/it's a.txt ×1 [try] corral allow s --read '~/docs/it'\''s a.txt'`,
		"denied file read ~/.ssh/id_ed25519 ×1 [try] SSH keys\n",
		"denied syscall call keyctl ×1 [try] \n",
		"denied file connect ~/work/service ×1 [try] corral allow s --socket ~/work/service",
		"flagged file write ~/report-2025-11-25 ×1 [try]")
	lacks(t, u.denials("s"), "absent", ".state")

	shown := u.terminal("corral logs --denied --since 1h").rest()
	holds(t, shown, "\x1b[1;31m", "BLOCKED  read", "×2  during try", "an attempt on SSH keys")
	lacks(t, u.terminal("NO_COLOR=1 corral logs").rest(), "\x1b")
	holds(t, u.corral("logs", "--since", "0s").stdout, "Nothing")
}

func TestDeathAtStartSaysWhatWasBlocked(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["sh", "-c", "cat ~/settings.json"]`)
	u.write("settings.json", "")
	u.approve("s")
	s := u.start("s")
	s.send(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`)
	holds(t, s.receive(), `"error"`, "settings.json", "corral allow s")
	holds(t, s.wait().stderr, "blocked: read", "corral allow s")
}

func TestRootThatIsNotGranted(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mkdir("my project")
	u.mkdir("granted")
	u.confine("s", "[files]", `read = ["~/granted"]`)
	s := u.start("s")
	s.send(emitLine(1, `{"jsonrpc":"2.0","id":7,"method":"roots/list"}`+"\n"))
	holds(t, s.receive(), "roots/list")
	s.send(`{"jsonrpc":"2.0","id":7,"result":{"roots":[{"uri":"file://` + u.home + `/my%20project"},{"uri":"file://` + u.home + `/granted"}]}}`)
	s.stillWorks()
	same(t, u.denials("s"), "denied file root ~/my project ×1 [emit] corral allow s --read '~/my project'\n")
}

func TestUnobservedIsStillConfined(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("secret", "")
	u.confine("off", "[log]", "files = false")
	u.confine("busy")
	u.cannot("off", "read", "~/secret")
	u.cannot("off", "syscall", "keyring")
	for _, act := range [][]string{{"read", u.path("secret")}, {"syscall", "keyring"}} {
		u.cannot("", append([]string{"listener", "corral", "exec", "busy", "--", binary("testserver"), "try"}, act...)...)
	}
	for name, why := range map[string]string{"off": "log.files is false", "busy": "seccomp listener"} {
		holds(t, u.corral("logs", name, "--denied").stdout, "not being observed", why)
		lacks(t, u.denials(name), "denied")
		same(t, u.events(name)[len(u.events(name))-1].Event, "exit")
	}
	u.cannot("off", "listener", "true")
	u.can("", "listener", "true")
}

func TestFloodKeepsTheFirstEvidence(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("first", "")
	u.write("again", "")
	u.write(".ssh/key", "")
	u.mkdir("ro")
	u.confine("s", "[files]", `read = ["~/ro"]`, "[log]", "lookups = true")
	const count = 5000
	s := u.start("s")
	for id, args := range []string{
		`"read","args":["first"]`,
		fmt.Sprintf(`"flood","args":["again","%d","ro/"]`, count),
		`"read","args":[".ssh/key"]`,
	} {
		s.send(callLine(id, "try", `{"act":`+args+`}`))
		s.receive()
	}
	if peak := peakMemory(t, s.cmd.Process.Pid); peak > 60 && os.Getenv("CORRAL_TEST_RACE") == "" {
		t.Errorf("the flood took %d MiB", peak)
	}
	s.closeStdin()
	s.wait()
	holds(t, u.denials("s"), "read ~/first ×1", fmt.Sprint("stat ~/again ×", count), fmt.Sprint("overflow  ×", count-498), "SSH keys")
	if size := len(u.read(".local/state/corral/logs/s/denials.jsonl")); size > 400<<10 {
		t.Errorf("the log has %d bytes", size)
	}
}

func TestOddPathsAndTornLogs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("a\nb\x1b[2J\xff", "")
	u.write("plain", "")
	u.confine("s")
	u.cannot("s", "read", "~/a\nb\x1b[2J\xff")
	const log = ".local/state/corral/logs/s/denials.jsonl"
	u.write(log, u.read(log)+`{"time":"20`)
	follow := u.startCommand("corral", "logs", "--follow", "--denied", "--json")
	holds(t, follow.receive(), "a<U+000A>b<U+001B>[2J<0xFF>")
	u.cannot("s", "read", "~/plain")
	holds(t, follow.receive(), "/plain")
	noError(t, follow.cmd.Process.Kill())
	r := u.corral("logs", "s", "--denied")
	same(t, strings.Count(r.stdout, "to allow"), 1)
	holds(t, r.stderr, "skipped 1")

	// A log that cannot be written lifts no rule.
	noError(t, os.Remove(u.path(log)))
	noError(t, os.Symlink("/dev/full", u.path(log)))
	r = u.try("s", "read", "~/plain")
	same(t, r.code, 1)
	holds(t, r.stderr, "no space left")
}
