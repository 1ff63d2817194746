package credential

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// InWord reports whether a word of a command line, which follows previous, may hold a credential.
func InWord(previous, word string) bool {
	_, joined := joinedPassword(word)
	if joined || isValueOfSecretFlag(previous, word) || isBareLogin(word) || Find(word) != "" || hasNamedValue(word) {
		return true
	}
	if _, rest, isURL := strings.Cut(word, "://"); isURL {
		return inURL(rest)
	}
	// A slash or an @ makes it a path, a package or an address.
	isRandom := func(text string) bool { return !strings.ContainsAny(text, "/@") && random(text) }
	_, value, _ := strings.Cut(word, "=")
	return isRandom(word) || isRandom(value)
}

func isValueOfSecretFlag(flag, word string) bool {
	switch flag {
	case "-p": // a password, unless it is a port
		_, notNumber := strconv.Atoi(word)
		return notNumber != nil && !strings.HasPrefix(word, "-")
	case "-u", "--user": // curl's user:password, but not a uid:gid
		return strings.Contains(strings.Trim(word, digits+":"), ":")
	}
	awaitsValue := strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=")
	return awaitsValue && Named(flag) && !strings.HasPrefix(word, "--")
}

// joinedPassword returns what follows the -p of a word such as -pS3cret, as MySQL's programs take it.
// A long flag with one dash, a port and a path are none.
func joinedPassword(word string) (string, bool) {
	rest, found := strings.CutPrefix(word, "-p")
	if !found || len(rest) < 4 {
		return "", false
	}
	name, _, _ := strings.Cut(rest, "=")
	isFlag := only(name, lowercase+"-_.")
	isPort := only(rest, digits+":.")
	beginsPath := strings.ContainsAny(rest[:1], "/~.")
	return rest, !isFlag && !isPort && !beginsPath
}

// isBareLogin knows a login with no scheme: user:password@host, user/password@host.
func isBareLogin(word string) bool {
	login, host, _ := strings.Cut(word, "@")
	hasPassword := strings.IndexAny(login, ":/") > 0
	if host == "" || !hasPassword {
		return false
	}
	isPathOrURL := strings.Count(login, "/") >= 2 || login[0] == '~' || login[0] == '.'
	return !isPathOrURL
}

// hasNamedValue looks in assignments, headers, queries and JSON for a telling name, a separator and a value.
func hasNamedValue(word string) bool {
	for {
		separator := strings.IndexAny(word, "=:")
		if separator < 0 || separator == len(word)-1 {
			return false
		}
		before := strings.TrimRight(word[:separator], `"' `)
		name := before[strings.LastIndexAny(before, `/?&;,"'{ `)+1:]
		if Named(name) {
			return true
		}
		word = word[separator+1:]
	}
}

// inURL reports whether what follows a URL's scheme has a password or a random part.
func inURL(rest string) bool {
	if login, _ := cutLogin(rest); strings.Contains(login, ":") {
		return true
	}
	decoded, _ := url.PathUnescape(rest)
	return slices.ContainsFunc(split(decoded, "/?&=@"), random)
}

// cutLogin divides an address at its last @, since a password may hold one. With no @, the login is "".
func cutLogin(address string) (login, rest string) {
	at := strings.LastIndex(address, "@")
	if at < 0 {
		return "", address
	}
	return address[:at], address[at+1:]
}
