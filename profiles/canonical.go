package profiles

import (
	"fmt"
	"strings"
	"unicode"
)

// maxInline is the longest list, in bytes, that stays on one line.
const maxInline = 60

// Canonical returns the profile as TOML. Parsed profiles that differ only in
// comments, layout and order give the same text.
func (p Profile) Canonical() string {
	var b strings.Builder
	current := "" // the table whose header came last
	for _, f := range p.fields() {
		if n, ok := f.value.(nested); ok {
			b.WriteString(n.tables(f.key()))
		}
		body := f.value.format()
		if body == "" {
			continue
		}
		table := f.table
		if _, ownTable := f.value.(variables); ownTable {
			table = f.key()
		} else {
			body = f.name + " = " + body
		}
		if table != current {
			current = table
			b.WriteString("\n[" + table + "]\n")
		}
		b.WriteString(body + "\n")
	}
	return b.String()
}

func formatList(items []string) string {
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	if line := strings.Join(quoted, ", "); len(line) <= maxInline {
		return "[" + line + "]"
	}
	return "[\n  " + strings.Join(quoted, ",\n  ") + ",\n]"
}

// quote writes a TOML string. Unlike the library's encoder it escapes bidi and
// zero-width characters, which could disguise a line of a diff.
func quote(s string) string {
	return `"` + escape(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s)) + `"`
}

func escape(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case unicode.IsPrint(r):
			b.WriteRune(r)
		case r > 0xFFFF:
			fmt.Fprintf(&b, `\U%08X`, r)
		default:
			fmt.Fprintf(&b, `\u%04X`, r)
		}
	}
	return b.String()
}
