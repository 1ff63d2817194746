package integration

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestSuggestedCommandMendsTheServer(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("my docs/$a's.txt", "text")
	u.Mkdir("out")
	const profile = "# Mine.\r\ncommand = [\"testserver\"] # why\r\n\r\n[files]\r\nread = [\r\n  \"/usr/share\", # fonts\r\n]\r\n"
	u.Profile("s", profile)
	u.Approve("s")
	acts := [][]string{{"read", "~/my docs/$a's.txt"}, {"write", "~/out/new"}}
	for _, act := range acts {
		u.Cannot("s", act...)
	}
	for _, e := range u.Events("s", "--denied") {
		if e.Fix == "" {
			t.Fatalf("no fix for %+v", e)
		}
		harness.Same(t, u.Run("sh", "-c", e.Fix).Code, 1) // nobody to ask
		harness.Holds(t, u.MustRun("sh", "-c", e.Fix+" --yes"), "\n+ ", "restarted at its next call")
	}
	for _, act := range acts {
		u.Can("s", act...)
	}
	harness.Holds(t, u.Read(".config/corral/profiles/s.toml"), "# Mine.\r\n", "# why\r\n", "# fonts\r\n", `"~/out"`)
	harness.Holds(t, u.Corral("allow", "s", "--read", "~/.config", "--yes").Stderr, "corral's own")
	harness.Holds(t, u.Corral("allow", "s", "--host", "https://a.example", "--yes").Stderr, "hint:")
}

func TestAllowApprovesNoOtherEdit(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Mkdir("docs")
	u.Mkdir("private")
	u.Confine("s")
	u.Profile("s", "command = [\"testserver\"]\nfiles.write = [\"~/private\"]\n")
	out := u.MustRun("corral", "allow", "s", "--read", "docs", "--yes")
	harness.Holds(t, out, "other edits")
	harness.Lacks(t, out, "~/private")
	harness.Same(t, u.Exec("s", "true").Code, 125)
	out = u.Corral("approve", "s").Stdout
	harness.Holds(t, out, "+ Writes     ~/private")
	harness.Lacks(t, out, "~/docs")
}

func TestAllowWalksThroughTheDenials(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	for _, name := range []string{"docs/a", "docs/b", "other/c", ".ssh/key", "top1", "top2"} {
		u.Write(name, "text")
	}
	u.Confine("s")
	u.Exec("s", "cat", "docs/a", "docs/b", "other/c", ".ssh/key", "top1", "top2")
	term := u.Terminal("NO_COLOR=1 corral allow s")
	harness.Holds(t, term.Answer("y"), "an attempt on SSH keys", "docs/a", "docs/b", "+ Reads      ~/docs\r\n")
	harness.Holds(t, term.Answer(""), "+ Reads      ~/other/c")
	harness.Holds(t, term.Answer("n"), "+ Reads      ~/top1") // never all of the home
	term.Answer("n")
	harness.Holds(t, term.Rest(), "approved")
	u.Can("s", "read", "~/docs/b")
	u.Cannot("s", "read", "~/other/c")
	// What was denied leads to the keys by now, and siblings lie beside a secret.
	harness.NoError(t, os.Remove(u.Path("other/c")))
	harness.NoError(t, os.Symlink("../.ssh", u.Path("other/c")))
	u.Write("app/.env", "secret")
	u.Exec("s", "cat", u.Write("app/a", ""), u.Write("app/b", ""))
	defer u.Cannot("s", "read", "~/app/.env")
	before := u.Read(".config/corral/profiles/s.toml")
	harness.Holds(t, u.Corral("allow", "s", "--yes").Stderr, "name each grant")
	harness.Same(t, u.Read(".config/corral/profiles/s.toml"), before)
	harness.Lacks(t, acceptAll(u.Terminal("NO_COLOR=1 corral allow s")), "+ Reads      ~/.ssh", "~/docs")
	u.Cannot("s", "read", "~/.ssh/key")
}

func TestNewHostReachesARunningServer(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	harness.Internet.Serve(t, "later.example", http.NotFoundHandler())
	greet(t, "tcp", "127.0.0.1:18446")
	u.Confine("s")
	s := u.Connect("s", harness.Legacy)
	for host, arguments := range map[string]string{
		"later.example:80": `{"act":"run","args":["curl","-sS","http://later.example"]}`,
		"localhost:18446":  `{"act":"connect","args":["tcp","127.0.0.1:18446"]}`,
	} {
		text, failed := s.Call("try", arguments)
		harness.Same(t, failed && strings.Contains(text, "corral allow s"), true)
		harness.Holds(t, u.MustRun("corral", "allow", "s", "--host", host, "--yes"), "running server")
		harness.Eventually(t, host+" is reached", func() bool { _, failed := s.Call("try", arguments); return !failed })
	}
}

// acceptAll says yes to every question, and returns all that was shown.
func acceptAll(t *harness.Terminal) string {
	t.T.Helper()
	_, err := t.Master.WriteString(strings.Repeat("y\n", 50))
	harness.NoError(t.T, err)
	return t.Rest()
}

func TestSpecialPlacesAreNeverSuggested(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	paths := []string{
		".codeium/windsurf/mcp_config.json", ".config/Code/User/mcp.json", ".kiro/settings/mcp.json", ".config/zed/settings.json",
		".local/share/uv/credentials/credentials.toml", "app/.env",
	}
	for _, path := range paths {
		u.Write(path, "{}")
	}
	u.Write("app/readme", "")
	u.Confine("s")
	u.Exec("s", slices.Concat([]string{"cat", "app/readme"}, paths)...)
	u.Exec("s", "ls", ".local/share/uv")
	for _, e := range u.Events("s", "--denied") {
		harness.Same(t, e.Fix != "", e.Target == u.Path("app/readme"))
	}
}

func TestDatabaseIsGrantedWithItsFolder(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	header := "SQLite format 3" + strings.Repeat("\x00", 100)
	u.Write("data/n.db", header)
	u.Write("top.db", header)
	u.Confine("s")
	u.Exec("s", "cat", "data/n.db", "top.db")
	log := u.Corral("logs", "s", "--denied").Stdout
	harness.Holds(t, log, "--read "+u.Path("data")+"\n", "move it out of the top of your home")
	harness.Holds(t, u.Corral("allow", "s", "--write", "~/data/n.db", "--yes").Stderr, "it is a database", "grant its folder")
	u.Confine("home", "[files]", `write = ["~"]`)
	u.Cannot("home", "read", "~/top.db")
	u.Can("home", "read", "~/data/n.db")
}
