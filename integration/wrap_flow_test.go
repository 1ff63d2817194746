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
	harness.Holds(t, terminal.Answer("n"), clashHeading)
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

func TestWrapCopiesAGraphUnaskedOnlyFromTheUsersOwnConfig(t *testing.T) {
	t.Parallel()
	const memory = "@modelcontextprotocol/server-memory"
	const oldGraph = ".npm/_npx/1/node_modules/" + memory + "/dist/memory.jsonl"
	registry := harness.NewNPMRegistry(t)
	registry.Publish(harness.NPMRelease{Name: memory, Version: "1.0.0"})
	wrapIn := func(config string) (shown, graph string) {
		u := harness.NewUser(t)
		u.UseNPMRegistry(registry, "")
		u.Write(oldGraph, "my graph")
		file := u.Write(config, standard(`"memory": {"command": "npx", "args": ["-y", "`+memory+`"]}`))
		shown = u.MustRun("corral", "wrap", file, "--yes")
		harness.Same(t, u.Read(oldGraph), "my graph")
		return shown, u.Exec("memory", "/bin/sh", "-c", `cat "$MEMORY_FILE_PATH"`).Stdout
	}
	_, graph := wrapIn(cursorsConfig)
	harness.Same(t, graph, "my graph")
	for _, config := range []string{"project/.mcp.json", "elsewhere/servers.json"} {
		shown, graph := wrapIn(config)
		harness.Same(t, graph, "")
		harness.Holds(t, shown, "Not ticked: memory: get a copy of ~/"+oldGraph)
	}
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

func TestOldDataAndFlaggedDefinitionsAddNoQuestion(t *testing.T) {
	t.Parallel()
	const question = "[y/N]"
	for _, changesTicks := range []bool{false, true} {
		u := harness.NewUser(t)
		u.Write(".testserver/list", "old")
		u.Define("z", harness.Tools(harness.Tool("good", "Adds."), harness.Tool("bad", poisoned), harness.Tool("worse", poisoned)))
		flagged := fmt.Sprintf(`"z": {"command": "testserver", "args": ["-definitions", %q]}`, u.Path("defs/z"))
		u.Write(".cursor/mcp.json", standard(plainEntry, flagged))
		terminal := u.Terminal(tall + "corral wrap")
		wantedTools := "good corral_approve_z"
		if changesTicks {
			terminal.Answer("3")
		}
		harness.Holds(t, terminal.Answer("y"), "tool: get a copy of ~/.testserver", "4 [x] z: get a copy")
		if changesTicks {
			terminal.Answer("3")
			wantedTools = "good bad corral_approve_z"
		}
		harness.Holds(t, terminal.Answer("y"), "z: FLAGGED tool bad", "4 [ ] z: FLAGGED tool worse")
		harness.Holds(t, terminal.Answer("n"), clashHeading) // all test servers have the same basic tools
		rest := terminal.Rest()
		harness.Same(t, strings.Count(rest, question), 0)
		harness.Holds(t, rest, "2 wrapped")
		harness.Same(t, u.Exists(toolHome+".testserver/list"), !changesTicks)
		harness.Same(t, u.Read(".local/share/corral/homes/z/.testserver/list"), "old")
		harness.Same(t, toolNames(u.Connect("z", harness.Legacy)), wantedTools)
	}
}

func TestAPlainYesHoldsALoneFlaggedDefinition(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	scripted(u, `{"tools": [`+harness.Tool("bad", poisoned)+`]}`)
	u.Write(".cursor/mcp.json", standard(fmt.Sprintf(`"z": {"command": "/usr/bin/python3", "args": [%q]}`, u.Path("code/server.py"))))
	terminal := u.Terminal(tall + "corral wrap")
	terminal.Answer("y")
	harness.Holds(t, terminal.Answer("y"), "1 [ ] z: FLAGGED tool bad")
	harness.Holds(t, terminal.Rest(), `needs    "z"`)
	harness.Same(t, toolNames(u.Connect("z", harness.Legacy)), "corral_approve_z")
}

func TestTheUsersPagerGetsTheReviewAsPlainText(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Define("z", harness.Tools(harness.Tool("a", "Clears \x1b[2J the screen.")))
	u.Write(".cursor/mcp.json", standard(fmt.Sprintf(`"z": {"command": "testserver", "args": ["-definitions", %q]}`, u.Path("defs/z"))))
	terminal := u.Terminal(`stty rows 4; PAGER='cat >"$HOME/paged"' corral wrap`)
	terminal.Answer("y")
	harness.Holds(t, terminal.Answer("y"), "Clears")
	harness.Holds(t, terminal.Rest(), "1 wrapped")
	harness.Holds(t, u.Read("paged"), "Clears", "[2J the screen.")
	harness.Lacks(t, u.Read("paged"), "\x1b")
}

func TestAPagerThatFailsOrThatAServerCanWriteIsReplaced(t *testing.T) {
	t.Parallel()
	for pager, why := range map[string]string{"false": "exit status 1", "absent": "not found", "$HOME/work/pager": "may have changed it"} {
		u := harness.NewUser(t)
		u.MustRun("chmod", "+x", u.Write("work/pager", "#!/bin/sh\ntouch ~/ran\n"))
		u.Confine("writer", `files.write = ["~/work"]`)
		u.Write(".cursor/mcp.json", standard(plainEntry))
		terminal := u.Terminal("stty rows 4; PAGER=" + pager + " corral wrap")
		terminal.Answer("y")
		harness.Holds(t, readOn(terminal, "q for the rest --"), "$PAGER did not show the review", why)
		harness.Same(t, u.Exists("ran"), false)
	}
}

func TestAPagerInTheProjectUnderReviewIsNotRun(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.MustRun("chmod", "+x", u.Write("cloned/node_modules/.bin/mypager", "#!/bin/sh\ntouch ~/ran\n"))
	u.Write("cloned/.mcp.json", standard(plainEntry))
	terminal := u.Terminal(`cd ~/cloned; stty rows 4; PATH="$PWD/node_modules/.bin:$PATH" PAGER=mypager corral wrap`)
	terminal.Answer("y")
	harness.Holds(t, readOn(terminal, "q for the rest --"), "$PAGER did not show the review", "not found")
	harness.Same(t, u.Exists("ran"), false)
}

func TestAReviewedProfileGetsItsOffersUnticked(t *testing.T) {
	t.Parallel()
	u := userWithZeta(t, "zeta.dev")
	u.MustRun("corral", "wrap", "--yes")
	u.MustRun("corral", "unwrap")
	before := u.Read(".config/corral/profiles/z.toml")
	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "[ ] z: reach other-zeta.dev", "1 wrapped")
	harness.Same(t, u.Read(".config/corral/profiles/z.toml"), before)
	u.MustRun("corral", "unwrap")
	terminal := u.Terminal(tall + "corral wrap")
	terminal.Answer("n")
	harness.Holds(t, terminal.Rest(), "1 wrapped")
}
