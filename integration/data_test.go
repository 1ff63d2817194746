package integration

import (
	"fmt"
	"os"
	"testing"

	"corral/integration/harness"
)

const toolHome = ".local/share/corral/homes/tool/"

func TestDataIsOfferedInBothDirections(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".config/testserver/list", "old\n")
	u.Write(".config/testserver/id_rsa", "key")
	u.Write(".config/other/list", "another program's")
	u.Write(".cursor/mcp.json", standard(plainEntry))
	u.MustRun("corral", "wrap", "--yes")
	harness.Same(t, u.Read(toolHome+".config/testserver/list"), "old\n")
	u.Cannot("", "read", "~/"+toolHome+".config/testserver/id_rsa")
	u.Cannot("", "read", "~/"+toolHome+".config/other/list")

	harness.Same(t, u.Exec("tool", "sh", "-c", "echo new >>.config/testserver/list; echo made >.made").Code, 0)
	harness.Holds(t, u.MustRun("corral", "unwrap"), "-> ~/.config/testserver/list", "-> ~/.made", "corral unwrap --yes")
	harness.Same(t, u.Read(".config/testserver/list"), "old\n")
	u.MustRun("corral", "unwrap", "--yes")
	harness.Same(t, u.Read(".config/testserver/list"), "old\nnew\n")
	harness.Same(t, u.Read(".made"), "made\n")
	harness.Same(t, u.MustRun("sh", "-c", "cat ~/.config/testserver/list.corral-*"), "old\n")
	harness.Lacks(t, u.MustRun("corral", "unwrap", "--yes"), "->")

	u.Write(".config/testserver/list", "between\n")
	u.MustRun("touch", "-d", "tomorrow", u.Path(".config/testserver/list"))
	harness.Holds(t, u.MustRun("corral", "unwrap", "--yes"), "is newer")
	harness.Same(t, u.Read(".config/testserver/list"), "between\n")
	u.MustRun("corral", "wrap", "--yes")
	harness.Same(t, u.Read(toolHome+".config/testserver/list"), "between\n")
}

func TestUnwrapPutsBackNothingThatRuns(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".cursor/mcp.json", standard(plainEntry))
	u.MustRun("corral", "wrap", "--yes")
	hostile := []string{".bashrc", ".ssh/authorized_keys", ".local/bin/ls", "p/.git/hooks/pre-commit", "p/.mcp.json", ".config/corral/profiles/x.toml"}
	for _, name := range append(hostile, "run.sh", "alone.db-wal", "honest") {
		u.Write(toolHome+name, "planted")
	}
	u.Write("alone.db", "mine")
	harness.NoError(t, os.Chmod(u.Path(toolHome+"run.sh"), 0o700))
	harness.NoError(t, os.Symlink(u.Write("private/a", "mine"), u.Path(toolHome+"link")))
	harness.NoError(t, os.Symlink(u.Path("private"), u.Path(toolHome+"folder")))

	harness.Holds(t, u.MustRun("corral", "unwrap", "--yes"), "not copied", "start-up file")
	harness.Same(t, u.Read("honest"), "planted")
	for _, name := range append(hostile, "run.sh", "alone.db-wal", "link", "folder/a") {
		u.Cannot("", "read", "~/"+name)
	}
}

func TestWrapFollowsNoLinkInThePrivateHome(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".testserver/list", "data")
	u.Write("victim/list", "mine")
	harness.NoError(t, os.Symlink(u.Path("victim"), u.Mkdir(toolHome)+"/.testserver"))
	u.Write(".cursor/mcp.json", standard(plainEntry))
	harness.Holds(t, u.Corral("wrap", "--yes").Stdout, "cannot copy")
	harness.Same(t, u.Read("victim/list"), "mine")
}

func TestDatabaseGoesBackWithItsOwnJournal(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".cursor/mcp.json", standard(plainEntry))
	u.MustRun("corral", "wrap", "--yes")
	u.MustRun("touch", "-d", "yesterday", u.Write(".rows/a.db", "old"), u.Write(".rows/a.db-wal", "old wal"), u.Write(".rows/a.db-shm", "old shm"))
	u.Write(toolHome+".rows/a.db", "new")
	u.Write(toolHome+".rows/a.db-wal", "new wal")
	u.MustRun("corral", "unwrap", "--yes")
	harness.Same(t, u.Read(".rows/a.db-wal"), "new wal")
	u.Cannot("", "read", "~/.rows/a.db-shm")
	harness.Same(t, u.MustRun("sh", "-c", "cat ~/.rows/a.db.corral-*-wal"), "old wal")
}

func TestWrapLeavesADatabaseAtTheTopOfTheHome(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	config := standard(`"tool": {"command": "testserver", "env": {"DB": "` + u.Path("notes.db") + `"}}`)
	u.Write(".cursor/mcp.json", config)
	harness.Holds(t, u.Corral("wrap", "--yes").Stdout, "a folder of its own", "0 wrapped")
	harness.Same(t, u.Read(".cursor/mcp.json"), config)
}

func TestUnwrapSaysThatTheCommandWasEdited(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".cursor/mcp.json", standard(plainEntry))
	u.MustRun("corral", "wrap", "--yes")
	harness.Lacks(t, u.MustRun("corral", "unwrap"), "edited")
	u.MustRun("corral", "wrap", "--yes")
	u.Profile("tool", `command = ["testserver", "-banner", "later"]`)
	harness.Holds(t, u.MustRun("corral", "unwrap"), "edited", "testserver -banner later")
}

func TestPurgeAsksAndClearsBackups(t *testing.T) {
	t.Parallel()
	for _, removedBefore := range []bool{false, true} {
		u := harness.NewUser(t)
		u.Write(".cursor/mcp.json", standard(`"tool": {"command": "testserver", "env": {"TOKEN": "tok3nvalue"}}`))
		u.Write(".kiro/settings/mcp.json", standard(`"other": {"command": "testserver", "args": ["-banner", "unrelated"]}`))
		u.MustRun("corral", "wrap", "--yes")
		u.Write(toolHome+"report.md", "work")
		if removedBefore {
			u.MustRun("corral", "remove", "tool")
		}
		harness.Same(t, u.Run("grep", "-rq", "tok3nvalue", ".").Code, 0)

		r := u.Corral("remove", "tool", "--purge")
		harness.Same(t, r.Code, 1)
		harness.Holds(t, r.Stdout+r.Stderr, "report.md", "--purge --yes")
		harness.Same(t, u.Read(toolHome+"report.md"), "work")
		harness.Same(t, u.Run("grep", "-rl", "tok3nvalue", ".").Stdout, "")
		harness.Same(t, u.Run("grep", "-rq", "unrelated", ".local/state/corral/backups").Code, 0)

		u.MustRun("corral", "remove", "tool", "--purge", "--yes")
		u.Cannot("", "list", "~/"+toolHome)
	}
}

func TestUnwrapListsAndCopiesEveryFile(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".cursor/mcp.json", standard(plainEntry))
	u.MustRun("corral", "wrap", "--yes")
	names := []string{"work-journal", "0001.wal"}
	for i := range 45 {
		names = append(names, fmt.Sprintf("n%02d", i))
	}
	for _, name := range names {
		u.Write(toolHome+name, "data")
	}
	out := u.MustRun("corral", "unwrap", "--yes")
	for _, name := range names {
		harness.Holds(t, out, "-> ~/"+name)
		harness.Same(t, u.Read(name), "data")
	}
}

func TestPurgeAsksAboutACache(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("tool")
	u.Write(toolHome+".cache/tool/notes", "work")
	u.Mkdir(toolHome + ".npm/empty")
	out := u.Corral("remove", "tool", "--purge").String()
	harness.Holds(t, out, "exit code 1", ".cache (a folder")
	harness.Lacks(t, out, ".npm")
	harness.Same(t, u.Read(toolHome+".cache/tool/notes"), "work")
}

func TestAGraphsSourceIsNamedBeforeTheQuestion(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".claude/settings.json", "{}")
	u.Dir = u.Mkdir("p")
	for file, want := range map[string]string{
		u.Write(".claude/history.jsonl", "private"):  "a copy of ~/.claude/history.jsonl",
		"../../../../../../../.claude/history.jsonl": "leads out of",
	} {
		u.Write("p/.mcp.json", standard(`"m": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"],
			"env": {"MEMORY_FILE_PATH": "`+file+`"}}`))
		harness.Holds(t, u.Corral("wrap").String(), want, "0 wrapped")
	}
}
