package guard

import (
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"corral/launcher/term"
	"corral/profiles"
)

// An allow rule passes a value only if each * stands for no more than its author meant.

// separators end one address and begin another.
const separators = `,;<>"'()[]`

func allows(globs []string, text string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return fits(glob, text) })
}

// fits reports whether text matches an allowed glob without a * swallowing too much.
func fits(glob, text string) bool {
	swallowed, ok := profiles.Match(glob, text)
	if !ok {
		return false
	}
	if climbs(text) && !climbs(glob) {
		return false
	}
	if glob == "*" {
		return true
	}
	literals := strings.Split(glob, "*")
	before := ""
	for i, part := range swallowed {
		before += literals[i]
		switch {
		case strings.Contains(glob, "@") && leavesAddress(part):
			return false
		case standsInHost(glob, before) && leavesHost(part):
			return false
		case strings.Contains(glob, "/") && leavesPath(part):
			return false
		}
	}
	return true
}

// standsInHost reports whether the * that follows the literal text before is part of a host's name.
func standsInHost(glob, before string) bool {
	_, afterScheme, isURL := strings.Cut(before, "://")
	inURLsHost := isURL && !strings.Contains(afterScheme, "/")
	isBareHost := strings.HasPrefix(glob, "*.") && !strings.Contains(glob, "/")
	return inURLsHost || isBareHost
}

// leavesAddress reports whether a part of a mail address could name another recipient, or route through another host.
func leavesAddress(part string) bool {
	return holdsSeveral(part) || strings.ContainsAny(part, `@%!:/\`) || holdsInvisible(part)
}

// leavesHost reports whether a part of a host's name would end that name sooner.
func leavesHost(part string) bool {
	return holdsSeveral(part) || strings.ContainsAny(part, `/?#@\:`)
}

// leavesPath reports whether a part of a path could begin another path or URL.
func leavesPath(part string) bool {
	holdsURL := holdsSeveral(part) && strings.Contains(part, "://")
	return holdsInvisible(part) || holdsURL || holdsSecondPath(part)
}

func holdsSeveral(part string) bool { return strings.ContainsFunc(part, isBreak) }

func isBreak(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(separators, r) }

func holdsInvisible(part string) bool { return term.Text(part) != part }

func holdsSecondPath(part string) bool {
	if i := strings.IndexAny(part, ",;"); i >= 0 && strings.Contains(part[i:], "/") {
		return true
	}
	starts := []string{" /", ":/", ",~", ";~", ":~/", " ~/"}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.Contains(part, start) })
}

// climbs reports whether text has ".." as a name in a path, however it is encoded.
func climbs(text string) bool {
	ends := func(r rune) bool { return strings.ContainsRune(`/\?#;,:`, r) || unicode.IsSpace(r) }
	return slices.Contains(strings.FieldsFunc(unescape(unescape(text)), ends), "..")
}

// unescape decodes each %XX, whatever lies around it. The url package gives up at the first stray %.
func unescape(text string) string {
	const width = len("%XX")
	var out strings.Builder
	for text != "" {
		if text[0] == '%' && len(text) >= width {
			if decoded, err := hex.DecodeString(text[1:width]); err == nil {
				out.Write(decoded)
				text = text[width:]
				continue
			}
		}
		out.WriteByte(text[0])
		text = text[1:]
	}
	return out.String()
}
