package credential

import (
	"strings"
	"sync"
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

var formatsByFirstByte = sync.OnceValue(func() *[256][]format {
	var index [256][]format
	for _, f := range formats {
		index[f.prefix[0]] = append(index[f.prefix[0]], f)
	}
	return &index
})

// Find returns what kind of private key or well-known token text holds, or "".
// Placeholders and the examples in manuals do not count.
func Find(text string) string {
	if hasPrivateKey(text) {
		return "a private key"
	}
	_, what, _ := nextToken(text)
	return what
}

// nextToken returns the first well-known token in text, its kind, and what follows it.
func nextToken(text string) (token, what, rest string) {
	byFirst := formatsByFirstByte()
	for start := 0; start < len(text); start = nextWord(text, start) {
		for _, f := range byFirst[text[start]] {
			if token := f.tokenAt(text[start:]); token != "" {
				return token, f.what, text[start+len(token):]
			}
		}
	}
	return "", "", ""
}

// nextWord returns the offset after the word at start, if there is one, and the sign that ends it.
func nextWord(text string, start int) int { return start + len(run(text[start:], "")) + 1 }

// tokenAt returns the token that text begins with, or "".
func (f format) tokenAt(text string) string {
	rest, ok := strings.CutPrefix(text, f.prefix)
	if !ok {
		return ""
	}
	// Much longer is some other thing, such as a picture in base64, where a short prefix is soon met by chance.
	most := 4*f.least + 100
	if len(f.prefix) <= 4 && isRun(f.prefix, "") {
		most = f.least + 4
	}
	body := run(rest[:min(len(rest), most+1)], f.extra)
	if len(body) < f.least || len(body) > most || !varied(body) || strings.Contains(body, "EXAMPLE") {
		return ""
	}
	return f.prefix + body
}

// knownPrefix returns the well-known prefix that a token has, or "".
func knownPrefix(token string) string {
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
		body, isHeader := strings.CutPrefix(strings.TrimPrefix(rest, " BLOCK"), "-----")
		if isHeader && hasKeyMaterial(body[:min(len(body), 300)]) {
			return true
		}
		text = rest
	}
}

// hasKeyMaterial looks for a line's worth of base64 before the key's footer.
func hasKeyMaterial(body string) bool {
	for body != "" && !strings.HasPrefix(body, "-----") {
		word := run(body, "+/")
		if len(word) >= 40 && varied(word) {
			return true
		}
		body = body[max(len(word), 1):]
	}
	return false
}
