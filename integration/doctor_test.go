package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDoctorReportsEachLayer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	report := u.mustRun("corral", "doctor")
	for _, layer := range strings.Fields("launch namespaces privileges mounts seccomp network Landlock observer limits profile") {
		holds(t, report, "ok    "+layer)
	}
	t.Log(report)
	holds(t, u.can("", "listener", "corral", "doctor"), "note  observer", "seccomp listener")

	u.profile("changed", "command = [\"cat\"]")
	u.profile("typo", "comand = []")
	noError(t, os.Chmod(u.path(".local/state/corral/approvals/s.json"), 0o644))
	u.write(".cursor/mcp.json", `{"mcpServers":{"a":{"command":"/gone/corral","args":["run","s"]},"b":{"command":"corral","args":["run","absent"]}}}`)
	r := u.corral("doctor")
	same(t, r.code, 1)
	holds(t, r.stdout, `"changed" is not approved`, `unknown key "comand"`, "chmod go-rwx", `"/gone/corral", which is missing`, `"absent", which is not there`)
}

// Each obstacle is put up in namespaces of the test's own.
func TestDoctorAndRunNameTheObstacle(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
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
		doctor, run := u.run("sh", "-c", setUp+" corral doctor"), u.run("sh", "-c", setUp+" corral run s")
		holds(t, doctor.String(), "exit code 1", "FAIL", want)
		holds(t, run.String(), "exit code 125", want, "\nhint: ")
		if strings.Contains(want, "AppArmor") {
			holds(t, doctor.stdout, fmt.Sprintf(" %q flags=(unconfined) {\n  userns,", binary("corral")), "sudo apparmor_parser -r")
		}
	}
	u.profile("package", `command = ["npx", "-y", "a@1.0.0"]`)
	noexec := fmt.Sprintf(inside, "mount -t tmpfs -o noexec,mode=700 none .local/share/corral")
	for _, command := range []string{" corral doctor", " corral approve package --yes"} {
		holds(t, u.run("sh", "-c", noexec+command).String(), "exit code 1", "is mounted noexec", "XDG_DATA_HOME")
	}
}

func TestReplacingTheBinary(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	corral := filepath.Join(u.mkdir("bin"), "corral")
	noError(t, copyProgram(binary("corral"), corral))
	u.profile("s", `command = ["testserver"]`)
	u.mustRun(corral, "approve", "s", "--yes")
	s := u.connectTo(legacy, corral, "run", "s")
	u.mustRun("sh", "-c", `cp "$0" new && echo another build >>new && mv new "$0"`, corral)

	addr := internet.address(t, publicV4)
	internet.register("upgrade.example", addr)
	l := internet.listen(t, addr, 7000)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			conn.Close()
		}
	}()
	u.mustRun(corral, "allow", "s", "--host", "upgrade.example:7000", "--yes")
	eventually(t, "the old process takes the new host", func() bool {
		_, failed := s.call("try", `{"act":"connect","args":["tcp","upgrade.example:7000"]}`)
		return !failed
	})
	same(t, u.connectTo(legacy, corral, "run", "s").accepts("echo", `{"text":"a"}`), s.accepts("echo", `{"text":"a"}`))
}

func TestNewerRecordsAreLeftAlone(t *testing.T) {
	t.Parallel()
	const newer = `{"format": 2, "data": "of another shape"}` + "\n"
	for _, record := range []string{"approvals/s.json", "pins/s.json"} {
		u := newUser(t)
		u.confine("s")
		u.write(".local/state/corral/"+record, newer)
		for _, command := range [][]string{{"approve", "s", "--yes"}, {"doctor"}} {
			holds(t, u.corral(command...).String(), "exit code 1", record, "format 2")
		}
		u.corral("run", "s")
		u.corral("allow", "s", "--host", "a.example", "--yes")
		same(t, u.read(".local/state/corral/"+record), newer)
	}
}
