package wrap

import (
	"cmp"
	"fmt"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/plan"
	"corral/launcher/review"
	"corral/launcher/term"
	"corral/profiles"
)

// An enrolment is one server on its way to approval. While steps run side by side, each belongs to one of them.
type enrolment struct {
	name     string
	entries  []*applicant // those that the user has not left out
	profile  profiles.Profile
	proposed *draft   // of the first entry
	fresh    bool     // the profile is that draft's, and not written yet; one that exists is used as it is
	written  bool     // it was fresh, and this batch wrote it
	open     bool     // it has rounds left, so further access may be proposed
	folders  []string // that its grants need
	undo     func()   // removes those that were made for it

	keepsakes   []*keepsake
	refusedData bool // one of those was left unticked

	application *review.Application
	plan        *plan.Plan
	entrusted   string // the names of the secrets that the user let its trial start have, though it is foreign
	survey      *review.Survey
	needs       []need // as found after the last trial start
	offered     []need // in any review so far
	held        int    // flagged definitions that stay unapproved
	err         error  // why it gets no further
}

// lead returns the draft whose values the install and the trial starts get.
func (s *enrolment) lead() *draft { return s.entries[0].draft }

// isVetted reports whether the server is approved whole already, and so needs no record and no trial start.
func (s *enrolment) isVetted() bool { return s.proposed.vetted != nil }

// canTake reports whether a further entry may share the server. A fresh profile must be just what the entry
// would get alone: the user may leave out the entry that it was made for, whose access must go with it.
func (s *enrolment) canTake(d *draft) bool {
	if s.fresh {
		return s.profile.Canonical() == d.Profile.Canonical()
	}
	return serves(s.profile, d.Profile)
}

// reviewFor returns the review as the client of the server's first entry would run it.
func (w Wrapper) reviewFor(s *enrolment) review.Review {
	r := w.Review
	r.Lookup = r.Lookup.Over(s.lead().values)
	if project := s.entries[0].project; project != "" {
		r.Place = plan.Place{Dir: project, Workspace: project}
		r.Project = project
	}
	return r
}

// An applicant is an entry that is to run under corral.
type applicant struct {
	file    clients.File // without a path for an entry that `corral add` has yet to write
	entry   clients.Entry
	draft   *draft
	project string
	scope   *clients.Scope // nil unless it is to get an override there
	server  *enrolment
	err     error // why this entry is left, whatever becomes of its server
}

func (a *applicant) inConfig() bool { return a.file.Path != "" }

// failure says why the entry must stay as it is, or returns nil.
func (a *applicant) failure() error { return cmp.Or(a.err, a.server.err) }

// lacks says what an entry whose server has answered still needs, or returns "".
func (a *applicant) lacks() string {
	s := a.server
	var lacking []string
	if missing := cmp.Or(sureToFail(s.lead(), s.plan), sureToFail(a.draft, s.plan)); missing != "" {
		lacking = append(lacking, missing)
	}
	if s.held > 0 {
		lacking = append(lacking,
			fmt.Sprintf("your word on %s, held until then: `corral approve %s`", term.Count(s.held, "flagged definition"), s.name))
	}
	if s.survey != nil && len(s.survey.Varying) > 0 {
		lacking = append(lacking,
			fmt.Sprintf("tools.unpinned for %s whose text differs at each start", term.Count(len(s.survey.Varying), "definition")))
	}
	return strings.Join(lacking, "; ")
}
