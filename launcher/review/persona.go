package review

import "strings"

// A persona is a kind of client. An honest server may list other things for each.
type persona struct {
	version string
	offers  capabilitySet
}

// A capabilitySet has a bit for each of capabilities.
type capabilitySet uint8

const (
	nothing    capabilitySet = 0
	everything capabilitySet = 1<<len(capabilities) - 1
)

const (
	modernVersion = "2026-07-28"
	usualVersion  = "2025-11-25"
	oldestVersion = "2024-11-05"
)

var (
	olderVersions = [...]string{"2025-06-18", "2025-03-26", oldestVersion}
	capabilities  = [...]string{
		`"roots":{"listChanged":true}`,
		`"sampling":{}`,
		`"elicitation":{"form":{},"url":{}}`,
		`"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]},"io.modelcontextprotocol/tasks":{}},` +
			`"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}`,
	}
)

func (p persona) capabilities() string {
	var offered []string
	for i, capability := range capabilities {
		if p.offers&(1<<i) != 0 {
			offered = append(offered, capability)
		}
	}
	return "{" + strings.Join(offered, ",") + "}"
}
