package ask

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"corral/launcher/audit"
	"corral/launcher/state"
)

// questionLifetime is how long an access question waits for `corral allow`.
const questionLifetime = 7 * 24 * time.Hour

// A Question asks whether a server may have something that its profile does not give it.
type Question struct {
	Server    string          `json:"server"`
	Allowance audit.Allowance `json:"allowance"` // the server chose its value
	Time      time.Time       `json:"time"`
	Flow      Flow            `json:"-"` // what a question about a flow shows; it is never stored
}

func (q Question) path(dirs state.Dirs) string {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q", q.Allowance.Key, q.Allowance.Value))
	return filepath.Join(dirs.Questions(q.Server), fmt.Sprintf("%x.json", id))
}

// Leave puts the question where Questions finds it. If too many of its server's wait, the oldest goes.
func (q Question) Leave(dirs state.Dirs) error {
	q.Drop(dirs)
	if waiting := questionsOf(dirs, q.Server); len(waiting) >= maxWaiting {
		waiting[0].Drop(dirs)
	}
	q.Time = time.Now()
	return state.Save(q.path(dirs), q)
}

// Drop forgets a waiting question.
func (q Question) Drop(dirs state.Dirs) { _ = os.Remove(q.path(dirs)) }

// Questions returns the access questions that wait, by server, and the oldest first.
// The profile may have settled one since it was left.
func Questions(dirs state.Dirs) (all []Question) {
	for _, server := range dirs.Names() {
		all = append(all, questionsOf(dirs, server)...)
	}
	return all
}

// questionsOf also deletes what has expired or is damaged.
func questionsOf(dirs state.Dirs, server string) (waiting []Question) {
	entries, _ := os.ReadDir(dirs.Questions(server)) // no folder, no questions
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" { // another session is writing it
			continue
		}
		path := filepath.Join(dirs.Questions(server), entry.Name())
		q, err := state.Load[Question](path)
		if err != nil || time.Since(q.Time) > questionLifetime {
			_ = os.Remove(path)
			continue
		}
		waiting = append(waiting, q)
	}
	slices.SortFunc(waiting, func(a, b Question) int { return a.Time.Compare(b.Time) })
	return waiting
}
