package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/term"
	"corral/sandbox/hint"
)

// A pin is one line of a Python lock.
type pin struct {
	name, version string
	url           string // in place of a version
	hashes        []string
	source        string // the index or the file, as the manager reports it
}

// line returns "" for a pin that could smuggle an option in, or that fixes nothing.
func (p pin) line() string {
	line := p.name + "==" + p.version
	if p.url != "" {
		line = p.name + " @ " + p.url
	}
	for _, hash := range p.hashes {
		line += " --hash=" + hash
	}
	const hashed = `(?:==[\w.!+-]+| @ https?://\S+)(?: --hash=sha\d+:[0-9a-f]+)+`
	if match(pythonName+`(?:`+hashed+`| @ git\+\S+@[0-9a-f]{40}(?:#\S+)?)`, line) == nil {
		return ""
	}
	return line + "\n"
}

// lock resolves the request, describes what came out, and returns the lock.
func (j *pythonJob) lock() ([]byte, error) {
	pins, err := j.choosePins()
	if err != nil {
		return nil, err
	}
	var lock []byte
	j.pkg.Scripts = nil
	for _, p := range pins {
		line := p.line()
		if line == "" {
			return nil, hint.Errorf("cannot lock %s, which has no hash or commit", term.Distrust(p.name)).
				Hint("use an index that gives SHA-256 hashes")
		}
		lock = append(lock, line...)
		if j.isBuilt(p) {
			j.pkg.Scripts = append(j.pkg.Scripts, p.name)
		}
	}
	if local := j.request.local; local != nil {
		j.pkg.Name = filepath.Base(local.path)
		j.pkg.Version = "(lock " + shortHash(lock) + ")"
		j.pkg.Source = fmt.Sprintf("your own code, with %d packages from your registries", len(pins))
	} else if err := j.describeMain(pins); err != nil {
		return nil, err
	}
	j.describeAge(pins)
	return lock, j.keepPythonOrigins(pins, j.isPublic)
}

// choosePins resolves the request. It first reads the listings of the named packages, which tell what would be built.
func (j *pythonJob) choosePins() ([]pin, error) {
	if len(j.request.specs) == 0 {
		return nil, nil
	}
	j.announce(j.resolving())
	var named []pin
	for _, s := range j.request.specs {
		if j.peek && s.name == "" && !strings.Contains(s.text, ".whl") {
			return nil, hint.Errorf("only a build of %q can tell what it installs", s.text).Hint(updateHint, j.Server)
		}
		if s.name != "" {
			named = append(named, pin{name: s.name})
		}
	}
	if err := j.list(named); err != nil {
		return nil, err
	}
	if err := j.foreseeBuild(); err != nil {
		return nil, err
	}
	pins, err := j.resolveAged()
	if err != nil {
		return nil, j.explain(err, j.resolving(), "its last output is above; if the package needs another Python, add --python")
	}
	return pins, nil
}

func (j *pythonJob) resolving() string {
	if j.uv == "" {
		return "resolving with pip"
	}
	return "resolving with uv"
}

// errSourceOnly ends a peek at a package that only its build can resolve. The listing has then described it.
var errSourceOnly = errors.New("the newest version is a source distribution")

// foreseeBuild asks for consent if the main package is a source distribution, whose code runs as it is resolved.
func (j *pythonJob) foreseeBuild() error {
	if j.request.local != nil {
		return nil
	}
	main := j.request.specs[0]
	allowed := func(r release) bool { return main.exact || !j.age.excludes(r) }
	likely := pin{name: main.name, version: j.newest(main, allowed)}
	if likely.version == "" || j.releaseOf(likely).Wheel || namedIn(j.builtNever, main.name) {
		return nil
	}
	j.pkg.Name = likely.name
	j.pkg.Version = likely.version
	j.pkg.Source = j.listings[likely.name].Index
	j.pkg.Deprecated = j.releaseOf(likely).Yanked
	j.pkg.Publisher = cmp.Or(j.owners(likely), noPublisher)
	j.pkg.Scripts = []string{likely.name}
	if j.peek {
		j.describeAge([]pin{likely})
		return errSourceOnly
	}
	return j.consent()
}

func (j *pythonJob) describeMain(pins []pin) error {
	i := slices.IndexFunc(pins, j.request.specs[0].isPinnedBy)
	if i < 0 {
		return hint.Errorf("%q is not among what was resolved", j.request.specs[0].text).Hint(`write it as "NAME @ URL"`)
	}
	main := pins[i]
	j.pkg.Name = main.name
	j.pkg.Version = main.version
	j.pkg.Source = cmp.Or(main.url, j.folders[j.listings[main.name].Index], main.source)
	j.pkg.Deprecated = j.releaseOf(main).Yanked
	if main.url == "" {
		j.pkg.Publisher = cmp.Or(j.owners(main), noPublisher)
	} else if main.version == "" {
		// uv gives no version for a URL, so its commit or hash stands for one.
		j.pkg.Version = regexp.MustCompile(`[0-9a-f]{40,}`).FindString(strings.TrimPrefix(main.line(), main.name))
	}
	return nil
}

// resolve runs the manager once, with some further constraints. It shows nothing of a failure.
func (j *pythonJob) resolve(avoided []string) ([]pin, error) {
	const requirements = workName + "/requirements.in"
	lines := append(j.request.texts(), "-c constraints.txt")
	constraints := slices.Concat(j.constraints, avoided)
	if err := errors.Join(
		j.keep(requirements, []byte(strings.Join(lines, "\n"))),
		j.keep(workName+"/constraints.txt", []byte(strings.Join(constraints, "\n"))),
	); err != nil {
		return nil, err
	}
	args := []string{
		j.uv, "pip", "compile", "--python", j.python,
		"--generate-hashes", "--no-header", "--no-annotate", "--emit-index-annotation",
	}
	parse := parseCompiled
	if j.uv == "" {
		args = []string{j.python, "-I", "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-", "-r"}
		parse = parseReport
	}
	args = slices.Concat(args, []string{filepath.Join(j.pkg.Dir, requirements)}, j.cutoffFlags)
	if j.peek {
		args = append(args, "--only-binary", everyPackage)
	}
	out, err := j.run(step{args: args, signedIn: true})
	return parse(out), err
}

func (s spec) isPinnedBy(p pin) bool {
	if s.written != "" {
		return NormalName(s.written) == p.name
	}
	return repository(s.text) == repository(p.url)
}

// repository returns a URL without its .git, revision and fragment, and "" for what is no URL.
func repository(url string) string {
	m := match(`(.*?//[^/]*[^@#]*?)(?:\.git)?(?:[@#].*)?`, url)
	if m == nil {
		return ""
	}
	return m[1]
}

// parseCompiled reads the output of `uv pip compile`.
func parseCompiled(out []byte) (pins []pin) {
	for line := range strings.Lines(string(out)) {
		line = strings.Trim(line, " \\\n")
		hash, isHash := strings.CutPrefix(line, "--hash=")
		source, isSource := strings.CutPrefix(line, "# from ")
		switch last := len(pins) - 1; {
		case isHash && last >= 0:
			pins[last].hashes = append(pins[last].hashes, hash)
		case isSource && last >= 0:
			pins[last].source = source
		case line != "" && line[0] != '#':
			name, url, _ := strings.Cut(line, " @ ")
			name, version, _ := strings.Cut(name, "==")
			pins = append(pins, pin{name: name, version: version, url: url})
		}
	}
	return pins
}

// parseReport reads pip's installation report.
func parseReport(out []byte) (pins []pin) {
	var report struct {
		Install []struct {
			Metadata struct{ Name, Version string }
			Direct   bool `json:"is_direct"`
			Download struct {
				URL          string
				Subdirectory string
				Archive      struct{ Hash string } `json:"archive_info"`
				VCS          struct {
					Commit string `json:"commit_id"`
				} `json:"vcs_info"`
			} `json:"download_info"`
		}
	}
	_ = json.Unmarshal(out, &report) // the caller misses its package
	for _, item := range report.Install {
		from := item.Download
		p := pin{name: NormalName(item.Metadata.Name), version: item.Metadata.Version, source: from.URL}
		if from.Archive.Hash != "" {
			p.hashes = []string{strings.Replace(from.Archive.Hash, "=", ":", 1)}
		}
		if from.VCS.Commit != "" {
			p.url = "git+" + from.URL + "@" + from.VCS.Commit
		} else if item.Direct {
			p.url = from.URL
		}
		if from.Subdirectory != "" {
			p.url += "#subdirectory=" + from.Subdirectory
		}
		pins = append(pins, p)
	}
	return pins
}
