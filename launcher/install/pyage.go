package install

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"corral/launcher/term"
	"corral/sandbox/hint"
)

// A pythonAge is the rule for a Python package.
type pythonAge struct {
	ageRule
	inUV   bool     // it is uv's own setting, which uv applies without corral
	spared []string // the packages for which the user has a rule of their own
}

func (a pythonAge) excludes(r release) bool { return a.tooYoung(r.date()) }

// chosenAge returns the rule that beats the manager's settings, if there is one.
func (j *job) chosenAge() (ageRule, bool, error) {
	if j.old != nil { // the lock has chosen
		return ageRule{}, true, nil
	}
	if j.MinAge != nil {
		return ageOf(*j.MinAge), true, nil
	}
	cooldowns := j.pipxSetting(cooldownKey)
	if len(cooldowns) == 0 {
		return ageRule{}, false, nil
	}
	days, err := strconv.ParseUint(cooldowns[len(cooldowns)-1], 10, 16)
	if err != nil {
		return ageRule{}, false, hint.Errorf("pipx's cooldown is not a number of days").Hint("correct --cooldown or PIPX_COOLDOWN")
	}
	return usersAge(time.Duration(days) * 24 * time.Hour), true, nil
}

// flooredAge returns the rule that would apply, given the manager's own cutoff, raised to the floor.
func (j *job) flooredAge(rule ageRule, chosen bool, setting string) ageRule {
	if !chosen {
		rule = ageOf(defaultMinAge)
	}
	if !chosen && setting != "" {
		rule = usersCutoff(parseCutoff(setting))
	}
	return j.floored(rule)
}

// takeUVAge sets the job's rule, and takes what that beats out of uv's settings.
func (j *pythonJob) takeUVAge() error {
	rule, chosen, err := j.chosenAge()
	if j.hasFloor() {
		rule = j.flooredAge(rule, chosen, j.config.text(cutoffKey))
		chosen = true
	}
	switch {
	case chosen:
		j.age = pythonAge{ageRule: rule}
		delete(j.config, cutoffKey)
		delete(j.config, packageCutoffsKey)
		for i := range j.indexes {
			j.indexes[i].Cutoff = nil
			j.indexes[i].PackageCutoffs = nil
		}
	case j.config[cutoffKey] == false:
		delete(j.config, cutoffKey) // an older uv does not know that value
	case j.config[cutoffKey] != nil:
		j.age = pythonAge{ageRule: usersCutoff(parseCutoff(j.config.text(cutoffKey))), inUV: true}
	default:
		j.age = pythonAge{ageRule: ageOf(defaultMinAge)}
	}
	own, _ := j.config[packageCutoffsKey].(map[string]any)
	names := slices.Collect(maps.Keys(own))
	for _, i := range j.indexes {
		names = slices.AppendSeq(names, maps.Keys(i.PackageCutoffs))
	}
	for _, name := range names {
		j.age.spared = append(j.age.spared, NormalName(name))
	}
	return err
}

// takePipAge sets the job's rule, given pip's uploaded-prior-to.
func (j *pythonJob) takePipAge(setting string) error {
	rule, chosen, err := j.chosenAge()
	switch {
	case j.hasFloor():
		j.age = pythonAge{ageRule: j.flooredAge(rule, chosen, setting)}
	case chosen || err != nil:
		j.age = pythonAge{ageRule: rule}
	case setting == "":
		j.age = pythonAge{ageRule: ageOf(defaultMinAge)}
	default:
		j.age = pythonAge{ageRule: usersCutoff(parseCutoff(setting))}
		if !j.age.applies() {
			return hint.Errorf("the setting uploaded-prior-to or exclude-newer is neither a date nor a duration").
				Hint("write it as 2026-01-31, or as P3D for three days")
		}
	}
	return err
}

// parseCutoff reads a date, a time or an age, as uv and pip write them. It returns the zero time for all else.
func parseCutoff(text string) time.Time {
	if instant := parseInstant(text); !instant.IsZero() {
		return instant
	}
	const amount = `(\d{1,5}) ?([wdhms])[a-su-z]*(?:tes?)?`
	text = strings.ToLower(text)
	if match(`p?(?:t?`+amount+`,? ?)+`, text) == nil || strings.Contains(text, "mo") {
		return time.Time{}
	}
	units := map[string]time.Duration{"w": 7 * 24 * time.Hour, "d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
	cutoff := time.Now()
	for _, part := range regexp.MustCompile(amount).FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(part[1]) // it has only digits
		cutoff = cutoff.Add(-time.Duration(count) * units[part[2]])
	}
	return cutoff
}

func parseInstant(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if instant, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return instant
		}
	}
	return time.Time{}
}

// exactNames returns the packages whose version the command, a lockfile or a constraint names exactly.
func (j *pythonJob) exactNames() (names []string) {
	for _, text := range slices.Concat(j.request.texts(), j.constraints, j.config.list(overridesKey)) {
		if s, err := parseRequirement(text); err == nil && s.exact && s.name != "" {
			names = append(names, s.name)
		}
	}
	return names
}

// isSpared reports whether the rule leaves a package alone.
func (j *pythonJob) isSpared(name string) bool {
	indexHasRule := slices.ContainsFunc(j.indexes, func(i index) bool {
		return i.Cutoff != nil && sameIndex(i.URL, j.listings[name].Index)
	})
	return indexHasRule || slices.Contains(j.age.spared, name)
}

// resolveAged resolves to releases that are old enough, and lists them.
//
// The manager's own cutoff is the best way, as it never looks at a younger file. But it takes a file without
// a date for a young one, an older pip has none, and it cannot yield to what an exact version needs.
// In those cases, avoidYoung rules the young releases out by constraints.
func (j *pythonJob) resolveAged() ([]pin, error) {
	if j.age.inUV || !j.age.applies() {
		return j.resolveAndList(nil)
	}
	cutoffFlags := j.cutoffFlagsFor(j.exactNames())
	if !j.age.bindsExact {
		j.age.spared = append(j.age.spared, j.exactNames()...)
	}
	if j.suitsCutoff() {
		j.cutoffFlags = cutoffFlags
		if pins, err := j.resolve(nil); err == nil {
			return pins, j.list(pins)
		}
		j.cutoffFlags = nil
	}
	return j.avoidYoung()
}

func (j *pythonJob) resolveAndList(avoided []string) ([]pin, error) {
	pins, err := j.resolve(avoided)
	if err != nil {
		return nil, err
	}
	return pins, j.list(pins)
}

// suitsCutoff is false for several indexes: the cutoff would hide one that gives no dates, and the next could answer for it.
func (j *pythonJob) suitsCutoff() bool {
	for _, l := range j.listings {
		if len(l.Releases) > 0 && !l.isDated() {
			return false
		}
	}
	return j.hasCutoff && len(j.searched()) == 1
}

func (j *pythonJob) cutoffFlagsFor(exact []string) []string {
	cutoff := j.age.cutoff.UTC().Format(time.RFC3339)
	if j.uv == "" {
		return []string{"--uploaded-prior-to", cutoff}
	}
	flags := []string{"--exclude-newer", cutoff}
	tomorrow := time.Now().AddDate(0, 0, 1).UTC().Format(time.RFC3339)
	for _, name := range exact {
		if !j.age.bindsExact && !j.isSpared(name) {
			flags = append(flags, "--exclude-newer-package", name+"="+tomorrow)
		}
	}
	return flags
}

// youngVersions returns a constraint against each release of a package that is too young.
func (j *pythonJob) youngVersions(name string) (constraints []string) {
	if j.isSpared(name) {
		return nil
	}
	releases := j.listings[name].Releases
	for _, version := range slices.Sorted(maps.Keys(releases)) {
		if j.age.excludes(releases[version]) && match(pythonVersionText, version) != nil {
			constraints = append(constraints, name+"!="+version)
		}
	}
	return constraints
}

// avoidYoung resolves again and again, each time without the young releases of the packages that came out too young.
func (j *pythonJob) avoidYoung() ([]pin, error) {
	var avoided []string
	for _, s := range j.request.specs {
		avoided = append(avoided, j.youngVersions(s.name)...)
	}
	pins, err := j.resolveAndList(avoided)
	if err != nil {
		return nil, j.blameAge(err, avoided)
	}
	for {
		young := slices.DeleteFunc(slices.Clone(pins), func(p pin) bool {
			return j.isSpared(p.name) || !j.age.excludes(j.releaseOf(p))
		})
		if len(young) == 0 {
			return pins, nil
		}
		// What was built has run, and must leave nothing behind.
		if slices.ContainsFunc(young, j.isBuilt) && !j.peek {
			if err := j.startAfresh(); err != nil {
				return nil, err
			}
		}
		yields := j.namesYoungRelease(pins)
		if yields {
			young = young[:1] // to learn which of them it cannot do without
		}
		more := slices.Clone(avoided)
		for _, p := range young {
			if slices.Contains(avoided, p.name+"!="+p.version) || match(pythonVersionText, p.version) == nil {
				return nil, hint.Errorf("cannot pass over %s, which is too young", term.Distrust(p.name)).Hint(youngHint, j.Server)
			}
			more = append(more, j.youngVersions(p.name)...)
		}
		older, err := j.resolveAndList(more)
		switch {
		case err == nil:
			pins = older
			avoided = more
		case yields && isConflict(err):
			j.age.spared = append(j.age.spared, young[0].name)
			j.Progress("taking " + young[0].name + " " + young[0].version + " though it is young: the version you named needs it")
		default:
			return nil, j.blameAge(err, more)
		}
	}
}

// namesYoungRelease reports whether the user named a version or a commit that is young, or may be.
// It must install even if it needs dependencies that are as young.
func (j *pythonJob) namesYoungRelease(pins []pin) bool {
	exact := j.exactNames()
	namesCommit := slices.ContainsFunc(j.request.specs, func(s spec) bool { return s.exact && s.name == "" })
	namesYoung := slices.ContainsFunc(pins, func(p pin) bool {
		r := j.releaseOf(p)
		mayBeYoung := r.date().IsZero() || j.age.excludes(r)
		return mayBeYoung && slices.Contains(exact, p.name)
	})
	if j.age.bindsExact {
		return false
	}
	return namesCommit || namesYoung
}

// isConflict reports whether the manager found that no versions fit, as against failing to ask.
func isConflict(err error) bool {
	failure, found := errors.AsType[*stepFailure](err)
	const said = `No solution found|unsatisfiable|ResolutionImpossible|No matching distribution`
	return found && regexp.MustCompile(said).MatchString(failure.output)
}

// youngHint takes the server's name.
const youngHint = "wait, name an exact version, or set min_age = \"0\" in the profile; once it is installed, `corral update %s --now`"

// blameAge adds the likely cause to a resolution that failed without some young releases.
func (j *pythonJob) blameAge(err error, avoided []string) error {
	failure, found := errors.AsType[*stepFailure](err)
	if len(avoided) == 0 || !found || !isConflict(err) {
		return err
	}
	j.show(failure, j.resolving())
	young := strings.ReplaceAll(strings.Join(avoided[:min(len(avoided), 5)], ", "), "!=", " ")
	return hint.Errorf("%w; too young to take: %s", failure, young).Hint(youngHint, j.Server)
}

// describeAge records what the rule passed over, and whether it had dates to go by.
func (j *pythonJob) describeAge(pins []pin) {
	if !j.age.applies() {
		return
	}
	j.pkg.Undated = slices.ContainsFunc(pins, func(p pin) bool {
		return p.url == "" && !j.isSpared(p.name) && j.releaseOf(p).date().IsZero()
	})
	var dependencies []string
	for _, p := range pins {
		asked := spec{name: p.name}
		isMain := j.request.local == nil && p.name == j.request.Name
		if isMain {
			asked = j.request.specs[0]
		}
		newer := j.newest(asked, j.age.excludes)
		switch {
		case j.isSpared(p.name) || compareReleases(newer, p.version) <= 0:
		case isMain:
			j.pkg.PassedOver = newer
		default:
			dependencies = append(dependencies, p.name+" "+newer)
		}
	}
	if dependencies != nil {
		j.Progress("newer releases of dependencies, too young to take: " + strings.Join(dependencies, ", "))
	}
}
