package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Masked stands in the log for a credential that was recognised, and whose value corral was not given.
const Masked = "[masked]"

// Hide returns text that is fit for a log: in place of any that holds a
// well-known token, a private key or a URL's password or key, what it held.
func Hide(text string) string {
	if what := Find(text); what != "" {
		return "[masked: it held " + what + "]"
	}
	scheme, value, _ := strings.Cut(text, " ")
	isAuthorization := scheme == "Bearer" || scheme == "Basic"
	if isAuthorization && len(value) >= 8 && !strings.Contains(value, " ") {
		return scheme + " " + Masked
	}
	return hideLogin(hideQuery(text))
}

// HideArgument is Hide for a string of a call's, which may also hold a password that someone typed.
func HideArgument(text string) string {
	if Find(text) != "" {
		return Hide(text)
	}
	if looksLikePassword(text) {
		return Masked
	}
	text = Hide(text)
	if strings.Contains(text, "://") {
		text = urlLogin().ReplaceAllString(text, "://"+Masked+"@")
	}
	if mayHaveLeadIn(text) {
		text = hideAfterLeadIns(text)
	}
	return text
}

// mayHaveLeadIn spares most arguments the patterns, which are slow.
// Every one of leadIns needs one of these cues, and something that parts it from the password.
func mayHaveLeadIn(text string) bool {
	if !strings.ContainsAny(text, " \t\r\n\f=:<,(") && !strings.HasPrefix(text, "-p") {
		return false
	}
	cues := []string{
		"pass", "pw", "pin", "pat", "secret", "token", "key", "credential", "auth", "cookie",
		"bearer", "basic", "identified", "-p", "-u",
	}
	folded := strings.ToLower(strings.ToUpper(text)) // as (?i) does, for which a long s is an s
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(folded, cue) })
}

func hideAfterLeadIns(text string) string {
	for _, pattern := range leadIns() {
		text = pattern.ReplaceAllString(text, "${1}"+Masked)
	}
	return text
}

// hideQuery masks the values of a URL's keys that are named like credentials.
func hideQuery(text string) string {
	address, query, hasQuery := strings.Cut(text, "?")
	if !hasQuery {
		return text
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, _, hasValue := strings.Cut(pair, "=")
		if hasValue && Named(name) && !strings.Contains(name, " ") {
			pairs[i] = name + "=" + Masked
		}
	}
	return address + "?" + strings.Join(pairs, "&")
}

// hideLogin masks the user and password of the first URL in text.
func hideLogin(text string) string {
	scheme, rest, _ := strings.Cut(text, "://")
	authority, _, _ := strings.Cut(rest, "/")
	login, _ := cutLogin(authority)
	if !strings.Contains(login, ":") {
		return text
	}
	return scheme + "://" + Masked + rest[len(login):]
}

// urlLogin matches in every URL of a text, and also where a typed password has a slash that was not encoded.
var urlLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s/:@]*:\S*@`) })

// leadIns are what stands before a password in running text. Each pattern's group is kept, and the rest masked.
// A new one needs a cue in mayHaveLeadIn.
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

// looksLikePassword knows the word that password rules produce: letters, a digit and a sign that names do not have.
func looksLikePassword(text string) bool {
	if len(text) < 8 || len(text) > 64 || strings.ContainsAny(text, " \n/=(") {
		return false
	}
	isAddress := strings.Contains(text, "@") && strings.Contains(text, ".")
	hasLetterAndDigit := strings.ContainsFunc(text, unicode.IsLetter) && strings.ContainsFunc(text, unicode.IsDigit)
	hasSign := strings.ContainsAny(text[1:], "!@$%^&*")
	return hasLetterAndDigit && hasSign && !isAddress
}
