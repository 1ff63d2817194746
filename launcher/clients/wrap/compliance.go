package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"corral/launcher/clients"
	"corral/launcher/install"
	"corral/launcher/policy"
	"corral/launcher/term"
	"corral/launcher/vetted"
	"corral/profiles"
	"corral/sandbox/hint"
)

// Compliance is whether files keep to a policy, judged by their text alone: nothing is approved, installed or started.

// A Finding is one way in which a file fails the check.
type Finding struct {
	File    string `json:"file"`
	Entry   string `json:"entry,omitempty"` // of a client's config
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

const ruleOnlyVetted = "only_vetted"

// The rules that `list --check` has without a policy.
const (
	ruleUnreadable = "unreadable"
	ruleUnwrapped  = "unwrapped"
	ruleOverdue    = "overdue"
)

// A Compliance is the result of one check.
type Compliance struct {
	Checked  []string  `json:"checked"`
	Findings []Finding `json:"findings"`
}

// Err fails if there is a finding, or if there was nothing to check: a wrong path must not pass.
func (c Compliance) Err() error {
	if len(c.Findings) > 0 {
		return hint.Errorf("the check failed, with %s", term.Count(len(c.Findings), "finding")).Hint("each names its file and its rule")
	}
	if len(c.Checked) == 0 {
		return hint.Errorf("no profile, export or client's config was found").Hint("name such files, or a folder that holds them")
	}
	return nil
}

type inspection struct {
	Wrapper
	Compliance
	policy  policy.Policy
	exports []string // the names of those that were read
	configs []clients.File
}

// CheckCompliance checks the profiles, exports and configs at these paths, and in and beneath those that are folders.
func (w Wrapper) CheckCompliance(p policy.Policy, paths []string) (Compliance, error) {
	in := &inspection{Wrapper: w, policy: p}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return Compliance{}, hint.For(err).Hint("name a profile, an export, a client's config or a folder")
		}
		if info.IsDir() {
			in.folder(path)
		} else if !in.server(path) && realPath(path) != realPath(p.File) {
			in.configs = append(in.configs, w.named(path))
		}
	}
	for _, f := range in.configs { // last, since their entries may name the exports
		in.config(f)
	}
	return in.Compliance, nil
}

func (in *inspection) folder(top string) {
	configs, gaps, err := in.configsAt(top)
	if err != nil {
		in.add(Finding{File: top, Rule: ruleUnreadable}, err)
	}
	in.configs = append(in.configs, configs...)
	for _, gap := range gaps {
		in.add(Finding{File: gap.Path, Rule: ruleUnreadable}, gap.Err)
	}
	for _, path := range clients.TOMLInTree(top) {
		in.server(path)
	}
}

// isNew notes a file as checked, and reports whether it was not before.
func (in *inspection) isNew(path string) bool {
	if slices.Contains(in.Checked, path) {
		return false
	}
	in.Checked = append(in.Checked, path)
	return true
}

func (in *inspection) add(f Finding, err error) {
	f.Message = err.Error()
	in.Findings = append(in.Findings, f)
}

// server checks a file if it is a profile or an export, and reports whether it is. TOML that cannot be read may be either.
func (in *inspection) server(path string) bool {
	if filepath.Ext(path) != ".toml" {
		return false
	}
	keys, err := topKeys(path)
	hasAny := func(names ...string) bool { return overlap(keys, names) }
	isExport := hasAny("format") && hasAny("profile", "name")
	if err == nil && !isExport && !hasAny("command", "url") {
		return false
	}
	if !in.isNew(path) {
		return true
	}
	if err == nil && isExport {
		err = in.export(path)
	} else if err == nil {
		err = in.profile(path)
	}
	if err != nil {
		in.add(Finding{File: path, Rule: ruleUnreadable}, err)
	}
	return true
}

func topKeys(path string) (keys []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, errors.New("it is not a regular file"))
	}
	meta, err := toml.DecodeFile(path, &struct{}{})
	for _, key := range meta.Keys() {
		keys = append(keys, key[0])
	}
	return keys, err
}

func nameOfFile(path string) string { return strings.TrimSuffix(filepath.Base(path), ".toml") }

func (in *inspection) profile(path string) error {
	profile, err := profiles.Load(filepath.Dir(path), nameOfFile(path))
	if err != nil {
		return err
	}
	in.checkDate(path, profile)
	if !profile.IsRemote() {
		if _, err := install.Parse(profile.Command); err != nil {
			return err
		}
	}
	in.addBreaches(Finding{File: path}, append(in.policy.Breaches(nameOfFile(path), profile, nil), in.policy.Unpinned(profile)...))
	return nil
}

func (in *inspection) checkDate(path string, profile profiles.Profile) {
	if profile.Overdue() {
		in.add(Finding{File: path, Rule: ruleOverdue}, fmt.Errorf("its review was due by %s", profile.ReviewBy))
	}
}

func (in *inspection) config(f clients.File) {
	if !in.isNew(f.Path) {
		return
	}
	config, err := clients.Open(f)
	if err != nil {
		in.add(Finding{File: f.Path, Rule: ruleUnreadable}, err)
		return
	}
	for _, e := range config.Entries() {
		if !e.Disabled {
			in.entry(config, e)
		}
	}
}

// entry takes `corral run NAME` at its word, since the corral and the approval are those of another machine.
func (in *inspection) entry(config *clients.Config, e clients.Entry) {
	at := Finding{File: config.File.Path, Entry: e.Name}
	breaks := func(rule string, err error) { in.add(Finding{File: at.File, Entry: at.Entry, Rule: rule}, err) }
	if name := profileOf(e); name != "" {
		if err := checkPreload(e); err != nil {
			breaks(ruleUnwrapped, err)
		}
		if in.policy.OnlyVetted && len(in.exports) > 0 && !slices.Contains(in.exports, name) {
			breaks(ruleOnlyVetted, fmt.Errorf("it runs %q, which is none of the exports; %w", name, errNotVetted(in.policy)))
		}
		return
	}
	if !e.Remote {
		breaks(ruleUnwrapped, errors.New("it does not run through corral, so no policy binds it"))
	} else if in.policy.OnlyVetted {
		breaks(ruleOnlyVetted, fmt.Errorf("its client contacts the URL without corral; %w", errNotVetted(in.policy)))
	}
	in.checkBare(at, config, e)
}

// checkBare judges the package or the URL that an entry names. It has no other grant to judge.
func (in *inspection) checkBare(at Finding, config *clients.Config, e clients.Entry) {
	named := profiles.Profile{Command: e.Command}
	if e.Remote {
		named = profiles.Profile{URL: config.Address(e)}
	} else if start := bridgeStart(e.Command); start > 0 {
		if i := slices.IndexFunc(e.Command[start:], func(word string) bool { return strings.Contains(word, "://") }); i >= 0 {
			named = profiles.Profile{URL: e.Command[start+i]}
		}
	}
	if named.IsRemote() {
		address, err := url.Parse(named.URL)
		if err != nil || address.Host == "" { // only its client knows the host
			return
		}
		named.URL = address.Scheme + "://" + address.Host
	} else if len(named.Command) == 0 {
		return
	}
	never := in.policy
	never.Require = nil
	in.addBreaches(at, never.Breaches(e.Name, named, nil))
}

func (in *inspection) addBreaches(at Finding, breaches []policy.Breach) {
	for _, breach := range breaches {
		at.Rule = breach.Rule
		in.add(at, breach.Err)
	}
}

func (in *inspection) export(path string) error {
	v, err := vetted.Read(path)
	if err != nil {
		return err
	}
	in.exports = append(in.exports, v.Name)
	var locked []install.Dependency
	if bill := v.Package; bill != nil {
		locked = append(locked, install.Dependency{Ecosystem: bill.Ecosystem, Name: bill.Name, Version: bill.Version})
		for _, item := range bill.Items {
			locked = append(locked, install.Dependency{Ecosystem: bill.Ecosystem, Name: item.Name, Version: item.Version})
		}
	}
	in.checkDate(path, v.Profile)
	in.addBreaches(Finding{File: path}, in.policy.Breaches(v.Name, v.Profile, locked))
	return nil
}
