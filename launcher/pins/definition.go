// Package pins keeps the definitions that the user approved, and those that were
// held back, and shows them. It reads no session and starts no server.
package pins

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A Kind is a sort of text that a server gives the model ahead of any call.
type Kind string

// The kinds. A server has one text of instructions, whose name is its kind.
const (
	Tool         Kind = "tool"
	Prompt       Kind = "prompt"
	Instructions Kind = "instructions"
)

// Key is the member of a list's result that holds the kind.
func (k Kind) Key() string { return string(k) + "s" }

// Method lists the kind.
func (k Kind) Method() string { return k.Key() + "/list" }

// Changed is the notification that the kind's list has changed.
func (k Kind) Changed() string { return "notifications/" + k.Key() + "/list_changed" }

// The limits of one definition, and of one list.
const (
	maxSize      = 256 << 10
	maxDepth     = 64
	maxName      = 256
	maxListed    = 2000
	maxPages     = 200
	maxListBytes = 16 << 20
)

// Reserved begins the names of corral's own tools.
const Reserved = "corral_"

// A Definition is one tool or prompt with every field, or the instructions.
type Definition struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	Hash string `json:"sha256"`         // of Text
	Text string `json:"text"`           // canonical JSON (RFC 8785), but with numbers as they were written
	Sent string `json:"sent,omitempty"` // the SHA-256 of the server's own bytes, by which it is known again quickly

	// Problem is why it can never be approved, or "".
	Problem string `json:"-"`
}

// Title names a definition for a person.
func (d Definition) Title() string {
	if d.Kind == Instructions {
		return "the instructions"
	}
	return string(d.Kind) + " " + d.Name
}

// Read takes the fingerprint of a definition, given as valid JSON.
func Read(kind Kind, raw jsontext.Value) Definition {
	d := Definition{Kind: kind, Name: string(kind), Sent: hash(raw)}
	if kind != Instructions {
		members, err := jsonrpc.ParseObject(raw)
		switch d.Name = members.Text("name"); {
		case err != nil:
			d.Problem = "parsers could read it differently"
		case d.Name == "" || len(d.Name) > maxName:
			d.Name, d.Problem = "", fmt.Sprintf("it has no name of up to %d bytes", maxName)
		case kind == Tool && strings.HasPrefix(d.Name, Reserved+"approve"):
			d.Problem = "its name is corral's own"
		}
	}
	text := raw.Clone()
	switch {
	case len(raw) > maxSize:
		d.Problem = fmt.Sprintf("it is larger than %d KiB", maxSize>>10)
	case depth(raw) > maxDepth:
		d.Problem = fmt.Sprintf("it is nested more than %d deep", maxDepth)
	// Strictly, since texts that differ only in their flaws would hash alike.
	case text.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)) != nil:
		d.Problem = "it is not valid Unicode"
	}
	if d.Hash = hash(text); d.Problem == "" {
		d.Text = string(text)
	}
	return d
}

func hash(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

func depth(text []byte) (deepest int) {
	level, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{', c == '[':
			level++
			deepest = max(deepest, level)
		case c == '}', c == ']':
			level--
		}
	}
	return deepest
}

// A Listing is one list so far, over its pages.
type Listing struct {
	Kind  Kind
	Names map[string]int        // how often each came
	Known map[string]Definition // by Sent: those that need not be read again

	pages, count, bytes int
}

// Add reads a page. It returns the definitions and their original texts.
func (l *Listing) Add(page jsonrpc.Object) (definitions []Definition, raw []jsontext.Value, err error) {
	list := page.Get(l.Kind.Key())
	l.pages, l.bytes = l.pages+1, l.bytes+len(list)
	raw, ok := jsonrpc.Elements(list, maxListed-l.count)
	if l.pages > maxPages || l.bytes > maxListBytes || !ok && list.Kind() == '[' {
		return nil, nil, fmt.Errorf("the list of %s is over corral's limit of %d entries, %d pages and %d MiB", l.Kind.Key(), maxListed, maxPages, maxListBytes>>20)
	}
	if !ok && list != nil && list.Kind() != 'n' {
		return nil, nil, fmt.Errorf("the list of %s is not a list", l.Kind.Key())
	}
	if l.count += len(raw); l.Names == nil {
		l.Names = map[string]int{}
	}
	for _, text := range raw {
		d := l.Known[hash(text)]
		if d.Kind != l.Kind {
			d = Read(l.Kind, text)
		}
		definitions = append(definitions, d)
		l.Names[d.Name]++
	}
	l.MarkDuplicates(definitions)
	return definitions, raw, nil
}

// MarkDuplicates gives a problem to each definition whose name came twice.
func (l *Listing) MarkDuplicates(definitions []Definition) {
	for i, d := range definitions {
		if l.Names[d.Name] > 1 && d.Problem == "" {
			definitions[i].Problem = "another has the same name"
		}
	}
}

// NextCursor returns the cursor of the page that follows, or nil. "" is a cursor.
func NextCursor(page jsonrpc.Object) jsontext.Value {
	if cursor := page.Get("nextCursor"); cursor.Kind() != 'n' {
		return cursor
	}
	return nil
}

// HasText reports whether a result's instructions say anything.
func HasText(instructions jsontext.Value) bool {
	return instructions != nil && instructions.Kind() != 'n' && string(instructions) != `""`
}
