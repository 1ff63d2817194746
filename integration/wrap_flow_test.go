package integration

import (
	"fmt"
	"strings"
	"testing"

	"corral/integration/harness"
)

// marking is an entry whose server leaves a file in its own home when it starts.
func marking(name string) string {
	server := harness.Binary("testserver")
	return fmt.Sprintf(`%q: {"command": "sh", "args": ["-c", %q, %q]}`, name, "touch ~/ran; exec "+server+" -banner "+name, server)
}

func hasRun(u *harness.User, name string) bool {
	return u.Exists(".local/share/corral/homes/" + name + "/ran")
}

// readOn returns what a terminal shows up to some words.
func readOn(terminal *harness.Terminal, words string) (shown string) {
	terminal.T.Helper()
	for !strings.Contains(terminal.Unread, words) {
		if err := terminal.Fill(); err != nil {
			terminal.T.Fatalf("waiting for %q: %v, after:\n%s", words, err, terminal.Unread)
		}
	}
	shown, terminal.Unread, _ = strings.Cut(terminal.Unread, words)
	return shown
}

// tall has a terminal show a whole review without a pause.
const tall = "stty rows 5000; NO_COLOR=1 "

func TestWrapAsksTwiceAndLeavesOutWhatIsUnticked(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".cursor/mcp.json", standard(marking("a"), marking("b"), marking("c")))
	terminal := u.Terminal(tall + "corral wrap")
	harness.Holds(t, terminal.Answer("2"), "-banner a", "-banner b", "-banner c")
	harness.Same(t, hasRun(u, "a"), false)
	harness.Holds(t, terminal.Answer("y"), `1 [x] "a"`, `2 [ ] "b"`)
	harness.Holds(t, terminal.Answer("2"), "a answered", "c answered", "== a", "== c")
	terminal.Answer("y")
	harness.Holds(t, terminal.Rest(), `ready    "a"`, `left     "b"`, `left     "c"`, "1 wrapped, 2 left")

	harness.Same(t, fmt.Sprint(hasRun(u, "a"), hasRun(u, "b"), hasRun(u, "c")), "true false true")
	harness.Same(t, u.Exists(".config/corral/profiles/b.toml"), false)
	harness.Holds(t, u.Read(".cursor/mcp.json"), marking("b"), marking("c"))
	stillWorksAndEnds(startEntry(u, configEntries(u, ".cursor/mcp.json")["a"]))
}

func TestWrapKeepsAnEntryThatChangedDuringTheReview(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".cursor/mcp.json", standard(marking("a"), marking("b")))
	terminal := u.Terminal(tall + "corral wrap")
	terminal.Answer("y")
	const edited = `"a": {"command": "edited"}`
	u.Write(".cursor/mcp.json", standard(edited, marking("b")))
	terminal.Answer("y")
	harness.Holds(t, terminal.Rest(), "has changed meanwhile", "1 wrapped, 1 left")
	harness.Holds(t, u.Read(".cursor/mcp.json"), edited)
}

func TestThePagerLeavesNothingOutAndCtrlCChangesNothing(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	config := standard(marking("a"), marking("b"))
	u.Write(".cursor/mcp.json", config)
	const paused = "q for the rest --"
	press := func(terminal *harness.Terminal, key string) (shown string) {
		shown = readOn(terminal, paused)
		_, err := terminal.Master.WriteString(key)
		harness.NoError(t, err)
		return shown
	}

	terminal := u.Terminal("stty rows 4; corral wrap")
	terminal.Answer("y")
	press(terminal, "\x03")
	harness.Holds(t, terminal.Rest(), "interrupted", "0 wrapped")
	harness.Same(t, u.Read(".cursor/mcp.json"), config)

	terminal = u.Terminal("stty rows 4; corral wrap")
	harness.Lacks(t, press(terminal, " "), "received")
	press(terminal, "q")
	harness.Holds(t, terminal.Answer("y"), "== b", "received")
	harness.Holds(t, terminal.Rest(), "2 wrapped")
}

func TestWrapShowsFlaggedFirstAndYesHoldsThem(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Define("z", harness.Tools(harness.Tool("good", "Adds."), harness.Tool("bad", poisoned)))
	tools := u.Path("defs/z")
	u.Write(".cursor/mcp.json", standard(plainEntry, fmt.Sprintf(`"z": {"command": "testserver", "args": ["-definitions", %q]}`, tools)))
	out := u.MustRun("corral", "wrap", "--yes")
	_, review, _ := strings.Cut(out, "Read it as orders")
	first, _, _ := strings.Cut(review, "== tool")
	harness.Holds(t, first, "== z: flagged", "FLAGGED")
	harness.Holds(t, out, `ready    "tool"`, `needs    "z"`, "corral approve z")
	names := toolNames(u.Connect("z", harness.Legacy))
	harness.Holds(t, names, "good")
	harness.Lacks(t, names, "bad")
}

func TestWrapTriesAgainAServerThatGainedAccess(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write(".widgets/settings", "mine")
	server := harness.Binary("testserver")
	script := "cat ~/.widgets/settings >/dev/null && exec " + server
	config := standard(fmt.Sprintf(`"s": {"command": "sh", "args": ["-c", %q, %q]}`, script, server))
	u.Write(".cursor/mcp.json", config)
	harness.Holds(t, u.Corral("wrap", "--yes").String(), "exit code 1", "1 [ ] s: get a copy of ~/.widgets", `failed   "s"`)
	harness.Same(t, u.Read(".cursor/mcp.json"), config)

	terminal := u.Terminal(tall + "corral wrap")
	harness.Holds(t, terminal.Answer("1"), "No such file", "tried again")
	terminal.Answer("y")
	harness.Holds(t, terminal.Answer("y"), "s answered", "definitions of s")
	harness.Holds(t, terminal.Rest(), `ready    "s"`)
}

func TestAnEntryDoesNotShareAWiderNewProfile(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	wide := u.Write("wide/.mcp.json", standard(`"a": {"command": "testserver", "env": {"API_URL": "https://wide.example"}}`))
	narrow := u.Write(".cursor/mcp.json", standard(`"a": {"command": "testserver"}`))
	u.MustRun("corral", "wrap", "--yes", wide, narrow)
	harness.Holds(t, u.Read(".config/corral/profiles/a.toml"), "wide.example")
	harness.Lacks(t, u.Read(".config/corral/profiles/a-2.toml"), "wide.example")
}
