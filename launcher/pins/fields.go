package pins

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/term"
)

// maxPath is the longest path that is repeated for each leaf beneath it.
const maxPath = 160

// A Field is one leaf of a JSON value, with the path to it.
type Field struct{ Path, Text string }

// Show prints a field. The lines of a text stand behind a bar, so that none can pass for a field of its own.
func (f Field) Show(s *term.Screen, style term.Style, mark string) {
	if !strings.Contains(f.Text, "\n") && f.Path != "" {
		s.Item(style, mark+"   ", f.Path+": "+f.Text)
		return
	}
	if f.Path != "" {
		s.Item(style, mark+"   ", f.Path+":")
	}
	for line := range strings.SplitSeq(f.Text, "\n") {
		s.Item(style, mark+"     | ", line)
	}
}

// Fields flattens valid JSON. Every key and value is in the result, and strings are quoted only inside lists.
func Fields(text string) []Field {
	f := flattener{text: text, decoder: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowInvalidUTF8(true))}
	f.value("")
	return f.fields
}

// A flattener ignores the decoder's errors, since its text is valid. Were it not, the walk would end early.
type flattener struct {
	text    string
	decoder *jsontext.Decoder
	fields  []Field
}

func (f *flattener) atContainer() bool {
	kind := f.decoder.PeekKind()
	return kind == '{' || kind == '['
}

func (f *flattener) value(path string) {
	if !f.atContainer() {
		f.leaf(path)
		return
	}
	if len(path) > maxPath {
		short := fmt.Sprintf("@%08x", crc32.ChecksumIEEE([]byte(path)))
		f.fields = append(f.fields, Field{path, "(below as " + short + ")"})
		path = short
	}
	before := len(f.fields)
	opening, _ := f.decoder.ReadToken()
	start := f.decoder.InputOffset() - 1
	var isLeaf bool
	if opening.Kind() == '[' {
		isLeaf = f.items(path)
	} else {
		isLeaf = f.members(path)
	}
	_, _ = f.decoder.ReadToken()
	if isLeaf {
		f.fields = append(f.fields[:before], Field{path, f.text[start:f.decoder.InputOffset()]})
	}
}

// items walks a list, and reports whether it holds only plain values, which read best on one line.
func (f *flattener) items(path string) (flat bool) {
	flat = true
	for i := 0; !atEnd(f.decoder); i++ {
		if f.atContainer() {
			flat = false
		}
		f.value(fmt.Sprintf("%s[%d]", path, i))
	}
	return flat
}

// members walks an object, and reports whether it is empty.
func (f *flattener) members(path string) (empty bool) {
	empty = atEnd(f.decoder)
	for !atEnd(f.decoder) {
		token, _ := f.decoder.ReadToken()
		name := token.String()
		// A name that could be taken for a path is quoted.
		if name == "" || strings.ContainsAny(name, `.[": `) {
			name = string(jsonrpc.Quote(name))
		}
		f.value(strings.TrimPrefix(path+"."+name, "."))
	}
	return empty
}

func (f *flattener) leaf(path string) {
	value, _ := f.decoder.ReadValue()
	text := jsonrpc.Unquote(value)
	// A string that could be taken for another type keeps its quotes.
	if text == "" || jsontext.Value(text).IsValid() {
		text = string(value)
	}
	f.fields = append(f.fields, Field{path, text})
}
