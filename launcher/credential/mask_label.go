package credential

import (
	"regexp"
	"strings"
	"sync"
)

// label is what a Masker puts in place of a variable's credential. It stands in JSON strings unescaped.
func label(variable string) string { return "[corral: " + run(variable, "_-.") + " masked]" }

// anyLabel also matches one that was quoted for a shell, a pattern or a URL.
var anyLabel = sync.OnceValue(func() *regexp.Regexp {
	const space = `(?:\\* |\+|%20)`
	return regexp.MustCompile(`(?i)corral(?:\\*:|%3A)` + space + `[\w.\\-]*` + space + `masked(?:\\*\]|%5D)`)
})

// HoldsLabel reports whether text has a label of any Masker's.
func HoldsLabel(text string) bool {
	return strings.Contains(text, "masked") && strings.Contains(text, "corral") && anyLabel().MatchString(text)
}
