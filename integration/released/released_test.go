package released

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestReleasedServersAreListedAndShown(t *testing.T) {
	u := restored(t)
	list := strings.Join(strings.Fields(u.MustRun("corral", "list")), " ")
	harness.Holds(t, list, "farm confined 1.2.3", "barn confined", "field confined", "notes confined", "draft unapproved")
	for name, parts := range map[string][]string{
		"notes": {"~/notes", "~/notes/diary", apiHost, "FARM_TOKEN"},
		"farm":  {"farm-server 1.2.3", "BREED"},
		"barn":  {"~/server/server.js"},
		"field": {"~/server/server.js"},
	} {
		shown := u.MustRun("corral", "show", name)
		harness.Holds(t, shown, "is approved")
		harness.Holds(t, shown, parts...)
		harness.Lacks(t, shown, "corral approve")
	}
}

func TestReleasedLogIsReadWhole(t *testing.T) {
	u := restored(t)
	want := logLines(t, u.Read(releasedLog))
	harness.Same(t, strings.Join(logLines(t, u.MustRun("corral", "logs", "--json")), "\n"), strings.Join(want, "\n"))
	harness.Holds(t, u.MustRun("corral", "logs", "notes", "--denied"), "letters/bank.txt", "corral allow notes --read")

	u.Setenv("FARM_TOKEN", farmToken)
	s := u.Connect("notes", harness.Legacy)
	s.Accepts("recall", "{}")
	s.Close()
	grown := logLines(t, u.MustRun("corral", "logs", "--json"))
	for _, line := range want {
		if !slices.Contains(grown, line) {
			t.Errorf("a new run lost %s", line)
		}
	}
	harness.Same(t, len(grown) > len(want), true)
}

// logLines returns each line with its fields in order, since only their values are promised.
func logLines(t *testing.T, log string) []string {
	var lines []string
	for line := range strings.Lines(log) {
		var fields map[string]json.RawMessage
		harness.NoError(t, json.Unmarshal([]byte(line), &fields))
		lines = append(lines, harness.ToJSON(fields))
	}
	return lines
}

// No registry is on the network here, so the package that runs is the one that the release installed.
func TestReleasedServersRunWithNoNewApproval(t *testing.T) {
	u := restored(t)
	u.Setenv("FARM_TOKEN", farmToken)
	notes := u.Connect("notes", harness.Legacy)
	useNotes(notes)
	sessions := map[string]*harness.Session{"notes": notes}
	for _, c := range clients {
		sessions[c.server] = c.connect(u)
	}
	for name, s := range sessions {
		var tools []string
		for _, tool := range s.AllTools() {
			tools = append(tools, tool.Name)
		}
		harness.Same(t, strings.Join(tools, " "), "read remember recall variable whoami")
		harness.Same(t, s.Accepts("recall", "{}"), "kept by "+name)
	}
	harness.Same(t, sessions["farm"].Accepts("variable", `{"name":"BREED"}`), "shire")
}

// Without this, a binary that ignored the old records and trusted what it found would pass.
func TestReleasedApprovalsAndPinsStillBind(t *testing.T) {
	u := restored(t)
	u.Setenv("FARM_TOKEN", farmToken)
	u.Write("server/server.js", strings.Replace(u.Read("server/server.js"), "Reads a file.", "Reads any file.", 1))
	s := u.Connect("notes", harness.Legacy)
	s.AllTools()
	s.Refuses("read", readArguments("notes/todo.txt"), "corral approve notes")
	harness.Same(t, s.Accepts("recall", "{}"), "kept by notes")
	s.Close()

	u.Profile("notes", strings.Replace(notesProfile, `write = [`, `write = ["~/letters", `, 1))
	for _, name := range []string{"notes", "draft"} {
		r := u.Exec(name, "true")
		harness.Same(t, r.Code != 0, true)
		harness.Holds(t, r.Stderr, "corral approve "+name)
	}
}

func TestReleasedWrapsAreUndoneByteForByte(t *testing.T) {
	u := restored(t)
	for _, c := range clients {
		harness.Same(t, c.entry(u).Command, u.Path(".local/bin/corral"))
		u.MustRun("corral", "unwrap", u.Path(c.file))
		harness.Same(t, u.Read(c.file), c.original)
	}
}
