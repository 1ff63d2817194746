// Package pins keeps the definitions that the user approved, and those that were
// held back, and shows them. It reads no session and starts no server.
package pins

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// A Kind is a sort of text that a server gives the model ahead of any call.
type Kind string

// The kinds. A server has one text of instructions, whose name is its kind.
const (
	Tool         Kind = "tool"
	Prompt       Kind = "prompt"
	Instructions Kind = "instructions"
)

// List returns the list that holds the kind. Instructions are in none.
func (k Kind) List() mcp.List {
	switch k {
	case Tool:
		return mcp.Tools
	case Prompt:
		return mcp.Prompts
	}
	return ""
}

// Key is the member of a list's result that holds the kind.
func (k Kind) Key() string { return string(k.List()) }

// Method lists the kind.
func (k Kind) Method() string { return k.List().Method() }

// The limits of one definition, and of one list.
const (
	maxSize      = 256 << 10 // without inline icons
	maxWithIcons = 4 << 20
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
	name, nameProblem := readName(kind, raw)
	text, textProblem := canonical(raw)
	d := Definition{Kind: kind, Name: name, Hash: hash(text), Sent: hash(raw), Problem: cmp.Or(textProblem, nameProblem)}
	if d.Problem == "" {
		d.Text = string(text)
	}
	return d
}

func readName(kind Kind, raw jsontext.Value) (name, problem string) {
	if kind == Instructions {
		return string(kind), ""
	}
	members, err := jsonrpc.ParseObject(raw)
	name = members.Text("name")
	switch {
	case err != nil:
		return name, "parsers could read it differently"
	case name == "" || len(name) > maxName:
		return "", fmt.Sprintf("it has no name of up to %d bytes", maxName)
	case kind == Tool && strings.HasPrefix(name, Reserved+"approve"):
		return name, "its name is corral's own"
	}
	return name, ""
}

// canonical returns the text that is hashed. With a problem, that is the text as it came.
func canonical(raw jsontext.Value) (text jsontext.Value, problem string) {
	if len(raw) > maxWithIcons {
		return raw, fmt.Sprintf("it is larger than %d MiB", maxWithIcons>>20)
	}
	if depth(raw) > maxDepth {
		return raw, fmt.Sprintf("it is nested more than %d deep", maxDepth)
	}
	text = raw.Clone()
	// Strictly, since texts that differ only in their flaws would hash alike.
	if text.Canonicalize(jsontext.CanonicalizeRawInts(false), jsontext.CanonicalizeRawFloats(false)) != nil {
		return raw, "it is not valid Unicode"
	}
	if len(text) > maxSize && sizeWithoutIcons(string(text)) > maxSize {
		return raw, fmt.Sprintf("it is larger than %d KiB", maxSize>>10)
	}
	return text, ""
}

func hash(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// depth returns how deeply valid JSON is nested.
func depth(text []byte) (deepest int) {
	d := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		if _, err := d.ReadToken(); err != nil {
			return deepest
		}
		deepest = max(deepest, d.StackDepth())
	}
}
