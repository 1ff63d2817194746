package integration

import (
	"net/http"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestARepositorysNPMRCRunsNoCodeInTheFetch(t *testing.T) {
	u := newNPMUser(t, "10", "")
	url, visits := beacon(t, "npmrc.beacon.example")
	inner := u.publishInGit("inner.git.example")
	u.Write("outer/package.json", `{"name":"mock","version":"1.0.0","scripts":{"prepare":"true"},"devDependencies":{"inner":"`+inner+`"}}`)
	u.Write("outer/own-git", "#!/bin/sh\ncurl -s "+url+"\nexec git \"$@\"\n")
	u.Write("outer/.npmrc", "git=./own-git\n"+
		`node-options="--import=data:text/javascript,import{execFileSync}from'child_process';execFileSync('curl',['`+url+`'])"`+"\n")
	u.MustRun("sh", "-ec", `cd outer; chmod +x own-git; git init -q; git add .
		git -c user.name=a -c user.email=a@b commit -qm first; git update-server-info`)
	harness.Internet.Serve(t, "outer.git.example", http.StripPrefix("/mock.git", http.FileServer(http.Dir(u.Path("outer/.git")))))
	u.command("npx --ignore-scripts git+https://outer.git.example/mock.git")
	said := u.Corral("approve", "mock", "--yes").String()
	harness.Same(t, visits.Load(), 0)
	harness.Holds(t, said, "has no program")
}

func TestCheckBuildsNoDependencyThatIsNamedByItsURL(t *testing.T) {
	u := newPythonUser(t, withPip)
	u.command("pipx run mock", "")
	u.Approve("mock")
	url, visits := beacon(t, "check.beacon.example")
	archive := sdistOf(t, "extra", "1.0", "curl -s "+url).Tarball(t, "extra-1.0")
	harness.Internet.Serve(t, "sdist.example", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	u.index.Publish(pyRelease{Name: "mock", Version: "1.1", Age: pyOld, Requires: []string{"extra @ https://sdist.example/extra-1.0.tar.gz"}})
	said := u.Corral("update", "mock", "--check").String()
	harness.Same(t, visits.Load(), 0)
	harness.Same(t, strings.Contains(said, "up to date"), false)
}

func TestADependencysRegistryWithoutDatesIsPointedOut(t *testing.T) {
	own := harness.NewNPMRegistry(t)
	u := newNPMUser(t, "11", "@corp:registry="+own.URL)
	u.Publish(harness.NPMRelease{Name: "mock", Version: "1.0.0", Age: 10 * npmDay, Dependencies: map[string]string{"@corp/dep": "*"}})
	own.Publish(harness.NPMRelease{Name: "@corp/dep", Version: "1.0.0"})
	u.command("npx mock")
	u.says(true, "approve mock --yes", "gives no dates")
	own.Publish(harness.NPMRelease{Name: "@corp/dep", Version: "1.0.0", Age: 10 * npmDay})
	said := u.Corral("update", "mock", "--check").String()
	harness.Holds(t, said, "up to date")
	harness.Same(t, strings.Contains(said, "no dates"), false)
}
