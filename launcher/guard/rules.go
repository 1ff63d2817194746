package guard

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/term"
	"corral/profiles"
)

// maxItems is the longest list that a rule looks through.
const maxItems = 10000

// applyRules refuses a call whose arguments break one of the profile's rules.
func (g *Guard) applyRules(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Client || m.Method != callTool {
		return pass()
	}
	for _, rule := range g.Profile.Tools.Rules {
		if _, ok := profiles.Match(rule.Tool, m.Body.Text("name")); !ok {
			continue
		}
		rule.Deny = withHomes(rule.Deny, g.Dirs.Home)
		if why := breaks(rule, m.Body.Get("arguments"), strings.Split(rule.Argument, "."), false); why != "" {
			return g.refuseCall(m, fmt.Sprintf("the user's rule on the argument %q does not let this call through: %s", rule.Argument, why))
		}
	}
	return pass()
}

// breaks says how what lies at a path beneath value breaks a rule, or returns "".
// The server's parser is unknown, so whatever is not plainly fine is refused.
func breaks(rule profiles.Rule, value jsontext.Value, path []string, inList bool) string {
	const oddShape = "it has an unexpected shape"
	switch kind := value.Kind(); {
	case value == nil, kind == 'n':
		return ""
	case kind == '[':
		items, ok := jsonrpc.Elements(value, maxItems)
		if !ok || inList {
			return oddShape
		}
		for _, item := range items {
			if why := breaks(rule, item, path, true); why != "" {
				return why
			}
		}
		return ""
	case (kind == '{') != (len(path) > 0):
		return oddShape
	case kind == '{':
		members, err := jsonrpc.ParseData(value)
		if err != nil {
			return oddShape
		}
		for _, m := range members {
			if m.Name != path[0] && (loose(m.Name) == loose(path[0]) || loose(m.Name) == loose(strings.Join(path, ""))) {
				return fmt.Sprintf("a key differs from %q only in case or punctuation", path[0])
			}
		}
		return breaks(rule, members.Get(path[0]), path[1:], false)
	case kind == '"':
		return breaksText(rule, jsonrpc.Unquote(value))
	case kind == '0' && (strings.ContainsAny(string(value), "eE") || strings.HasSuffix(string(value), "0") && strings.ContainsAny(string(value), ".") || string(value) == "-0"):
		return "it is a number that is not written plainly"
	}
	return breaksText(rule, string(value))
}

// loose is a key as the most forgiving parser reads it.
func loose(key string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, key)
}

func breaksText(rule profiles.Rule, text string) string {
	if rule.Allow != nil && text != "" && !slices.ContainsFunc(*rule.Allow, func(glob string) bool { return fits(glob, text) }) {
		return "a value is not among " + term.Command(*rule.Allow...)
	}
	return denies(rule.Deny, text)
}

// unescape decodes each %XX, whatever lies around it.
func unescape(text string) string {
	parts := strings.Split(text, "%")
	for i, part := range parts[1:] {
		if b, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(b) == 1 {
			parts[i+1] = string(b) + part[2:]
		} else {
			parts[i+1] = "%" + part
		}
	}
	return strings.Join(parts, "")
}

// separators end one address and begin another.
const separators = `,;<>"'()[]`

// fits reports whether text matches an allowed glob without a * swallowing more than its author meant.
func fits(glob, text string) bool {
	swallowed, ok := profiles.Match(glob, text)
	if !ok || climbs(text) && !climbs(glob) {
		return false
	}
	before := ""
	for i, literal := range strings.Split(glob, "*")[:len(swallowed)] {
		before += literal
		_, afterScheme, isURL := strings.Cut(before, "://")
		several := strings.ContainsAny(swallowed[i], separators) || strings.ContainsFunc(swallowed[i], unicode.IsSpace)
		switch s := swallowed[i]; {
		case glob == "*":
		case strings.Contains(glob, "@") && (several || strings.ContainsAny(s, `@%!:/\`) || term.Text(s) != s):
			return false
		case (isURL && !strings.Contains(afterScheme, "/") || strings.HasPrefix(glob, "*.") && !strings.Contains(glob, "/")) && (several || strings.ContainsAny(s, `/?#@\:`)): // the host would end sooner
			return false
		case strings.Contains(glob, "/") && (term.Text(s) != s || several && strings.Contains(s, "://") || secondPath(s)):
			return false
		}
	}
	return true
}

func secondPath(s string) bool {
	i := strings.IndexAny(s, ",;")
	return i >= 0 && strings.Contains(s[i:], "/") || slices.ContainsFunc([]string{" /", ":/", ",~", ";~", ":~/", " ~/"}, func(start string) bool { return strings.Contains(s, start) })
}

// climbs reports whether text has ".." as a name in a path, however it is encoded.
func climbs(text string) bool {
	ends := func(r rune) bool { return strings.ContainsRune(`/\?#;,:`, r) || unicode.IsSpace(r) }
	return slices.Contains(strings.FieldsFunc(unescape(unescape(text)), ends), "..")
}
