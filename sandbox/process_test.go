package sandbox

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"corral/sandbox/egress"
)

// One launcher starts and ends many sandboxes, so each must give back all that it took.
func TestNothingOutlivesWait(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))  // the collector would close forgotten files
	upstream, err := net.Listen("tcp", "127.0.0.1:0") // which never answers
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	port := upstream.Addr().(*net.TCPAddr).Port
	// The trap has the shell traced, and the connection is still open when the sandbox is killed.
	script := fmt.Sprintf("trap : USR1; exec 3<>/dev/tcp/127.0.0.1/%d && echo ready; read", port)
	reachable := hosts(t, fmt.Sprint("localhost:", port))

	for _, c := range []struct {
		name, failure string
		change        func(*Policy)
	}{
		{"running", "", func(*Policy) {}},
		{"unobserved", "", func(p *Policy) { p.Observe = false }},
		{"no mounts", "cannot set up", func(p *Policy) { p.Grants = []Grant{{"/no/such/folder", Read}} }},
		{"no network", "ports", func(p *Policy) { p.Network.Hosts = hosts(t, "localhost:1-1000", "localhost:2001-3000") }},
		{"no program", "cannot run", func(p *Policy) { p.Program = "no-such-program" }},
		{"no exec", "exec format", func(p *Policy) { p.Program = "/home/user/empty" }},
	} {
		t.Run(c.name, func(t *testing.T) {
			home, scratch := t.TempDir(), t.TempDir()
			if err := os.WriteFile(filepath.Join(home, "empty"), nil, 0o700); err != nil {
				t.Fatal(err)
			}
			policy := Policy{
				Program: "bash", Args: []string{"bash", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: "/",
				User: "user", Home: "/home/user", PrivateHome: home,
				Network: egress.Rules{Hosts: reachable}, Limits: Limits{Processes: 64}, Observe: true,
			}
			c.change(&policy)
			startAndEnd(t, policy, scratch, c.failure) // the first also starts what the runtime keeps for good
			files, goroutines := openFiles(), runtime.NumGoroutine()
			startAndEnd(t, policy, scratch, c.failure)
			// A goroutine is still counted for a moment after its last act.
			for start := time.Now(); len(openFiles()) > len(files) || runtime.NumGoroutine() > goroutines; time.Sleep(time.Millisecond) {
				if time.Since(start) > 10*time.Second {
					var stacks bytes.Buffer
					_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
					t.Fatalf("before: %d goroutines, %q\nafter: %q\n%s", goroutines, files, openFiles(), &stacks)
				}
			}
		})
	}
}

func startAndEnd(t *testing.T, policy Policy, scratch, failure string) {
	t.Helper()
	p, err := Start(policy, scratch, func(Denial) {})
	if failure != "" {
		if err == nil || !strings.Contains(err.Error(), failure) {
			t.Fatalf("got %v, want a failure with %q", err, failure)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(p.Stdout).ReadString('\n')
	p.Kill()
	p.Wait()
	closeAll(p.Stdin, p.Stdout, p.Stderr)
	if line != "ready\n" {
		t.Errorf("the command wrote %q", line)
	}
	p.Stir()
	if p.meter.timer.Stop() {
		t.Error("the meter's timer still runs")
	}
}

func hosts(t *testing.T, patterns ...string) (parsed []egress.Host) {
	t.Helper()
	for _, pattern := range patterns {
		host, err := egress.ParseHost(pattern, true)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, host)
	}
	return parsed
}

func openFiles() (targets []string) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}
