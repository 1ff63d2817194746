package guard

import (
	"fmt"
	"maps"
	"slices"

	"corral/launcher/audit"
	"corral/launcher/pins"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
)

const (
	maxKept  = 4000 // definitions stored for review in one session, for a list that changes at every request
	maxClean = 100  // unpinned tools whose last scan is remembered
)

// approvals judges definitions by the user's pins, and stores for review those that it withholds.
type approvals struct {
	server   string
	tools    *profiles.Tools
	dirs     state.Dirs
	objected func()
	log      logbook

	set     pins.Set // nil until it is needed
	damaged bool
	scanner pins.Scanner
	clean   map[string]string // the hash of each unpinned tool at its last scan
	kept    map[string]bool   // the hashes of what this session has taken for review
	unsaved []pins.Definition
}

func newApprovals(server string, tools *profiles.Tools, dirs state.Dirs, objected func(), log logbook) *approvals {
	return &approvals{server: server, tools: tools, dirs: dirs, objected: objected, log: log, kept: map[string]bool{}}
}

// reload reports whether the pins differ from those in use.
func (a *approvals) reload() bool {
	before := a.set
	set, err := pins.Approved(a.dirs, a.server)
	if err != nil {
		a.log.deny(audit.Definition, "load", "", term.OneLine(err))
	}
	a.set = set
	a.damaged = err != nil
	a.scanner = nil
	a.clean = map[string]string{}
	return before != nil && !maps.EqualFunc(before, set, slices.Equal)
}

// pinned reads the pins at their first use.
func (a *approvals) pinned() pins.Set {
	if a.set == nil {
		a.reload()
	}
	return a.set
}

// objection says why a definition must be withheld, or returns "". Annotations count for nothing.
// Siblings are the names in its list so far.
func (a *approvals) objection(d pins.Definition, siblings map[string]int) string {
	older := a.pinned()[d.ID()]
	unpinned := d.Kind == pins.Tool && a.tools.IsUnpinned(d.Name)
	switch {
	case d.Problem != "":
		return d.Problem
	case a.set.Has(d):
		return ""
	case unpinned && !a.damaged:
		return a.scanUnpinned(d, siblings)
	case len(older) > 0:
		return fmt.Sprintf("it changed from sha256 %s to %s", older[len(older)-1].Hash, d.Hash)
	}
	return "it is new: sha256 " + d.Hash
}

// scanUnpinned is the objection to a tool whose text may change without a review.
func (a *approvals) scanUnpinned(d pins.Definition, siblings map[string]int) string {
	if a.scanner == nil {
		own := slices.AppendSeq(a.set.Tools(), maps.Keys(siblings))
		a.scanner = pins.NewScanner(a.dirs, a.server).Without(own)
	}
	if a.clean[d.Name] == d.Hash {
		return ""
	}
	if findings := a.scanner.Scan(d); len(findings) > 0 {
		return fmt.Sprintf("it is unpinned, and flagged (%s): sha256 %s", findings[0].Rule, d.Hash)
	}
	if len(a.clean) < maxClean {
		a.clean[d.Name] = d.Hash
	}
	return ""
}

// withhold logs a definition, and keeps it for the next save if the user could approve it.
func (a *approvals) withhold(d pins.Definition, why string) {
	a.log.deny(audit.Definition, "withhold", d.Title(), why)
	a.objected()
	if d.Problem != "" || a.kept[d.Hash] || len(a.kept) >= maxKept {
		return
	}
	a.kept[d.Hash] = true
	a.unsaved = append(a.unsaved, d)
}

// save stores what was withheld, for the user's review.
func (a *approvals) save() {
	if len(a.unsaved) > 0 {
		_ = pins.Hold(a.dirs, a.server, a.unsaved) // the log has them, and a review starts the server itself
		a.unsaved = nil
	}
}

// saveIfMany is save for the middle of a long list, since each one rewrites the whole store.
func (a *approvals) saveIfMany() {
	const many = 200
	if len(a.unsaved) > many {
		a.save()
	}
}
