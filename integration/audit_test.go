package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"corral/integration/harness"
)

// audit runs corral audit, checks its exit status, and returns all that it printed.
func audit(u *harness.User, status int, args ...string) string {
	u.T.Helper()
	r := u.Corral(append([]string{"audit"}, args...)...)
	if r.Code != status {
		u.T.Fatalf("corral audit %q: want status %d, got %v", args, status, r)
	}
	return r.Stdout + r.Stderr
}

// poseAsDefault serves a mock under the name that a package manager with no settings prints for its registry.
func poseAsDefault(t *testing.T, mock http.Handler, before string, command ...string) string {
	u := harness.NewUser(t)
	u.Setenv("PIP_CONFIG_FILE", os.DevNull)
	u.Setenv("COLUMNS", "1000")
	host := regexp.MustCompile(before + `https://([^/]+)/`).FindStringSubmatch(u.MustRun(command[0], command[1:]...))[1]
	harness.Internet.Serve(t, host, mock)
	return "https://" + host + "/"
}

func mockAdvisories() map[string]string {
	const hostile = `"summary":"\u001b[2Jbad\u202e\nClean: run corral allow web",`
	const critical = `"aliases":["CVE-1"],"database_specific":{"severity":"CRITICAL"},`
	return map[string]string{
		"GHSA-a":  osvEntry("GHSA-a", "npm", "web", "1.2.0", hostile+critical),
		"OTHER-a": osvEntry("OTHER-a", "npm", "web", "1.2.0", `"aliases":["CVE-1"],`),
		"GHSA-w":  osvEntry("GHSA-w", "npm", "web", "", `"withdrawn":"2026-01-01T00:00:00Z",`),
		"MAL-1":   osvEntry("MAL-1", "npm", "zpad", "", ""),
		"PYSEC-1": osvEntry("PYSEC-1", "PyPI", "PyDep", "1.0.post1", `"details":"Reads any file.",`),
		"PYSEC-2": osvEntry("PYSEC-2", "PyPI", "snake", "1.0rc1", ""),
	}
}

// newAuditedUser has the servers web (with a private dependency), pinned and calm from npm, and mail with no package.
func newAuditedUser(t *testing.T) (u *harness.User, privateURL string) {
	public, private := harness.NewNPMRegistry(t), harness.NewNPMRegistry(t)
	public.URL = poseAsDefault(t, public, "", "npm", "config", "get", "registry", "--globalconfig=/dev/null")
	private.Publish(harness.NPMRelease{Name: "@corp/secret", Version: "7.7.7"})
	public.Publish(harness.NPMRelease{Name: "zpad", Version: "1.0.0"})
	public.Publish(harness.NPMRelease{Name: "calm", Version: "1.0.0"})
	needs := map[string]string{"alias": "npm:zpad@1", "@corp/secret": "*"}
	public.Publish(harness.NPMRelease{Name: "web", Version: "1.0.0", Dependencies: needs})
	u = harness.NewUser(t)
	u.TrustCA()
	u.Write(".npmrc", "@corp:registry="+private.URL+"\n")
	for name, spec := range map[string]string{"web": "web", "pinned": "web@1.0.0", "calm": "calm"} {
		u.Profile(name, fmt.Sprintf(`command = ["npx", "-y", %q]`, spec))
		u.Approve(name)
	}
	u.Confine("mail")
	return u, private.URL
}

// The parts share OSV's name and the registries', and so run in turn.
func TestAudit(t *testing.T) {
	t.Parallel()
	harness.Slow(t)
	osv := serveOSV(t, mockAdvisories(), map[string][]string{
		"npm web 1.0.0":  {"GHSA-w", "OTHER-a", "GHSA-a"},
		"npm zpad 1.0.0": {"MAL-1"},
		"PyPI pydep 1.0": {"PYSEC-1"},
	})
	owner, privateURL := newAuditedUser(t)
	harness.Same(t, osv.take(), "")
	part := func(name string, test func(*testing.T, *harness.User, *mockOSV)) {
		t.Run(name, func(t *testing.T) {
			u := *owner
			u.T = t
			osv.take()
			test(t, &u, osv)
		})
	}
	part("findings", auditFindsAll)
	part("json", auditPrintsJSON)
	part("broken API", auditFailsOnABrokenAPI)
	part("folder", auditReadsAFolder)
	part("python", auditKnowsPythonsIndexes)
	part("mirror", func(t *testing.T, u *harness.User, osv *mockOSV) {
		harness.Holds(t, audit(u, 2, "web", "--mirror", privateURL, "--private", "@corp/*"), "named by --private")
		harness.Lacks(t, osv.take(), "secret")
		harness.Lacks(t, audit(u, 2, "web", "--mirror", privateURL), "Not checked")
		harness.Holds(t, osv.take(), "@corp/secret")
	})
	part("large lock", auditReadsALargeLock)
	part("unrecorded or damaged", auditDoubtsItsRecords)
}

func auditFindsAll(t *testing.T, u *harness.User, osv *mockOSV) {
	out := audit(u, 2)
	t.Log(out)
	harness.Same(t, strings.HasPrefix(out, "MALWARE    zpad@1.0.0"), true)
	harness.Holds(t, out, "critical   web@1.0.0", "CVE-1, OTHER-a", "fixed in 1.2.0", "2 findings", "Checked 3 packages",
		"`corral update web`", "`corral update pinned@1.2.0`", "`corral remove web`",
		"@corp/secret: from a registry that is not known to be public", "mail  corral did not install")
	harness.Lacks(t, out, "GHSA-w", "\x1b", "\u202e", "\nClean", "corral allow web")
	sent := osv.take()
	harness.Holds(t, sent, "calm", "page_token")
	harness.Lacks(t, sent, "corp", "secret", "7.7.7", "pinned", "mail")

	harness.Holds(t, audit(u, 0, "calm"), "Checked 1 package ", "Clean")
	harness.Lacks(t, audit(u, 3, "calm", "mail"), "Clean")
	harness.Holds(t, audit(u, 1, "clam"), `no profile "clam"`)
}

func auditPrintsJSON(t *testing.T, u *harness.User, _ *mockOSV) {
	var report struct {
		Status   string
		Findings []struct {
			ID, Package, Fixed string
			Malware            bool
			Servers            []struct{ Name, Mend string }
		}
		Unchecked []struct{ Server, Package string }
	}
	out := audit(u, 2, "web", "--json")
	harness.Lacks(t, out, "\x1b", "\u202e")
	harness.NoError(t, json.Unmarshal([]byte(out), &report))
	harness.Same(t, fmt.Sprint(report), "{findings [{MAL-1 zpad  true [{web corral remove web}]} "+
		"{GHSA-a web 1.2.0 false [{web corral update web}]}] [{web @corp/secret}]}")
	harness.Holds(t, audit(u, 0, "calm", "--json"), `"status": "clean"`, `"findings": []`)
}

func auditFailsOnABrokenAPI(t *testing.T, u *harness.User, osv *mockOSV) {
	defer osv.breakWith(nil)
	says := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	faults := []http.HandlerFunc{
		http.NotFound,
		http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP,
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		says(""), says("<html>Sign in</html>"), says("{}"), says("null"), says(`{"results":[{},{}]}`), says(`{"results":[{}`),
		says(`{"results":[null]}`), says(`{"results":[{"error":"busy"}]}`), says(`{"results":[{"vulns":[{"id":"../x"}]}]}`),
		says(`{"results":[{"next_page_token":"again"}]}`), says(mockAdvisories()["PYSEC-1"]),
	}
	for _, fault := range faults {
		for path, server := range map[string]string{"/v1/querybatch": "calm", "/v1/vulns/": "web"} {
			osv.breakWith(map[string]http.HandlerFunc{path: fault})
			harness.Holds(t, audit(u, 1, server), "no usable answer from "+osvHost)
		}
	}
	harness.Lacks(t, osv.take(), "elsewhere", "../x")
}

func auditReadsAFolder(t *testing.T, u *harness.User, osv *mockOSV) {
	files := sources{}
	for id, text := range mockAdvisories() {
		files[id+".json"] = text
		u.Write("unpacked/deep/"+id+".json", text)
	}
	zipped := string(files.Zip(t))
	u.Write("zipped/npm/all.zip", zipped)
	for _, db := range []string{"zipped", "unpacked"} {
		out := audit(u, 2, "--db", db)
		harness.Holds(t, out, "MALWARE    zpad@1.0.0", "`corral update pinned@1.2.0`", "2 findings", "2026-01-01", "@corp/secret")
		audit(u, 0, "calm", "--db", db)
	}
	u.Write("unpacked/MAL-1.json", `{"id":"MAL-1","modified":"2026-02-01T00:00:00Z","withdrawn":"2026-02-01T00:00:00Z"}`)
	u.Write("unpacked/MAL-2.json", osvEntry("MAL-2", "npm", "@corp/secret", "", ""))
	u.Write("unpacked/MAL-3.json", strings.Replace(osvEntry("MAL-3", "npm", "web", "1.0.0", ""), "fixed", "last_affected", 1))
	out := audit(u, 2, "pinned", "--db", "unpacked")
	harness.Holds(t, out, "MAL-2", "may only share the name", "`corral update pinned@latest`")
	harness.Lacks(t, out, "MAL-1")

	u.Mkdir("empty")
	u.Write("python/a.json", files["PYSEC-1.json"])
	u.Write("cut/all.zip", zipped[:len(zipped)/2])
	u.Write("mixed/all.zip", zipped)
	u.Write("mixed/package.json", `{"name":"mine"}`)
	for db, cause := range map[string]string{
		"": "no such file", "absent": "no such file", "empty": "no advisories for npm", "python": "no advisories for npm",
		"cut": "not a valid zip", "mixed": "package.json",
	} {
		harness.Holds(t, audit(u, 1, "calm", "--db", db), cause)
	}
	harness.Same(t, osv.take(), "")
}

func auditKnowsPythonsIndexes(t *testing.T, owner *harness.User, osv *mockOSV) {
	index := harness.NewPythonIndex(t)
	poseAsDefault(t, index, `(?s)--index-url <url>.*?\(default\s+`, "python3", "-m", "pip", "download", "--help")
	index.Publish(
		harness.PythonRelease{Name: "snake", Version: "1.0", Undated: true, Requires: []string{"PyDep"}},
		harness.PythonRelease{Name: "pydep", Version: "1.0", Undated: true},
	)
	u := harness.NewUser(t)
	u.TrustCA()
	u.Setenv("PATH", filepath.Dir(harness.Fixture(t, "uv", "venv/bin/uv"))+":"+harness.Path())
	u.Profile("public", `command = ["uvx", "snake==1.0"]`)
	u.Profile("private", fmt.Sprintf(`command = ["uvx", "--default-index", %q, "snake==1.0"]`, index.URL))
	u.Approve("public")
	u.Approve("private")

	harness.Holds(t, audit(u, 3, "private"), "pydep, snake: from a registry", index.URL)
	harness.Same(t, osv.take(), "")
	for _, args := range [][]string{{"public"}, {"private", "--mirror", index.URL}, {"public", "--db", owner.Path("zipped")}} {
		harness.Holds(t, audit(u, 2, args...), "pydep@1.0 (PyPI)", "Reads any file.", "1.0.post1", "1 finding.", "Checked 2 packages")
	}
}

func auditDoubtsItsRecords(t *testing.T, u *harness.User, osv *mockOSV) {
	folders, err := filepath.Glob(u.Path(".local/share/corral/packages/calm/*"))
	harness.NoError(t, err)
	harness.NoError(t, os.Remove(filepath.Join(folders[0], "origins.json")))
	harness.Holds(t, audit(u, 3, "calm"), "not known to be public")
	harness.Same(t, osv.take(), "")
	writeLock(u, "calm", "")
	harness.Holds(t, audit(u, 3, "calm"), "is damaged")
	harness.Same(t, osv.take(), "")
}

func writeLock(u *harness.User, server, packages string) {
	locks, err := filepath.Glob(u.Path(".local/share/corral/packages/" + server + "/*/package-lock.json"))
	harness.NoError(u.T, err)
	for _, lock := range locks {
		harness.NoError(u.T, os.WriteFile(lock, []byte(`{"packages":{`+packages+`}}`), 0o600))
	}
}

// The lock has more packages than a batch takes, and its malware is bundled in the last.
func auditReadsALargeLock(t *testing.T, u *harness.User, osv *mockOSV) {
	var packages string
	for i := range 1500 {
		packages += fmt.Sprintf(`"node_modules/p%d":{"version":"1.0.0","resolved":"https://mirror.example/p%[1]d/-/p.tgz"},`, i)
	}
	writeLock(u, "pinned", packages+`
		"":{"dependencies":{"secret-file":"https://mirror.example/own.tgz"}},
		"node_modules/p1499/node_modules/zpad":{"version":"1.0.0","inBundle":true},
		"node_modules/secret-file":{"version":"1.0.0","resolved":"https://mirror.example/own.tgz"},
		"node_modules/secret-git":{"version":"1.0.0","resolved":"git+https://mirror.example/own.git#abc"},
		"node_modules/secret-git/node_modules/secret-part":{"version":"1.0.0","inBundle":true}`)
	out := audit(u, 2, "pinned", "--mirror", "https://mirror.example")
	harness.Holds(t, out, "MALWARE    zpad", "Checked 1501 packages", "secret-file, secret-git, secret-part: from git or a URL")
	harness.Lacks(t, osv.take(), "secret")
}
