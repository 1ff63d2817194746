package credential

import (
	"slices"
	"strings"
	"unicode"
)

// A password has no format, so it is known by the name that stands beside it.

// Named reports whether the name of a flag, variable or key says that its value is a credential.
func Named(name string) bool {
	name = strings.ToLower(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !alphanumeric(byte(r)) })
	if len(words) == 0 {
		return false
	}
	// As in TOKEN_FILE and --max-tokens, the last word can say that the value is only about credentials.
	about := []string{"file", "path", "dir", "id", "tokens", "type", "mode"}
	if slices.Contains(about, words[len(words)-1]) {
		return false
	}
	parts := []string{"token", "secret", "passw", "passphrase", "passcode", "apikey", "credential", "authorization", "bearer"}
	if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) }) {
		return true
	}
	// These are also parts of ordinary words, so they count only whole.
	whole := []string{"key", "pat", "pw", "pwd", "psw", "pword", "pass", "auth", "dbpass", "dbpw", "dbpwd"}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(whole, word) })
}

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
