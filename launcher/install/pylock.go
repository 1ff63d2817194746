package install

import (
	"cmp"
	"encoding/json"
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

// lockPython resolves the request, describes its main package, and returns the lock.
func (j *job) lockPython(uv, python string) ([]byte, error) {
	pins, err := j.resolvePython(uv, python)
	if err != nil {
		return nil, err
	}
	var lock []byte
	for _, p := range pins {
		line := p.line()
		if line == "" {
			return nil, hint.Errorf("cannot lock %s, which has no hash or commit", term.Distrust(p.name)).
				Hint("use an index that gives SHA-256 hashes")
		}
		lock = append(lock, line...)
	}
	if local := j.request.local; local != nil {
		j.pkg.Name = filepath.Base(local.path)
		j.pkg.Version = "(lock " + shortHash(lock) + ")"
		j.pkg.Source = fmt.Sprintf("your own code, with %d packages from your registries", len(pins))
		return lock, nil
	}
	i := slices.IndexFunc(pins, j.request.specs[0].isPinnedBy)
	if i < 0 {
		return nil, hint.Errorf("%q is not among what was resolved", j.request.specs[0].text).
			Hint(`write it as "NAME @ URL"`)
	}
	main := pins[i]
	j.pkg.Name = main.name
	j.pkg.Version = main.version
	j.pkg.Source = cmp.Or(main.url, main.source)
	if main.url == "" {
		j.pkg.Publisher = cmp.Or(j.pythonOwners(uv, python, main), noPublisher)
	} else if main.version == "" {
		// uv gives no version for a URL, so its commit or hash stands for one.
		j.pkg.Version = regexp.MustCompile(`[0-9a-f]{40,}`).FindString(strings.TrimPrefix(main.line(), main.name))
	}
	return lock, nil
}

func (j *job) resolvePython(uv, python string) ([]pin, error) {
	const name = workName + "/requirements.in"
	lines := j.request.texts()
	if len(lines) == 0 {
		return nil, nil
	}
	if local := j.request.local; local != nil {
		if err := j.keep(workName+"/constraints.txt", []byte(strings.Join(local.constraints, "\n"))); err != nil {
			return nil, err
		}
		lines = append(lines, "-c constraints.txt")
	}
	if err := j.keep(name, []byte(strings.Join(lines, "\n"))); err != nil {
		return nil, err
	}
	wanted := filepath.Join(j.pkg.Dir, name)
	resolve := step{signedIn: true, hint: "its last output is above; if the package needs another Python, add --python"}
	if uv == "" {
		resolve.doing = "resolving with pip"
		resolve.args = []string{
			python, "-I", "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-", "-r", wanted,
		}
		out, err := j.run(resolve)
		return parseReport(out), err
	}
	resolve.doing = "resolving with uv"
	resolve.args = []string{
		uv, "pip", "compile", "--python", python,
		"--generate-hashes", "--no-header", "--no-annotate", "--emit-index-annotation", wanted,
	}
	out, err := j.run(resolve)
	return parseCompiled(out), err
}

func (s spec) isPinnedBy(p pin) bool {
	if s.written != "" {
		return normalise(s.written) == p.name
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
		p := pin{name: normalise(item.Metadata.Name), version: item.Metadata.Version, source: from.URL}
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
