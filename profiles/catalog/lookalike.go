package catalog

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Lookalike returns the catalog name that name is one slip away from, or "".
func Lookalike(ecosystem, name string) string {
	known := Packages(ecosystem)
	if slices.Contains(known, name) {
		return ""
	}
	for _, real := range known {
		if oneEdit(name, real) || oneEdit(bare(name), bare(real)) || scopeSlip(name, real) {
			return real
		}
	}
	return ""
}

// bare removes the punctuation, so that "@playwright/mcp" and "playwright-mcp" are the same.
func bare(name string) string {
	return strings.NewReplacer("@", "", "/", "", "-", "", "_", "", ".", "").Replace(strings.ToLower(name))
}

// scopeSlip reports whether name is real with its scope dropped, replaced or added.
func scopeSlip(name, real string) bool {
	unscoped := func(s string) string { return s[strings.IndexByte(s, '/')+1:] }
	// Many publishers call their package just this.
	generic := []string{"mcp", "mcp-server"}
	return unscoped(name) == unscoped(real) && !slices.Contains(generic, unscoped(real))
}

// oneEdit reports whether a and b differ by at most one character, or one swap of neighbours.
func oneEdit(a, b string) bool {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[i-1] != b[i-1] {
			return a[i:] == b[i:] || a[i-1] == b[i] && a[i] == b[i-1] && a[i+1:] == b[i+1:]
		}
	}
	return levenshtein.ComputeDistance(a, b) <= 1
}
