package integration

import (
	"os"
	"strings"
	"testing"
	"time"

	"corral/integration/harness"
)

const machinePolicy = "/etc/corral/policy.toml"

func userUnderPolicy(t *testing.T) (*harness.Machine, *harness.User) {
	t.Parallel()
	m := harness.NewMachine(t)
	return m, m.NewUser()
}

// refusedByPolicy runs corral, which must fail and name the policy's file.
func refusedByPolicy(u *harness.User, rule string, args ...string) {
	u.T.Helper()
	result := u.Corral(args...)
	harness.Same(u.T, result.Code != 0, true)
	harness.Holds(u.T, result.Stderr, rule, machinePolicy)
}

func TestAsRootPolicyCoversAndRefusesFiles(t *testing.T) {
	m, u := userUnderPolicy(t)
	secret := u.Write("work/pay/list", "salaries")
	open := u.Write("work/notes", "notes")
	harness.NoError(t, os.Symlink(u.Path("work/pay"), u.Path("alias")))
	u.Confine("s", "[files]", `write = ["~/work"]`)
	u.Confine("linked", "[files]", `read = ["~/alias"]`)
	u.Confine("project", "[files.workspace]", `under = ["~/work"]`)
	u.Dir = u.Path("work/pay")
	u.Can("project", "read", secret)
	s := u.Connect("s", harness.Legacy)
	harness.Holds(t, s.Accepts("try", doing("read", secret)), "salaries")

	m.Write(machinePolicy, `never.files = ["~/work/pay"]`)
	text, _ := s.Call("try", doing("read", secret))
	harness.Lacks(t, text, "salaries", "corral allow")
	harness.Holds(t, text, "never.files", machinePolicy)
	harness.Holds(t, s.Accepts("try", doing("read", open)), "notes")
	u.Cannot("s", "read", secret)
	u.Cannot("project", "read", secret)
	harness.Holds(t, u.MustRun("corral", "logs", "project"), "never.files", machinePolicy)
	refusedByPolicy(u, "never.files", "exec", "linked", "--", "true")
	refusedByPolicy(u, "never.files", "allow", "s", "--read", secret, "--yes")
}

func TestAsRootPolicyKeepsAForbiddenPathInPlace(t *testing.T) {
	m, u := userUnderPolicy(t)
	u.Write("work/hr/pay/list", "salaries")
	u.Mkdir("work/other")
	u.Confine("s", "[files]", `write = ["~/work"]`)
	m.Write(machinePolicy, `never.files = ["~/work/hr/pay"]`)
	u.Can("s", "run", "mv", u.Path("work/other"), u.Path("work/another"))
	u.Cannot("s", "run", "mv", u.Path("work/hr"), u.Path("work/moved"))
}

func TestAsRootPolicyBansAHostUnderAWildcardAndInQuestions(t *testing.T) {
	m, u := userUnderPolicy(t)
	domain := shortDomain()
	good, bad := "good."+domain, "a.paste."+domain
	hostSites(t, harness.Internet.Address(t, harness.PublicV4), good, bad)
	u.Confine("wide", "[network]", `allow = ["*"]`)
	wide := u.Connect("wide", harness.Legacy)
	harness.Same(t, wide.Accepts("try", fetching(bad)), bad)

	m.Write(machinePolicy, `never.hosts = ["*.paste.`+domain+`"]`)
	text, failed := wide.Call("try", fetching(bad))
	harness.Same(t, failed, true)
	harness.Lacks(t, text, "corral allow")
	harness.Holds(t, text, "never.hosts", machinePolicy)
	harness.Same(t, wide.Accepts("try", fetching(good)), good)
	harness.Holds(t, u.MustRun("corral", "logs", "wide"), "never.hosts", machinePolicy)

	u.Confine("s")
	refusedByPolicy(u, "never.hosts", "allow", "s", "--host", bad, "--yes")
	user := &chooser{word: "no"}
	s := user.connect(u, harness.Legacy)
	s.Call("try", fetching(bad))
	harness.Same(t, user.questions(), "")
	m.Write(machinePolicy, "ask = false")
	s.Call("try", fetching(good))
	harness.Same(t, user.questions(), "")
	m.Write(machinePolicy, `never.hosts = ["*"]`)
	s.Call("try", fetching(good))
	harness.Holds(t, user.questions(), good)
	wide.Refuses("try", fetching(good), "never.hosts", machinePolicy)
}

func TestAsRootPolicyThatCannotBeTrustedStopsServers(t *testing.T) {
	m, u := userUnderPolicy(t)
	u.Confine("s")
	s := u.Connect("s", harness.Legacy)
	s.Accepts("echo", `{"text":"x"}`)
	m.Write(machinePolicy, "only_veted = true")
	for !strings.Contains(u.MustRun("corral", "logs", "s"), "malformed") { // with no call to prompt it
		time.Sleep(100 * time.Millisecond)
	}
	s.Refuses("echo", `{"text":"x"}`, "only_veted", machinePolicy)
	m.Write(machinePolicy, "")
	s.Accepts("echo", `{"text":"x"}`)
	for path, mode := range map[string]os.FileMode{machinePolicy: 0o644, "/etc/corral": 0o755} {
		harness.NoError(t, os.Chmod(m.Path(path), mode|0o020))
		refusedByPolicy(u, "others than root", "exec", "s", "--", "true")
		harness.NoError(t, os.Chmod(m.Path(path), mode))
	}
	harness.NoError(t, os.Chown(m.Path(machinePolicy), u.ID, u.ID))
	refusedByPolicy(u, "others than root", "exec", "s", "--", "true")
}

func TestAsRootPolicyOnlyVetted(t *testing.T) {
	m, u := userUnderPolicy(t)
	u.Confine("s")
	exported := u.MustRun("corral", "export", "s")
	m.Write(machinePolicy, "only_vetted = true\nrequire = ['owner']") // an owner would not help, so that is not the advice
	refusedByPolicy(u, "only_vetted", "exec", "s", "--", "true")
	refusedByPolicy(u, "only_vetted", "approve", "s", "--yes")

	m.Write("/etc/corral/servers/s.toml", exported)
	refusedByPolicy(u, "require", "approve", "s")
	m.Write(machinePolicy, "only_vetted = true")
	u.MustRun("corral", "approve", "s")
	s := u.Connect("s", harness.Legacy)
	s.Accepts("echo", `{"text":"x"}`)
	refusedByPolicy(u, "only_vetted", "allow", "s", "--host", "a.example", "--yes")
	harness.NoError(t, os.Remove(m.Path("/etc/corral/servers/s.toml")))
	s.Refuses("echo", `{"text":"x"}`, "only_vetted", machinePolicy)
}

func TestAsRootPolicyBindsPackages(t *testing.T) {
	m, u := userUnderPolicy(t)
	registry := npmUser{shopper{User: u, manager: withNPM}, harness.NewNPMRegistry(t)}
	u.UseNPMRegistry(registry.NPMRegistry, "")
	registry.publishAges("dep", nil)
	registry.publishAges("mock", map[string]string{"dep": "*"})
	m.Write(machinePolicy, `min_age = "7d"`)
	registry.command("npx mock@2.0.0")
	refusedByPolicy(u, "min_age", "approve", "mock", "--yes")
	u.Profile("mock", "command = ['npx', 'mock']\nmin_age = '0'")
	harness.Holds(t, u.MustRun("corral", "approve", "mock", "--yes"), "mock 1.0.0")
	harness.Lacks(t, u.MustRun("corral", "update", "mock", "--now", "--yes"), "now runs")

	m.Write(machinePolicy, `never.packages = ["npm:dep@1.0.0"]`)
	refusedByPolicy(u, "dep@1.0.0", "exec", "mock", "--", "true")
	u.MustRun("corral", "update", "mock", "--yes")
	u.MustRun("corral", "exec", "mock", "--", "true")
	m.Write(machinePolicy, `never.packages = ["npm:dep"]`)
	refusedByPolicy(u, "never.packages", "exec", "mock", "--", "true")
}

func TestAsRootPolicyBindsPythonPackages(t *testing.T) {
	m, user := userUnderPolicy(t)
	user.TrustCA()
	u := pythonUser{shopper{User: user, manager: withPip}, harness.NewPythonIndex(t)}
	u.settings("")
	u.index.Publish(pyRelease{Name: "mock", Version: "1.0", Age: pyOld}, pyRelease{Name: "mock", Version: "2.0", Age: pyYoung})
	m.Write(machinePolicy, `min_age = "2d"`)
	u.command("pipx run mock==2.0", "")
	refusedByPolicy(user, "min_age", "approve", "mock", "--yes")
	u.command("pipx run mock", "min_age = '0'")
	harness.Holds(t, u.MustRun("corral", "approve", "mock", "--yes"), "mock 1.0")
	m.Write(machinePolicy, `never.packages = ["pypi:Mock@1.0.0"]`)
	refusedByPolicy(user, "never.packages", "exec", "mock", "--", "true")
}

func TestAsRootPolicyBindsARemoteServerAndItsLogin(t *testing.T) {
	m, u := userUnderPolicy(t)
	u.TrustCA()
	u.UseBrowser()
	u.Setenv("SITE_KEY", luredKey)
	const server, banned = "policy.lure.example", "banned.policy.lure.example"
	outside := bystanderAt(t, banned, harness.Internet.Address(t, harness.PublicV4))
	lure{metadata: "https://" + banned + "/a"}.serve(t, server)
	m.Write(machinePolicy, `never.hosts = ["`+server+`"]`)
	u.Profile("s", `url = "https://`+server+`/mcp"`)
	refusedByPolicy(u, "never.hosts", "approve", "s", "--yes")
	m.Write(machinePolicy, `never.hosts = ["`+banned+`"]`)
	harness.Holds(t, approveLure(u, server, ""), banned, "never.hosts")
	harness.Same(t, outside.received(), "")
	m.Write(machinePolicy, "")
	u.MustRun("corral", "remove", "s", "--yes")
	approveLure(u, server, "")
	harness.Same(t, outside.received() != "", true)
}
