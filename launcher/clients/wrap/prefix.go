package wrap

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"corral/launcher/pins"
)

const (
	longestPrefix = 24
	// longestInProtocol is what MCP allows a tool's name, and longestForModels what the models' APIs take.
	longestInProtocol = 128
	longestForModels  = 64
	// clientsAddition is what a client adds to that name besides the entry's, at most: mcp__ENTRY__TOOL.
	clientsAddition = len("mcp____")
)

// roomForPrefix returns the length of the longest prefix that takes no tool over a limit which it meets today.
func (m *member) roomForPrefix() int {
	limits := []int{longestInProtocol, longestForModels}
	for _, s := range m.seats {
		limits = append(limits, longestForModels-clientsAddition-len(s.Entry.Name))
	}
	room := longestPrefix
	for _, tool := range m.tools {
		for _, limit := range limits {
			if len(m.plan.Profile.Tools.Prefix+tool) <= limit {
				room = min(room, limit-len(tool))
			}
		}
	}
	return room
}

// prefixesFor returns the prefixes that fit the room, the closest to the server's name first.
// They begin with a letter and have no "." or "__", which some clients refuse or split at.
func prefixesFor(server string, room int) (prefixes []string) {
	const mostNumbers = 99
	words := strings.FieldsFunc(server, func(r rune) bool { return strings.ContainsRune("._-", r) })
	stem := cmp.Or(strings.Join(words, "_"), "server")
	if !unicode.IsLetter(rune(stem[0])) || strings.HasPrefix(stem+"_", pins.Reserved) {
		stem = "s" + stem
	}
	for n := 1; n <= mostNumbers; n++ {
		end := "_"
		if n > 1 {
			end = strconv.Itoa(n) + end
		}
		if letters := min(len(stem), room-len(end)); letters > 0 {
			prefixes = append(prefixes, strings.TrimRight(stem[:letters], "_")+end)
		}
	}
	return slices.DeleteFunc(prefixes, func(prefix string) bool { return prefix == pins.Reserved })
}
