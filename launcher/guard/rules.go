package guard

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/term"
	"corral/profiles"
)

const (
	maxItems = 10000 // the longest list that a rule looks through
	oddShape = "it has an unexpected shape"
)

// rules refuses a call whose arguments break one of the profile's rules.
type rules struct {
	tools *profiles.Tools
	home  string
	log   logbook
}

func (r rules) check(m *jsonrpc.Message) verdict {
	if !isToolCall(m) {
		return pass()
	}
	for _, rule := range r.tools.Rules {
		if !matches(rule.Tool, mcp.Name(m)) {
			continue
		}
		rule.Deny = withHomes(rule.Deny, r.home)
		if why := breaks(rule, mcp.Arguments(m), strings.Split(rule.Argument, "."), false); why != "" {
			const refusal = "the user's rule on the argument %q does not let this call through: %s"
			return r.log.refuseCall(m, fmt.Sprintf(refusal, rule.Argument, why))
		}
	}
	return pass()
}

func matches(glob, text string) bool {
	_, ok := profiles.Match(glob, text)
	return ok
}

// breaks says how what lies at a path beneath value breaks a rule, or returns "".
// The server's parser is unknown, so whatever is not plainly fine is refused.
func breaks(rule profiles.Rule, value jsontext.Value, path []string, inList bool) string {
	kind := value.Kind()
	switch {
	case value == nil, kind == 'n':
		return ""
	case kind == '[' && inList:
		return oddShape
	case kind == '[':
		return breaksList(rule, value, path)
	case len(path) > 0:
		return breaksObject(rule, value, path)
	case kind == '{':
		return oddShape
	case kind == '"':
		return breaksText(rule, jsonrpc.Unquote(value))
	case kind == '0' && !isPlainNumber(string(value)):
		return "it is a number that is not written plainly"
	}
	return breaksText(rule, string(value))
}

func breaksList(rule profiles.Rule, list jsontext.Value, path []string) string {
	items, ok := jsonrpc.Elements(list, maxItems)
	if !ok {
		return oddShape
	}
	for _, item := range items {
		if why := breaks(rule, item, path, true); why != "" {
			return why
		}
	}
	return ""
}

func breaksObject(rule profiles.Rule, value jsontext.Value, path []string) string {
	members, err := jsonrpc.ParseData(value)
	if err != nil {
		return oddShape
	}
	key := path[0]
	for _, m := range members {
		// Some servers take "a.b" for the b within a.
		alike := loose(m.Name) == loose(key) || loose(m.Name) == loose(strings.Join(path, ""))
		if alike && m.Name != key {
			return fmt.Sprintf("a key differs from %q only in case or punctuation", key)
		}
	}
	return breaks(rule, members.Get(key), path[1:], false)
}

// isPlainNumber is false for a number that has a simpler spelling, which a glob would miss.
func isPlainNumber(number string) bool {
	hasExponent := strings.ContainsAny(number, "eE")
	hasTrailingZero := strings.Contains(number, ".") && strings.HasSuffix(number, "0")
	return !hasExponent && !hasTrailingZero && number != "-0"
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
	if rule.Allow != nil && text != "" && !allows(*rule.Allow, text) {
		return "a value is not among " + term.Command(*rule.Allow...)
	}
	return denies(rule.Deny, text)
}
