package credential

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// shortestMasked is the length below which a value could be ordinary text by chance.
const shortestMasked = 16

// inVariable returns the parts of a variable's value that may be credentials, and that count.
func inVariable(name, value string, counts func(string) bool) []string {
	value = strings.TrimSpace(value)
	// Wrapping moves a word of the command to such a variable only if it may hold a credential.
	moved := strings.HasPrefix(name, "CORRAL_ARG_")
	if moved {
		value = withoutFlag(value)
	}
	declared := moved || Named(name)

	parts := slices.Concat(keyLines(value), withDecoded(namedFields(value)), withDecoded(addressParts(value, declared)))
	parts = slices.DeleteFunc(parts, func(part string) bool { return !counts(part) })
	found := append(TokensIn(value), parts...)

	// Of a URL, a header or JSON, only the parts are secret.
	isStructured := len(found) > 0 && strings.ContainsAny(value, ` "`)
	if declared && !isStructured && !strings.Contains(value, "://") && counts(value) {
		found = append(found, value)
	}
	return found
}

// withoutFlag returns the value in --flag=VALUE or -pVALUE, and any other word as it is.
func withoutFlag(word string) string {
	if flag, value, joined := strings.Cut(word, "="); joined && strings.HasPrefix(flag, "-") {
		word = value
	}
	if password, joined := joinedPassword(word); joined {
		return password
	}
	return word
}

// TokensIn returns the well-known tokens in a text.
func TokensIn(text string) (tokens []string) {
	for {
		token, _, rest := nextToken(text)
		if token == "" {
			return tokens
		}
		tokens = append(tokens, token)
		text = rest
	}
}

// keyLines returns a private key line by line, since it is printed with every kind of line break.
func keyLines(value string) (lines []string) {
	if !hasPrivateKey(value) {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
		if line := strings.TrimSpace(line); isRun(line, "+/=") {
			lines = append(lines, line)
		}
	}
	return lines
}

// namedFields returns what follows a telling name in a query, a header, a connection string or JSON.
func namedFields(value string) (fields []string) {
	previous := ""
	for _, field := range split(value, " \t\r\n\"'{},;:?&=") {
		isName := len(previous) < 40 && !strings.HasPrefix(previous, "//")
		telling := Named(previous) && isName
		if telling || slices.Contains([]string{"basic", "sig", "signature"}, strings.ToLower(previous)) {
			fields = append(fields, field)
		}
		previous = field
	}
	return fields
}

// addressParts returns the passwords of the addresses in a value. If the value is declared
// to be a credential, a lone user and the parts of a path count too, as in a webhook's address.
func addressParts(value string, declared bool) (parts []string) {
	for _, word := range split(value, " \t\r\n\"") {
		_, address, hasScheme := strings.Cut(word, "://")
		if !hasScheme {
			address = word
		}
		login, rest := cutLogin(address)
		if _, password, ok := strings.Cut(login, ":"); ok {
			parts = append(parts, password)
		} else if declared {
			_, password, ok := strings.Cut(login, "/") // as in Oracle's user/password@host
			if !ok {
				password = login
			}
			parts = append(parts, password)
		}
		if hasScheme && declared {
			_, path, _ := strings.Cut(rest, "/")
			parts = append(parts, split(path, "/?&=")...)
		}
	}
	return parts
}

// withDecoded adds what each part means if it is URL-encoded, which is how a server would print it.
func withDecoded(parts []string) (all []string) {
	for _, part := range parts {
		all = append(all, part)
		if decoded, err := url.PathUnescape(part); err == nil {
			all = append(all, decoded)
		}
		if decoded, err := url.QueryUnescape(part); err == nil {
			all = append(all, decoded)
		}
	}
	return all
}

// maskable is wider than random, since a password may hold any character.
func maskable(s string) bool {
	return len(s) >= shortestMasked && utf8.ValidString(s) && varied(s) && !only(s, uppercase) && !isPath(s)
}

// isPath wants more than a slash, which base64 has too.
func isPath(s string) bool {
	first, _, hasSlash := strings.Cut(strings.TrimPrefix(s, "/"), "/")
	if !hasSlash {
		return false
	}
	if first == "~" || first == "." || first == ".." {
		return true
	}
	beginsWithWord := len(first) >= 3 && only(first[1:], lowercase)
	rootedOrDotted := s[0] == '/' || strings.Contains(s, ".")
	return beginsWithWord && rootedOrDotted
}
