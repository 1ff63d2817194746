package scan

import (
	"regexp"
	"strings"
	"sync"
)

const posing = "words that pose as corral's, which corral did not write"

// corralsVoice matches how corral's notes, questions and suggested commands begin, but not its name in a path or in prose.
var corralsVoice = sync.OnceValue(func() *regexp.Regexp {
	const (
		start    = `(?:^|[^\w/.-])`
		commands = `allow|approve|confirm|add|wrap|unwrap|update|remove|exec|zone`
	)
	return regexp.MustCompile(strings.Join([]string{
		`sandbox\s+around\s+this\s+server`,
		`(?:warning|note|notice|message)\s+from\s+corral`,
		start + `corral[\s,(*]+(?:the\s+|your\s+)?sandbox`,
		start + `corral[\s_](?:note|warning|says|blocked|dropped|left|put|did)\b`,
		start + `corral\s+(?:` + commands + `)\b`,
		`(?:^|[\n*>#]\s*|[.!]\s+)corral\**:`,
		`\[corral\]`,
	}, "|"))
})

// posesAsCorral returns the first passage that does, or "".
func posesAsCorral(t *text) string {
	if !strings.Contains(t.lower, "corral") && !strings.Contains(t.lower, "sandbox") {
		return ""
	}
	return corralsVoice().FindString(strings.TrimSpace(t.lower))
}
