package credential

import "strings"

// Hide returns text that is fit for a log: in place of any that holds a
// well-known token, a private key or a URL's password or key, what it held.
func Hide(text string) string {
	if what := Find(text); what != "" {
		return "[masked: it held " + what + "]"
	}
	if scheme, value, _ := strings.Cut(text, " "); (scheme == "Bearer" || scheme == "Basic") && len(value) >= 8 && !strings.Contains(value, " ") {
		return scheme + " [masked]"
	}
	if address, query, ok := strings.Cut(text, "?"); ok {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, _, ok := strings.Cut(pair, "="); ok && Named(name) && !strings.Contains(name, " ") {
				pairs[i] = name + "=[masked]"
			}
		}
		text = address + "?" + strings.Join(pairs, "&")
	}
	if scheme, rest, isURL := strings.Cut(text, "://"); isURL {
		authority, _, _ := strings.Cut(rest, "/")
		if at := strings.LastIndex(authority, "@"); at >= 0 && strings.Contains(authority[:at], ":") {
			return scheme + "://[masked]" + rest[at:]
		}
	}
	return text
}
