package integration

import (
	"os"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestPinnedFoldersAreNoBoundary(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("p/a/b/private/key", "secret")
	u.Write("p/c/vendor/x", "")
	u.Write("p/a/b/file", "text")
	u.Mkdir("p/free")
	u.Confine("s", "[files]", `write = ["~/p"]`, `deny = ["~/p/a/b/private"]`, `read = ["~/p/c/vendor"]`)
	u.Can("s", "rename", "~/p/a/b/file", "~/p/c/file")
	u.Can("s", "rename", "~/p/c/file", "~/p/file")
	u.Can("s", "link", "~/p/file", "~/p/a/file")
	u.Can("s", "rename", "~/p/free", "~/p/a/b/free")
	harness.Same(t, u.Read("p/a/file"), "text")
	for _, dir := range []string{"~/p/a", "~/p/a/b", "~/p/c"} {
		harness.Holds(t, u.Cannot("s", "rename", dir, "~/p/moved"), "busy")
		harness.Holds(t, u.Cannot("s", "remove", dir), "busy")
	}
	u.Cannot("s", "read", "~/p/a/b/private/key")
	u.Cannot("s", "read", "~/p/../p/a/b/private/key")
	u.Can("", "rename", "~/p/a", "~/p/moved")
}

const privateHome = ".local/share/corral/homes/s"

// inPrivateHome lists all that the private home of "s" holds.
func inPrivateHome(u *harness.User) string {
	u.T.Helper()
	paths := strings.Fields(u.MustRun("find", u.Path(privateHome), "-mindepth", "1", "-printf", "%P\n"))
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

// hold starts a sandbox of "s" that runs a script at each line of its input.
func hold(u *harness.User, script string) *harness.RawSession {
	u.T.Helper()
	s := u.StartCommand("corral", "exec", "s", "--", "sh", "-c", "echo; while read -r _; do "+script+"; done")
	s.Receive()
	return s
}

func TestMountPointsLeaveNoGhosts(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("todo.txt", "milk")
	u.Write("docs/a", "text")
	u.Write(".config/tool/real", "text")
	harness.NoError(t, os.Symlink(".config/tool/real", u.Path(".toolrc")))
	u.Confine("s", "[files]", `write = ["~"]`, `read = ["~/.toolrc"]`)
	harness.Same(t, u.Can("s", "read", "~/.toolrc"), "text")
	harness.Same(t, inPrivateHome(u), "")

	harness.Same(t, u.Exec("s", "sh", "-c", "touch .config/mine; mkdir .empty").Code, 0)
	const own = ".config .config/mine .empty"
	harness.Same(t, inPrivateHome(u), own)

	crashed := hold(u, "true")
	harness.NoError(t, crashed.Cmd.Process.Kill())
	crashed.Wait()
	harness.Holds(t, inPrivateHome(u), "todo.txt")
	harness.NoError(t, os.Remove(u.Path("todo.txt")))
	harness.Same(t, u.Exec("s", "ls").Stdout, "docs\n")
	harness.Same(t, inPrivateHome(u), own)
}

func TestMountPointsOfALiveInstance(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("src/one/a", "one")
	u.Write("src/two/a", "two")
	u.Confine("s", "[files]", `workspace = { under = ["~/src"], write = true }`)
	u.Dir = u.Path("src/one")
	one := hold(u, "cat ~/src/one/a; echo")
	u.Can("s", "write", "~/src/one/b")
	u.Dir = u.Path("src/two")
	harness.Holds(t, u.Cannot("s", "write", "~/src/one/b"), "permission denied")
	harness.Same(t, inPrivateHome(u), "src src/one")
	one.Send("")
	harness.Same(t, strings.TrimSpace(one.Receive()), "one")

	// Each of these needs a folder inside the other's mount point.
	u.Dir = u.Path("src")
	whole := hold(u, "cat ~/src/two/a; echo")
	one.CloseStdin()
	one.Wait()
	u.Dir = u.Path("src/two")
	harness.Same(t, u.Can("s", "read", "a"), "two")
	whole.Send("")
	harness.Same(t, strings.TrimSpace(whole.Receive()), "two")
	whole.CloseStdin()
	whole.Wait()
	u.Dir = u.Path("src")
	whole = hold(u, "true")
	u.Dir = u.Path("src/two")
	harness.Same(t, u.Can("s", "read", "a"), "two")
	whole.CloseStdin()
	whole.Wait()
	harness.Same(t, inPrivateHome(u), "")
}

func TestMountPointsAreRemovedThroughNoLink(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("a/b/file", "text")
	u.Write("victim/b/file", "")
	u.Confine("s", `files.read = ["~/a/b/file"]`)
	harness.Same(t, u.Exec("s", "sh", "-c", "mv a moved && ln -s "+u.Path("victim")+" a").Code, 0)
	harness.Same(t, u.Read("victim/b/file"), "")
	harness.Same(t, u.Can("s", "read", "~/a/b/file"), "text")
}

func TestUnlistedMountPointsAreClearedOnce(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("docs/a", "text")
	u.Write(privateHome+"/todo.txt", "")
	u.Mkdir(privateHome + "/old")
	u.Write(privateHome+"/.lock", "")
	u.Write(privateHome+"/data", "mine")
	u.Confine("s", `files.write = ["~"]`)
	harness.Same(t, u.Exec("s", "sh", "-c", "umask 077; ls; touch new").Stdout, "data\ndocs\n")
	harness.Same(t, u.Exec("s", "ls", "-A").Stdout, ".lock\ndata\ndocs\nnew\n")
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

func onDisk(u *harness.User, disk, script string) string {
	u.T.Helper()
	return u.MustRun("unshare", "--map-root-user", "--mount", "sh", "-c", ownSpareFolders+disk+"\n"+script)
}

func TestServersStartOnABadDisk(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	for name, disk := range badDisks {
		t.Run(name, func(t *testing.T) {
			u := harness.NewUser(t)
			u.Write(".config/tool/rc", "granted ")
			u.Write("docs/a", "docs ")
			u.Write("requests", harness.CallLine(1, "echo", `{"text":"alive"}`)+"\n")
			u.Confine("s", `files.read = ["~/docs", "~/.config/tool/rc"]`)
			harness.Same(t, u.Exec("s", "sh", "-c", "printf 'state ' >.config/state; ln -s .config/state link; mkdir db; printf db >db/x").Code, 0)
			out := onDisk(u, disk, `corral exec s -- sh -c 'cat docs/a .config/tool/rc link db/x; touch new || echo " refused"'
corral run s <requests; echo "left: $(ls /tmp/corral-0)."`)
			harness.Holds(t, out, "docs granted state db refused\n", `"text":"alive"`, "left: .")
		})
	}
}

func TestWritesLandWhenOnlyTheStateDiskIsFull(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("docs/a", "text")
	u.Confine("s", `files.write = ["~/docs"]`)
	u.Can("s", "mkdir", "~/db")
	const disk = `mount -t tmpfs -o size=4k none ~/.local/state/corral/run; mount -t tmpfs none /run; mkdir -p /run/user/0`
	onDisk(u, disk, `corral exec s -- sh -c 'printf row >db/x; printf new >docs/a'; test -d /run/user/0/corral`)
	harness.Same(t, u.Read(privateHome+"/db/x")+u.Read("docs/a"), "rownew")
	harness.Holds(t, u.MustRun("corral", "logs", "s"), "full or read-only")
}

func TestSpareFolderIsPrivate(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	u.Profile("in", "command = [\"testserver\"]\nfiles.read = [\"/tmp/corral-0\"]")
	harness.Holds(t, onDisk(u, badDisks["read-only"], `mkdir -m 777 /tmp/corral-0; corral exec s -- true 2>&1 || true`), "yours alone")
	const granted = `mkdir -m 700 /tmp/corral-0; corral approve in --yes 2>&1 && corral exec in -- echo reached 2>&1 || true`
	out := onDisk(u, "", granted)
	harness.Holds(t, out, "corral's own")
	harness.Lacks(t, out, "reached")
}

func TestInstalledPackageStartsOnABadDisk(t *testing.T) {
	t.Parallel()
	s := newShopper(t, withNPM, "")
	s.publish("1.0.0")
	s.want("")
	s.Approve("mock")
	s.Write("requests", harness.CallLine(1, "report", "{}")+"\n")
	for _, disk := range badDisks {
		harness.Holds(t, onDisk(s.User, disk, "corral run mock <requests"), "1.0.0")
	}
}
