package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A password has no format, so in a call's arguments it is known by what stands around it.

// Masked stands in the log for a credential.
const Masked = "[masked]"

// NamesArgument is Named, with the names that are credentials in a call but seldom on a command line.
func NamesArgument(name string) bool {
	return Named(name) || hasWord(name, "pin", "otp", "totp", "cvv", "cvc", "cookie", "cookies", "mnemonic", "passwort")
}

// Describes reports whether text, such as a field's label or selector, speaks of a credential.
func Describes(text string) bool {
	isCredential := Hide(text) != text
	return !isCredential && slices.ContainsFunc(nameWords(text), NamesArgument)
}

// Entered reports whether a key's value is what is put into a field that its neighbours describe.
func Entered(key string) bool {
	return hasWord(key, "text", "value", "values", "input", "keys", "content", "data", "string")
}

// Types reports whether a tool's name says that it types or fills something in.
func Types(tool string) bool {
	return hasWord(tool, "type", "fill", "keys", "keyboard", "input", "login", "signin")
}

// Announces reports whether the word after this one on a command line is a credential.
func Announces(word string) bool {
	isFlag := strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ")
	if isFlag && Named(word) {
		return true
	}
	return word == "-p"
}

func hasWord(name string, words ...string) bool {
	return slices.ContainsFunc(nameWords(name), func(word string) bool { return slices.Contains(words, word) })
}

// nameWords splits a name at punctuation and at the humps of camelCase, and lowers it.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// leadIns are what stands before a password in running text. Each pattern's group is kept, and the rest masked.
var leadIns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	const (
		name = `(?:[\w.-]*(?:passw|passphrase|passcode|secret|token|api[_-]?key|credential|authorization)[a-z]{0,3}(?:[_.-]?key)?` +
			`|(?:\b|[\w.-]*[_.-])(?:pwd?|pass|pin|pat|auth|cookie)|[\w.-]+[_-]key)`
		quoted = `"(?:[^"\\]|\\.)*"|'[^']*'`
		word   = `(?:` + quoted + `|\S+)`
	)
	for _, pattern := range []string{
		// An assignment or a query; JSON, YAML or a header; XML.
		`(?i)(` + name + `\\?["']?[ \t]*(?::=|=>|=)[ \t]*)(?:` + quoted + `|[^\s&]+)`,
		`(?i)(` + name + `\\?["']?[ \t]*:[ \t]*)(?:` + quoted + `|[^\r\n]+)`,
		`(<\w*(?i:passw|secret|token)\w*>)[^<]+`,
		`(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}`,
		// A flag; the programs whose -p is a password; curl's login.
		`(?i)((?:^|\s)--?` + name + `\s+)` + word,
		`(\b(?:mysql\w*|mariadb\S*|sshpass|login|mongo\w*)\b[^|;&\n]*?\s-p\s*|^-p)` + word,
		`(\s(?:-u|--user)[ =]["']?[^\s:]+:)\S+`,
		// Prose; SQL; a script that fills a field.
		`(?i)(\b(?:password|passphrase|passcode|pin)\s+(?:is|to)\s+)` + word,
		`(?i)(\b(?:password|identified\s+(?:with\s+\w+\s+)?by)[\s(]+)(?:` + quoted + `)`,
		`(?i)(passw[^\s,]*\s*,\s*|passw[^)]*\)\.(?:fill|type)\()(?:` + quoted + `)`,
		`(?i)(passw[^)]*\)\.value\s*=\s*)(?:` + quoted + `)`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

// mayLeadIn spares most texts the patterns: each of them has one of these parts.
func mayLeadIn(text string) bool {
	text = strings.ToLower(text)
	parts := []string{"pass", "secret", "token", "key", "cred", "auth", "pw", "pin", "pat", "cookie", "identified", "-p", "-u", "bearer", "basic"}
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

var urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s/:@]*:\S*@`) })

// HideArgument is Hide for a string of a call's, which may also hold a password that someone typed.
func HideArgument(text string) string {
	if Find(text) != "" {
		return Hide(text)
	}
	if looksLikePassword(text) {
		return Masked
	}
	text = Hide(text)
	if strings.Contains(text, "@") {
		text = urlLogin().ReplaceAllString(text, "://"+Masked+"@")
	}
	if !mayLeadIn(text) {
		return text
	}
	for _, pattern := range leadIns() {
		text = pattern.ReplaceAllString(text, "${1}"+Masked)
	}
	return text
}

// looksLikePassword knows the word that password rules produce: letters, a digit and a sign that names do not have.
func looksLikePassword(text string) bool {
	if len(text) < 8 || len(text) > 64 || strings.ContainsAny(text, " \n/=(") {
		return false
	}
	isAddress := strings.Contains(text, "@") && strings.Contains(text, ".")
	return !isAddress && strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsDigit) &&
		strings.ContainsAny(text[1:], "!@$%^&*")
}
