package secret

import "strings"

// Hide returns text that is fit for a log: in place of any that holds a
// well-known token, a private key or a URL's password, what it held.
func Hide(text string) string {
	if what := Find(text); what != "" {
		return "[masked: it held " + what + "]"
	}
	if scheme, rest, isURL := strings.Cut(text, "://"); isURL {
		authority, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndex(authority, "@"); at >= 0 && strings.Contains(authority[:at], ":") {
			return scheme + "://[masked]" + rest[at:]
		}
	}
	return text
}
