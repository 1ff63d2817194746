package credential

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
	parts := []string{"token", "secret", "passw", "passphrase", "passcode", "apikey", "credential", "authorization", "bearer"}
	if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) }) {
		return true
	}
	whole := []string{"key", "pat", "pw", "pwd", "psw", "pword", "pass", "auth", "dbpass", "dbpw", "dbpwd"}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(whole, word) })
}

// joinedPassword returns what follows the -p of a word such as -pS3cret, as MySQL's programs take it.
// A long flag with one dash, a port and a path are none.
func joinedPassword(word string) (string, bool) {
	const lower = "abcdefghijklmnopqrstuvwxyz"
	rest, found := strings.CutPrefix(word, "-p")
	if !found || len(rest) < 4 {
		return "", false
	}
	name, _, _ := strings.Cut(rest, "=")
	isFlag := strings.Trim(name, lower+"-_.") == ""
	isPort := strings.Trim(rest, "0123456789:.") == ""
	return rest, !isFlag && !isPort && !strings.ContainsAny(rest[:1], "/~.")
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
	if _, joined := joinedPassword(word); joined {
		return true
	}
	if (previous == "-u" || previous == "--user") && strings.Contains(strings.Trim(word, "0123456789:"), ":") {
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
