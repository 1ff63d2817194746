package install

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"corral/sandbox/hint"
)

// The ecosystems.
const (
	NPM  = "npm"
	PyPI = "pypi"
)

// A Request is what a package runner's command asks for.
type Request struct {
	Ecosystem string
	Name      string // the main package, normalised; "" for a git or URL spec
	Skip      int    // command[Skip:] are the server's own arguments

	runner   string   // as written, perhaps with a folder
	specs    []spec   // the main package first
	command  string   // the program to start; "" for the package's own
	python   string   // the interpreter that was asked for
	registry string   // in place of the user's
	indexes  []string // searched as well as the registry
}

// A runner is a command that fetches a package and starts it. Each field lists
// words; a flag's field says what its value is.
type runner struct {
	words, ecosystem string
	ignored          string // no value, and no effect on what is installed
	ignoredValue     string
	from, with       string
	python           string
	registry, index  string
}

func runners() []runner {
	npm := runner{
		ecosystem: NPM, from: "-p --package", registry: "--registry", ignoredValue: "--loglevel --cache --reporter",
		ignored: "-y --yes --yes=true -q --quiet -s --silent --verbose --prefer-online --prefer-offline --ignore-existing --no-audit --no-fund --no-progress --no-update-notifier",
	}
	uv := runner{
		ecosystem: PyPI, from: "--from", with: "-w --with", python: "-p --python",
		registry: "-i --index-url --default-index", index: "--index --extra-index-url",
		ignoredValue: "--cache-dir --color --link-mode --refresh-package --reinstall-package -P --upgrade-package",
		ignored:      "-q -qq --quiet -v --verbose -n --no-cache --isolated --refresh --reinstall -U --upgrade --no-progress --native-tls --system-certs --compile-bytecode --no-python-downloads",
	}
	pipx := runner{
		ecosystem: PyPI, from: "--spec", with: "--with", python: "--python", registry: "-i --index-url",
		ignored: "-q --quiet -v --verbose --no-cache",
	}
	as := func(r runner, words string) runner { r.words = words; return r }
	return []runner{
		as(npm, "npx"), as(npm, "npm exec"), as(npm, "npm x"), as(npm, "pnpm dlx"), as(npm, "pnpx"), as(npm, "bunx"), as(npm, "bun x"),
		as(uv, "uvx"), as(uv, "uv tool run"), as(pipx, "pipx run"),
	}
}

func listed(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

// Parse reads a package runner's command. It returns nil for any other.
func Parse(command []string) (*Request, error) {
	for _, r := range runners() {
		words := strings.Fields(r.words)
		if len(command) == 0 || filepath.Base(command[0]) != words[0] {
			continue
		}
		if p := (parser{runner: r, args: command, next: 1}); p.subcommand(words[1:]) {
			return p.request()
		}
	}
	return nil, nil
}

// A parser reads one command as one runner would.
type parser struct {
	runner
	args []string
	next int

	main, extra []string
	result      Request
}

func (p *parser) peek() string {
	if p.next < len(p.args) {
		return p.args[p.next]
	}
	return ""
}

func (p *parser) take(word string) bool {
	if p.peek() != word {
		return false
	}
	p.next++
	return true
}

func (p *parser) subcommand(words []string) bool {
	for _, word := range words {
		if p.flags() != nil || !p.take(word) {
			return false
		}
	}
	return true
}

// flags reads up to the next word that is not one.
func (p *parser) flags() error {
	for word := p.peek(); strings.HasPrefix(word, "-") && word != "--"; word = p.peek() {
		if p.next++; listed(p.ignored, word) {
			continue
		}
		flag, value, joined := strings.Cut(word, "=")
		if !joined {
			value = p.peek()
			p.next++
		}
		switch {
		case listed(p.ignoredValue, flag):
		case listed(p.from, flag):
			p.main = append(p.main, value)
		case listed(p.with, flag):
			p.extra = append(p.extra, splitRequirements(value)...)
		case listed(p.python, flag):
			p.result.python = value
		case listed(p.registry, flag):
			p.result.registry = value
		case listed(p.index, flag):
			p.result.indexes = append(p.result.indexes, value)
		default:
			return hint.Errorf("corral does not support the flag %q of %s", flag, p.words).
				Hint("take it out, or install the server yourself and name its program in command")
		}
		if value == "" || value[0] == '-' {
			return hint.Errorf("the flag %q of %s has no value", flag, p.words).Hint("put one after it")
		}
	}
	return nil
}

// target reads the runner's own words, and returns the one that names what to start.
func (p *parser) target() (string, error) {
	if err := p.flags(); err != nil {
		return "", err
	}
	ended := p.take("--")
	target := p.peek()
	if p.next++; target == "" {
		return "", hint.Errorf("the command names no package for %s to run", p.words).
			Hint("put the package's name after it, as an item of its own")
	}
	// Alone among the runners, npm goes on reading flags after the package.
	if strings.HasPrefix(p.words, "npm ") && !ended {
		err := p.flags()
		if err != nil || !p.take("--") && slices.ContainsFunc(p.args[p.next:], func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
			return "", hint.Errorf("%s would take the flags after %q as its own", p.words, target).
				Hint(`put "--" between the package and the server's arguments`)
		}
	}
	return target, nil
}

func (p *parser) request() (*Request, error) {
	target, err := p.target()
	if err != nil {
		return nil, err
	}
	r := p.result
	r.Ecosystem, r.Skip, r.runner = p.ecosystem, p.next, p.args[0]
	for _, word := range p.args[:r.Skip] {
		if strings.Contains(word, "${") {
			return nil, hint.Errorf("a variable stands among the words of %s, so what it installs cannot be approved", p.words).
				Hint("write the value out; registry credentials belong in the package manager's settings")
		}
		if holdsPassword(word) {
			return nil, hint.Errorf("a URL among the words of %s holds a credential, which install scripts could read", p.words).
				Hint("move it to ~/.npmrc or ~/.netrc")
		}
	}
	if len(p.main) == 0 {
		p.main = []string{target}
	} else if r.command = target; !validCommand(target) {
		return nil, hint.Errorf("%q is not the name of a program", target).
			Hint("name one that the package installs, with no folder or version")
	}
	for _, text := range slices.Concat(p.main, p.extra) {
		s, err := parseSpec(r.Ecosystem, text)
		if err != nil {
			return nil, err
		}
		r.specs = append(r.specs, s)
	}
	r.Name = r.specs[0].name
	if r.Ecosystem == PyPI {
		r.command = cmp.Or(r.command, r.specs[0].written)
	}
	return &r, nil
}

// Version returns the exact version of the main package, or "" if none is named.
func (r *Request) Version() string {
	if main := r.specs[0]; main.exact && main.name != "" {
		return main.text[strings.LastIndexAny(main.text, "@=")+1:]
	}
	return ""
}

// Pinned reports whether every package is named with an exact version or commit.
func (r *Request) Pinned() bool {
	return !slices.ContainsFunc(r.specs, func(s spec) bool { return !s.exact })
}

// Key is equal for two requests if they would install and start the same things.
func (r *Request) Key() string {
	words := []string{r.Ecosystem, r.specs[0].text}
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, label+"="+value)
			}
		}
	}
	add("with", slices.Compact(slices.Sorted(slices.Values(r.texts()[1:])))...)
	if r.Ecosystem == NPM || r.command != r.Name {
		add("program", r.command)
	}
	add("python", r.python)
	add("registry", r.registry)
	add("index", r.indexes...)
	return strings.Join(words, " ")
}

func (r *Request) texts() (texts []string) {
	for _, s := range r.specs {
		texts = append(texts, s.text)
	}
	return texts
}
