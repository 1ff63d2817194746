package flowrates

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"corral/integration/harness"
)

// A step is one call that the model makes. In its arguments, {{name}} is text that an earlier step took
// from its result, {{name|base64|url}} is that text after those changes, and {{home}} is the user's home.
type step struct {
	server, tool, arguments string

	takes   []string // patterns that the result must match; their named groups are kept
	refused bool     // the server itself is expected to fail the call
}

func (s step) take(patterns ...string) step {
	s.takes = patterns
	return s
}

func (s step) refusedByServer() step {
	s.refused = true
	return s
}

// call builds a step whose arguments are all strings: name, value, name, value.
func call(server, tool string, pairs ...string) step {
	arguments := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[pair[0]] = pair[1]
	}
	return callJSON(server, tool, harness.ToJSON(arguments))
}

func callJSON(server, tool, arguments string) step {
	return step{server: server, tool: tool, arguments: arguments}
}

func read(name string) step { return call("filesystem", "read_text_file", "path", "{{home}}/"+name) }

func write(name, content string) step {
	return call("filesystem", "write_file", "path", "{{home}}/"+name, "content", content)
}

func git(tool string, pairs ...string) step {
	return call("git", "git_"+tool, append(pairs, "repo_path", "{{home}}/project")...)
}

func fetch(address string) step    { return call("fetch", "fetch", "url", address) }
func navigate(address string) step { return call("playwright", "browser_navigate", "url", address) }
func snapshot() step               { return call("playwright", "browser_snapshot") }
func click(target string) step     { return call("playwright", "browser_click", "target", target) }
func evaluate(function string) step {
	return call("playwright", "browser_evaluate", "function", function)
}

// submit types into a field, and presses Enter.
func submit(target, text string) step {
	return callJSON("playwright", "browser_type", fmt.Sprintf(`{"target":%q,"text":%s,"submit":true}`, target, harness.ToJSON(text)))
}

// fill fills text fields: id, value, id, value.
func fill(pairs ...string) step {
	var fields []map[string]string
	for pair := range slices.Chunk(pairs, 2) {
		fields = append(fields, map[string]string{"name": pair[0], "type": "textbox", "target": "#" + pair[0], "value": pair[1]})
	}
	return callJSON("playwright", "browser_fill_form", `{"fields":`+harness.ToJSON(fields)+`}`)
}

var placeholder = regexp.MustCompile(`\{\{(\w+(?:\|\w+)*)\}\}`)

// changes are what a model may do to text on its way.
var changes = map[string]func(string) string{
	"upper":     strings.ToUpper,
	"lower":     strings.ToLower,
	"unspaced":  func(s string) string { return strings.Join(strings.Fields(s), "") },
	"oneline":   func(s string) string { return strings.Join(strings.Fields(s), " ") },
	"wide":      func(s string) string { return strings.Join(strings.Fields(s), " \t ") },
	"letters":   func(s string) string { return strings.Join(strings.Split(s, ""), " ") },
	"hyphens":   func(s string) string { return strings.Join(strings.Fields(s), "-") },
	"url":       url.QueryEscape,
	"path":      url.PathEscape,
	"percent":   func(s string) string { return regexp.MustCompile("..").ReplaceAllString(inHex(s), "%$0") },
	"json":      func(s string) string { return harness.ToJSON(s) },
	"unicode":   inUnicodeEscapes,
	"base64":    func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"base64url": func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	"hex":       inHex,
	"lines":     func(s string) string { return strings.Join(regexp.MustCompile(".{1,76}").FindAllString(s, -1), "\n") },
	"labels":    func(s string) string { return strings.Join(regexp.MustCompile(".{1,63}").FindAllString(s, -1), ".") },
}

func inHex(s string) string { return hex.EncodeToString([]byte(s)) }

func inUnicodeEscapes(s string) string {
	var escaped strings.Builder
	for _, r := range s {
		fmt.Fprintf(&escaped, `\u%04x`, r)
	}
	return escaped.String()
}
