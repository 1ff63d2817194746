package credential

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// shortestMasked is the length below which a value could be ordinary text by chance.
const shortestMasked = 16

// credentials returns the parts of a variable's value that are to be masked.
func credentials(name, value string) (found []string) {
	add := func(s string) {
		if maskable(s) {
			found = append(found, s)
		}
	}
	addEncoded := func(s string) {
		add(s)
		for _, unescape := range [...]func(string) (string, error){url.PathUnescape, url.QueryUnescape} {
			if plain, err := unescape(s); err == nil {
				add(plain)
			}
		}
	}
	value = strings.TrimSpace(value)
	moved := strings.HasPrefix(name, "CORRAL_ARG_")
	if _, rest, ok := strings.Cut(value, "="); ok && moved && value[0] == '-' {
		value = rest
	}
	if password, joined := joinedPassword(value); joined && moved {
		value = password
	}
	whole, isURL := moved || Named(name), strings.Contains(value, "://")

	for token, _, rest := nextToken(value); token != ""; token, _, rest = nextToken(rest) {
		found = append(found, token)
	}
	// A key is masked line by line, since it is printed with every kind of line break.
	if hasPrivateKey(value) {
		for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
			if line = strings.TrimSpace(line); run(line, "+/=") == line {
				add(line)
			}
		}
	}
	// Queries, headers, connection strings and JSON: what follows a telling name.
	previous := ""
	for _, field := range split(value, " \t\r\n\"'{},;:?&=") {
		if len(previous) < 40 && Named(previous) && !strings.HasPrefix(previous, "//") || slices.Contains([]string{"basic", "sig", "signature"}, strings.ToLower(previous)) {
			addEncoded(field)
		}
		previous = field
	}
	for _, word := range split(value, " \t\r\n\"") {
		_, rest, hasScheme := strings.Cut(word, "://")
		if !hasScheme {
			rest = word
		}
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			if _, password, ok := strings.Cut(rest[:at], ":"); ok {
				addEncoded(password)
			} else if whole {
				addEncoded(rest[strings.Index(rest[:at], "/")+1 : at])
			}
			rest = rest[at:]
		}
		if _, path, _ := strings.Cut(rest, "/"); hasScheme && whole { // as in a webhook's address
			for _, part := range split(path, "/?&=") {
				addEncoded(part)
			}
		}
	}
	if whole && !isURL && (found == nil || !strings.ContainsAny(value, ` "`)) {
		add(value)
	}
	return found
}

func split(s, separators string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// maskable is wider than Random, since a password may hold any character.
func maskable(s string) bool {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return len(s) >= shortestMasked && utf8.ValidString(s) && varied(s) && strings.Trim(s, capitals) != "" && !isPath(s)
}

// isPath wants more than a slash, which base64 has too.
func isPath(s string) bool {
	first, _, ok := strings.Cut(strings.TrimPrefix(s, "/"), "/")
	word := len(first) >= 3 && strings.Trim(first[1:], "abcdefghijklmnopqrstuvwxyz") == ""
	return ok && (first == "~" || first == "." || first == ".." || word && (s[0] == '/' || strings.Contains(s, ".")))
}
