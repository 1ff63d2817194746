package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"corral/integration/harness"
)

func TestTheParentIsAnOrdinaryProcess(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	pids := map[string]bool{}
	for range 4 {
		r := u.Exec("s", "sh", "-c", `test $PPID != 1 && kill -0 $PPID && echo $$`)
		harness.Same(t, r.Code, 0)
		pids[r.Stdout] = true
	}
	if len(pids) == 1 {
		t.Errorf("every run had the same pid: %v", pids)
	}
	for _, file := range []string{"environ", "exe", "mem", "root/etc/passwd"} {
		harness.Same(t, u.Exec("s", "sh", "-c", `exec 3</proc/$$/`+file).Code, 0)
		harness.Same(t, u.Exec("s", "sh", "-c", `(exec 3</proc/$PPID/`+file+`) || exit 9`).Code, 9)
	}
	harness.Same(t, u.Exec("s", "sh", "-c", `kill -KILL $PPID; sleep 0.1; exit 7`).Code, 7)
}

func TestVarTmpIsTheSandboxsOwn(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	home, err := os.MkdirTemp("/tmp", "corral-") // the usual one is in /var/tmp
	harness.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	u.Home, u.Dir = home, home
	u.Setenv("HOME", home)
	u.Profile("s", `command = ["true"]`)
	u.Approve("s")
	for range 2 {
		harness.Same(t, u.Exec("s", "sh", "-c", "test ! -e /var/tmp/note && echo kept >/var/tmp/note && cat /var/tmp/note").Stdout, "kept\n")
	}
}

// approveScript approves a shell script as "s". It exits at once in the trial start, which would wait minutes for it.
func approveScript(u *harness.User, script string) {
	u.T.Helper()
	u.Profile("s", fmt.Sprintf(`command = ["sh", "-c", %q]
files.programs = ["testserver"]`, `test -e ~/approved || exit 1; `+script))
	u.Approve("s")
	u.Write(".local/share/corral/homes/s/approved", "")
}

func TestCallsFinishAfterStdinCloses(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	approveScript(u, `read request; sleep 3; echo '{"jsonrpc":"2.0","id":1,"result":{}}'`)
	s := u.Start("s")
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	s.CloseStdin()
	harness.Holds(t, s.Receive(), `"result"`)
	harness.Same(t, s.Wait().Code, 0)
}

func TestNoCallIsFinishedForAClientThatHasGone(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	approveScript(u, "read request; exec sleep 1000")
	r := u.StartCommand("sh", "-c", `echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' | (corral run s; echo "status $?" >&2) | true`).Wait()
	harness.Holds(t, r.Stderr, "status 143")
}

func TestASlowStartIsAllowed(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u := harness.NewUser(t)
	approveScript(u, "sleep 75; exec testserver")
	s := u.Start("s")
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	harness.Holds(t, s.Receive(), `"result"`)
}

func TestStandInAddressesLookPublic(t *testing.T) {
	b := newNetbox(t)
	b.grant(`allow = ["*"]`)
	b.prints("True", pythonNet(`import ipaddress; print(ipaddress.ip_address(socket.gethostbyname("public.example")).is_global)`)...)
	// One that no name has been given is not taken for a real address.
	b.refuses("connect 29.231.128.9:443", readGreeting("29.231.128.9", 443)...)
}

func TestMongoClusterRecords(t *testing.T) {
	b := newNetbox(t)
	const cluster = "c0.ab1.cluster.example"
	const member = "shard0.ab1.cluster.example"
	addr := harness.Internet.Address(t, harness.PublicV4)
	harness.Internet.Register(member, addr)
	port := greetAt(t, addr, 27017)
	harness.Internet.Publish("_mongodb._tcp."+cluster, dnsmessage.TypeSRV,
		&dnsmessage.SRVResource{Port: uint16(port), Target: dnsmessage.MustNewName(member + ".")})
	harness.Internet.Publish(cluster, dnsmessage.TypeTXT, &dnsmessage.TXTResource{TXT: []string{"replicaSet=rs0"}})
	node := func(script string) []string {
		return []string{"node", "-e", `const dns = require("dns").promises;` + script}
	}
	grant := func(pattern string) {
		b.Profile("net", fmt.Sprintf("command = [\"node\", \"--version\"]\nnetwork.allow = [%q]", pattern))
		b.Approve("net")
	}
	connect := node(`dns.resolveSrv("_mongodb._tcp.` + cluster + `").then(([m]) =>
		require("net").connect(m.port, m.name).on("data", data => { console.log(String(data)); process.exit() }))`)
	options := node(`dns.resolveTxt("` + cluster + `").then(texts => console.log(texts.join()))`)

	earlier := len(harness.Internet.Queries("cluster.example"))
	for _, pattern := range []string{"other.example", "*"} {
		grant(pattern)
		b.refuses("resolve "+cluster, connect...)
		b.refuses("resolve "+cluster, options...)
	}
	grant(cluster + ":27017")
	b.refuses("resolve _secret._tcp."+cluster, node(`dns.resolveSrv("_secret._tcp.`+cluster+`")`)...)
	b.refuses("resolve secret."+cluster, node(`dns.resolveTxt("secret.`+cluster+`")`)...)
	harness.Same(t, strings.Join(harness.Internet.Queries("cluster.example")[earlier:], " "), "")

	b.prints("replicaSet=rs0", options...)
	b.refuses("resolve "+member, connect...) // an answer allows nothing
	grant("*.ab1.cluster.example:27017")
	b.prints("hello", connect...)
}
