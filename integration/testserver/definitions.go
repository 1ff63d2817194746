package main

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"time"
)

// definitions is the file. In it, $NOW stands for the time.
type definitions struct {
	Instructions   string
	Tools, Prompts []json.RawMessage
	Text           string // of every prompt and resource
	Paged          bool   // an entry a page
	Cursor         string // the first, which may be ""
	Endless        bool
	// When adds tools for a client whose version or capabilities hold the key, or with a "!" do not.
	When map[string][]json.RawMessage
}

func (s *server) definitions() (d definitions) {
	if s.file == "" {
		return d
	}
	text, _ := os.ReadFile(s.file)
	_ = json.Unmarshal([]byte(strings.ReplaceAll(string(text), "$NOW", time.Now().String())), &d)
	for key, tools := range d.When {
		word, negated := strings.CutPrefix(key, "!")
		if strings.Contains(s.client, word) != negated {
			d.Tools = append(d.Tools, tools...)
		}
	}
	return d
}

// page returns the members of a list's result. A cursor is the first one, and an x for each page after that.
func (d definitions) page(key string, entries []json.RawMessage, cursor *string) (members []string) {
	if d.Paged || d.Endless {
		at := 0
		if cursor != nil {
			at = len(*cursor) - len(d.Cursor) + 1
		}
		if at+1 < len(entries) || d.Endless {
			members = append(members, `"nextCursor":`+strconv.Quote(d.Cursor+strings.Repeat("x", at)))
		}
		if at < len(entries) {
			entries = entries[at : at+1]
		} else {
			entries = nil
		}
	}
	texts := make([]string, len(entries))
	for i, entry := range entries {
		texts[i] = strings.ReplaceAll(string(entry), "\n", " ")
	}
	return append(members, strconv.Quote(key)+":["+strings.Join(texts, ",")+"]")
}
