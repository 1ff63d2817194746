package install

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"corral/launcher/term"
	"corral/sandbox/hint"
)

// An npmAge is the rule for an npm package.
type npmAge struct {
	ageRule
	setting string   // names the user's setting that gave the rule, if one did
	exempt  []string // patterns of names
}

// age returns the rule that applies: corral's, if the user chose one, else their tool's, else the default.
func (rc npmrc) age(chosen *time.Duration) (npmAge, error) {
	age := npmAge{exempt: rc.list("min-release-age-exclude")}
	switch {
	case chosen != nil:
		age.ageRule = ageOf(*chosen)
	case rc["before"] != "":
		age.setting = "before"
		for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05"} {
			if date, err := time.Parse(layout, rc["before"]); err == nil {
				age.ageRule = usersCutoff(date)
				return age, nil
			}
		}
		return age, hint.Errorf("corral cannot read the date in npm's before=%q", rc["before"]).Hint("write it like 2026-01-31")
	case rc["min-release-age"] != "":
		age.setting = "minimum release age"
		days, err := strconv.ParseFloat(rc["min-release-age"], 64)
		inRange := days >= 0 && days < 1e5
		if err != nil || !inRange {
			return age, hint.Errorf("your package manager's minimum release age, %q, is not a length of time", rc["min-release-age"]).
				Hint("write it as a number")
		}
		age.ageRule = usersAge(time.Duration(days * float64(24*time.Hour)))
	default:
		age.ageRule = ageOf(defaultMinAge)
	}
	return age, nil
}

// flags give npm the cutoff. They are the only way in which it learns of one.
func (a npmAge) flags() []string {
	if !a.applies() {
		return nil
	}
	return []string{"--before=" + a.cutoff.UTC().Format(time.RFC3339Nano)}
}

// exempts reports whether the user lets a package be of any age. With a version, pnpm's and bun's NAME@VERSION counts too.
func (a npmAge) exempts(name, version string) bool {
	return slices.ContainsFunc(a.exempt, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches || namesRelease(pattern, name, version)
	})
}

// namesRelease reads an item such as "name@1.0.0 || 1.0.1".
func namesRelease(item, name, version string) bool {
	versions, named := strings.CutPrefix(item, name+"@")
	return named && slices.Contains(strings.Fields(strings.ReplaceAll(versions, "||", " ")), version)
}

// refusal is the error for a package that has no matching version of that age.
func (a npmAge) refusal(wanted, server string) error {
	rule := "the minimum age"
	remedy := "name an exact version in the command"
	if a.setting != "" {
		rule = fmt.Sprintf("your package manager's %s setting", a.setting)
		remedy = "change that setting"
	}
	return hint.Errorf("every version of %s is too young: %s allows none published after %s",
		term.Distrust(wanted), rule, a.cutoff.Format("2006-01-02 15:04 MST")).
		Hint("wait, %s, put min_age = \"0\" in the profile, or run `corral update %s --now`", remedy, server)
}

// passedOver returns the version that would have been taken but for its age, or "".
func (n *npmJob) passedOver(taken npmRelease) string {
	newerAndYoung := func(version string) bool {
		isLater := taken.date(version).After(taken.date(taken.Version))
		return isLater && compareVersions(version, taken.Version) >= 0 && n.age.tooYoung(taken.date(version))
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(taken.Time)), newerAndYoung) {
		return ""
	}
	for _, version := range slices.Backward(n.versions(n.tagged(n.request.specs[0]))) {
		if newerAndYoung(version) {
			return version
		}
	}
	return ""
}

// hasUndatedRegistry asks each registry but the main package's about one dependency. Without dates, npm takes any age in silence.
func (n *npmJob) hasUndatedRegistry(lock npmLock) bool {
	if !n.age.applies() {
		return false
	}
	asked := map[string]bool{}
	if n.request.Name != "" {
		asked[n.rc.registryOf(n.request.Name)] = true
	}
	dependencies, _ := origins{}.dependenciesIn(lock) // with none, none is undated
	for _, d := range dependencies {
		registry := n.rc.registryOf(d.Name)
		isOwnFile := strings.Contains(d.Source, "/"+d.Name+"/") // a bundled one's name may be unknown to any registry
		isRelease := match(npmName, d.Name) != nil && isExactNPM(d.Version)
		if d.Direct || !isOwnFile || !isRelease || asked[registry] {
			continue
		}
		asked[registry] = true
		if n.release(d.Name + "@" + d.Version).date(d.Version).IsZero() {
			return true
		}
	}
	return false
}

// registryOf returns the one in which npm looks for a name.
func (rc npmrc) registryOf(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return cmp.Or(rc[scope+":registry"], rc["registry"])
}
