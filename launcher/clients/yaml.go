package clients

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/profiles/tomledit"
	"corral/profiles/tomledit/commalist"
	"corral/sandbox/hint"

	"go.yaml.in/yaml/v3"
)

// A yamlDocument is only read: the library cannot write a file back as it was.
type yamlDocument struct{ top *node }

func parseYAML(source string) (yamlDocument, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(source), &doc); err != nil {
		line := 1
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d", &line) // it does not name the first line
		return yamlDocument{}, malformed("YAML", source, line, 0)
	}
	if len(doc.Content) == 0 {
		return yamlDocument{&node{kind: table}}, nil
	}
	return yamlDocument{yamlNode(doc.Content[0], map[*yaml.Node]node{})}, nil
}

// yamlNode shares what an alias refers to, so aliases of aliases cost nothing.
func yamlNode(y *yaml.Node, anchors map[*yaml.Node]node) *node {
	var n node
	switch {
	case y.Kind == yaml.AliasNode:
		n = anchors[y.Alias]
	case y.Kind == yaml.SequenceNode:
		n.kind = array
		for _, item := range y.Content {
			n.items = append(n.items, yamlNode(item, anchors))
		}
	case y.Kind == yaml.MappingNode:
		n.kind = table
		for pair := range slices.Chunk(y.Content, 2) {
			item := yamlNode(pair[1], anchors)
			item.name = pair[0].Value
			n.items = append(n.items, item)
		}
	case y.Tag != "!!null":
		n = node{kind: text, text: y.Value}
	}
	if y.Anchor != "" {
		anchors[y] = n
	}
	return &n
}

func (yamlDocument) String() string                           { return "" }
func (d yamlDocument) root() *node                            { return d.top }
func (yamlDocument) raw([]string) string                      { return "" }
func (yamlDocument) list([]string) (commalist.Gaps, []string) { return nil, nil }
func (yamlDocument) space() string                            { return " " }

func (yamlDocument) apply([]edit) error {
	return hint.Errorf("corral does not edit YAML").Hint("change the entry in an editor")
}

func (c Client) yamlSnippet(name string, command []string, env map[string]string) string {
	quote := tomledit.Quote
	program, variables := c.keys()
	out := fmt.Sprintf(c.yamlHead, quote(name))
	out += fmt.Sprintf("    %s: %s\n    args: [%s]\n", program, quote(command[0]), strings.Join(quoteAll(command[1:]), ", "))
	if len(env) > 0 {
		out += "    " + variables + ":\n"
	}
	for _, variable := range slices.Sorted(maps.Keys(env)) {
		out += "      " + quote(variable) + ": " + quote(env[variable]) + "\n"
	}
	return out
}
