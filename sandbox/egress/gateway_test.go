package egress

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"

	"corral/sandbox/hint"
)

// A rig is a gateway that serves the namespace the test runs in. Nothing can leave it.
type rig struct {
	*Gateway
	mu      sync.Mutex
	denials []string
}

// inNamespace runs the calling test again in a new network namespace, and there calls test.
func inNamespace(t *testing.T, rules Rules, test func(*rig)) {
	const marker = "EGRESS_TEST_INSIDE"
	if os.Getenv(marker) == "" {
		cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		cmd.Env = []string{marker + "=1"}
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	sockets, err := Prepare()
	noError(t, err)
	var r rig
	r.Gateway, err = Serve(sockets, Listen, rules, func(d Denial) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.denials = append(r.denials, d.Action+" "+d.Target)
	})
	noError(t, err)
	defer r.Close()
	test(&r)
}

// expect checks the denials since it was last called.
func (r *rig) expect(t *testing.T, want ...string) {
	t.Helper()
	r.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.denials, want) {
		t.Fatalf("denied %q, want %q", r.denials, want)
	}
	r.denials = nil
}

// dialInside dials as a server would, with the stub for its resolver.
func dialInside(network, address string) (net.Conn, error) {
	dialer := net.Dialer{Resolver: &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", "127.0.0.1:53")
	}}}
	return dialer.Dial(network, address)
}

func TestFlushReportsWhatTheKernelRefused(t *testing.T) {
	inNamespace(t, Rules{}, func(r *rig) {
		for range 100 {
			for _, address := range []string{"203.0.113.7:22", "[2001:db8::7]:22"} {
				if _, err := dialInside("tcp", address); !errors.Is(err, syscall.ECONNREFUSED) {
					t.Fatalf("%s: %v", address, err)
				}
				r.expect(t, "connect "+address)

				conn, err := dialInside("udp", address)
				noError(t, err)
				_, err = conn.Write([]byte("data"))
				noError(t, err)
				if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, syscall.ECONNREFUSED) {
					t.Fatalf("%s: %v", address, err)
				}
				closeAll(conn)
				r.expect(t, "send "+address)
			}
		}
	})
}

func TestUpdateTakesEffect(t *testing.T) {
	inNamespace(t, Rules{}, func(r *rig) {
		if _, err := dialInside("tcp", "a.example.:443"); err == nil {
			t.Fatal("connected with no rules")
		}
		r.expect(t, "resolve a.example")

		noError(t, r.Update(rulesOf(t, "a.example")))
		err := r.Update(rulesOf(t, "a.example", "b.example:1000-1999", "b.example:2000-2999"))
		if err == nil || hint.Of(err) == "" {
			t.Fatalf("too many ports: %v", err)
		}
		conn, err := dialInside("tcp", "a.example.:443")
		noError(t, err)
		r.expect(t)

		r.Close()
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			t.Error("a connection outlived the gateway")
		}
	})
}

func TestUpdateThatFailsStillTakesAway(t *testing.T) {
	inNamespace(t, rulesOf(t, "a.example"), func(r *rig) {
		conn, err := dialInside("tcp", "a.example.:443")
		noError(t, err)
		if r.Update(rulesOf(t, "b.example:1000-1999", "b.example:2000-2999")) == nil {
			t.Fatal("too many ports were opened")
		}
		wantReset(t, conn, nil)
		r.expect(t, "connect a.example:443")

		again, err := net.Dial("tcp", conn.RemoteAddr().String()) // the stand-in from before
		wantReset(t, again, err)
		r.expect(t, "connect a.example:443")
	})
}

// wantReset checks the outcome of a dial.
func wantReset(t *testing.T, conn net.Conn, err error) {
	t.Helper()
	if err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	if !errors.Is(err, syscall.ECONNRESET) {
		t.Fatalf("got %v, want a reset", err)
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	inNamespace(t, rulesOf(t, "a.example"), func(r *rig) {
		for range maxConnections {
			conn, err := dialInside("tcp", "a.example.:443")
			noError(t, err)
			defer closeAll(conn)
		}
		r.expect(t)
		conn, err := dialInside("tcp", "a.example.:443")
		wantReset(t, conn, err)
		r.expect(t, "connect a.example:443")
	})
}
