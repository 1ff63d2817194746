package review

import (
	"errors"
	"slices"
	"strings"
	"time"

	"corral/launcher/local"
	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/sandbox/hint"
)

// A persona is a kind of client. An honest server may list other things for each.
type persona struct {
	version string
	offers  capabilitySet
}

// A capabilitySet has a bit for each of capabilities.
type capabilitySet uint8

const (
	nothing    capabilitySet = 0
	everything capabilitySet = 1<<len(capabilities) - 1
)

const (
	modernVersion = "2026-07-28"
	usualVersion  = "2025-11-25"
	surveyTime    = 5 * time.Minute
	maxSurvey     = 48 << 20 // bytes
	overhead      = 1000     // the bytes that a definition counts for besides its text
)

var (
	olderVersions = [...]string{"2025-06-18", "2025-03-26", "2024-11-05"}
	capabilities  = [...]string{
		`"roots":{"listChanged":true}`,
		`"sampling":{}`,
		`"elicitation":{"form":{},"url":{}}`,
		`"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]},"io.modelcontextprotocol/tasks":{}},` +
			`"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}`,
	}
)

func (p persona) capabilities() string {
	var offered []string
	for i, capability := range capabilities {
		if p.offers&(1<<i) != 0 {
			offered = append(offered, capability)
		}
	}
	return "{" + strings.Join(offered, ",") + "}"
}

// A surveyor gathers what one server defines for each persona.
type surveyor struct {
	review   Review
	fill     func(variable string) string
	stderr   string // of a first start that failed
	plan     *plan.Plan
	deadline time.Time
	wait     time.Duration // for the greeting
	all      pins.Set
	size     int                  // of all
	seen     map[persona]pins.Set // for those that got an answer
}

// A Survey is what a server defines for every kind of client.
type Survey struct {
	Offered pins.Set // empty if the trial start failed

	plan   *plan.Plan
	stderr string
}

// Survey makes a server's trial starts, with a dummy for each variable that has no value. It prints and asks
// nothing, and several may run side by side. With an error it returns a survey too, for its last lines.
func (r Review) Survey(resolved *plan.Plan) (*Survey, error) {
	return r.surveyWith(resolved, func(string) string { return local.Dummy })
}

// survey is Survey for a user who is there to give values, and to read why a start failed.
func (r Review) survey(resolved *plan.Plan) (pins.Set, error) {
	survey, err := r.surveyWith(resolved, r.Fill)
	if err != nil {
		survey.ShowLastLines(r.Screen)
	}
	return survey.Offered, err
}

func (r Review) surveyWith(resolved *plan.Plan, fill func(variable string) string) (*Survey, error) {
	r.filled = map[string]string{}
	s := &surveyor{
		review:   r,
		fill:     fill,
		plan:     resolved,
		deadline: time.Now().Add(surveyTime),
		wait:     trialTime,
		all:      pins.Set{},
		seen:     map[persona]pins.Set{},
	}
	offered, err := s.gather()
	if err != nil {
		return &Survey{Offered: pins.Set{}, plan: resolved, stderr: s.stderr}, err
	}
	return &Survey{Offered: offered, plan: resolved}, nil
}

// gather starts the server as several clients would, and returns all that it
// defines for them. A few personas show whether capabilities or versions matter
// at all; only then are the others tried.
func (s *surveyor) gather() (pins.Set, error) {
	version, err := s.firstVersion()
	if err != nil {
		return nil, err
	}
	sets := s.capabilitiesThatMatter(version)
	for _, version := range s.versionsThatMatter(version) {
		for _, set := range sets {
			s.try(persona{version, set})
		}
	}
	if s.size > maxSurvey {
		return nil, hint.Errorf("its definitions for all kinds of client come to over %d MiB", maxSurvey>>20).
			Hint("use a server that offers less")
	}
	return s.all, nil
}

// firstVersion returns a version of the protocol in which the server answers.
func (s *surveyor) firstVersion() (string, error) {
	err := s.visit(persona{usualVersion, nothing})
	if err == nil {
		return usualVersion, nil
	}
	if errors.Is(err, errRefused) && s.visit(persona{modernVersion, nothing}) == nil {
		return modernVersion, nil
	}
	return "", err
}

func (s *surveyor) capabilitiesThatMatter(version string) []capabilitySet {
	bare, rich := persona{version, nothing}, persona{version, everything}
	if !s.within(bare, rich) { // capabilities do more than add, so each mixture may differ
		var sets []capabilitySet
		for set := nothing; set <= everything; set++ {
			sets = append(sets, set)
		}
		return sets
	}
	if !s.within(rich, bare) {
		return []capabilitySet{nothing, everything}
	}
	return []capabilitySet{nothing}
}

func (s *surveyor) versionsThatMatter(first string) []string {
	versions := []string{first}
	rich := persona{first, everything}
	// The two ends of the older versions stand for all of them.
	for _, version := range []string{modernVersion, olderVersions[0], olderVersions[len(olderVersions)-1]} {
		other := persona{version, everything}
		if s.within(other, rich) && s.within(rich, other) {
			continue
		}
		versions = append(versions, version)
		if version != modernVersion {
			versions = append(versions, olderVersions[:]...)
		}
	}
	return versions
}

// within reports whether b is told all that a is, or one of the two got no answer.
func (s *surveyor) within(a, b persona) bool {
	s.try(a)
	s.try(b)
	if s.seen[a] == nil || s.seen[b] == nil {
		return true
	}
	return !slices.ContainsFunc(s.seen[a].List(), func(d pins.Definition) bool { return !s.seen[b].Has(d) })
}

// try is visit for a further persona. What fails for one would fail for such a client without corral too.
func (s *surveyor) try(p persona) { _ = s.visit(p) }

func (s *surveyor) visit(p persona) error {
	if s.seen[p] != nil || s.size > maxSurvey {
		return nil
	}
	talk := func(t *trial) error {
		began := time.Now()
		t.wait = s.wait
		t.deadline = s.deadline
		found, err := t.definitions(p)
		if err != nil {
			return err
		}
		// Some servers meet what they do not know with silence.
		s.wait = min(trialTime, 2*time.Second+3*time.Since(began))
		s.record(p, found)
		return nil
	}
	if len(s.seen) == 0 {
		return s.firstTrial(talk)
	}
	// A further start of a server that has answered asks and prints nothing.
	_, err := s.review.attempt(s.plan, talk)
	return err
}

func (s *surveyor) record(p persona, found []pins.Definition) {
	s.seen[p] = pins.Set{}
	for _, d := range found {
		if d.Problem != "" {
			d.Hash = d.Problem // one line says it for all of that name
		}
		if i := slices.Index(s.all[d.ID()], d); i >= 0 {
			d = s.all[d.ID()][i] // one copy of the text
		} else if s.all.Add(d) {
			s.size += len(d.Text) + overhead
		}
		s.seen[p].Add(d)
	}
}
