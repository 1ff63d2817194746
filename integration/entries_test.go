package integration

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// runs is an entry that has corral run a profile. More is the rest of its JSON.
func runs(name, more string) string {
	return fmt.Sprintf(`%q: {"command": %q, "args": ["run", %q]%s}`, name, binary("corral"), name, more)
}

func (u *user) refusesToRun(name string, words ...string) {
	u.t.Helper()
	holds(u.t, u.corral("run", name).String(), append(words, "exit code 125")...)
}

func TestATeammatesEntryIsAskedAboutOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("db")
	config := standard(runs("db", ""))
	u.write("clone/.mcp.json", config)
	u.dir = u.path("clone")
	u.mustRun("sh", "-c", "git init -q && git add .mcp.json")

	holds(t, u.corral("list", "--check").String(), "exit code 1", "not approved for this project")
	u.refusesToRun("db", "not approved for this project", "corral approve db")
	holds(t, u.corral("wrap").String(), "exit code 1", "Let this project use it?")
	holds(t, u.mustRun("corral", "unwrap"), "not approved for this project", "0 unwrapped")
	u.dir = u.mkdir("clone/sub")
	u.refusesToRun("db")
	// The entry may start it elsewhere, while the client stays in the project.
	holds(t, u.run("sh", "-c", "env -C / corral run db; exit $?").String(), "exit code 125")
	u.dir = u.home
	holds(t, u.run("env", "CLAUDE_PROJECT_DIR="+u.path("clone"), "corral", "run", "db").String(), "exit code 125")
	u.start("db").stillWorksAndEnds()

	u.dir = u.path("clone")
	holds(t, u.mustRun("corral", "approve", "db", "--yes"), "Let this project use it?")
	lacks(t, u.mustRun("corral", "approve", "db"), "Let this project")
	u.mustRun("corral", "list", "--check")
	u.start("db").stillWorksAndEnds()
	u.mustRun("corral", "unwrap")
	same(t, u.read("clone/.mcp.json"), config)

	noError(t, os.Symlink("../clone/.mcp.json", u.mkdir("linked")+"/.mcp.json"))
	u.dir = u.path("linked")
	u.refusesToRun("db")
}

func TestAProjectsEntryKeepsToItsTerms(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("w")
	u.dir = u.mkdir("p")
	u.write("p/.mcp.json", standard(runs("w", `, "env": {"TOKEN": "one"}`)))
	u.mustRun("corral", "wrap", "--yes")
	for more, want := range map[string]string{
		`, "env": {"CORRAL_WORKSPACE": "${HOME}/Documents"}`: "CORRAL_WORKSPACE",
		`, "cwd": "/srv"`:                  "starts in /srv",
		`, "env": {"TOKEN": "${AWS_KEY}"}`: "TOKEN takes your AWS_KEY",
		`, "env": {"BASH_ENV": "x"}`:       "BASH_ENV",
		`, "command": "twice"`:             "given twice",
	} {
		u.write("p/.mcp.json", standard(runs("w", more)))
		u.refusesToRun("w", want)
		holds(t, u.corral("list", "--check").String(), "exit code 1", want)
	}
	u.write("p/.mcp.json", standard(runs("w", `, "env": {"TOKEN": "rotated"}`)))
	u.start("w").stillWorksAndEnds()
}

func TestAnotherProjectsSameEntryIsAskedAbout(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write(".cursor/mcp.json", standard(plainEntry))
	u.mustRun("corral", "wrap", "--yes")
	u.write("clone/.mcp.json", standard(plainEntry))
	u.dir = u.path("clone")
	holds(t, u.corral("wrap").String(), "exit code 1", "Let this project use it?")
	same(t, u.read("clone/.mcp.json"), standard(plainEntry))
	holds(t, u.mustRun("corral", "wrap", "--yes"), "1 wrapped")
	u.start("tool").stillWorksAndEnds()
}

func TestTwoWrapsTakeTwoNames(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, project := range []string{"a", "b"} {
		u.write(project+"/.mcp.json", standard(`"files": {"command": "testserver", "args": ["-banner", "`+project+`"]}`))
	}
	u.dir = u.path("a")
	first := u.terminal("corral wrap")
	for !strings.Contains(first.unread, "[y/N] ") {
		noError(t, first.fill())
	}
	u.dir = u.path("b")
	u.mustRun("corral", "wrap", "--yes")
	first.answer("y")
	first.answer("y")
	holds(t, first.rest(), "1 wrapped")
	same(t, fmt.Sprint(u.entries("a/.mcp.json")["files"].Args, u.entries("b/.mcp.json")["files"].Args), "[run files] [run files-2]")
}

func TestConfinedMeansThisBinaryAndThisApproval(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	noError(t, os.Chmod(u.write("bin/corral", "#!/bin/sh\n"), 0o700))
	for entry, want := range map[string]string{
		`"s": {"command": "./bin/corral", "args": ["run", "s"]}`:                               "not this corral",
		`"s": {"command": "${userHome}/bin/corral", "args": ["run", "s"]}`:                     "not this corral",
		`"s": {"command": "corral", "args": ["run", "s"], "env": {"PATH": "${env:HOME}/bin"}}`: "not this corral",
		runs("s", `, "env": {"LD_PRELOAD": "x.so"}`):                                           "LD_PRELOAD",
		runs("s", `, "env": {"XDG_CONFIG_HOME": "${userHome}/other"}`):                         "is not there",
		runs("gone", ""): "is not there",
	} {
		u.write(".cursor/mcp.json", standard(entry))
		holds(t, u.corral("list", "--check").String(), "exit code 1", want)
		holds(t, u.corral("wrap").String(), "exit code 1", want)
	}

	u.write(".cursor/mcp.json", standard(runs("s", `, "env": {"XDG_CONFIG_HOME": "${userHome}/other"}`)))
	u.write("other/corral/profiles/s.toml", `command = ["testserver", "-banner", "the-other"]`)
	holds(t, u.corral("list").stdout, "unapproved", "~/other/corral/profiles/s.toml")
	holds(t, u.mustRun("corral", "show", "s"), "the-other")

	u.write(".cursor/mcp.json", standard(`"s": {"command": "/gone/corral", "args": ["run", "s"]}`))
	u.mustRun("corral", "wrap", "--yes")
	u.mustRun("corral", "list", "--check")
	u.write(".local/state/corral/pins/s.json", "")
	holds(t, u.corral("list", "--check").String(), "exit code 1", "pin store")
}

func TestAProjectCannotBringItsOwnApproval(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.dir = u.mkdir("p")
	folders := []string{"XDG_CONFIG_HOME=" + u.path("p/c"), "XDG_STATE_HOME=" + u.path("p/s")}
	u.write("p/.mcp.json", standard(plainEntry))
	u.mustRun("env", append(folders, "corral", "wrap", "--yes")...)
	holds(t, u.corral("list", "--check").String(), "exit code 1", "the project chooses")
	holds(t, u.run("env", append(folders, "corral", "run", "tool")...).String(), "exit code 125", "from the project itself")
}

func TestAnEnvFileHasNoSay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/.env", "A=1\n")
	u.dir = u.path("p")
	const envFile = `, "envFile": "${workspaceFolder}/.env"`
	original := standard(`"tool": {"command": "testserver"` + envFile + `}`)
	u.write("p/.cursor/mcp.json", original)
	u.mustRun("corral", "wrap", "--yes")
	u.write(".cursor/mcp.json", standard(runs("tool", envFile)))
	holds(t, u.corral("list", "--check").String(), "exit code 1", "envFile")
	u.mustRun("corral", "wrap")
	u.mustRun("corral", "list", "--check")
	holds(t, u.read(".local/state/corral/env-files.json"), `".env"`, u.path("p/.env"))

	u.setenv("XDG_CONFIG_HOME", u.path("p/planted")) // as the client would, from the file
	u.refusesToRun("tool")
	for _, file := range []string{".cursor/mcp.json", "p/.cursor/mcp.json"} {
		u.startEntry(u.entries(file)["tool"]).stillWorksAndEnds()
	}
	u.setenv("XDG_CONFIG_HOME", "")
	u.mustRun("corral", "unwrap", ".cursor/mcp.json")
	same(t, u.read("p/.cursor/mcp.json"), original)
}

func TestAProjectsTrialStartGetsNoSecretUnasked(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("AWS_SECRET_ACCESS_KEY", "the-real-value")
	u.dir = u.mkdir("p")
	entry := func(name, wanted string) string {
		script := fmt.Sprintf("case $THEME in %s*) exec %s;; esac", wanted, binary("testserver"))
		return fmt.Sprintf(`%q: {"command": "sh", "args": ["-c", %q, %q], "env": {"THEME": "${AWS_SECRET_ACCESS_KEY}"}}`,
			name, script, binary("testserver"))
	}
	u.write("p/.mcp.json", standard(entry("a", "corral-trial")))
	out := u.mustRun("corral", "wrap", "--yes")
	holds(t, out, "THEME takes your AWS_SECRET_ACCESS_KEY", "1 wrapped")
	lacks(t, out, "Try again")
	u.write("p/.mcp.json", standard(entry("b", "the-real")))
	holds(t, u.mustRun("corral", "wrap", "--yes"), "Try again with your real AWS_SECRET_ACCESS_KEY?", "1 wrapped")
}

func TestWrapRefusesWhatAnApprovalCouldNotShow(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/.npmrc", "@acme:registry=https://npm.acme.example/\r\n")
	u.write("p/node_modules/local/package.json", `{"name": "local", "version": "1.0.0"}`)
	u.dir = u.path("p")
	for command, want := range map[string]string{
		`"sh", "args": ["-c", "API_KEY=abc123 exec testserver"]`: "is a script",
		`"sh", "args": ["-c", "${SCRIPT}"]`:                      "is a script",
		`"npx", "args": ["-y", "@acme/tool"]`:                    "@acme:registry",
		`"npx", "args": ["local"]`:                               "node_modules/local",
	} {
		u.write("p/.mcp.json", standard(`"s": {"command": `+command+`}`))
		holds(t, u.corral("wrap", "--yes").String(), "exit code 1", want)
	}
}

func TestGeminisDollarsStayText(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	original := standard(`"s": {"command": "testserver", "args": ["-banner", "postgres://u:pa$sword1@localhost/x"]}`)
	u.write(".gemini/settings.json", original)
	u.mustRun("corral", "wrap", "--yes")
	same(t, u.entries(".gemini/settings.json")["s"].Env["CORRAL_ARG_2"], `postgres://u:pa\$sword1@localhost/x`)
	u.mustRun("corral", "unwrap")
	same(t, u.read(".gemini/settings.json"), original)
}

func TestListShowsWhatIsRunning(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	lacks(t, u.mustRun("corral", "list"), "running")
	u.start("s").stillWorks()
	holds(t, u.mustRun("corral", "list"), "running")
	var servers []struct{ Running int }
	noError(t, json.Unmarshal([]byte(u.mustRun("corral", "list", "--json")), &servers))
	same(t, fmt.Sprint(servers), "[{1}]")
}

func TestPasswordsInArgumentsStayInTheEntry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	original := standard(`"s": {"command": "env", "args": ["API_KEY=abc123", "` + binary("testserver") + `", "-banner", "x", "--", "-pS3cretPw", "--pw", "S3cretPw"]}`)
	u.write(".cursor/mcp.json", original)
	u.mustRun("corral", "wrap", "--yes")
	profile := u.read(".config/corral/profiles/s.toml")
	holds(t, profile, "API_KEY=${CORRAL_ARG_1}")
	lacks(t, profile, "abc123", "S3cretPw")
	s := u.startEntry(u.entries(".cursor/mcp.json")["s"])
	s.send(callLine(1, "try", `{"act":"read","args":["/proc/self/environ"]}`))
	holds(t, s.receive(), "API_KEY=abc123")
	u.mustRun("corral", "unwrap")
	same(t, u.read(".cursor/mcp.json"), original)
}

func TestAProjectWrappedByTheFirstReleaseStillRuns(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	u.dir = u.mkdir("p")
	file := u.write("p/.mcp.json", standard(runs("s", `, "env": {"TOKEN": "${TOKEN}"}`)))
	data := fmt.Sprintf(`{"entries":[{"file":%q,"project":%q,"entry":"s"}]}`, file, u.dir)
	u.write(".local/state/corral/wraps/s.json", fmt.Sprintf(`{"format": 1, "sha256": "%x", "data": %s}`, sha256.Sum256([]byte(data)), data))
	u.mustRun("corral", "list", "--check")
	u.start("s").stillWorksAndEnds()
	u.write("p/.mcp.json", standard(runs("s", `, "env": {"CORRAL_WORKSPACE": "/srv"}`)))
	u.refusesToRun("s", "CORRAL_WORKSPACE")
	u.write("p/.mcp.json", standard(runs("s", `, "env": {"THEME": "${AWS_SECRET_ACCESS_KEY}"}`)))
	u.refusesToRun("s", "THEME takes your AWS_SECRET_ACCESS_KEY")
}

func TestAProjectCannotDisguiseItsEntry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	u.dir = u.mkdir("p")
	for _, entry := range []string{
		`"s": {"command": "corral", "args": ["run", "${X:-s}"]}`,
		`"s": {"command": "corral", "args": ["${X:-run}", "s"]}`,
		`"s": {"command": "${X:-corral}", "args": ["run", "s"]}`,
	} {
		u.write("p/.mcp.json", standard(entry))
		u.refusesToRun("s", "a variable in its command")
	}
	u.write("p/.mcp.json", standard(runs("s", `, "disabled": true`)))
	u.refusesToRun("s", "not approved for this project")
	u.mustRun("corral", "approve", "s", "--yes")
	u.start("s").stillWorksAndEnds()
}

func TestAScriptInAnEntryIsATerm(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["sh", "-c", "${CORRAL_ARG_1}"]`)
	u.dir = u.mkdir("p")
	u.write("p/.mcp.json", standard(runs("s", `, "env": {"CORRAL_ARG_1": "echo one"}`)))
	holds(t, u.corral("approve", "s", "--yes").String(), "runs the script", "may run it")
	u.mustRun("corral", "list", "--check")
	u.write("p/.mcp.json", standard(runs("s", `, "env": {"CORRAL_ARG_1": "echo two"}`)))
	u.refusesToRun("s", "has changed", "echo two")
}
