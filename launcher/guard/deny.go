package guard

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"corral/launcher/term"
)

// A deny rule is tried on every way in which a server might read a value, or a part of it.

// denies says how text breaks a list of denied globs, or returns "".
func denies(globs []string, text string) string {
	if len(globs) == 0 {
		return ""
	}
	forms := readings(text)
	for _, glob := range globs {
		if strings.Contains(glob, "/") && climbs(text) {
			return `a value has ".." in it`
		}
		pattern := squeeze(fold(glob))
		matched := slices.ContainsFunc(forms, func(form string) bool { return matches(pattern, form) })
		if matched || mayLieIn(pattern, fold(text)) {
			return "a value matches " + term.Command(glob)
		}
	}
	return ""
}

// withHomes adds, for each glob in the home folder, the other ways to name that folder.
func withHomes(globs []string, home string) []string {
	names := []string{home, "~", "$HOME", "${HOME}", "~" + path.Base(home)}
	all := slices.Clone(globs)
	for _, glob := range globs {
		for _, name := range names {
			rest, found := strings.CutPrefix(glob+"/", name+"/")
			if !found {
				continue
			}
			for _, other := range names {
				all = append(all, strings.TrimSuffix(other+"/"+rest, "/"))
			}
		}
	}
	return all
}

// mayLieIn reports whether a relative path matches an absolute glob from some working folder on the glob's way.
func mayLieIn(glob, text string) bool {
	if !strings.HasPrefix(glob, "/") || !strings.Contains(text, "/") {
		return false
	}
	rest := strings.TrimPrefix(glob, "/")
	for strings.Contains(rest, "/") && !strings.HasPrefix(rest, "*") {
		if matches(rest, path.Clean(text)+"/") {
			return true
		}
		_, rest, _ = strings.Cut(rest, "/")
	}
	return false
}

// readings returns text whole, and as statements, words, paths and hosts, with and without its %XX decoded.
func readings(text string) []string {
	forms := map[string]bool{}
	for _, whole := range slices.Compact([]string{fold(text), fold(unescape(text))}) {
		forms[whole] = true
		for _, statement := range statements(whole) {
			forms[statement] = true
			forms[statement+" "] = true // what it acts on may follow on another line
		}
		words := append(strings.FieldsFunc(whole, isBreak), strings.TrimSpace(whole))
		for _, word := range words {
			_, assigned, _ := strings.Cut(word, "=")
			for _, form := range slices.Concat(places(word), places(assigned)) {
				forms[form] = true
			}
		}
	}
	return slices.Collect(maps.Keys(forms))
}

// statements returns the commands of a shell line or of SQL, with single spaces, and with and without quotes and comments.
func statements(text string) (found []string) {
	unquoted := strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(text)
	spaced := strings.NewReplacer(`"`, " ", "'", " ", "`", " ", "[", " ").Replace(uncomment(text))
	for _, version := range slices.Compact([]string{text, unquoted, spaced}) {
		found = append(found, squeeze(version))
		// A line end may end a statement, or only continue it.
		for _, ends := range []string{";&|(){}`", ";&|(){}`\r\n"} {
			for statement := range strings.FieldsFuncSeq(version, func(r rune) bool { return strings.ContainsRune(ends, r) }) {
				found = append(found, squeeze(statement))
			}
		}
	}
	return found
}

// uncomment puts a space in place of each of SQL's comments.
func uncomment(text string) string {
	var out strings.Builder
	for text != "" {
		switch {
		case strings.HasPrefix(text, "/*"):
			_, text, _ = strings.Cut(text[2:], "*/")
			out.WriteByte(' ')
		case strings.HasPrefix(text, "--"):
			_, text, _ = strings.Cut(text, "\n")
			out.WriteByte('\n')
		default:
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String()
}

// places returns a word as a path, and as what it names if it is a URL.
func places(word string) []string {
	if word == "" {
		return nil
	}
	asPath := func(p string) []string { return []string{path.Clean(p), path.Clean(p) + "/"} }
	slashed := strings.ReplaceAll(word, `\`, "/")
	forms := append(asPath(slashed), word, strings.TrimRight(word, "."))
	scheme, rest, _ := strings.Cut(slashed, ":")
	if scheme == "file" || strings.HasPrefix(rest, "///") {
		forms = append(forms, asPath(strings.TrimPrefix(rest, "//localhost"))...)
	}
	if u, err := url.Parse(slashed); err == nil && u.Host != "" {
		host := strings.TrimSuffix(u.Hostname(), ".")
		forms = append(forms, host)
		for _, p := range asPath("/" + u.Path) {
			forms = append(forms, host+p, u.Scheme+"://"+host+p, "http://"+host+p, "https://"+host+p)
		}
	}
	return forms
}

// fold returns text in lower case, in compatibility form and without invisible characters.
func fold(text string) string {
	return strings.ToLower(strings.Map(func(r rune) rune {
		if term.Invisible(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, norm.NFKC.String(text)))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
