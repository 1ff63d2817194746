package credential

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// This file finds the credentials in a long text, such as a file that a server has read.
// It goes from one telling sign to the next, since the patterns of mask_guess.go would take a second for each megabyte.

const (
	longestName  = 48
	longestValue = 256
)

// Labelled yields the credentials that a text marks as such: the passwords of URLs and of
// tables, and values that are named as credentials and could be one. Some may come twice.
func Labelled(text string) iter.Seq[string] {
	signs := [...]struct {
		mark string
		find func(before, after string) string
	}{
		{"=", assigned},
		{":", assigned},
		{">", assigned}, // XML
		{"|", assigned}, // a row of a table
		{"',", defined},
		{"://", urlPassword},
		{"Bearer ", bearerToken},
		{"word", toldPassword},
		{"WORD", toldPassword},
	}
	return func(yield func(string) bool) {
		for _, sign := range signs {
			for from := 0; ; {
				at := strings.Index(text[from:], sign.mark)
				if at < 0 {
					break
				}
				at += from
				from = at + len(sign.mark)
				before := text[max(at-longestName, 0):at]
				after := text[from:min(from+longestValue, len(text))]
				if value := sign.find(before, after); value != "" && !yield(value) {
					return
				}
			}
		}
		passwordColumns(text)(yield)
	}
}

// assigned returns the value in an assignment, a header, JSON or YAML, if that is a credential.
func assigned(before, after string) string {
	before = withoutQualifier(strings.TrimRight(before, " \t\"'*`:]"))
	if !endsLikeCredential(before) {
		return ""
	}
	name := before[strings.LastIndexFunc(before, isNotInName)+1:]
	value, quoted := valueAt(after)
	isNextName := !quoted && isAtLineEnd(after) && strings.ContainsAny(value, ":=") // this one's value is empty
	if isNextName || isPlaceholder(value) || !NamesArgument(name) {
		return ""
	}
	if namesPassword(name) {
		isLiteral := quoted || name == strings.ToUpper(name)
		return ifPassword(value, isLiteral)
	}
	if mayNameIdentifier(name) && !LooksRandom(value) {
		return ""
	}
	return ifKey(value)
}

// defined returns the value in a call such as define('DB_PASSWORD', 'value').
func defined(before, after string) string {
	quote := strings.LastIndexByte(before, '\'')
	if quote < 0 || !strings.HasSuffix(before[:quote], "(") {
		return ""
	}
	return assigned(before, after)
}

// withoutQualifier takes off the end of a name that only says which of several it is, as in API_KEY_2 and DB_PASSWORD_PROD.
func withoutQualifier(name string) string {
	name = strings.TrimRight(name, digits+"_")
	if hasEnding(name, "keyid", "key_id") { // half of a cloud's credential
		return strings.TrimRight(name[:len(name)-len("id")], "_")
	}
	last := strings.LastIndexByte(name, '_')
	if last < 0 {
		return name
	}
	qualifiers := []string{"prod", "production", "live", "staging", "dev", "test", "old", "new", "backup", "base", "value"}
	if slices.ContainsFunc(qualifiers, func(word string) bool { return strings.EqualFold(word, name[last+1:]) }) {
		return name[:last]
	}
	return name
}

// mayNameIdentifier reports whether a name's "key" may be that of an issue, a cache or a map.
func mayNameIdentifier(name string) bool {
	if !hasEnding(name, "key") {
		return false
	}
	isVariable := name == strings.ToUpper(name) && name != "KEY"
	isAPIKey := hasEnding(name, "apikey")
	return !isVariable && !isAPIKey && !hasWord(name, "api", "access", "secret", "private", "auth", "license", "master", "app")
}

// ifKey returns a value that a program could have made to be a credential.
func ifKey(value string) string {
	const shortest = 8
	if len(value) >= shortest && hasDigit(value) && !strings.ContainsAny(value, " \t") {
		return value
	}
	return ""
}

// endsLikeCredential spares most names the look at their words.
func endsLikeCredential(name string) bool {
	return hasEnding(name, "key", "token", "auth", "pat", "credential", "credentials", "cookie") || namesPassword(name)
}

// namesPassword reports whether a person may have chosen the value, which then need not look random.
func namesPassword(name string) bool {
	return hasEnding(name, "password", "passwd", "passphrase", "passcode", "pass", "pwd", "pw", "secret", "pin")
}

// hasEnding takes endings of small letters, and finds them in any case.
func hasEnding(name string, endings ...string) bool {
	if name == "" {
		return false
	}
	last := byte(unicode.ToLower(rune(name[len(name)-1])))
	for _, ending := range endings {
		mayFit := len(name) >= len(ending) && last == ending[len(ending)-1]
		if mayFit && strings.EqualFold(name[len(name)-len(ending):], ending) {
			return true
		}
	}
	return false
}

func isNotInName(r rune) bool {
	return r > unicode.MaxASCII || !isRun(string(r), "_-.")
}

// valueAt returns the quoted string or the word that a text begins with.
func valueAt(text string) (value string, quoted bool) {
	text = strings.TrimLeft(text, " \t\r\n>*")
	if text != "" && strings.ContainsRune("\"'`", rune(text[0])) {
		value, _, _ = strings.Cut(text[1:], text[:1])
		value, _, _ = strings.Cut(value, "\n")
		return value, true
	}
	word := upTo(text, " \t\r\n")
	// These signs end a value in code or in a query. After only a few characters, they are more likely to be part of it.
	const few = 6
	value = upTo(word, "\"',;<&")
	if value != "" && len(value) < few {
		return word, false
	}
	return value, false
}

// upTo returns the start of a text that has none of some characters.
func upTo(text, ends string) string {
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}

func isAtLineEnd(rest string) bool { return rest == "" || rest[0] == '\n' || rest[0] == '\r' }

// isPlaceholder reports whether a value only stands for a credential, or is code that gets one.
func isPlaceholder(value string) bool {
	if value == "" || strings.ContainsAny(value[:1], "<{[(") || strings.HasPrefix(value, "${") || isPath(value) {
		return true
	}
	if isDummy(value) {
		return true
	}
	if hasDigit(value) {
		return strings.HasSuffix(value, ")") || strings.HasSuffix(value, "(")
	}
	isCode := strings.ContainsAny(value, "(.") || value[0] == '$'
	return isCode || Named(value) || hasWord(value, "your", "example", "change", "changeme", "replace")
}

// isDummy knows the passwords that tests and examples use, such as "password123".
func isDummy(value string) bool {
	value = strings.ToLower(strings.TrimRight(value, "!"))
	word := strings.TrimRight(value, digits)
	words := []string{"", "password", "passw0rd", "pass", "secret", "test", "testpass", "testpassword", "admin", "abc", "qwerty"}
	return slices.Contains(words, word) && strings.HasPrefix("1234567890", value[len(word):])
}

// ifPassword returns a value that no ordinary text would have by chance. One without a digit or
// a sign must be long, and known to be no name in a program.
func ifPassword(value string, isLiteral bool) string {
	const shortestPhrase = 12
	isOdd := hasDigit(value) || strings.ContainsAny(strings.TrimRight(value, "!"), "!@#$%^&*")
	isPhrase := isLiteral && len(value) >= shortestPhrase
	if isOdd || isPhrase {
		return value
	}
	return ""
}

func hasDigit(text string) bool { return strings.ContainsAny(text, digits) }

func urlPassword(_, after string) string {
	login, _ := cutLogin(upTo(after, " \t\r\n\"'/"))
	_, password, _ := strings.Cut(login, ":")
	if isPlaceholder(password) {
		return ""
	}
	return ifPassword(password, true)
}

func bearerToken(_, after string) string { return ifKey(run(after, "_-+/=.~")) }

// lastWordPassword returns the word after "password", where that ends a line, as in a .netrc or a Dockerfile.
func lastWordPassword(after string) string {
	value := strings.TrimSpace(upTo(after, "\r\n"))
	if strings.ContainsAny(value, " \t") || isPlaceholder(value) {
		return ""
	}
	return ifPassword(value, false)
}

// toldPassword reads what follows the "word" of "password", if no sign stands between.
func toldPassword(before, after string) string {
	rest := strings.TrimLeft(after, " \t")
	if rest == after || !hasEnding(before, "pass") {
		return ""
	}
	told, isSentence := strings.CutPrefix(rest, "is ")
	if !isSentence {
		return lastWordPassword(rest)
	}
	value, quoted := valueAt(told)
	if isPlaceholder(value) {
		return ""
	}
	return ifPassword(value, quoted)
}

// LooksRandom reports whether a word changes between capitals, small letters and digits more often than any name does.
func LooksRandom(word string) bool { return classChanges(word)*4 >= len(word) }
