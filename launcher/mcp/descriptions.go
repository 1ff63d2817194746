package mcp

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// WithShortDescriptions returns a tool in which no description, title or comment, at any depth, has more
// than limit characters. The data in its schemas, such as an enum, stays whole, and all else keeps its bytes.
func WithShortDescriptions(tool jsontext.Value, limit int) jsontext.Value {
	s := shortener{decoder: jsontext.NewDecoder(bytes.NewBuffer(tool), jsontext.AllowInvalidUTF8(true)), tool: tool, limit: limit}
	s.value(keywords)
	return append(s.done, tool[s.copied:]...)
}

// A role is what a value is to the schema around it.
type role int

const (
	keywords role = iota // a tool, a schema, or a list of schemas
	names                // schemas by names of the server's choice
	prose
	data
)

func roleOf(keyword string) role {
	switch keyword {
	case "description", "title", "$comment", "markdownDescription", "enumDescriptions", "markdownEnumDescriptions":
		return prose
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		return names
	case "const", "enum", "default", "examples", "example", "dependentRequired", "discriminator":
		return data
	}
	return keywords
}

// A shortener ignores the decoder's errors, since its text is valid. Were it not, the walk would end early.
type shortener struct {
	decoder *jsontext.Decoder
	tool    jsontext.Value
	limit   int

	done   []byte // stands for the tool up to copied
	copied int
}

func (s *shortener) value(r role) {
	kind := s.decoder.PeekKind()
	isContainer := kind == '{' || kind == '['
	if r == data || !isContainer {
		if value, _ := s.decoder.ReadValue(); r == prose {
			s.cut(value)
		}
		return
	}
	_, _ = s.decoder.ReadToken()
	for s.hasMore() {
		if kind == '[' {
			s.value(r)
		} else {
			s.member(r)
		}
	}
	_, _ = s.decoder.ReadToken()
}

func (s *shortener) hasMore() bool {
	kind := s.decoder.PeekKind()
	return kind != '}' && kind != ']' && kind != jsontext.KindInvalid
}

func (s *shortener) member(parent role) {
	name, _ := s.decoder.ReadValue()
	switch parent {
	case names:
		s.value(keywords)
	case prose:
		s.value(prose)
	default:
		s.value(roleOf(jsonrpc.Unquote(name)))
	}
}

// cut shortens the value that was just read. The mark counts towards the limit.
func (s *shortener) cut(value jsontext.Value) {
	if len(value) <= s.limit {
		return
	}
	characters := []rune(jsonrpc.Unquote(value))
	if len(characters) <= s.limit {
		return
	}
	mark := "… [cut]"
	if s.limit < 3*utf8.RuneCountInString(mark) {
		mark = "…"
	}
	kept := string(characters[:s.limit-utf8.RuneCountInString(mark)])
	end := int(s.decoder.InputOffset())
	s.done = append(s.done, s.tool[s.copied:end-len(value)]...)
	s.done = append(s.done, jsonrpc.Quote(kept+mark)...)
	s.copied = end
}
