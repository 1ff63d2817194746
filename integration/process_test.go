package integration

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// eventually waits for a condition, and fails the test if it never comes true.
func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// running reports whether any process has text in its command line or its mounts.
func running(file, text string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/" + file)
	for _, path := range paths {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			return true
		}
	}
	return false
}

// greet answers every connection with a word.
func greet(t testing.TB, network, address string) {
	t.Helper()
	listener, err := net.Listen(network, address)
	noError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			fmt.Fprint(conn, "hello")
			conn.Close()
		}
	}()
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	victim := u.startCommand("cat")
	pid := strconv.Itoa(victim.cmd.Process.Pid)
	key := 1 + rand.IntN(1<<30)
	id, err := unix.SysvShmGet(key, 4096, unix.IPC_CREAT|0o600)
	noError(t, err)
	defer func() { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) }()
	for _, act := range [][]string{{"signal", pid, "0"}, {"read", "/proc/" + pid + "/environ"}, {"shm", strconv.Itoa(key)}} {
		u.cannot("s", act...)
		u.can("", act...)
	}
	for _, path := range []string{"/proc/1/environ", "/proc/1/exe", "/proc/1/mem", "/proc/1/root/etc/passwd", "/proc/1/fd/4"} {
		u.cannot("s", "read", path)
	}
	// Neither of these may end pid 1 or the launcher.
	same(t, u.exec("s", "sh", "-c", "kill -TERM 1; kill -KILL -1; sleep 0.1; echo alive").stdout, "alive\n")
}

func TestSyscallsAreRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	for _, name := range []string{"user-namespace", "ptrace", "keyring", "netlink-uevent", "process-memory", "setuid-file"} {
		u.cannot("s", "syscall", name)
		u.can("", "syscall", name)
	}
}

func TestUnixSockets(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	socket, abstract := filepath.Join(u.mkdir("run"), "service"), "@"+u.home
	greet(t, "unix", socket)
	greet(t, "unix", abstract)
	u.confine("none")
	u.confine("folder", "[files]", `write = ["~/run"]`)
	u.confine("named", "[files]", `sockets = ["~/run/service"]`)
	u.confine("both", "[files]", `read = ["~/run"]`, `sockets = ["~/run/service"]`)
	u.cannot("none", "connect", "unix", socket)
	u.cannot("folder", "connect", "unix", socket)
	same(t, u.can("named", "connect", "unix", socket), "hello")
	same(t, u.can("both", "connect", "unix", socket), "hello")
	u.cannot("named", "connect", "unix", abstract)
	u.can("", "connect", "unix", abstract)
	for _, own := range []string{"/tmp/own", "~/run/own", "@own"} {
		u.can("folder", "own-socket", own)
	}

	for _, name := range []string{"docker.sock", "bus"} {
		greet(t, "unix", u.path("run/"+name))
		u.profile("engine", "command = [\"cat\"]\n[files]\nsockets = [\"~/run/"+name+"\"]")
		holds(t, u.corral("approve", "engine", "--yes").stderr, "can run anything outside")
	}
}

// These depend on the kernel: each must be as `corral doctor` says.
func TestWhatLandlockAdds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	socket := filepath.Join(u.mkdir("run"), "late")
	u.confine("s", `files.read = ["~/run"]`)
	report := u.mustRun("corral", "doctor")
	s := u.connect("s", legacy)
	greet(t, "unix", socket)
	for gap, act := range map[string]string{
		"after the start is reachable": `{"act":"connect","args":["unix",` + quote(socket) + `]}`,
		"signals and abstract sockets": `{"act":"signal","args":["1","0"]}`,
	} {
		_, refused := s.call("try", act)
		t.Logf("%s refused: %v", act, refused)
		same(t, refused, !strings.Contains(report, gap))
	}
}

// Before Landlock ABI 6 a server can crash pid 1, which must not then wait for room in the server's stderr.
func TestCrashingPid1DoesNotOutliveTheLauncher(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	s := u.startCommand("corral", "exec", "s", "--", "sh", "-c", "exec 3</proc/self/fd/2; echo; sleep 1; yes >&2 & sleep 1; kill -ABRT 1; sleep 600")
	s.receive()
	pid1 := children(t, s.cmd.Process.Pid)[0]
	noError(t, s.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(4 * time.Second)
	noError(t, s.cmd.Process.Kill())
	eventually(t, "the sandbox ends", func() bool { return len(children(t, pid1)) == 0 })
}

// The kernel holds a pipe's lock while a splice waits, and a thread of the launcher that wanted the lock could not even be killed.
func TestLockedPipeDoesNotHoldTheLauncher(t *testing.T) {
	t.Parallel()
	const script = `import contextlib, os, select, socket, time
stalled, peer = socket.socketpair()
with contextlib.suppress(OSError):
    while True: stalled.send(bytes(4096), socket.MSG_DONTWAIT)
select.select([0], [], [])
print('{"jsonrpc":"2.0","id":1,"result":{}}', flush=True)
with contextlib.suppress(OSError): %s
time.sleep(60)`
	for _, call := range []string{"os.splice(0, stalled.fileno(), 1)", "os.splice(stalled.fileno(), 1, 1)", "os.sendfile(2, stalled.fileno(), None, 1)"} {
		u := newUser(t)
		u.write("code/server.py", fmt.Sprintf(script, call))
		u.confine("s", `files.read = ["~/code"]`)
		s := u.startCommand("corral", "exec", "s", "--", "/usr/bin/python3", u.path("code/server.py"))
		s.send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		s.receive()
		pid1, err := os.FindProcess(children(t, s.cmd.Process.Pid)[0])
		noError(t, err)
		t.Cleanup(func() { _ = pid1.Kill() }) // or a failure would hang
		time.Sleep(300 * time.Millisecond)
		s.send(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)
		time.Sleep(300 * time.Millisecond)
		noError(t, s.cmd.Process.Kill())
		eventually(t, "the sandbox ends after "+call, func() bool { return !running("mountinfo", u.home) })
	}
}

func TestEnvironmentAndDescriptors(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("TOKEN", "for the server\xff")
	u.setenv("OTHER", "not for it")
	u.confine("s", "[env]", `pass = ["TOKEN", "UNSET"]`, `set = { LEVEL = "info", LD_PRELOAD = "/absent.so" }`)
	r := u.exec("s", "env")
	holds(t, r.stdout, "TOKEN=for the server\xff\n", "LEVEL=info\n", "HOME="+u.home+"\n")
	lacks(t, r.stdout, "OTHER", "UNSET")
	same(t, strings.Count(r.stderr, "/absent.so"), 1) // the loader of env, and none of corral's stages

	u.write("secret", "")
	same(t, u.mustRun("sh", "-c", "exec 7<secret; corral exec s -- ls /proc/self/fd"), "0\n1\n2\n3\n")
	same(t, u.mustRun("sh", "-c", "umask 027; corral exec s -- sh -c 'umask; id -u'"), fmt.Sprintf("0027\n%d\n", os.Getuid()))
}

func TestTerminalIsNotHandedIn(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	const probe = `sh -c 'test -t 0 || test -t 1 || test -t 2 || echo no terminal; printf "\033[2J"'`
	holds(t, u.terminal("corral exec s -- "+probe).rest(), "no terminal", "<U+001B>[2J")
	lacks(t, u.terminal(probe).rest(), "no terminal")
	holds(t, u.exec("s", "python3", "-c", "import os; print(os.ttyname(os.openpty()[1]))").stdout, "/dev/pts/0")
}

func TestExitStatus(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	same(t, u.exec("s", "sh", "-c", "exit 7").code, 7)
	same(t, u.exec("s", "sh", "-c", "kill -SEGV $$").code, 139)
	r := u.exec("s", "no-such-program")
	same(t, r.code, 125)
	holds(t, r.stderr, "no-such-program", "hint:")
}

func TestAsRootGainsNothing(t *testing.T) {
	u := newUser(t)
	u.mkdir("work")
	u.confine("s", "[files]", `write = ["~/work"]`)
	status := u.can("s", "read", "/proc/self/status")
	for _, set := range []string{"Inh", "Prm", "Eff", "Bnd", "Amb"} {
		holds(t, status, "Cap"+set+":\t0000000000000000")
	}
	holds(t, status, "Uid:\t0\t")
	// Each of these would change nothing even if it worked.
	u.cannot("s", "open-for-writing", "/proc/sys/kernel/core_pattern")
	u.cannot("s", "open-for-writing", "/proc/sys/net/ipv4/ip_forward")
	u.can("", "open-for-writing", "/proc/sys/net/ipv4/ip_forward")
	u.cannot("s", "chmod", "/dev/null", "0666")
	u.cannot("s", "chmod", "/proc/cpuinfo", "0444")
	u.can("s", "write", "~/work/program")
	u.cannot("s", "chmod", "~/work/program", "04700")
	u.can("s", "chmod", "~/work/program", "0700")
}

func TestNothingSurvivesTheLauncher(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["testserver", "-stubborn"]`)
	u.approve("s")
	marker := fmt.Sprint(1e9 + rand.IntN(1e9))
	s := u.start("s")
	s.send(callLine(1, "try", `{"act":"daemon","args":["`+marker+`"]}`))
	s.receive()
	eventually(t, "the daemon starts", func() bool { return running("cmdline", marker) })
	noError(t, s.cmd.Process.Kill())
	eventually(t, "the daemon ends", func() bool { return !running("cmdline", marker) })

	// Kills spread over the whole of a launch.
	for i := range 40 {
		s := u.start("s")
		time.Sleep(time.Duration(i) * time.Millisecond)
		noError(t, s.cmd.Process.Kill())
		s.wait() // ends only when no process holds its stdout
	}
	eventually(t, "every sandbox ends", func() bool { return !running("mountinfo", u.home) })
	same(t, u.exec("s", "true").code, 0)
	same(t, u.can("", "list", "~/.local/state/corral/run"), "")
}

func TestSeveralInstancesAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("store/a", "text")
	noError(t, os.Symlink("store", u.path("docs")))
	u.confine("s", "[files]", `read = ["~/docs"]`, "[network]", `allow = ["example.com"]`)
	var sessions []*rawSession
	for range 8 {
		sessions = append(sessions, u.start("s"))
	}
	for _, s := range sessions {
		s.send(callLine(1, "try", `{"act":"read","args":["docs/a"]}`))
		holds(t, s.receive(), `"text":"text"`)
	}
}
