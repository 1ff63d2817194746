package integration

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestSuggestedCommandMendsTheServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("my docs/$a's.txt", "text")
	u.mkdir("out")
	const profile = "# Mine.\r\ncommand = [\"testserver\"] # why\r\n\r\n[files]\r\nread = [\r\n  \"/usr/share\", # fonts\r\n]\r\n"
	u.profile("s", profile)
	u.approve("s")
	acts := [][]string{{"read", "~/my docs/$a's.txt"}, {"write", "~/out/new"}}
	for _, act := range acts {
		u.cannot("s", act...)
	}
	for _, e := range u.events("s", "--denied") {
		if e.Fix == "" {
			t.Fatalf("no fix for %+v", e)
		}
		same(t, u.run("sh", "-c", e.Fix).code, 1) // nobody to ask
		holds(t, u.mustRun("sh", "-c", e.Fix+" --yes"), "\n+ ", "Restart")
	}
	for _, act := range acts {
		u.can("s", act...)
	}
	holds(t, u.read(".config/corral/profiles/s.toml"), "# Mine.\r\n", "# why\r\n", "# fonts\r\n", `"~/out"`)
	holds(t, u.corral("allow", "s", "--read", "~/.config", "--yes").stderr, "corral's own")
	holds(t, u.corral("allow", "s", "--host", "https://a.example", "--yes").stderr, "hint:")
}

func TestAllowApprovesNoOtherEdit(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mkdir("docs")
	u.mkdir("private")
	u.confine("s")
	u.profile("s", "command = [\"testserver\"]\nfiles.write = [\"~/private\"]\n")
	out := u.mustRun("corral", "allow", "s", "--read", "docs", "--yes")
	holds(t, out, "other edits")
	lacks(t, out, "~/private")
	same(t, u.exec("s", "true").code, 125)
	out = u.corral("approve", "s").stdout
	holds(t, out, "+ Writes     ~/private")
	lacks(t, out, "~/docs")
}

func TestAllowWalksThroughTheDenials(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, name := range []string{"docs/a", "docs/b", "other/c", ".ssh/key", "top1", "top2"} {
		u.write(name, "text")
	}
	u.confine("s")
	u.exec("s", "cat", "docs/a", "docs/b", "other/c", ".ssh/key", "top1", "top2")
	term := u.terminal("NO_COLOR=1 corral allow s")
	holds(t, term.answer("y"), "an attempt on SSH keys", "docs/a", "docs/b", "+ Reads      ~/docs\r\n")
	holds(t, term.answer(""), "+ Reads      ~/other/c")
	holds(t, term.answer("n"), "+ Reads      ~/top1") // never all of the home
	term.answer("n")
	holds(t, term.rest(), "approved")
	u.can("s", "read", "~/docs/b")
	u.cannot("s", "read", "~/other/c")
	// What was denied leads to the keys by now, and siblings lie beside a secret.
	noError(t, os.Remove(u.path("other/c")))
	noError(t, os.Symlink("../.ssh", u.path("other/c")))
	u.write("app/.env", "secret")
	u.exec("s", "cat", u.write("app/a", ""), u.write("app/b", ""))
	defer u.cannot("s", "read", "~/app/.env")
	before := u.read(".config/corral/profiles/s.toml")
	holds(t, u.corral("allow", "s", "--yes").stderr, "name each grant")
	same(t, u.read(".config/corral/profiles/s.toml"), before)
	lacks(t, u.terminal("NO_COLOR=1 corral allow s").acceptAll(), "+ Reads      ~/.ssh", "~/docs")
	u.cannot("s", "read", "~/.ssh/key")
}

func TestNewHostReachesARunningServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	internet.serve(t, "later.example", http.NotFoundHandler())
	greet(t, "tcp", "127.0.0.1:18446")
	u.confine("s")
	s := u.connect("s", legacy)
	for host, arguments := range map[string]string{
		"later.example:80": `{"act":"run","args":["curl","-sS","http://later.example"]}`,
		"localhost:18446":  `{"act":"connect","args":["tcp","127.0.0.1:18446"]}`,
	} {
		text, failed := s.call("try", arguments)
		same(t, failed && strings.Contains(text, "corral allow s"), true)
		holds(t, u.mustRun("corral", "allow", "s", "--host", host, "--yes"), "running server")
		eventually(t, host+" is reached", func() bool { _, failed := s.call("try", arguments); return !failed })
	}
}

// acceptAll says yes to every question, and returns all that was shown.
func (t *terminal) acceptAll() string {
	t.t.Helper()
	_, err := t.master.WriteString(strings.Repeat("y\n", 50))
	noError(t.t, err)
	return t.rest()
}

func TestSpecialPlacesAreNeverSuggested(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	paths := []string{
		".codeium/windsurf/mcp_config.json", ".config/Code/User/mcp.json", ".kiro/settings/mcp.json", ".config/zed/settings.json",
		".local/share/uv/credentials/credentials.toml", "app/.env",
	}
	for _, path := range paths {
		u.write(path, "{}")
	}
	u.write("app/readme", "")
	u.confine("s")
	u.exec("s", slices.Concat([]string{"cat", "app/readme"}, paths)...)
	u.exec("s", "ls", ".local/share/uv")
	for _, e := range u.events("s", "--denied") {
		same(t, e.Fix != "", e.Target == u.path("app/readme"))
	}
}

func TestDatabaseIsGrantedWithItsFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	header := "SQLite format 3" + strings.Repeat("\x00", 100)
	u.write("data/n.db", header)
	u.write("top.db", header)
	u.confine("s")
	u.exec("s", "cat", "data/n.db", "top.db")
	log := u.corral("logs", "s", "--denied").stdout
	holds(t, log, "--read "+u.path("data")+"\n", "move it out of the top of your home")
	holds(t, u.corral("allow", "s", "--write", "~/data/n.db", "--yes").stderr, "it is a database", "grant its folder")
	u.confine("home", "[files]", `write = ["~"]`)
	u.cannot("home", "read", "~/top.db")
	u.can("home", "read", "~/data/n.db")
}
