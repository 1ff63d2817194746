package review

import (
	"errors"
	"fmt"
	"slices"

	"corral/launcher/pins"
	"corral/launcher/state"
	"corral/launcher/term"
)

// Pending is what a server offers, or was seen to offer a client, without the user's approval.
type Pending struct {
	approved   pins.Set
	damaged    bool // the pins could not be read, so nothing counts as approved
	candidates []candidate
	unfit      []pins.Definition // those that can never be approved
	withdrawn  []pins.Definition
	varying    []pins.Definition
}

// Pending compares a survey with the server's pins, and scans what is new. It prints and asks nothing.
// Beside are the surveys under review with it, whose tools count as other servers' though they have no pins yet.
func (r Review) Pending(survey *Survey, beside ...*Survey) (*Pending, error) {
	name := survey.plan.Name
	approved, err := pins.Approved(r.Dirs, name)
	damaged := errors.Is(err, state.ErrDamaged)
	if err != nil && !damaged {
		return nil, err
	}
	p := &Pending{approved: approved, damaged: damaged, varying: survey.Varying}
	fit := pins.Set{}
	for _, d := range survey.Offered.List() {
		if d.Problem == "" {
			fit.Add(d)
		} else if r.concerns(survey, d) {
			p.unfit = append(p.unfit, d)
		}
	}
	p.candidates = r.candidates(survey, fit, approved, beside)
	if len(r.Only) == 0 {
		p.withdrawn = withdrawn(survey.Offered, approved)
	}
	return p, nil
}

// concerns reports whether the client could get a definition, and the user has asked about it.
func (r Review) concerns(survey *Survey, d pins.Definition) bool {
	if d.Kind == pins.Tool && !survey.plan.Profile.Tools.Offers(d.Name) {
		return false
	}
	return len(r.Only) == 0 || slices.Contains(r.Only, d.Name)
}

// withdrawn returns one form of each pin that is no longer offered.
func withdrawn(offered, approved pins.Set) (gone []pins.Definition) {
	if len(offered) == 0 { // the trial start may have failed
		return nil
	}
	for _, d := range approved.List() {
		firstVariant := approved[d.ID()][0].Hash == d.Hash
		if offered[d.ID()] == nil && firstVariant {
			gone = append(gone, d)
		}
	}
	return gone
}

// Flagged returns the definitions that the scan objects to. Each must be chosen on its own.
func (p *Pending) Flagged() []pins.Definition { return p.definitions(true) }

// Unflagged returns the definitions that one yes may approve.
func (p *Pending) Unflagged() []pins.Definition { return p.definitions(false) }

func (p *Pending) definitions(flagged bool) (list []pins.Definition) {
	for _, c := range p.candidates {
		if c.flagged() == flagged {
			list = append(list, c.Definition)
		}
	}
	return list
}

// ShowFlagged prints each flagged definition with its findings, and names those that no approval can help.
func (p *Pending) ShowFlagged(s *term.Screen) {
	for _, d := range p.unfit {
		warn(s, fmt.Sprintf("%s is withheld, and cannot be approved: %s.", d.Title(), d.Problem))
	}
	showVarying(s, p.varying)
	for _, c := range p.candidates {
		if c.flagged() {
			c.show(s, p.approved)
		}
	}
}

// ShowUnflagged prints the rest.
func (p *Pending) ShowUnflagged(s *term.Screen) {
	if p.damaged {
		s.Say(term.Yellow, "Its pins are damaged, so everything is shown again.")
	}
	var plain []pins.Definition // those that are new, and of which there is no more to say
	for _, c := range p.candidates {
		switch {
		case c.flagged():
		case c.held, c.namesake != "", p.approved[c.ID()] != nil:
			c.show(s, p.approved)
		default:
			plain = append(plain, c.Definition)
		}
	}
	if len(plain) > 0 {
		s.Gap()
		s.Say(term.Bold, fmt.Sprintf("%d new:", len(plain)))
		pins.ShowAll(s, plain)
	}
	for _, d := range p.withdrawn {
		s.Say(term.Dim, "No longer offered: "+d.Title())
	}
}

// Pin approves those of a survey's pending definitions that the user accepted.
func (r Review) Pin(survey *Survey, accepted []pins.Definition) error {
	return r.pin(survey.plan, accepted, survey.Offered)
}
