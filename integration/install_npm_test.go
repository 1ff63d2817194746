package integration

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"corral/integration/harness"
)

const npmDay = 24 * time.Hour

// An npmUser has one of the pinned versions of npm, and a registry of their own.
type npmUser struct {
	shopper
	*harness.NPMRegistry
}

func newNPMUser(t *testing.T, major, settings string) npmUser {
	t.Parallel()
	modules := harness.Fixture(t, "npm", "node_modules")
	u := npmUser{shopper{User: harness.NewUser(t), manager: withNPM}, harness.NewNPMRegistry(t)}
	u.UseNPMRegistry(u.NPMRegistry, settings)
	bin := u.Mkdir("bin")
	node := "node-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	harness.NoError(t, os.Symlink(filepath.Join(modules, node, "bin/node"), bin+"/node"))
	harness.NoError(t, os.Symlink(filepath.Join(modules, "npm"+major, "bin/npm-cli.js"), bin+"/npm"))
	u.Setenv("PATH", bin+":"+harness.Path())
	return u
}

func (u npmUser) command(line string) {
	u.Profile("mock", "command = "+harness.ToJSON(strings.Fields(line)))
}

// publishAges publishes 1.0.0, 2.0.0 and 3.0.0, which are ten days, five days and an hour old.
func (u npmUser) publishAges(name string, dependencies map[string]string) {
	u.Publish(harness.NPMRelease{Name: name, Version: "1.0.0", Age: 10 * npmDay, Dependencies: dependencies})
	u.Publish(harness.NPMRelease{Name: name, Version: "2.0.0", Age: 5 * npmDay, Dependencies: dependencies})
	u.Publish(harness.NPMRelease{Name: name, Version: "3.0.0", Age: time.Hour, Dependencies: dependencies})
}

// has checks the installed version of a package, which is "" if it is absent.
func (u npmUser) has(name, want string) {
	u.T.Helper()
	var manifest struct{ Version string }
	for _, path := range u.installed("files/node_modules/" + name + "/package.json") {
		data, err := os.ReadFile(path)
		harness.NoError(u.T, err)
		harness.NoError(u.T, json.Unmarshal(data, &manifest))
	}
	harness.Same(u.T, name+" "+manifest.Version, name+" "+want)
}

func TestNPMAgeSettings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ npm, command, npmrc, file, text, want, wantOfDependency string }{
		"default":   {"10", "npx mock", "", "", "", "2.0.0", "2.0.0"},
		"npmrc":     {"11", "npx mock", "min-release-age=7\nsave=false\npackage-lock=false", "", "", "1.0.0", "1.0.0"},
		"flag":      {"12", "npx --min-release-age=0 mock", "before=2001-01-01", "", "", "3.0.0", "3.0.0"},
		"exemption": {"12", "npx mock", "min-release-age-exclude[]=dep", "", "", "2.0.0", "3.0.0"},
		"pnpm": {
			"10", "pnpm dlx mock", "", ".config/pnpm/config.yaml",
			"minimumReleaseAge: 10080\nminimumReleaseAgeExclude: [mock]", "3.0.0", "1.0.0",
		},
		"bun": {"11", "bunx mock", "", ".bunfig.toml", "[install]\nminimumReleaseAge = 604800", "1.0.0", "1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newNPMUser(t, c.npm, c.npmrc)
			if c.file != "" {
				u.Write(c.file, c.text)
			}
			u.publishAges("mock", map[string]string{"dep": "*"})
			u.publishAges("dep", nil)
			u.command(c.command)
			u.says(true, "approve mock --yes", "3.0.0") // as taken, or as passed over
			u.has("mock", c.want)
			u.has("dep", c.wantOfDependency)
		})
	}
}

func TestNPMExactVersionMayBeYoung(t *testing.T) {
	t.Parallel()
	for _, major := range []string{"10", "12"} {
		t.Run(major, func(t *testing.T) {
			u := newNPMUser(t, major, "")
			u.publishAges("dep", nil)
			u.publishAges("binary", nil)
			u.Publish(harness.NPMRelease{Name: "needed", Version: "1.1.0", Age: npmDay})
			u.Publish(harness.NPMRelease{Name: "needed", Version: "1.2.0", Age: time.Hour})
			u.Publish(harness.NPMRelease{
				Name: "mock", Version: "1.0.0", Age: time.Minute, Publisher: "grace", Deprecated: "superseded",
				Dependencies: map[string]string{"dep": "*", "needed": "^1.1.0"}, Optional: map[string]string{"binary": "3.0.0"},
			})
			u.command("npx mock")
			u.says(false, "approve mock --yes", "too young", "exact version", "min_age")
			u.command("npx mock@1.0.0")
			u.says(true, "approve mock --yes", "grace", "superseded")
			u.reports("1.0.0")
			u.has("dep", "2.0.0")
			u.has("needed", "1.1.0")
			u.has("binary", "3.0.0")
		})
	}
}

func TestNPMScriptSettings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ npm, command, npmrc, ran, said string }{
		"all":           {"10", "npx mock", "", "dep mock", `leaving out the optional dependency "native"`},
		"none":          {"11", "npx --ignore-scripts mock", "", "", "ignore-scripts is set"},
		"allow-scripts": {"12", "npx mock", "allow-scripts=dep", "dep", `not running the install scripts of "mock, native"`},
		"pnpm":          {"11", "pnpm dlx mock", "", "mock", "--allow-build"},
		"bun":           {"12", "bunx --trust mock", "", "mock", `"dep, native"`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newNPMUser(t, c.npm, c.npmrc)
			u.Publish(harness.NPMRelease{Name: "dep", Version: "1.0.0", Postinstall: "touch ran"})
			u.Publish(harness.NPMRelease{Name: "native", Version: "1.0.0", Postinstall: "exit 1"})
			u.Publish(harness.NPMRelease{
				Name: "mock", Version: "1.0.0", Postinstall: "touch ran",
				Dependencies: map[string]string{"dep": "*"}, Optional: map[string]string{"native": "*"},
			})
			u.command(c.command)
			u.says(true, "approve mock --yes", c.said)
			var ran []string
			for _, path := range u.installed("files/node_modules/*/ran") {
				ran = append(ran, filepath.Base(filepath.Dir(path)))
			}
			harness.Same(t, strings.Join(ran, " "), c.ran)
		})
	}
}

func TestNPMAllowRemoteAndNoProxy(t *testing.T) {
	u := newNPMUser(t, "12", "https-proxy=http://127.0.0.1:1\nnoproxy=corp.example")
	tarball := u.Publish(harness.NPMRelease{Name: "mock", Version: "1.0.0"})
	u.command("npx " + tarball)
	u.says(false, "approve mock --yes", "--allow-remote=root")
	u.command("npx --allow-remote=all " + tarball)
	u.Approve("mock")
	u.reports("1.0.0")
}

func TestWrapWeighsAProjectsNPMRC(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	registry := harness.NewNPMRegistry(t)
	registry.Publish(harness.NPMRelease{Name: "mock", Version: "1.0.0"})
	// Like npm's own default, this registry is one that only npm can name.
	u.Setenv("npm_config_globalconfig", u.Write("global-npmrc", "registry="+registry.URL))
	u.Write(".npmrc", "cafile="+u.Write("ca.pem", harness.Internet.CAPEM()))
	u.Write("p/.mcp.json", standard(`"s": {"command": "npx", "args": ["-y", "mock"]}`))
	u.Dir = u.Path("p")
	u.Write("p/.npmrc", "ignore-scripts=true\r\n")
	harness.Holds(t, u.Corral("wrap", "--yes").String(), "exit code 1", "sets ignore-scripts")
	u.Write("p/.npmrc", "registry="+registry.URL)
	u.MustRun("corral", "wrap", "--yes")
}

// publishInGit serves a package whose program exists only once its prepare script has run, and returns its URL.
func (u npmUser) publishInGit(host string) string {
	u.Write("source/package.json", `{"name":"mock","version":"1.0.0","bin":"built.js","scripts":{"prepare":"cp server.js built.js"}}`)
	u.Write("source/server.js", harness.PackageSource(u.T, "server.js"))
	u.MustRun("sh", "-ec", `cd source; git init -q; git add .
		git -c user.name=a -c user.email=a@b commit -qm first; git update-server-info`)
	harness.Internet.Serve(u.T, host, http.StripPrefix("/mock.git", http.FileServer(http.Dir(u.Path("source/.git")))))
	return "git+https://" + host + "/mock.git"
}

func TestNPMAllowGit(t *testing.T) {
	u := newNPMUser(t, "12", "")
	source := u.publishInGit("npm12.git.example")
	u.command("npx " + source)
	u.says(false, "approve mock --yes", "--allow-git=root")
	u.command("npx --allow-git=root --allow-scripts=" + source + " " + source)
	u.Approve("mock")
	u.reports("1.0.0")
}

func TestNPMFetchesFromGitWithoutScripts(t *testing.T) {
	u := newNPMUser(t, "10", "")
	source := u.publishInGit("npm10.git.example")
	u.command("npx --ignore-scripts " + source)
	u.says(false, "approve mock --yes", "ignore-scripts is set", "has no program")
	u.command("npx " + source)
	u.Approve("mock")
	u.reports("1.0.0")
}
