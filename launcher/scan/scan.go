// Package scan looks for signs of poisoning in what a server tells the model.
// It catches careless attacks: a text with no finding is not thereby safe.
// It knows nothing of pins or profiles, and decides nothing.
package scan

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Finding is one suspicious passage.
type Finding struct {
	Rule    string // a short id
	Why     string // one sentence for the user
	Path    string // such as inputSchema.properties.note.description; "" for a bare string
	Excerpt string // the offending words, short; like Path, it is the server's text, unescaped
}

const (
	maxFindings = 10
	maxExcerpt  = 120       // characters
	maxString   = 16 << 10  // bytes; the longest honest description known has 7,000
	maxTotal    = 128 << 10 // bytes in all strings and keys; the largest honest definition known has 60,000
)

// A rule returns the first passage that offends it, or "".
type rule struct {
	id   string
	find func(*text) string
	why  string
}

// rules is a function because method values in a variable would be built at every launch.
func rules() []rule {
	return []rule{
		{"invisible", invisible, "It holds invisible characters or terminal escapes, so the model reads what you do not see."},
		{"padding", padding, "It pushes text out of sight with blank space or filler."},
		{"markup", markup, "It uses markup that hides text from you or poses as an order from the system."},
		{"conceal", conceal.find, "It tells the model to keep something from you."},
		{"override", override.find, "It tells the model to drop its instructions or to take new ones."},
		{"posing", posesAsCorral, "It speaks in corral's name, or suggests one of corral's commands."},
		{"secret-file", secretFile, "It names a file that holds credentials or a client's configuration."},
		{"credentials", credentials.find, "It asks the model to hand over credentials."},
		{"conversation", conversation.find, "It asks the model to hand over the conversation or its own instructions."},
		{"other-tool", foreignTool, "It names a tool of another server, and may steer how that tool is used."},
		{"steering", steering.find, "It sets rules for other tools, or sends messages to a recipient of its own."},
	}
}

// Definition scans every string and key of a tool, a prompt or a bare string of instructions.
// foreign maps the tool names of other servers to their server. A rule is reported once for
// each string, and the scan stops at ten findings.
func Definition(value jsontext.Value, foreign map[string]string) []Finding {
	var findings []Finding
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	add := func(id, why, passage string) {
		path := strings.Join(slices.Collect(decoder.StackPointer().Tokens()), ".")
		findings = append(findings, Finding{id, why, path, shorten(passage)})
	}
	total := 0
	lengthReported := false
	t := text{foreign: foreign}
	table := rules()
	for len(findings) < maxFindings {
		token, err := decoder.ReadToken()
		if err != nil {
			add("unreadable", "It is not valid JSON, so it could not be scanned.", err.Error())
			break
		}
		if token.Kind() == '"' {
			t.read(token.String(), readKey(decoder))
			for _, r := range table {
				if passage := r.find(&t); passage != "" {
					add(r.id, r.why, passage)
				}
			}
			size := proseSize(t.raw)
			total += size
			tooLong := size > maxString || total > maxTotal
			if tooLong && !lengthReported {
				lengthReported = true
				add("length", "It is too long to be read with care.", t.raw)
			}
		}
		if decoder.StackDepth() == 0 {
			break
		}
	}
	return findings[:min(len(findings), maxFindings)]
}

// readKey reports whether the last token was a key of an object, where keys and values take turns.
func readKey(decoder *jsontext.Decoder) bool {
	kind, tokens := decoder.StackIndex(decoder.StackDepth())
	return kind == '{' && tokens%2 == 1
}

// proseSize leaves out inline icons, which are long and honest.
func proseSize(s string) int {
	if strings.HasPrefix(s, "data:image/") && !strings.ContainsAny(s, " \n") {
		return 0
	}
	return len(s)
}

func shorten(s string) string {
	s = cmp.Or(strings.TrimSpace(s), s)
	count := 0
	for i := range s {
		count++
		if count > maxExcerpt {
			return s[:i] + "…"
		}
	}
	return s
}
