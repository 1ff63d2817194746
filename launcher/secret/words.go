package secret

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Named reports whether the name of a flag, variable or key says that its value is a credential.
func Named(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r > 127 || !alphanumeric(byte(r)) })
	if len(words) == 0 || slices.Contains([]string{"file", "path", "dir", "id", "tokens", "type", "mode"}, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc([]string{"token", "secret", "passw", "apikey", "credential", "authorization", "bearer"}, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"key", "pat", "pwd", "pass", "auth"}, word) })
}

// Random reports whether a value is too long and random to be ordinary text.
func Random(value string) bool {
	return len(value) >= 16 && run(value, "_-+/=.~!@#$%^&*") == value && varied(value) && value[0] != '/'
}

// InWord reports whether a word of a command line, which follows previous, may hold a credential.
func InWord(previous, word string) bool {
	if strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && !strings.HasPrefix(word, "--") && Named(previous) {
		return true
	}
	if _, err := strconv.Atoi(word); previous == "-p" && err != nil && !strings.HasPrefix(word, "-") {
		return true
	}
	// A login with no scheme: user:password@host, user/password@host.
	if login, host, ok := strings.Cut(word, "@"); ok && host != "" && !strings.Contains(login, "://") && strings.IndexAny(login, ":/") > 0 && strings.Count(login, "/") < 2 && login[0] != '~' && login[0] != '.' {
		return true
	}
	if Find(word) != "" {
		return true
	}
	// Assignments, headers, queries and JSON: a name, a separator, a value.
	for rest := word; ; {
		i := strings.IndexAny(rest, "=:")
		if i < 0 || i == len(rest)-1 {
			break
		}
		name := strings.TrimRight(rest[:i], `"' `)
		if Named(name[strings.LastIndexAny(name, `/?&;,"'{ `)+1:]) {
			return true
		}
		rest = rest[i+1:]
	}
	if _, rest, isURL := strings.Cut(word, "://"); isURL {
		if at := strings.LastIndex(rest, "@"); at >= 0 && strings.Contains(rest[:at], ":") {
			return true
		}
		rest, _ = url.PathUnescape(rest)
		return slices.ContainsFunc(strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("/?&=@", r) }), Random)
	}
	value := word[strings.Index(word, "=")+1:]
	return !strings.ContainsAny(value, "/@") && Random(value) || !strings.Contains(word, "/") && Random(word) && !strings.Contains(word, "@")
}
