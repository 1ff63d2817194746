package mcp

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestOnlyProseIsCut(t *testing.T) {
	const tool = `{"name":"WHOLE", "description": "LONG","annotations":{"title":"LONG"},"inputSchema":{"description":"ééééé",
		"properties":{"default":{"description":"LONG"},"description":{"enum":["WHOLE"],"default":{"title":"WHOLE"}}},
		"dependentRequired":{"title":["WHOLE"]},"discriminator":{"mapping":{"title":"WHOLE"}},
		"anyOf":[{"\u0064escription":["LONG"]}]},"outputSchema":{"$defs":{"enum":{"$comment":"LONG"}}}}`
	got := WithShortDescriptions(jsontext.Value(strings.NewReplacer("LONG", `é😀\n\"xx`, "WHOLE", "123456").Replace(tool)), 5)
	if want := strings.NewReplacer("LONG", `é😀\n\"…`, "WHOLE", "123456").Replace(tool); string(got) != want {
		t.Errorf("got %s", got)
	}
}
