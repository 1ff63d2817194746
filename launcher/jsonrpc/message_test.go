package jsonrpc

import (
	"bytes"
	"encoding/json"
	"testing"
)

// What passes must mean the same to a parser that ignores case and merges duplicates.
func FuzzParse(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}`)
	f.Add(`{"jsonrpc":"2.0","id":"1","result":{"tools":[]},"error":null}`)
	f.Add(`{"jsonrpc":"2.0","method":"a","METHOD":"b","params":{"n\u0061me":"x"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		line := []byte(text + "\n")
		sketchOf(line)
		m, err := Parse(Server, line)
		if err != nil {
			return
		}
		for _, form := range []*Message{m, m.WithBody(m.Body)} {
			var loose struct {
				ID     json.RawMessage
				Method string
				Params struct{ Name json.RawMessage }
			}
			if err := json.Unmarshal(form.Bytes(), &loose); err != nil {
				t.Fatalf("%q passed, but: %v", form.Bytes(), err)
			}
			if !bytes.Equal(loose.ID, m.ID) || loose.Method != m.Method || m.Method != "" && !bytes.Equal(loose.Params.Name, m.Body.Get("name")) {
				t.Fatalf("%q is read two ways", form.Bytes())
			}
		}
	})
}
