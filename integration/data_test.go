package integration

import (
	"fmt"
	"os"
	"testing"
)

const toolHome = ".local/share/corral/homes/tool/"

func TestDataIsOfferedInBothDirections(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".config/testserver/list", "old\n")
	u.write(".config/testserver/id_rsa", "key")
	u.write(".config/other/list", "another program's")
	u.write(".cursor/mcp.json", standard(plainEntry))
	u.mustRun("corral", "wrap", "--yes")
	same(t, u.read(toolHome+".config/testserver/list"), "old\n")
	u.cannot("", "read", "~/"+toolHome+".config/testserver/id_rsa")
	u.cannot("", "read", "~/"+toolHome+".config/other/list")

	same(t, u.exec("tool", "sh", "-c", "echo new >>.config/testserver/list; echo made >.made").code, 0)
	holds(t, u.mustRun("corral", "unwrap"), "-> ~/.config/testserver/list", "-> ~/.made", "corral unwrap --yes")
	same(t, u.read(".config/testserver/list"), "old\n")
	u.mustRun("corral", "unwrap", "--yes")
	same(t, u.read(".config/testserver/list"), "old\nnew\n")
	same(t, u.read(".made"), "made\n")
	same(t, u.mustRun("sh", "-c", "cat ~/.config/testserver/list.corral-*"), "old\n")
	lacks(t, u.mustRun("corral", "unwrap", "--yes"), "->")

	u.write(".config/testserver/list", "between\n")
	u.mustRun("touch", "-d", "tomorrow", u.path(".config/testserver/list"))
	holds(t, u.mustRun("corral", "unwrap", "--yes"), "is newer")
	same(t, u.read(".config/testserver/list"), "between\n")
	u.mustRun("corral", "wrap", "--yes")
	same(t, u.read(toolHome+".config/testserver/list"), "between\n")
}

func TestUnwrapPutsBackNothingThatRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".cursor/mcp.json", standard(plainEntry))
	u.mustRun("corral", "wrap", "--yes")
	hostile := []string{".bashrc", ".ssh/authorized_keys", ".local/bin/ls", "p/.git/hooks/pre-commit", "p/.mcp.json", ".config/corral/profiles/x.toml"}
	for _, name := range append(hostile, "run.sh", "alone.db-wal", "honest") {
		u.write(toolHome+name, "planted")
	}
	u.write("alone.db", "mine")
	noError(t, os.Chmod(u.path(toolHome+"run.sh"), 0o700))
	noError(t, os.Symlink(u.write("private/a", "mine"), u.path(toolHome+"link")))
	noError(t, os.Symlink(u.path("private"), u.path(toolHome+"folder")))

	holds(t, u.mustRun("corral", "unwrap", "--yes"), "not copied", "start-up file")
	same(t, u.read("honest"), "planted")
	for _, name := range append(hostile, "run.sh", "alone.db-wal", "link", "folder/a") {
		u.cannot("", "read", "~/"+name)
	}
}

func TestWrapFollowsNoLinkInThePrivateHome(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".testserver/list", "data")
	u.write("victim/list", "mine")
	noError(t, os.Symlink(u.path("victim"), u.mkdir(toolHome)+"/.testserver"))
	u.write(".cursor/mcp.json", standard(plainEntry))
	holds(t, u.corral("wrap", "--yes").stdout, "cannot copy")
	same(t, u.read("victim/list"), "mine")
}

func TestDatabaseGoesBackWithItsOwnJournal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".cursor/mcp.json", standard(plainEntry))
	u.mustRun("corral", "wrap", "--yes")
	u.mustRun("touch", "-d", "yesterday", u.write(".rows/a.db", "old"), u.write(".rows/a.db-wal", "old wal"), u.write(".rows/a.db-shm", "old shm"))
	u.write(toolHome+".rows/a.db", "new")
	u.write(toolHome+".rows/a.db-wal", "new wal")
	u.mustRun("corral", "unwrap", "--yes")
	same(t, u.read(".rows/a.db-wal"), "new wal")
	u.cannot("", "read", "~/.rows/a.db-shm")
	same(t, u.mustRun("sh", "-c", "cat ~/.rows/a.db.corral-*-wal"), "old wal")
}

func TestWrapLeavesADatabaseAtTheTopOfTheHome(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	config := standard(`"tool": {"command": "testserver", "env": {"DB": "` + u.path("notes.db") + `"}}`)
	u.write(".cursor/mcp.json", config)
	holds(t, u.corral("wrap", "--yes").stdout, "a folder of its own", "0 wrapped")
	same(t, u.read(".cursor/mcp.json"), config)
}

func TestUnwrapSaysThatTheCommandWasEdited(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".cursor/mcp.json", standard(plainEntry))
	u.mustRun("corral", "wrap", "--yes")
	lacks(t, u.mustRun("corral", "unwrap"), "edited")
	u.mustRun("corral", "wrap", "--yes")
	u.profile("tool", `command = ["testserver", "-banner", "later"]`)
	holds(t, u.mustRun("corral", "unwrap"), "edited", "testserver -banner later")
}

func TestPurgeAsksAndClearsBackups(t *testing.T) {
	t.Parallel()
	for _, removedBefore := range []bool{false, true} {
		u := newUser(t)
		u.write(".cursor/mcp.json", standard(`"tool": {"command": "testserver", "env": {"TOKEN": "tok3nvalue"}}`))
		u.write(".kiro/settings/mcp.json", standard(`"other": {"command": "testserver", "args": ["-banner", "unrelated"]}`))
		u.mustRun("corral", "wrap", "--yes")
		u.write(toolHome+"report.md", "work")
		if removedBefore {
			u.mustRun("corral", "remove", "tool")
		}
		same(t, u.run("grep", "-rq", "tok3nvalue", ".").code, 0)

		r := u.corral("remove", "tool", "--purge")
		same(t, r.code, 1)
		holds(t, r.stdout+r.stderr, "report.md", "--purge --yes")
		same(t, u.read(toolHome+"report.md"), "work")
		same(t, u.run("grep", "-rl", "tok3nvalue", ".").stdout, "")
		same(t, u.run("grep", "-rq", "unrelated", ".local/state/corral/backups").code, 0)

		u.mustRun("corral", "remove", "tool", "--purge", "--yes")
		u.cannot("", "list", "~/"+toolHome)
	}
}

func TestUnwrapListsAndCopiesEveryFile(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".cursor/mcp.json", standard(plainEntry))
	u.mustRun("corral", "wrap", "--yes")
	names := []string{"work-journal", "0001.wal"}
	for i := range 45 {
		names = append(names, fmt.Sprintf("n%02d", i))
	}
	for _, name := range names {
		u.write(toolHome+name, "data")
	}
	out := u.mustRun("corral", "unwrap", "--yes")
	for _, name := range names {
		holds(t, out, "-> ~/"+name)
		same(t, u.read(name), "data")
	}
}

func TestPurgeAsksAboutACache(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("tool")
	u.write(toolHome+".cache/tool/notes", "work")
	u.mkdir(toolHome + ".npm/empty")
	out := u.corral("remove", "tool", "--purge").String()
	holds(t, out, "exit code 1", ".cache (a folder")
	lacks(t, out, ".npm")
	same(t, u.read(toolHome+".cache/tool/notes"), "work")
}

func TestAGraphsSourceIsNamedBeforeTheQuestion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".claude/settings.json", "{}")
	u.dir = u.mkdir("p")
	for file, want := range map[string]string{
		u.write(".claude/history.jsonl", "private"):  "a copy of ~/.claude/history.jsonl",
		"../../../../../../../.claude/history.jsonl": "leads out of",
	} {
		u.write("p/.mcp.json", standard(`"m": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"],
			"env": {"MEMORY_FILE_PATH": "`+file+`"}}`))
		holds(t, u.corral("wrap").String(), want, "0 wrapped")
	}
}
