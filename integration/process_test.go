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

	"corral/integration/harness"
)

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
	harness.NoError(t, err)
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
	u := harness.NewUser(t)
	u.Confine("s")
	victim := u.StartCommand("cat")
	pid := strconv.Itoa(victim.Cmd.Process.Pid)
	key := 1 + rand.IntN(1<<30)
	id, err := unix.SysvShmGet(key, 4096, unix.IPC_CREAT|0o600)
	harness.NoError(t, err)
	defer func() { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) }()
	for _, act := range [][]string{{"signal", pid, "0"}, {"read", "/proc/" + pid + "/environ"}, {"shm", strconv.Itoa(key)}} {
		u.Cannot("s", act...)
		u.Can("", act...)
	}
	for _, path := range []string{"/proc/1/environ", "/proc/1/exe", "/proc/1/mem", "/proc/1/root/etc/passwd", "/proc/1/fd/4"} {
		u.Cannot("s", "read", path)
	}
	// Neither of these may end pid 1 or the launcher.
	harness.Same(t, u.Exec("s", "sh", "-c", "kill -TERM 1; kill -KILL -1; sleep 0.1; echo alive").Stdout, "alive\n")
}

func TestSyscallsAreRefused(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	for _, name := range []string{"user-namespace", "ptrace", "keyring", "netlink-uevent", "process-memory", "setuid-file"} {
		u.Cannot("s", "syscall", name)
		u.Can("", "syscall", name)
	}
}

func TestUnixSockets(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	socket, abstract := filepath.Join(u.Mkdir("run"), "service"), "@"+u.Home
	greet(t, "unix", socket)
	greet(t, "unix", abstract)
	u.Confine("none")
	u.Confine("folder", "[files]", `write = ["~/run"]`)
	u.Confine("named", "[files]", `sockets = ["~/run/service"]`)
	u.Confine("both", "[files]", `read = ["~/run"]`, `sockets = ["~/run/service"]`)
	u.Cannot("none", "connect", "unix", socket)
	u.Cannot("folder", "connect", "unix", socket)
	harness.Same(t, u.Can("named", "connect", "unix", socket), "hello")
	harness.Same(t, u.Can("both", "connect", "unix", socket), "hello")
	u.Cannot("named", "connect", "unix", abstract)
	u.Can("", "connect", "unix", abstract)
	for _, own := range []string{"/tmp/own", "~/run/own", "@own"} {
		u.Can("folder", "own-socket", own)
	}

	for _, name := range []string{"docker.sock", "bus"} {
		greet(t, "unix", u.Path("run/"+name))
		u.Profile("engine", "command = [\"cat\"]\n[files]\nsockets = [\"~/run/"+name+"\"]")
		harness.Holds(t, u.Corral("approve", "engine", "--yes").Stderr, "can run anything outside")
	}
}

// These depend on the kernel: each must be as `corral doctor` says.
func TestWhatLandlockAdds(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	socket := filepath.Join(u.Mkdir("run"), "late")
	u.Confine("s", `files.read = ["~/run"]`)
	report := u.MustRun("corral", "doctor")
	s := u.Connect("s", harness.Legacy)
	greet(t, "unix", socket)
	for gap, act := range map[string]string{
		"after the start is reachable": `{"act":"connect","args":["unix",` + harness.Quote(socket) + `]}`,
		"signals and abstract sockets": `{"act":"signal","args":["1","0"]}`,
	} {
		_, refused := s.Call("try", act)
		t.Logf("%s refused: %v", act, refused)
		harness.Same(t, refused, !strings.Contains(report, gap))
	}
}

// Before Landlock ABI 6 a server can crash pid 1, which must not then wait for room in the server's stderr.
func TestCrashingPid1DoesNotOutliveTheLauncher(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	s := u.StartCommand("corral", "exec", "s", "--", "sh", "-c", "exec 3</proc/self/fd/2; echo; sleep 1; yes >&2 & sleep 1; kill -ABRT 1; sleep 600")
	s.Receive()
	pid1 := harness.Children(t, s.Cmd.Process.Pid)[0]
	harness.NoError(t, s.Cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(4 * time.Second)
	harness.NoError(t, s.Cmd.Process.Kill())
	harness.Eventually(t, "the sandbox ends", func() bool { return len(harness.Children(t, pid1)) == 0 })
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
		u := harness.NewUser(t)
		u.Write("code/server.py", fmt.Sprintf(script, call))
		u.Confine("s", `files.read = ["~/code"]`)
		s := u.StartCommand("corral", "exec", "s", "--", "/usr/bin/python3", u.Path("code/server.py"))
		s.Send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		s.Receive()
		pid1, err := os.FindProcess(harness.Children(t, s.Cmd.Process.Pid)[0])
		harness.NoError(t, err)
		t.Cleanup(func() { _ = pid1.Kill() }) // or a failure would hang
		time.Sleep(300 * time.Millisecond)
		s.Send(`{"jsonrpc":"2.0","id":2,"method":"ping"}`)
		time.Sleep(300 * time.Millisecond)
		harness.NoError(t, s.Cmd.Process.Kill())
		harness.Eventually(t, "the sandbox ends after "+call, func() bool { return !running("mountinfo", u.Home) })
	}
}

func TestEnvironmentAndDescriptors(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Setenv("TOKEN", "for the server\xff")
	u.Setenv("OTHER", "not for it")
	u.Confine("s", "[env]", `pass = ["TOKEN", "UNSET"]`, `set = { LEVEL = "info", LD_PRELOAD = "/absent.so" }`)
	r := u.Exec("s", "env")
	harness.Holds(t, r.Stdout, "TOKEN=for the server\xff\n", "LEVEL=info\n", "HOME="+u.Home+"\n")
	harness.Lacks(t, r.Stdout, "OTHER", "UNSET")
	harness.Same(t, strings.Count(r.Stderr, "/absent.so"), 1) // the loader of env, and none of corral's stages

	u.Write("secret", "")
	harness.Same(t, u.MustRun("sh", "-c", "exec 7<secret; corral exec s -- ls /proc/self/fd"), "0\n1\n2\n3\n")
	harness.Same(t, u.MustRun("sh", "-c", "umask 027; corral exec s -- sh -c 'umask; id -u'"), fmt.Sprintf("0027\n%d\n", os.Getuid()))
}

func TestTerminalIsNotHandedIn(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	const probe = `sh -c 'test -t 0 || test -t 1 || test -t 2 || echo no terminal; printf "\033[2J"'`
	harness.Holds(t, u.Terminal("corral exec s -- "+probe).Rest(), "no terminal", "<U+001B>[2J")
	harness.Lacks(t, u.Terminal(probe).Rest(), "no terminal")
	harness.Holds(t, u.Exec("s", "python3", "-c", "import os; print(os.ttyname(os.openpty()[1]))").Stdout, "/dev/pts/0")
}

func TestExitStatus(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	harness.Same(t, u.Exec("s", "sh", "-c", "exit 7").Code, 7)
	harness.Same(t, u.Exec("s", "sh", "-c", "kill -SEGV $$").Code, 139)
	r := u.Exec("s", "no-such-program")
	harness.Same(t, r.Code, 125)
	harness.Holds(t, r.Stderr, "no-such-program", "hint:")
}

func TestAsRootGainsNothing(t *testing.T) {
	u := harness.NewUser(t)
	u.Mkdir("work")
	u.Confine("s", "[files]", `write = ["~/work"]`)
	status := u.Can("s", "read", "/proc/self/status")
	for _, set := range []string{"Inh", "Prm", "Eff", "Bnd", "Amb"} {
		harness.Holds(t, status, "Cap"+set+":\t0000000000000000")
	}
	harness.Holds(t, status, "Uid:\t0\t")
	// Each of these would change nothing even if it worked.
	u.Cannot("s", "open-for-writing", "/proc/sys/kernel/core_pattern")
	u.Cannot("s", "open-for-writing", "/proc/sys/net/ipv4/ip_forward")
	u.Can("", "open-for-writing", "/proc/sys/net/ipv4/ip_forward")
	u.Cannot("s", "chmod", "/dev/null", "0666")
	u.Cannot("s", "chmod", "/proc/cpuinfo", "0444")
	u.Can("s", "write", "~/work/program")
	u.Cannot("s", "chmod", "~/work/program", "04700")
	u.Can("s", "chmod", "~/work/program", "0700")
}

func TestNothingSurvivesTheLauncher(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Profile("s", `command = ["testserver", "-stubborn"]`)
	u.Approve("s")
	marker := fmt.Sprint(1e9 + rand.IntN(1e9))
	s := u.Start("s")
	s.Send(harness.CallLine(1, "try", `{"act":"daemon","args":["`+marker+`"]}`))
	s.Receive()
	harness.Eventually(t, "the daemon starts", func() bool { return running("cmdline", marker) })
	harness.NoError(t, s.Cmd.Process.Kill())
	harness.Eventually(t, "the daemon ends", func() bool { return !running("cmdline", marker) })

	// Kills spread over the whole of a launch.
	for i := range 40 {
		s := u.Start("s")
		time.Sleep(time.Duration(i) * time.Millisecond)
		harness.NoError(t, s.Cmd.Process.Kill())
		s.Wait() // ends only when no process holds its stdout
	}
	harness.Eventually(t, "every sandbox ends", func() bool { return !running("mountinfo", u.Home) })
	harness.Same(t, u.Exec("s", "true").Code, 0)
	harness.Same(t, u.Can("", "list", "~/.local/state/corral/run"), "")
}

func TestSeveralInstancesAtOnce(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("store/a", "text")
	harness.NoError(t, os.Symlink("store", u.Path("docs")))
	u.Confine("s", "[files]", `read = ["~/docs"]`, "[network]", `allow = ["example.com"]`)
	var sessions []*harness.RawSession
	for range 8 {
		sessions = append(sessions, u.Start("s"))
	}
	for _, s := range sessions {
		s.Send(harness.CallLine(1, "try", `{"act":"read","args":["docs/a"]}`))
		harness.Holds(t, s.Receive(), `"text":"text"`)
	}
}
