package released

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"corral/integration/harness"
)

const notesProfile = `# Written by hand.
command = ["node", "~/server/server.js"]

[files]
read = ["~/server"]
write = ["~/notes"]
deny = ["~/notes/diary"]

[network]
allow = ["` + apiHost + `"]

[secrets.FARM_TOKEN]
hosts = ["` + apiHost + `"]
`

// BenchmarkMakeFixture uses corral as a user would, and keeps the home. It times nothing: as a benchmark
// it stays out of `make test`. Only make.sh should run it, with the binary of the release.
func BenchmarkMakeFixture(b *testing.B) {
	u := newAda(b)
	source, err := os.ReadFile(harness.Testdata("released/server.js"))
	harness.NoError(b, err)
	u.Write("server/server.js", string(source))
	publish(u, string(source))
	u.Write("notes/todo.txt", "buy oats")
	u.Write("notes/diary/monday.txt", "private")
	u.Write("letters/bank.txt", "private")

	u.Setenv("FARM_TOKEN", farmToken)
	u.Profile("notes", notesProfile)
	u.Approve("notes")
	u.Profile("draft", `command = ["node", "~/server/server.js"]`+"\n")
	s := u.Connect("notes", harness.Legacy)
	useNotes(s)
	s.Accepts("remember", `{"text":"kept by notes"}`)
	s.Close()

	for _, c := range clients {
		u.MustRun("corral", "wrap", u.Write(c.file, c.original), "--yes")
		s := c.connect(u)
		s.Accepts("remember", `{"text":"kept by `+c.server+`"}`)
		s.Close()
	}
	u.Write(releasedLog, u.MustRun("corral", "logs", "--json"))

	text, err := json.MarshalIndent(snapshot(u), "", " ")
	harness.NoError(b, err)
	harness.Lacks(b, string(text), filepath.Dir(os.TempDir()))
	if b.Failed() {
		return
	}
	harness.NoError(b, os.WriteFile(filepath.Join(os.TempDir(), fixtureName), append(text, '\n'), 0o644))
}

// useNotes tries each line of notesProfile, and what it leaves out.
func useNotes(s *harness.Session) {
	s.T.Helper()
	harness.Same(s.T, s.Accepts("read", readArguments("notes/todo.txt")), "buy oats")
	harness.Same(s.T, s.Accepts("whoami", "{}"), "Ada")
	harness.Lacks(s.T, s.Accepts("variable", `{"name":"FARM_TOKEN"}`), farmToken)
	for _, name := range []string{"notes/diary/monday.txt", "letters/bank.txt"} {
		if text, failed := s.Call("read", readArguments(name)); !failed {
			s.T.Errorf("%s was read: %s", name, text)
		}
	}
}

// publish makes a mock the user's npm registry. Its one package is the server.
func publish(u *harness.User, source string) {
	const (
		host     = "packages.farm.example"
		manifest = `"name":"farm-server","version":"1.2.3","bin":{"farm-server":"server.js"}`
	)
	u.Write("package/package.json", "{"+manifest+"}")
	u.Write("package/server.js", source)
	tarball := u.MustRun("tar", "-cz", "--remove-files", "package")
	sum := sha512.Sum512([]byte(tarball))
	dist := fmt.Sprintf(`{"tarball":"https://%s/farm.tgz","integrity":"sha512-%s"}`, host, base64.StdEncoding.EncodeToString(sum[:]))
	versions := fmt.Sprintf(`{"1.2.3":{%s,"_npmUser":{"name":"bess"},"dist":%s}}`, manifest, dist)
	pages := map[string]string{
		"/farm-server": `{"name":"farm-server","dist-tags":{"latest":"1.2.3"},"versions":` + versions + `}`,
		"/farm.tgz":    tarball,
	}
	harness.Internet.Serve(u.T, host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, page)
	}))
	u.Write(".npmrc", "registry=https://"+host+"/\ncafile="+u.Path("test-ca.pem")+"\n")
}
