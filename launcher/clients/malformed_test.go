package clients

import (
	"strings"
	"testing"

	"corral/sandbox/hint"
)

func TestWhatPastingLeavesIsNamed(t *testing.T) {
	for _, c := range []struct{ path, source, want string }{
		{"a.json", "```json\n{}\n```\n", "Markdown fence"},
		{"a.toml", "```toml\na = 1\n```\n", "Markdown fence"},
		{"a.toml", "a = 1\rb = 2\r", "carriage return"},
		{"a.toml", "a = 1\nb =\u00a02\n", "no-break space"},
		{"a.json", "{\n\u201ca\u201d: 1}", "curly quotes"},
		{"a.json", "{\r\n\"a\": 1 \"b\": 2\r\n}", "missing comma"},
	} {
		if _, err := parse(File{Path: c.path}, c.source); !strings.Contains(hint.Of(err), c.want) {
			t.Errorf("%q: got %v, %q", c.source, err, hint.Of(err))
		}
	}
}
