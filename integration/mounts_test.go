package integration

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestPinnedFoldersAreNoBoundary(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/a/b/private/key", "secret")
	u.write("p/c/vendor/x", "")
	u.write("p/a/b/file", "text")
	u.mkdir("p/free")
	u.confine("s", "[files]", `write = ["~/p"]`, `deny = ["~/p/a/b/private"]`, `read = ["~/p/c/vendor"]`)
	u.can("s", "rename", "~/p/a/b/file", "~/p/c/file")
	u.can("s", "rename", "~/p/c/file", "~/p/file")
	u.can("s", "link", "~/p/file", "~/p/a/file")
	u.can("s", "rename", "~/p/free", "~/p/a/b/free")
	same(t, u.read("p/a/file"), "text")
	for _, dir := range []string{"~/p/a", "~/p/a/b", "~/p/c"} {
		holds(t, u.cannot("s", "rename", dir, "~/p/moved"), "busy")
		holds(t, u.cannot("s", "remove", dir), "busy")
	}
	u.cannot("s", "read", "~/p/a/b/private/key")
	u.cannot("s", "read", "~/p/../p/a/b/private/key")
	u.can("", "rename", "~/p/a", "~/p/moved")
}

const privateHome = ".local/share/corral/homes/s"

// inPrivateHome lists all that the private home of "s" holds.
func (u *user) inPrivateHome() string {
	u.t.Helper()
	paths := strings.Fields(u.mustRun("find", u.path(privateHome), "-mindepth", "1", "-printf", "%P\n"))
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

// hold starts a sandbox of "s" that runs a script at each line of its input.
func (u *user) hold(script string) *rawSession {
	u.t.Helper()
	s := u.startCommand("corral", "exec", "s", "--", "sh", "-c", "echo; while read -r _; do "+script+"; done")
	s.receive()
	return s
}

func TestMountPointsLeaveNoGhosts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("todo.txt", "milk")
	u.write("docs/a", "text")
	u.write(".config/tool/real", "text")
	noError(t, os.Symlink(".config/tool/real", u.path(".toolrc")))
	u.confine("s", "[files]", `write = ["~"]`, `read = ["~/.toolrc"]`)
	same(t, u.can("s", "read", "~/.toolrc"), "text")
	same(t, u.inPrivateHome(), "")

	same(t, u.exec("s", "sh", "-c", "touch .config/mine; mkdir .empty").code, 0)
	const own = ".config .config/mine .empty"
	same(t, u.inPrivateHome(), own)

	crashed := u.hold("true")
	noError(t, crashed.cmd.Process.Kill())
	crashed.wait()
	holds(t, u.inPrivateHome(), "todo.txt")
	noError(t, os.Remove(u.path("todo.txt")))
	same(t, u.exec("s", "ls").stdout, "docs\n")
	same(t, u.inPrivateHome(), own)
}

func TestMountPointsOfALiveInstance(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("src/one/a", "one")
	u.write("src/two/a", "two")
	u.confine("s", "[files]", `workspace = { under = ["~/src"], write = true }`)
	u.dir = u.path("src/one")
	one := u.hold("cat ~/src/one/a; echo")
	u.can("s", "write", "~/src/one/b")
	u.dir = u.path("src/two")
	holds(t, u.cannot("s", "write", "~/src/one/b"), "permission denied")
	same(t, u.inPrivateHome(), "src src/one")
	one.send("")
	same(t, strings.TrimSpace(one.receive()), "one")

	// Each of these needs a folder inside the other's mount point.
	u.dir = u.path("src")
	whole := u.hold("cat ~/src/two/a; echo")
	one.closeStdin()
	one.wait()
	u.dir = u.path("src/two")
	same(t, u.can("s", "read", "a"), "two")
	whole.send("")
	same(t, strings.TrimSpace(whole.receive()), "two")
	whole.closeStdin()
	whole.wait()
	u.dir = u.path("src")
	whole = u.hold("true")
	u.dir = u.path("src/two")
	same(t, u.can("s", "read", "a"), "two")
	whole.closeStdin()
	whole.wait()
	same(t, u.inPrivateHome(), "")
}

func TestMountPointsAreRemovedThroughNoLink(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("a/b/file", "text")
	u.write("victim/b/file", "")
	u.confine("s", `files.read = ["~/a/b/file"]`)
	same(t, u.exec("s", "sh", "-c", "mv a moved && ln -s "+u.path("victim")+" a").code, 0)
	same(t, u.read("victim/b/file"), "")
	same(t, u.can("s", "read", "~/a/b/file"), "text")
}

func TestUnlistedMountPointsAreClearedOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("docs/a", "text")
	u.write(privateHome+"/todo.txt", "")
	u.mkdir(privateHome + "/old")
	u.write(privateHome+"/.lock", "")
	u.write(privateHome+"/data", "mine")
	u.confine("s", `files.write = ["~"]`)
	same(t, u.exec("s", "sh", "-c", "umask 077; ls; touch new").stdout, "data\ndocs\n")
	same(t, u.exec("s", "ls", "-A").stdout, ".lock\ndata\ndocs\nnew\n")
}

// ownSpareFolders begins a script in a mount namespace, and keeps it from the machine's /tmp and /run/user.
const ownSpareFolders = `set -e; mount -t tmpfs none /tmp; [ ! -d /run/user ] || mount -t tmpfs none /run/user
`

const homeOnTmpfs = `cp -a ~ /tmp/copy; mount -t tmpfs -o size=64m,nr_inodes=4k none ~; cp -a /tmp/copy/. ~; cd /; cd; `

// badDisks each leave the home on a disk that takes nothing new.
var badDisks = map[string]string{
	"no blocks": homeOnTmpfs + `cat /dev/zero >.fill || true`,
	"no inodes": homeOnTmpfs + `mkdir .fill; (cd .fill; seq 4096 | xargs touch 2>/dev/null || true)`,
	"read-only": `mount --bind ~ ~; mount -o remount,bind,ro ~; cd /; cd`,
}

func (u *user) onDisk(disk, script string) string {
	u.t.Helper()
	return u.mustRun("unshare", "--map-root-user", "--mount", "sh", "-c", ownSpareFolders+disk+"\n"+script)
}

func TestServersStartOnABadDisk(t *testing.T) {
	t.Parallel()
	for name, disk := range badDisks {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write(".config/tool/rc", "granted ")
			u.write("docs/a", "docs ")
			u.write("requests", callLine(1, "echo", `{"text":"alive"}`)+"\n")
			u.confine("s", `files.read = ["~/docs", "~/.config/tool/rc"]`)
			same(t, u.exec("s", "sh", "-c", "printf 'state ' >.config/state; ln -s .config/state link; mkdir db; printf db >db/x").code, 0)
			out := u.onDisk(disk, `corral exec s -- sh -c 'cat docs/a .config/tool/rc link db/x; touch new || echo " refused"'
corral run s <requests; echo "left: $(ls /tmp/corral-0)."`)
			holds(t, out, "docs granted state db refused\n", `"text":"alive"`, "left: .")
		})
	}
}

func TestWritesLandWhenOnlyTheStateDiskIsFull(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("docs/a", "text")
	u.confine("s", `files.write = ["~/docs"]`)
	u.can("s", "mkdir", "~/db")
	const disk = `mount -t tmpfs -o size=4k none ~/.local/state/corral/run; mount -t tmpfs none /run; mkdir -p /run/user/0`
	u.onDisk(disk, `corral exec s -- sh -c 'printf row >db/x; printf new >docs/a'; test -d /run/user/0/corral`)
	same(t, u.read(privateHome+"/db/x")+u.read("docs/a"), "rownew")
	holds(t, u.mustRun("corral", "logs", "s"), "full or read-only")
}

func TestSpareFolderIsPrivate(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	u.profile("in", "command = [\"testserver\"]\nfiles.read = [\"/tmp/corral-0\"]")
	holds(t, u.onDisk(badDisks["read-only"], `mkdir -m 777 /tmp/corral-0; corral exec s -- true 2>&1 || true`), "yours alone")
	const granted = `mkdir -m 700 /tmp/corral-0; corral approve in --yes 2>&1 && corral exec in -- echo reached 2>&1 || true`
	out := u.onDisk("", granted)
	holds(t, out, "corral's own")
	lacks(t, out, "reached")
}

func TestInstalledPackageStartsOnABadDisk(t *testing.T) {
	t.Parallel()
	s := newShopper(t, withNPM, "")
	s.publish("1.0.0")
	s.want("")
	s.approve("mock")
	s.write("requests", callLine(1, "report", "{}")+"\n")
	for _, disk := range badDisks {
		holds(t, s.onDisk(disk, "corral run mock <requests"), "1.0.0")
	}
}
