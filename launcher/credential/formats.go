// Package credential tells credentials from ordinary text. It stores none, and does
// not know where the text comes from.
package credential

import (
	"strings"
)

// A format is a well-known kind of token: a prefix, then at least so many
// letters, digits and extra characters.
type format struct {
	prefix string
	least  int
	extra  string
	what   string
}

// formats has longer prefixes before those that they begin with.
var formats = [...]format{
	{"ghp_", 36, "", "a GitHub token"},
	{"gho_", 36, "", "a GitHub token"},
	{"ghu_", 36, "", "a GitHub token"},
	{"ghs_", 36, "", "a GitHub token"},
	{"ghr_", 36, "", "a GitHub token"},
	{"github_pat_", 50, "_", "a GitHub token"},
	{"glpat-", 20, "_-", "a GitLab token"},
	{"xoxb-", 24, "-", "a Slack token"},
	{"xoxp-", 24, "-", "a Slack token"},
	{"xapp-", 24, "-", "a Slack token"},
	{"sk-ant-", 40, "_-", "an Anthropic key"},
	{"sk-proj-", 40, "_-", "an OpenAI key"},
	{"sk-", 40, "", "an OpenAI key"},
	{"sk_live_", 24, "", "a Stripe key"},
	{"rk_live_", 24, "", "a Stripe key"},
	{"AKIA", 16, "", "an AWS key"},
	{"ASIA", 16, "", "an AWS key"},
	{"AIza", 35, "_-", "a Google key"},
	{"ya29.", 40, "_-", "a Google token"},
	{"npm_", 36, "", "an npm token"},
	{"pypi-AgE", 50, "_-", "a PyPI token"},
	{"ntn_", 40, "", "a Notion token"},
	{"secret_", 43, "", "a Notion token"},
	{"hf_", 34, "", "a Hugging Face token"},
	{"sbp_", 40, "", "a Supabase token"},
	{"sntrys_", 40, "_+/=", "a Sentry token"},
	{"sntryu_", 40, "", "a Sentry token"},
	{"dop_v1_", 64, "", "a DigitalOcean token"},
	{"tvly-", 32, "-", "a Tavily key"},
	{"ctx7sk-", 30, "-", "a Context7 key"},
	{"BSA", 27, "_-", "a Brave key"},
	{"AGE-SECRET-KEY-1", 58, "", "an age key"},
}

// Find returns what kind of private key or well-known token text holds, or "".
// Placeholders and the examples in manuals do not count.
func Find(text string) string {
	if hasPrivateKey(text) {
		return "a private key"
	}
	_, what, _ := nextToken(text)
	return what
}

// shortestToken is the least length of any format, with its prefix.
const shortestToken = 20

// nextToken returns the first well-known token in text, its kind, and what follows it.
func nextToken(text string) (token, what, rest string) {
	// Each stretch is read from its far end, so one space there rules all of it out.
	for start := 0; start+shortestToken <= len(text); {
		i := start + shortestToken - 1
		for i >= start && inToken(text[i]) {
			i--
		}
		if i >= start {
			start = i + 1
			continue
		}
		for ; start < len(text) && inToken(text[start]); start++ {
			if start > 0 && alphanumeric(text[start-1]) {
				continue
			}
			for i := range formats {
				if f := &formats[i]; f.prefix[0] == text[start] {
					if end := start + f.match(text[start:]); end > start {
						return text[start:end], f.what, text[end:]
					}
				}
			}
		}
	}
	return "", "", ""
}

// inToken reports whether c is a letter, a digit or one of + - . / = _, by a bit for each ASCII code.
func inToken(c byte) bool {
	return tokenBits[c>>6]>>(c&63)&1 != 0
}

var tokenBits = [4]uint64{0x23FF_E800_0000_0000, 0x07FF_FFFE_87FF_FFFE}

// match returns the length of the token that text begins with, or 0.
func (f *format) match(text string) int {
	rest, ok := strings.CutPrefix(text, f.prefix)
	if !ok {
		return 0
	}
	// Much longer is some other thing, such as a picture in base64, where a short prefix is soon met by chance.
	most := 4*f.least + 100
	if len(f.prefix) <= 4 && isWord(f.prefix) {
		most = f.least + 4
	}
	body := run(rest[:min(len(rest), most+1)], f.extra)
	if len(body) < f.least || len(body) > most || !varied(body) || strings.Contains(body, "EXAMPLE") {
		return 0
	}
	return len(f.prefix) + len(body)
}

func isWord(s string) bool { return run(s, "") == s }

// Prefix returns the well-known prefix that a token has, or "".
func Prefix(token string) string {
	for _, f := range formats {
		if strings.HasPrefix(token, f.prefix) {
			return f.prefix
		}
	}
	return ""
}

// hasPrivateKey looks for a PEM or PGP header with key material soon after it.
func hasPrivateKey(text string) bool {
	for {
		_, rest, found := strings.Cut(text, "PRIVATE KEY")
		if !found {
			return false
		}
		text = rest
		if rest, found = strings.CutPrefix(strings.TrimPrefix(rest, " BLOCK"), "-----"); !found {
			continue
		}
		for near := rest[:min(len(rest), 300)]; near != "" && !strings.HasPrefix(near, "-----"); {
			word := run(near, "+/")
			if len(word) >= 40 && varied(word) {
				return true
			}
			near = near[max(len(word), 1):]
		}
	}
}

func alphanumeric(c byte) bool { return c-'0' < 10 || c|0x20-'a' < 26 }

// run returns the longest start of text that has only letters, digits and extra.
func run(text, extra string) string {
	for i := range len(text) {
		if !alphanumeric(text[i]) && strings.IndexByte(extra, text[i]) < 0 {
			return text[:i]
		}
	}
	return text
}

// varied reports whether text has too many different characters, changing class
// too often, to be words or a row of x's.
func varied(text string) bool {
	class := func(c byte) int {
		switch {
		case c-'0' < 10:
			return 1
		case c-'A' < 26:
			return 2
		case c-'a' < 26:
			return 3
		}
		return 0
	}
	var seen [256]bool
	distinct, changes, capitals := 0, 0, 0
	for i := range len(text) {
		if !seen[text[i]] {
			seen[text[i]] = true
			distinct++
		}
		// A capital that begins a word is no change, and nor is a separator.
		if now := class(text[i]); i > 0 && now != 0 {
			if before := class(text[i-1]); before != 0 && before != now && (before != 2 || now != 3) {
				changes++
			}
		}
		if class(text[i]) == 2 || class(text[i]) == 1 {
			capitals++
		}
	}
	return distinct >= 8 && (changes >= 3 && changes*8 >= min(len(text), 48) || capitals == len(text))
}
