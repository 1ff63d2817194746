package integration

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"corral/integration/harness"
)

// shownDenials returns the log of "s" as a person reads it, with each run of white space as one space.
func shownDenials(u *harness.User) string {
	return strings.Join(strings.Fields(u.MustRun("corral", "logs", "s", "--denied")), " ") + " "
}

func TestNoSuggestionMakesItWorse(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	for _, name := range []string{".acme/token", "docs/a", "top.lock"} {
		u.Write(name, "text")
	}
	temporary, err := os.CreateTemp("/tmp", "uv-*")
	harness.NoError(t, err)
	defer func() { harness.NoError(t, os.Remove(temporary.Name())) }()
	harness.NoError(t, temporary.Chmod(0o644))
	harness.NoError(t, temporary.Close())
	u.Confine("s")
	u.Exec("s", "sh", "-c", "cat ~/.acme docs/a top.lock "+temporary.Name())
	harness.Holds(t, shownDenials(u), "--read "+u.Path(".acme"), "--read "+u.Path("docs/a"), "it is temporary")
	harness.Lacks(t, shownDenials(u), "--read "+temporary.Name(), "--read "+u.Path("top.lock"))

	u.Exec("s", "sh", "-c", "mkdir ~/.acme; echo own > ~/.acme/token")
	u.MustRun("corral", "allow", "s", "--read", "docs", "--yes")
	harness.Holds(t, shownDenials(u), "its own files", "allowed since")
	harness.Lacks(t, shownDenials(u), "to allow")
	harness.Holds(t, u.MustRun("corral", "allow"), "nothing to add")
	harness.Holds(t, u.Corral("allow", "s", "--read", ".acme").Stdout, "has its own ~/.acme")
}

func TestDenyTakesBackAndDismisses(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	for _, name := range []string{"work/a", "work/old/a", "work/private/a", "docs/a", "photos/a", "gone"} {
		u.Write(name, "text")
	}
	u.Confine("s", `files.write = ["~/work"] # mine`, `files.read = ["~/docs/", "~/gone"]`,
		`network.allow = ["a.example:8443", "*.b.example"]`)
	harness.NoError(t, os.Remove(u.Path("gone")))
	u.MustRun("corral", "deny", "s", "--read", "gone")
	u.Can("s", "read", "~/docs/a")
	u.Can("s", "read", "~/work/private/a")
	u.Can("s", "write", "~/work/old/a")

	u.MustRun("corral", "deny", "s", "--read", "docs", "--read", "photos", "--read", "work/private", "--write", "work/old")
	harness.Holds(t, u.MustRun("corral", "deny", "s", "--host", "a.example"), "- Network")
	for _, act := range []string{"read ~/docs/a", "read ~/photos/a", "read ~/work/private/a", "write ~/work/old/a"} {
		u.Cannot("s", strings.Fields(act)...)
	}
	u.Can("s", "read", "~/work/old/a")
	u.Can("s", "write", "~/work/a")
	u.Exec("s", "getent", "hosts", "a.example")
	harness.Holds(t, shownDenials(u), "a.example", "dismissed")
	harness.Lacks(t, shownDenials(u), "to allow")
	harness.Holds(t, u.Read(".config/corral/profiles/s.toml"), "# mine")
	harness.Holds(t, u.Corral("deny", "s", "--host", "x.b.example").Stderr, "stays reachable", "*.b.example")

	u.MustRun("corral", "allow", "s", "--read", "docs", "--read", "work/private", "--write", "work/old", "--yes")
	u.Can("s", "read", "~/docs/a")
	u.Can("s", "read", "~/work/private/a")
	u.Can("s", "write", "~/work/old/a")
}

func TestAllowGoesThroughAllServers(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("docs/a", "text")
	for _, name := range []string{"one", "quiet", "two"} {
		u.Confine(name)
	}
	u.Cannot("one", "read", "~/docs/a")
	for _, port := range []string{"18501", "18502", "18503"} {
		u.Cannot("two", "connect", "tcp", "127.0.0.1:"+port)
	}
	harness.Holds(t, u.Corral("allow", "--yes").Stderr, "name each grant")
	shown := acceptAll(u.Terminal("NO_COLOR=1 corral allow"))
	harness.Holds(t, shown, `"one"`, `"two"`, "localhost:18501-18503")
	harness.Lacks(t, shown, "quiet")
	u.Can("one", "read", "~/docs/a")
}

func TestAllowWorkspace(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("src/p/a", "text")
	u.Write("src/q/a", "text")
	u.Confine("s")
	u.Setenv("CORRAL_WORKSPACE", u.Path("src/p"))
	u.Cannot("s", "read", "~/src/p/a")
	u.MustRun("corral", "allow", "s", "--workspace", "src", "--yes")
	u.Can("s", "read", "~/src/p/a")
	u.Cannot("s", "read", "~/src/q/a")
	u.Cannot("s", "write", "~/src/p/a")
	u.MustRun("sh", "-c", "cd src && corral allow s --workspace-write --yes")
	u.Can("s", "write", "~/src/p/a")
	u.MustRun("corral", "deny", "s", "--workspace", "src")
	u.Cannot("s", "read", "~/src/p/a")
}

func TestAllowSecretGivesAStandIn(t *testing.T) {
	t.Parallel()
	const host = "allow.secrets.example"
	u := harness.NewUser(t)
	token := harness.Token("ghp_")
	harness.Internet.Serve(t, host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != token {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	u.TrustCA()
	u.Setenv("TOKEN", token)
	u.Confine("s", `env.pass = ["TOKEN"]`)
	harness.Holds(t, u.Exec("s", "printenv", "TOKEN").Stdout, token)
	harness.Holds(t, u.Corral("allow", "s", "--secret", "TOKEN", "--yes").Stderr, "--host")
	screen := u.MustRun("corral", "allow", "s", "--secret", "TOKEN", "--host", host, "--header", "X-Api-Key", "--yes")
	harness.Holds(t, screen, "stand-in")
	harness.Holds(t, screen, "The real value is TOKEN in its entry")
	harness.Lacks(t, screen, "its command's PATH") // it has no command
	out := u.Exec("s", "sh", "-c", `echo $TOKEN; curl -sS -i -H "X-Api-Key: $TOKEN" https://`+host).Stdout
	harness.Holds(t, out, " 200")
	harness.Lacks(t, out, token)
}

func TestAskingWhetherItCanWriteIsAWrite(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Mkdir("docs")
	u.Confine("s", `files.read = ["~/docs"]`)
	harness.Same(t, u.Exec("s", "test", "-r", "docs").Code, 0)
	harness.Same(t, u.Exec("s", "test", "-w", "/usr/bin").Code, 1) // as it is outside
	harness.Lacks(t, u.Denials("s"), "docs", "/usr/bin")
	harness.Same(t, u.Exec("s", "test", "-w", "docs").Code, 1)
	harness.Holds(t, u.Denials("s"), "--write ~/docs\n")
	u.MustRun("corral", "allow", "s", "--write", "docs", "--yes")
	harness.Same(t, u.Exec("s", "test", "-w", "docs").Code, 0)
}

func TestPathInItsOwnTmpIsExplained(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	s := u.Connect("s", harness.Modern)
	harness.Holds(t, doAct(s, "run", "sh", "-c", "echo x > /tmp/shot.png; echo Saved to /tmp/shot.png."), `so "/tmp/shot.png" is not on`)
	harness.Same(t, doAct(s, "run", "echo", "/tmp/absent.png"), "/tmp/absent.png\n")
}

func TestRoutineRefusalIsToldWhenAStartFails(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("package.json", "{}")
	u.Profile("s", `command = ["sh", "-c", "cat ~/package.json"]`)
	harness.Holds(t, u.Corral("approve", "s", "--yes").String(), "hid ", "package.json")
}

func TestAllowAsksTheQuestionThatWaits(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("docs/a", "text")
	u.Write("docs/b", "text")
	u.Confine("s")
	harness.Holds(t, doAct(u.Connect("s", harness.Modern), "read", u.Path("docs/a")), "blocked: read")
	// The log alone would suggest only the file.
	harness.Holds(t, acceptAll(u.Terminal("NO_COLOR=1 corral allow")), "+ Reads      ~/docs\r\n")
	u.Can("s", "read", "~/docs/b")
	harness.Holds(t, u.MustRun("corral", "allow"), "nothing to add")
}
