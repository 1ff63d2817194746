package credential

import (
	"iter"
	"strings"
	"unicode"
)

// This file finds the credentials in a long text, such as a file that a server has read.
// It goes from one telling sign to the next, since the patterns of mask_guess.go would take a second for each megabyte.

const (
	longestName  = 48
	longestValue = 256
)

// Labelled yields the credentials that a text marks as such: the passwords of URLs, and
// values that are named as credentials and could be one. Some may come twice.
func Labelled(text string) iter.Seq[string] {
	signs := [...]struct {
		mark string
		find func(before, after string) string
	}{
		{"=", assigned},
		{":", assigned},
		{"://", urlPassword},
		{"Bearer ", bearerToken},
		{"word is ", toldPassword},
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
	}
}

// assigned returns the value in an assignment, a header, JSON or YAML, if that is a credential.
func assigned(before, after string) string {
	before = strings.TrimRight(before, " \t\"'*`:")
	if !endsLikeCredential(before) {
		return ""
	}
	name := before[strings.LastIndexFunc(before, isNotInName)+1:]
	value, quoted := valueAt(after)
	isNextName := strings.HasPrefix(after, "\n") && strings.ContainsAny(value, ":=") // this one's value is empty
	if isNextName || isPlaceholder(value) || !NamesArgument(name) {
		return ""
	}
	if namesPassword(name) {
		isLiteral := quoted || name == strings.ToUpper(name)
		return ifPassword(value, isLiteral)
	}
	const shortestKey = 8
	if len(value) >= shortestKey && hasDigit(value) && !strings.Contains(value, " ") {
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

func hasEnding(name string, endings ...string) bool {
	for _, ending := range endings {
		if len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending) {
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
	text = strings.TrimLeft(text, " \t\n>*")
	if text != "" && strings.ContainsRune("\"'`", rune(text[0])) {
		value, _, _ = strings.Cut(text[1:], text[:1])
		value, _, _ = strings.Cut(value, "\n")
		return value, true
	}
	if end := strings.IndexAny(text, " \t\r\n\"',;<&"); end >= 0 {
		return text[:end], false
	}
	return text, false
}

// isPlaceholder reports whether a value only stands for a credential, or is code that gets one.
func isPlaceholder(value string) bool {
	if value == "" || strings.ContainsAny(value[:1], "<{[(") || strings.HasPrefix(value, "${") || isPath(value) {
		return true
	}
	if hasDigit(value) {
		return strings.HasSuffix(value, ")") || strings.HasSuffix(value, "(")
	}
	return Named(value) || strings.ContainsAny(value, "(.$") || hasWord(value, "your", "example", "change", "changeme", "replace")
}

// ifPassword returns a value that no ordinary text would have by chance. One without a digit or
// a sign must be long, and known to be no name in a program.
func ifPassword(value string, isLiteral bool) string {
	const shortestPhrase = 12
	isOdd := hasDigit(value) || strings.ContainsAny(strings.TrimRight(value, "!"), "!@#%^&*")
	isPhrase := isLiteral && len(value) >= shortestPhrase
	if isOdd || isPhrase {
		return value
	}
	return ""
}

func hasDigit(text string) bool { return strings.ContainsAny(text, digits) }

func urlPassword(_, after string) string {
	if end := strings.IndexAny(after, " \t\r\n\"'/"); end >= 0 {
		after = after[:end]
	}
	login, _ := cutLogin(after)
	_, password, _ := strings.Cut(login, ":")
	if isPlaceholder(password) {
		return ""
	}
	return ifPassword(password, true)
}

func bearerToken(_, after string) string {
	if token := run(after, "_-+/=.~"); hasDigit(token) {
		return token
	}
	return ""
}

func toldPassword(before, after string) string {
	value, quoted := valueAt(after)
	if !hasEnding(before, "pass") || isPlaceholder(value) {
		return ""
	}
	return ifPassword(value, quoted)
}

// LooksRandom reports whether a word changes between capitals, small letters and digits more often than any name does.
func LooksRandom(word string) bool { return classChanges(word)*4 >= len(word) }
