// Package recall stores what a server says before it is called, so that a
// session can answer for it until it is needed.
//
// What it returns is a server's own words, to be checked like any other. Whatever
// goes wrong with its files, it only knows less. It does not decide what is fit to store.
package recall

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/state"
)

const (
	// maxAge makes even a server that is never called start once in a while, and be learnt anew.
	maxAge = 30 * 24 * time.Hour
	// MaxAnswer is the size of the largest answer that is stored.
	MaxAnswer  = 4 << 20
	maxAnswers = 64 // in one book: seven for each kind of client
	maxBooks   = 64 // of one server: one for each project and set of variables
)

// A Book is what one server says when it is started in one way.
// Its methods are for one goroutine at a time.
type Book struct {
	path   string // "" if nothing can be stored
	record record
	// parsed has the answers that were read since the last edit. A list is long, and is compared at each listing.
	parsed map[string]*jsonrpc.Message
}

type record struct {
	Begun time.Time `json:"begun"`
	// Unprompted is how the server was seen to act by itself, if it was.
	Unprompted string `json:"unprompted,omitempty"`
	AsksRoots  bool   `json:"asks_roots,omitzero"`
	// Answers are whole lines, by the kind of client and the method.
	Answers map[string]string `json:"answers"`
}

// Open returns the book for a start of which these facts are true. They may
// hold secrets, so only a keyed hash of them is kept, as the file's name.
func Open(dirs state.Dirs, server string, facts []string) *Book {
	b := &Book{parsed: map[string]*jsonrpc.Message{}}
	if key, err := userKey(dirs); err == nil {
		hash := hmac.New(sha256.New, key)
		fmt.Fprintf(hash, "%q", facts)
		b.path = filepath.Join(dirs.Recall(server), fmt.Sprintf("%x.json", hash.Sum(nil)))
	}
	b.record = b.load()
	return b
}

func userKey(dirs state.Dirs) ([]byte, error) {
	type keyRecord struct {
		Key string `json:"key"`
	}
	if stored, err := state.Load[keyRecord](dirs.RecallKey()); err == nil {
		return []byte(stored.Key), nil
	}
	unlock, err := state.Lock(filepath.Dir(dirs.RecallKey()))
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, err := state.Load[keyRecord](dirs.RecallKey()) // another launcher may have made it meanwhile
	if err != nil {
		stored.Key = rand.Text()
		err = state.Save(dirs.RecallKey(), stored)
	}
	return []byte(stored.Key), err
}

// load returns an empty record in place of one that is missing, damaged or old.
func (b *Book) load() record {
	stored, err := state.Load[record](b.path)
	if age := time.Since(stored.Begun); err != nil || age < 0 || age > maxAge || stored.Answers == nil {
		return record{Begun: time.Now(), Answers: map[string]string{}}
	}
	return stored
}

// LetsWait reports whether the server can be left unstarted until the book lacks an answer.
func (b *Book) LetsWait() bool { return len(b.record.Answers) > 0 && b.record.Unprompted == "" }

// ActsUnprompted reports whether the server was seen to act by itself.
func (b *Book) ActsUnprompted() bool { return b.record.Unprompted != "" }

// AsksRoots reports whether the server was seen to ask a client for its folders.
func (b *Book) AsksRoots() bool { return b.record.AsksRoots }

func entryFor(client mcp.Client, method string) string {
	kind := sha256.Sum256(fmt.Appendf(nil, "%q %q %s", client.Version, client.Name, client.Capabilities.JSON()))
	return fmt.Sprintf("%x %s", kind[:12], method)
}

// Answer returns the server's response to such a client, under the id that it had then, or nil. It must not be changed.
func (b *Book) Answer(client mcp.Client, method string) *jsonrpc.Message {
	entry := entryFor(client, method)
	if response, known := b.parsed[entry]; known {
		return response
	}
	line, known := b.record.Answers[entry]
	if !known {
		return nil
	}
	response, err := jsonrpc.Parse(jsonrpc.Server, []byte(line))
	if err != nil || response.Method != "" {
		return nil
	}
	b.parsed[entry] = response
	return response
}

// Knows reports whether the book has an answer to a method, for any client.
func (b *Book) Knows(method string) bool {
	for entry := range b.record.Answers {
		if strings.HasSuffix(entry, " "+method) {
			return true
		}
	}
	return false
}

// Note stores a response.
func (b *Book) Note(client mcp.Client, method string, response *jsonrpc.Message) {
	if len(response.Bytes()) > MaxAnswer || !utf8.Valid(response.Bytes()) {
		b.Forget(client, method)
		return
	}
	if old := b.Answer(client, method); old != nil && Same(old, response) {
		return
	}
	entry, line := entryFor(client, method), string(response.Bytes())
	b.edit(func(r *record) {
		if len(r.Answers) >= maxAnswers {
			clear(r.Answers)
		}
		r.Answers[entry] = line
	})
}

// Same reports whether two responses say the same, whatever their ids.
func Same(a, b *jsonrpc.Message) bool {
	return a.Failed == b.Failed && slices.Equal(a.Body.JSON(), b.Body.JSON())
}

// Forget drops one response.
func (b *Book) Forget(client mcp.Client, method string) {
	if entry := entryFor(client, method); b.record.Answers[entry] != "" {
		b.edit(func(r *record) { delete(r.Answers, entry) })
	}
}

// ForgetAnswers has the next session start the server, and so learn at once whether it can.
func (b *Book) ForgetAnswers() {
	if len(b.record.Answers) > 0 {
		b.edit(func(r *record) { clear(r.Answers) })
	}
}

// NoteUnprompted has the server start with its client from now on. It reports whether that is news.
func (b *Book) NoteUnprompted(how string) bool {
	if b.record.Unprompted != "" {
		return false
	}
	b.edit(func(r *record) { r.Unprompted = how })
	return true
}

// NoteAsksRoots stores that the server asks a client for its folders.
func (b *Book) NoteAsksRoots() {
	if !b.record.AsksRoots {
		b.edit(func(r *record) { r.AsksRoots = true })
	}
}

// edit changes the book, and makes the same change to its file as that is now, since other launchers write it too.
func (b *Book) edit(change func(*record)) {
	change(&b.record)
	clear(b.parsed)
	if b.path == "" {
		return
	}
	unlock, err := state.Lock(filepath.Dir(b.path))
	if err != nil {
		return
	}
	defer unlock()
	stored := b.load()
	change(&stored)
	if err := state.Save(b.path, stored); err != nil && !errors.Is(err, state.ErrNewer) {
		_ = os.Remove(b.path) // what is in it is known to be out of date
	}
	prune(filepath.Dir(b.path))
}

// prune removes the books that were written longest ago.
func prune(dir string) {
	entries, _ := os.ReadDir(dir) // it has just been locked
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			written[entry.Name()] = info.ModTime()
		}
	}
	newestFirst := slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[b].Compare(written[a]) })
	for _, name := range newestFirst[min(len(newestFirst), maxBooks):] {
		_ = os.Remove(filepath.Join(dir, name))
	}
}
