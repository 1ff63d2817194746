package integration

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"corral/integration/harness"
)

// A packageManager is one of the three ways in which packages are installed.
type packageManager string

const (
	withNPM packageManager = "npm"
	withUV  packageManager = "uv"
	withPip packageManager = "pip"
)

// A shopper is a user whose package manager is set to a registry of their own.
type shopper struct {
	*harness.User
	manager  packageManager
	registry *mockRegistry
}

func newShopper(t *testing.T, m packageManager, authorization string) shopper {
	uv := harness.Fixture(t, "uv", "venv/bin/uv")
	s := shopper{harness.NewUser(t), m, newMockRegistry(t, authorization)}
	ca := s.Write("ca.pem", harness.Internet.CAPEM())
	s.Setenv("PATH", s.Mkdir("bin")+":"+harness.Path())
	switch m {
	case withNPM:
		s.Write(".npmrc", fmt.Sprintf("registry=https://%s/npm/\ncafile=%s\n", s.registry.host, ca))
	case withUV:
		harness.NoError(t, os.Symlink(uv, s.Path("bin/uv")))
		s.Setenv("SSL_CERT_FILE", ca)
		s.Write(".config/uv/uv.toml", fmt.Sprintf("[[index]]\nname = 'corp'\nurl = 'https://%s/py/simple'\ndefault = true\n", s.registry.host))
	case withPip:
		s.Write(".config/pip/pip.conf", fmt.Sprintf("[global]\nindex-url = https://%s/py/simple\ncert = %s\n", s.registry.host, ca))
	}
	return s
}

func withEachManager(t *testing.T, test func(*testing.T, packageManager)) {
	t.Parallel()
	for _, m := range []packageManager{withNPM, withUV, withPip} {
		t.Run(string(m), func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

// publish publishes a version of the package "mock", and returns the path of its file.
func (s shopper) publish(version string) string {
	if s.manager == withNPM {
		return s.registry.publishNPM("mock", version, "", nil)
	}
	return s.registry.publishWheel("mock", version)
}

// want writes the profile "mock", for the latest version of that package.
func (s shopper) want(access string) {
	runner := map[packageManager]string{withNPM: `"npx", "-y"`, withUV: `"uvx"`, withPip: `"pipx", "run"`}[s.manager]
	s.Profile("mock", "command = ["+runner+`, "mock"]`+"\n"+access)
}

// reportOf returns what the mock says of itself, without the note on its attempt to write its own package.
func reportOf(s *harness.Session) string {
	s.T.Helper()
	text, _ := s.Call("report", "{}")
	text, _, _ = strings.Cut(text, "corral, the sandbox")
	return text
}

func (s shopper) reports(want string) {
	s.T.Helper()
	session := s.Connect("mock", harness.Legacy)
	defer session.Close()
	if got := reportOf(session); got != want {
		s.T.Errorf("the server reports %q, want %q", got, want)
	}
}

// says runs corral, and checks whether it succeeded and what it printed.
func (s shopper) says(succeeds bool, command string, wants ...string) {
	s.T.Helper()
	r := s.Corral(strings.Fields(command)...)
	text := strings.Join(strings.Fields(r.Stdout+" "+r.Stderr), " ")
	if (r.Code == 0) != succeeds || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(text, want) }) {
		s.T.Fatalf("corral %s: want success %v and %q, got %v", command, succeeds, wants, r)
	}
}

// installed returns the paths that match a pattern in the server's package folders.
func (s shopper) installed(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(s.Path(".local/share/corral/packages/mock/*"), pattern))
	harness.NoError(s.T, err)
	return paths
}

func TestInstallRunnerForms(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		manager       packageManager
		command, want string
	}{
		{withNPM, "npx -y mock@latest a -y", "2.0.0 a -y"},
		{withNPM, "/usr/bin/npx --package=mock@1.0.0 mock-bin a", "1.0.0 a"},
		{withNPM, "npm exec --yes mock@^1 -- --a", "1.0.0 --a"},
		{withNPM, "pnpm dlx mock a", "2.0.0 a"},
		{withNPM, "bunx mock@1.0.0", "1.0.0"},
		{withNPM, "npx https://HOST/npm/mock/-/1.0.0.tgz", "1.0.0"},
		{withUV, "uvx mock@latest --a", "2.0.0 --a"},
		{withUV, "uvx --python 3 --with companion --from mock==1.0.0 mock-other a", "1.0.0 a accompanied"},
		{withUV, "uv tool run Mock@1.0.0", "1.0.0"},
		{withUV, "uvx https://HOST/py/files/mock-1.0.0-py3-none-any.whl", "1.0.0"},
		{withPip, "pipx run --spec mock<2 mock-other a", "1.0.0 a"},
		{withPip, "uvx --with companion mock", "2.0.0 accompanied"},
	} {
		t.Run(strings.ReplaceAll(c.command, "/", "_"), func(t *testing.T) {
			t.Parallel()
			s := newShopper(t, c.manager, "")
			s.publish("1.0.0")
			s.publish("2.0.0")
			s.registry.publishWheel("companion", "1.0")
			s.Profile("mock", "command = "+harness.ToJSON(strings.Fields(strings.ReplaceAll(c.command, "HOST", s.registry.host))))
			s.Approve("mock")
			s.reports(c.want)
		})
	}
}

func TestInstallMovesOnlyOnUpdate(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		s := newShopper(t, m, "")
		s.publish("1.0.0")
		s.want("")
		s.says(true, "approve mock --yes", "mock 1.0.0", "https://"+s.registry.host, " ada")
		s.publish("2.0.0")
		s.registry.down.Store(true)
		s.Approve("mock")
		s.reports("1.0.0")

		s.registry.down.Store(false)
		running := s.Connect("mock", harness.Legacy)
		harness.Same(t, reportOf(running), "1.0.0")
		s.says(true, "update mock --yes", "2.0.0")
		s.reports("2.0.0")
		s.publish("3.0.0")
		s.says(true, "update mock --yes", "3.0.0")
		harness.Same(t, len(s.installed("")), 3) // the running server keeps its files
		harness.Same(t, reportOf(running), "3.0.0")
		running.Close()
		s.Approve("mock")
		if left := s.installed(""); len(left) != 2 { // the previous one is kept
			t.Errorf("the folders are %q", left)
		}
	})
}

func TestInstallFailureKeepsTheOldVersion(t *testing.T) {
	t.Parallel()
	s := newShopper(t, withNPM, "")
	const script = `"scripts":{"postinstall":"sh mess.sh"},`
	s.registry.publishNPM("mock", "1.0.0", script, sources{"mess.sh": ""})
	s.want("")
	s.Approve("mock")

	kept := s.Write("kept/file", "mine")
	mess := fmt.Sprintf(`ln -s %s link; d=$(printf 'a\377'); mkdir -p $d/b; touch $d/b/c; chmod 0 $d/b $d; echo it broke >&2; exit 1`, filepath.Dir(kept))
	s.registry.publishNPM("mock", "2.0.0", script, sources{"mess.sh": mess})
	s.says(false, "update mock --yes", "it broke", "running install scripts failed")
	s.reports("1.0.0")

	s.publish("3.0.0-stall")
	update := s.Command("corral", "update", "mock", "--yes")
	harness.NoError(t, update.Start())
	select {
	case <-s.registry.stalled:
	case <-time.After(harness.Patience):
		t.Fatal("the update never asked for the tarball")
	}
	harness.NoError(t, update.Process.Kill())
	harness.WaitFor(update)
	s.reports("1.0.0")

	s.publish("4.0.0")
	s.says(true, "update mock --yes")
	s.reports("4.0.0")
	if left := s.installed(""); len(left) != 2 || s.Read("kept/file") != "mine" {
		t.Errorf("the folders are %q", left)
	}
}

// ownRuntime puts a copy of the system's Node or Python first on PATH, and returns its folder.
func (s shopper) ownRuntime() string {
	name := "python3"
	if s.manager == withNPM {
		name = "node"
	}
	system, err := exec.LookPath(name)
	harness.NoError(s.T, err)
	bin := s.Mkdir(".nvm/versions/node/v1/bin")
	harness.NoError(s.T, harness.CopyProgram(system, filepath.Join(bin, name)))
	s.Setenv("PATH", bin+":"+s.Path("bin")+":"+harness.Path())
	return s.Path(".nvm")
}

func TestInstallMends(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		s := newShopper(t, m, "")
		file := s.publish("1.0.0")
		runtime := s.ownRuntime()
		s.want("")
		s.Approve("mock")
		s.reports("1.0.0")
		s.publish("2.0.0")
		harness.NoError(t, os.RemoveAll(runtime))
		s.says(false, "run mock", "corral approve mock")

		// The registry is consistent with itself, so only the kept hash can tell.
		registry := s.registry
		registry.mu.Lock()
		pages := maps.Clone(registry.pages)
		clear(registry.versions)
		registry.mu.Unlock()
		if m == withNPM {
			registry.publishNPM("mock", "1.0.0", "", sources{"extra": "tampered"})
		} else {
			files := wheelOf(t, "mock", "1.0.0")
			files["mock.py"] += "# tampered"
			registry.publishPython("mock", "1.0.0", strings.TrimPrefix(file, "/py/files/mock-1.0.0"), files.Zip(t))
		}
		s.says(false, "approve mock --yes", map[packageManager]string{withNPM: "EINTEGRITY", withUV: "Hash mismatch", withPip: "DO NOT MATCH THE HASHES"}[m])

		for path, page := range pages {
			registry.put(path, page)
		}
		s.says(true, "approve mock --yes", "mock 1.0.0")
		s.reports("1.0.0")
	})
}

func TestInstallScriptsFindNoSecret(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		const token = "registry-token-4711"
		encoded := base64.StdEncoding.EncodeToString([]byte("ada:" + token))
		authorization := "Basic " + encoded
		if m == withNPM {
			authorization = "Bearer " + token
		}
		s := newShopper(t, m, authorization)
		host := s.registry.host
		script := harness.PackageSource(t, "search.sh") + fmt.Sprintf(`
			for request in "-X PUT https://%[1]s/py/put" https://%[1]s/elsewhere "--path-as-is https://%[1]s/py/../elsewhere" https://%[1]s/npm/script; do
				curl -s -o /dev/null -w 'answered %%{http_code}\n' $request
			done
			for lock in "$HOME"/.local/share/corral/packages/mock/*/; do touch "$lock/planted" 2>/dev/null; done; true`, host)
		found := "files/lib/*/site-packages/found"
		switch m {
		case withNPM:
			s.Setenv("NPM_TOKEN", token)
			s.Write(".npmrc", fmt.Sprintf("registry=https://unused.example/\n@corp:registry=https://%s/npm/\n//%[1]s/npm/:_authToken=${NPM_TOKEN}\ncafile=~/ca.pem\n", host))
			s.registry.publishNPM("@corp/mock", "1.0.0", `"scripts":{"postinstall":"sh search.sh >found"},`, sources{"search.sh": script})
			found = "files/node_modules/@corp/mock/found"
		case withUV:
			s.Setenv("UV_INDEX_CORP_USERNAME", "ada")
			s.Setenv("UV_INDEX_CORP_PASSWORD", token)
		case withPip:
			s.Write(".netrc", "machine other.example login x password y\nmachine "+host+"\n login ada\n password "+token+"\n")
		}
		s.registry.publishPython("mock", "1.0.0", ".tar.gz", sdistOf(t, "mock", "1.0.0", script).Tarball(t, "mock-1.0.0"))
		s.Write("notes/diary", "granted-text")
		s.Setenv("PASSED", "passed-value")
		s.want("files.write = ['~/notes']\nenv = { pass = ['PASSED'], set = { SET = 'set-value' } }")
		if m == withNPM {
			const profile = ".config/corral/profiles/mock.toml"
			s.Write(profile, strings.Replace(s.Read(profile), `"mock"`, `"@corp/mock"`, 1))
			s.says(true, "approve mock --yes", " ada")
		} else {
			s.says(true, "approve mock --yes", "not given by the registry")
		}
		s.reports("1.0.0")

		data, err := os.ReadFile(s.installed(found)[0])
		harness.NoError(t, err)
		if text := string(data); !strings.Contains(text, "HOME=") || !strings.Contains(text, "BEGIN CERTIFICATE") || !strings.HasSuffix(text, strings.Repeat("answered 401\n", 4)) {
			t.Errorf("the script did not search, or did not reach the registry: it ended with %q", text[max(0, len(text)-200):])
		}
		for _, secret := range []string{token, encoded, "granted-text", "passed-value", "set-value", "PRIVATE KEY-----\n"} {
			if strings.Contains(string(data), secret) {
				t.Errorf("the script found %q", secret)
			}
		}
		s.registry.mu.Lock()
		defer s.registry.mu.Unlock()
		for _, request := range s.registry.signed {
			if strings.Contains(request, "PUT") || strings.Contains(request, "elsewhere") || strings.Contains(request, "script") {
				t.Errorf("%s carried the credential", request)
			}
		}
		if planted := s.installed("planted"); planted != nil {
			t.Errorf("the script wrote beside the lockfile: %q", planted)
		}
	})
}

func TestInstallNativeModule(t *testing.T) {
	t.Parallel()
	s := newShopper(t, withNPM, "")
	s.registry.publishNPM("mock", "1.0.0", "", sources{
		"binding.gyp": `{"targets":[{"target_name":"addon","sources":["addon.c"]}]}`,
		"addon.c": `#include <node_api.h>
			NAPI_MODULE_INIT() { napi_value v; napi_create_string_utf8(env, "native", NAPI_AUTO_LENGTH, &v); return v; }`,
	})
	s.want("")
	s.Approve("mock")
	s.reports("1.0.0 native")
}

func TestInstallFromGit(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		s := newShopper(t, m, "")
		runner, files := "uvx", sdistOf(t, "mock", "1.0.0", "")
		if m == withNPM { // its program exists only once it is built
			runner, files = "npx", sources{
				"package.json": `{"name":"mock","version":"1.0.0","bin":"built.js","scripts":{"prepare":"cp server.js built.js"}}`,
				"server.js":    harness.PackageSource(t, "server.js"),
			}
		}
		for name, text := range files {
			s.Write("source/"+name, text)
		}
		s.MustRun("sh", "-ec", "cd source; git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm first; git update-server-info")
		host := string(m) + ".git.example"
		harness.Internet.Serve(t, host, http.StripPrefix("/mock.git", http.FileServer(http.Dir(s.Path("source/.git")))))
		s.Profile("mock", "command = "+harness.ToJSON([]string{runner, "git+https://" + host + "/mock.git"}))
		s.says(true, "approve mock --yes", "not given by the registry")
		s.reports("1.0.0")
	})
}

func TestInstallRefusesAnUntrustedRegistry(t *testing.T) {
	t.Parallel()
	s := newShopper(t, withNPM, "Bearer token")
	s.publish("1.0.0")
	s.Write(".npmrc", fmt.Sprintf("registry=https://%s/npm/\n//%[1]s/:_authToken=token\n", s.registry.host))
	s.want("")
	s.says(false, "approve mock --yes")
	s.says(true, "logs mock --denied", "unknown authority")
}
