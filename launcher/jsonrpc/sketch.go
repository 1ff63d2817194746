package jsonrpc

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A sketch is what can be made out of a line that did not parse.
type sketch struct {
	id         jsontext.Value
	hasVersion bool
	hasMethod  bool
	isResponse bool
}

// sketchOf reads top-level members for as long as it can, and tolerates anything.
func sketchOf(line []byte) (s sketch) {
	line = line[max(bytes.IndexByte(line, '{'), 0):]
	d := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() == '"' {
		err = s.readMember(d)
	}
	if s.id == nil && s.isResponse {
		s.findTrailingID(line)
	}
	return s
}

func (s *sketch) readMember(d *jsontext.Decoder) error {
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	name := strings.ToLower(token.String())
	value, err := d.ReadValue()
	switch name {
	case "jsonrpc":
		s.hasVersion = true
	case "method":
		s.hasMethod = true
	case "result", "error":
		s.isResponse = true
	case "id":
		if s.id == nil && isID(value) {
			s.id = value.Clone()
		}
	}
	return err
}

// findTrailingID is for the SDKs that write the id last, after the part that is too long or broken.
func (s *sketch) findTrailingID(line []byte) {
	tail := line[max(len(line)-maxID, 0):]
	if !bytes.Contains(tail, []byte(`"id"`)) {
		return
	}
	if found := regexp.MustCompile(`"id"\s*:\s*(\d+|"[^"\\]*")\s*}\s*$`).FindSubmatch(tail); found != nil {
		s.id = found[1]
		s.hasVersion = true
	}
}
