package pins

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Same reports whether two definitions are one, but for the order in the lists that JSON Schema reads as sets,
// and in a default such as "id,title,owner". Servers that build those from a hash table shuffle them at each start.
//
// Even there an order could spell something out, so a client must be given the form that was approved.
func (d Definition) Same(other Definition) bool {
	if d.Hash == other.Hash {
		return true
	}
	mayBeShuffled := d.Kind == Tool && d.Text != "" && len(d.Text) == len(other.Text)
	return mayBeShuffled && unshuffled(d.Text) == unshuffled(other.Text)
}

func unshuffled(tool string) string {
	v := parse(tool)
	sortSets(v.get("inputSchema"))
	sortSets(v.get("outputSchema"))
	return v.json()
}

// sortSets enters only what is a schema itself. In a default or an example, a list named "required" is data.
func sortSets(schema *value) {
	for _, keyword := range schema.each('{') {
		switch keyword.name {
		case "required", "enum", "type":
			slices.SortStableFunc(keyword.each('['), func(a, b *value) int { return cmp.Compare(a.literal, b.literal) })
		case "default":
			sortJoinedNames(keyword)
		case "items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else":
			sortSets(keyword)
		case "properties", "patternProperties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems":
			for _, child := range keyword.children {
				sortSets(child)
			}
		}
	}
}

// sortJoinedNames leaves a text with a space in it alone, since that may be a sentence.
func sortJoinedNames(preset *value) {
	if text := preset.text(); text != "" && !strings.ContainsFunc(text, unicode.IsSpace) {
		names := strings.Split(text, ",")
		slices.Sort(names)
		preset.literal = quote(strings.Join(names, ","))
	}
}
