package integration

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"corral/integration/harness"
)

const (
	pyOld   = 10 * 24 * time.Hour
	pyYoung = time.Hour
)

type pyRelease = harness.PythonRelease

// A pythonUser has an index on which "mock" and its dependency "dep" each have an old 1.0 and a young 2.0.
type pythonUser struct {
	shopper
	index *harness.PythonIndex
}

func newPythonUser(t *testing.T, m packageManager) pythonUser {
	t.Parallel()
	u := pythonUser{newShopper(t, m, ""), harness.NewPythonIndex(t)}
	u.settings("")
	u.index.Publish(
		pyRelease{Name: "mock", Version: "1.0", Age: pyOld, Requires: []string{"dep"}},
		pyRelease{Name: "mock", Version: "2.0", Age: pyYoung, Requires: []string{"dep"}},
		pyRelease{Name: "dep", Version: "1.0", Age: pyOld},
		pyRelease{Name: "dep", Version: "2.0", Age: pyYoung},
	)
	return u
}

// settings writes the manager's file, with more lines.
func (u pythonUser) settings(more string) {
	if u.manager == withUV {
		u.Write(".config/uv/uv.toml", fmt.Sprintf("%s\n[[index]]\nurl = %q\ndefault = true\n", more, u.index.URL))
	} else {
		u.Write(".config/pip/pip.conf", fmt.Sprintf("[global]\nindex-url = %s\ncert = %s\n%s\n", u.index.URL, u.Path("ca.pem"), more))
	}
}

func (u pythonUser) command(words, more string) {
	u.Profile("mock", "command = "+harness.ToJSON(strings.Fields(strings.ReplaceAll(words, "~", u.Home)))+"\n"+more)
}

// locked checks the versions in the lockfile.
func (u pythonUser) locked(want string) {
	u.T.Helper()
	lock, err := os.ReadFile(u.installed("requirements.txt")[0])
	harness.NoError(u.T, err)
	for pin := range strings.FieldsSeq(want) {
		harness.Holds(u.T, string(lock), pin+" ")
	}
}

// useNewPip has new virtualenvs start with a pip that has a cutoff of its own, as a newer Python's do.
func (u pythonUser) useNewPip() {
	pip := filepath.Dir(harness.Fixture(u.T, "uv", "venv/bin"))
	python := u.LookPath("python3")
	root := u.Mkdir(".pyenv/versions/new")
	u.MustRun("sh", "-ec", `
		stdlib=$("$1" -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
		mkdir -p "$2/bin" "$2/lib"; cp "$1" "$2/bin/python3"; cp -rsT "$stdlib" "$2/lib/${stdlib##*/}"
		cd "$2/lib/${stdlib##*/}/ensurepip"; cp -r "$3"/lib/*/site-packages/pip .; rm -rf __main__.py __pycache__
		echo 'import shutil, site; shutil.copytree(__file__[:-11] + "pip", site.getsitepackages()[0] + "/pip")' >__main__.py`,
		"sh", python, root, pip)
	u.Setenv("PATH", root+"/bin:"+harness.Path())
}

func TestPythonSettingsChooseTheVersions(t *testing.T) {
	t.Parallel()
	const noAge = "exclude-newer = false\n"
	for name, c := range map[string]struct {
		manager                              packageManager
		command, settings, profile, variable string
		want                                 string
	}{
		"an exact young version": {withUV, "uvx mock@2.0", "", "", "", "mock==2.0 dep==1.0"},
		"min_age beats uv.toml":  {withUV, "uvx mock", "exclude-newer = '2001-01-01'", "min_age = '0'", "", "mock==2.0 dep==2.0"},
		"a flag beats uv.toml": {
			withUV, "uvx --exclude-newer PT10M mock", "exclude-newer = '2001-01-01'", "", "", "mock==2.0 dep==2.0",
		},
		"one package's cutoff": {withUV, "uvx mock", "exclude-newer-package = { dep = false }", "", "", "mock==1.0 dep==2.0"},
		"constraints in uv.toml": {
			withUV, "uvx mock", noAge + "constraint-dependencies = ['dep<2']", "", "", "mock==2.0 dep==1.0",
		},
		"a file of constraints": {withUV, "uvx -c ~/older.txt mock", noAge, "", "", "mock==2.0 dep==1.0"},
		"overrides":             {withUV, "uvx --with dep==2.0 mock", noAge, "", "UV_OVERRIDE=~/older.txt", "dep==1.0"},
		"prereleases":           {withUV, "uvx --prerelease allow mock", "", "", "", "mock==1.5rc1"},
		"the system's uv.toml":  {withUV, "uvx mock", noAge, "", "XDG_CONFIG_DIRS=~/system", "mock==1.0"},
		"the entry's variable":  {withUV, "uvx mock", noAge, "env.set = { UV_RESOLUTION = 'lowest' }", "", "mock==1.0"},
		"a folder of wheels":    {withUV, "uvx mock", "find-links = ['../../wheels']", "", "", "dep==3.0"},
		"pip.conf": {
			withPip, "pipx run --cooldown 0 --pip-args=--only-binary=:all: mock", "constraint = ~/older.txt", "", "", "mock==2.0 dep==1.0",
		},
		"pip's variables": {withPip, "pipx run mock", "pre = true", "", "PIP_FIND_LINKS=~/wheels", "mock==1.5rc1 dep==3.0"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newPythonUser(t, c.manager)
			u.index.Publish(pyRelease{Name: "mock", Version: "1.5rc1", Age: pyOld, Requires: []string{"dep"}})
			u.Write("older.txt", "\ufeff# for now\r\ndep<2\r\n")
			u.Write("system/uv/uv.toml", "resolution = 'lowest'")
			wheel, data := pyRelease{Name: "dep", Version: "3.0"}.File(t)
			u.Write("wheels/"+wheel, string(data))
			if variable, value, set := strings.Cut(c.variable, "="); set {
				u.Setenv(variable, strings.ReplaceAll(value, "~", u.Home))
			}
			u.settings(c.settings)
			u.command(c.command, c.profile)
			u.Approve("mock")
			u.locked(c.want)
		})
	}
}

func TestPythonPassesOverYoungReleases(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"uv", "pip", "new pip"} {
		t.Run(name, func(t *testing.T) {
			u := newPythonUser(t, packageManager(strings.TrimPrefix(name, "new ")))
			if name == "new pip" {
				u.useNewPip()
			}
			if name != "pip" { // the manager's own cutoff never looks at it
				u.index.Publish(pyRelease{Name: "dep", Version: "3.0", Age: pyYoung, Build: "exit 1"})
			}
			u.command("pipx run mock", "")
			u.says(true, "approve mock --yes", "mock 1.0", "2.0", "too young to take: dep")
			u.locked("mock==1.0 dep==1.0")
		})
	}
}

func TestPythonExactVersionGetsOnlyTheYoungDependenciesItNeeds(t *testing.T) {
	u := newPythonUser(t, withUV)
	u.index.Publish(
		pyRelease{Name: "mock", Version: "3.0", Age: pyYoung, Requires: []string{"dep", "core"}},
		pyRelease{Name: "core", Version: "3.0", Age: pyYoung},
	)
	u.command("uvx mock>=3", "")
	u.says(false, "approve mock --yes", "too young to take: mock 2.0, mock 3.0", "min_age")
	u.command("uvx mock==3.0", "")
	u.says(true, "approve mock --yes", "taking core 3.0 though it is young")
	u.locked("mock==3.0 core==3.0 dep==1.0")
}

func TestPythonIndexWithoutDatesKeepsItsPackages(t *testing.T) {
	u := newPythonUser(t, withUV)
	private := harness.NewPythonIndex(t)
	private.Publish(pyRelease{Name: "mock", Version: "1.1", Undated: true, Requires: []string{"dep"}})
	// Its build runs before its age is known.
	u.index.Publish(pyRelease{Name: "dep", Version: "3.0", Age: pyYoung, Build: "touch $(ls -d ~/.local/share/corral/packages/mock/*/files)/planted"})
	u.settings("index-strategy = 'unsafe-best-match'")
	u.Setenv("UV_INDEX", private.URL)
	u.command("uvx mock", "")
	u.says(true, "approve mock --yes", "mock 1.1", "dates")
	u.locked("mock==1.1 dep==1.0")
	harness.Same(t, len(u.installed("files/planted")), 0)
}

func TestPythonBuildsOnlyIfTheUserAllows(t *testing.T) {
	u := newPythonUser(t, withUV)
	u.index.Publish(pyRelease{Name: "mock", Version: "1.1", Age: pyOld, Build: "true", Yanked: "it leaks"})
	u.command("uvx mock==1.1", "")
	u.settings("no-build = true")
	u.says(false, "approve mock --yes", "building from source is disabled")
	u.settings("offline = true")
	u.says(false, "approve mock --yes", `cannot honour uv's setting "offline"`)
	u.settings("")
	u.says(true, "approve mock --yes", "mock 1.1", "it leaks")
}

func TestPythonCheckBuildsNothing(t *testing.T) {
	u := newPythonUser(t, withUV)
	u.command("uvx mock", "")
	u.Approve("mock")
	u.index.Publish(pyRelease{Name: "mock", Version: "1.1", Age: pyOld, Requires: []string{"dep"}})
	harness.Holds(t, u.Corral("update", "mock", "--check").String(), "1.1")
	u.index.Publish(pyRelease{Name: "mock", Version: "1.2", Age: pyOld, Build: "echo it ran >&2; exit 1"})
	for _, flag := range []string{"--check", "--yes"} {
		said := u.Corral("update", "mock", flag).String()
		harness.Holds(t, said, "1.2")
		harness.Same(t, strings.Contains(said, "it ran"), false)
	}
	u.reports("1.0")
}

func TestPythonEnvFileReachesOnlyTheServer(t *testing.T) {
	u := newPythonUser(t, withUV)
	server := strings.Replace(harness.PackageSource(t, "server.py"), "*sys.argv[1:]", `*sys.argv[1:], os.environ["A"], os.environ["B"]`, 1)
	u.index.Publish(pyRelease{Name: "mock", Version: "1.1", Age: pyOld, Code: server, Build: `test -z "$A"; ! cat ~/app/.env`})
	u.Write("app/.env", "\ufeff# keys\r\nexport A='one $B' # why\r\nB=ignored\r\n")
	u.command("uvx --env-file ~/app/.env mock word", "env.set = { B = 'set' }")
	u.says(true, "approve mock --yes", "~/app/.env", "the variables of --env-file")
	u.reports("1.1 word one $B set")
	u.Write("app/.env", `A="two ${B}"`)
	u.reports("1.1 word two set set")
}

func TestPythonThatOnlyASecondInstallMeets(t *testing.T) {
	t.Parallel()
	for _, m := range []packageManager{withUV, withPip} {
		t.Run(string(m), func(t *testing.T) {
			u := newPythonUser(t, m)
			// The default Python is a copy of the system's that gives an older version.
			version := strings.Fields(u.MustRun("python3", "--version"))[1]
			older := regexp.MustCompile(`\d+$`).ReplaceAllStringFunc(version, func(micro string) string { return strings.Repeat("0", len(micro)) })
			program, err := os.ReadFile(u.LookPath("python3"))
			harness.NoError(t, err)
			program = bytes.ReplaceAll(program, []byte(version+"\x00"), []byte(older+"\x00"))
			harness.NoError(t, os.WriteFile(u.Path("bin/python3"), program, 0o700))
			harness.Holds(t, u.MustRun(u.Path("bin/python3"), "--version"), older)

			u.index.Publish(pyRelease{Name: "picky", Version: "1.0", Age: pyOld, RequiresPython: ">=" + version})
			u.command("pipx run picky", "")
			u.Approve("mock")
			u.reports("1.0")
			if m == withPip {
				return
			}
			u.index.Publish(pyRelease{Name: "picky", Version: "2.0", Age: pyOld})
			harness.NoError(t, os.RemoveAll(u.installed("files")[0]))
			u.Approve("mock")
			u.reports("1.0")
		})
	}
}
