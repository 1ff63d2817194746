package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestDoctorReportsEachLayer(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	report := u.MustRun("corral", "doctor")
	for _, layer := range strings.Fields("launch namespaces privileges mounts seccomp network Landlock observer limits profile") {
		harness.Holds(t, report, "ok    "+layer)
	}
	t.Log(report)
	harness.Holds(t, u.Can("", "listener", "corral", "doctor"), "note  observer", "seccomp listener")

	u.Profile("changed", "command = [\"cat\"]")
	u.Profile("typo", "comand = []")
	harness.NoError(t, os.Chmod(u.Path(".local/state/corral/approvals/s.json"), 0o644))
	u.Write(".cursor/mcp.json", `{"mcpServers":{"a":{"command":"/gone/corral","args":["run","s"]},"b":{"command":"corral","args":["run","absent"]}}}`)
	r := u.Corral("doctor")
	harness.Same(t, r.Code, 1)
	harness.Holds(t, r.Stdout, `"changed" is not approved`, `unknown key "comand"`, "chmod go-rwx", `"/gone/corral", which is missing`, `"absent", which is not there`)
}

// Each obstacle is put up in namespaces of the test's own.
func TestDoctorAndRunNameTheObstacle(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	const inside = `unshare --map-root-user --mount sh -c '%s && exec "$@"' sh`
	for setUp, want := range map[string]string{
		fmt.Sprintf(inside, "echo 0 >/proc/sys/user/max_user_namespaces"): "sysctl user.max_user_namespaces",
		fmt.Sprintf(inside, "echo 0 >/proc/sys/user/max_net_namespaces"):  "sysctl user.max_net_namespaces",
		fmt.Sprintf(inside, "mount --bind /dev/null /proc/uptime"):        "systempaths=unconfined",
		"testserver try forbid user-namespaces":                           "Docker's default profile",
		"testserver try forbid landlock":                                  "no Landlock",
		// As on Ubuntu, the setting is on and a later step fails.
		fmt.Sprintf(inside, "mount -t tmpfs none /proc/sys/kernel && echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns"): "AppArmor restricts",
	} {
		doctor, run := u.Run("sh", "-c", setUp+" corral doctor"), u.Run("sh", "-c", setUp+" corral run s")
		harness.Holds(t, doctor.String(), "exit code 1", "FAIL", want)
		harness.Holds(t, run.String(), "exit code 125", want, "\nhint: ")
		if strings.Contains(want, "AppArmor") {
			harness.Holds(t, doctor.Stdout, fmt.Sprintf(" %q flags=(unconfined) {\n  userns,", harness.Binary("corral")), "sudo apparmor_parser -r")
		}
	}
	u.Profile("package", `command = ["npx", "-y", "a@1.0.0"]`)
	noexec := fmt.Sprintf(inside, "mount -t tmpfs -o noexec,mode=700 none .local/share/corral")
	for _, command := range []string{" corral doctor", " corral approve package --yes"} {
		harness.Holds(t, u.Run("sh", "-c", noexec+command).String(), "exit code 1", "is mounted noexec", "XDG_DATA_HOME")
	}
}

func TestReplacingTheBinary(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	corral := filepath.Join(u.Mkdir("bin"), "corral")
	harness.NoError(t, harness.CopyProgram(harness.Binary("corral"), corral))
	u.Profile("s", `command = ["testserver"]`)
	u.MustRun(corral, "approve", "s", "--yes")
	s := u.ConnectTo(harness.Legacy, corral, "run", "s")
	u.MustRun("sh", "-c", `cp "$0" new && echo another build >>new && mv new "$0"`, corral)

	addr := harness.Internet.Address(t, harness.PublicV4)
	harness.Internet.Register("upgrade.example", addr)
	l := harness.Internet.Listen(t, addr, 7000)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			conn.Close()
		}
	}()
	u.MustRun(corral, "allow", "s", "--host", "upgrade.example:7000", "--yes")
	harness.Eventually(t, "the old process takes the new host", func() bool {
		_, failed := s.Call("try", `{"act":"connect","args":["tcp","upgrade.example:7000"]}`)
		return !failed
	})
	harness.Same(t, u.ConnectTo(harness.Legacy, corral, "run", "s").Accepts("echo", `{"text":"a"}`), s.Accepts("echo", `{"text":"a"}`))
}

func TestNewerRecordsAreLeftAlone(t *testing.T) {
	t.Parallel()
	const newer = `{"format": 2, "data": "of another shape"}` + "\n"
	for _, record := range []string{"approvals/s.json", "pins/s.json"} {
		u := harness.NewUser(t)
		u.Confine("s")
		u.Write(".local/state/corral/"+record, newer)
		for _, command := range [][]string{{"approve", "s", "--yes"}, {"doctor"}} {
			harness.Holds(t, u.Corral(command...).String(), "exit code 1", record, "format 2")
		}
		u.Corral("run", "s")
		u.Corral("allow", "s", "--host", "a.example", "--yes")
		harness.Same(t, u.Read(".local/state/corral/"+record), newer)
	}
}
