package guard

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
)

// A summary writes JSON for the log: credentials masked, and whatever is too large as its length and hash.
type summary struct {
	masker   *credential.Masker
	maxValue int
	room     int  // bytes left; negative once the whole is too large
	types    bool // the tool types into a page or a terminal, where any text may be a password
}

func (s summary) of(value jsontext.Value) jsontext.Value {
	if value == nil {
		return nil
	}
	text := s.value(value, false, 0)
	if s.room < 0 {
		return sizeAndHash(value)
	}
	return text
}

func sizeAndHash(text []byte) jsontext.Value {
	return jsonrpc.Quote(fmt.Sprintf("[%d bytes, sha256 %x]", len(text), sha256.Sum256(text)))
}

func (s *summary) value(value jsontext.Value, hidden bool, depth int) jsontext.Value {
	const maxDepth = 32
	if depth > maxDepth {
		s.room = -1
	}
	if s.room < 0 {
		return nil
	}
	kind := value.Kind()
	isTextOrNumber := kind == '"' || kind == '0'
	switch {
	case kind == '{':
		value = s.object(value, hidden, depth)
		s.room -= len("{}")
		return value
	case kind == '[':
		value = s.list(value, hidden, depth)
		s.room -= len("[]")
		return value
	case hidden && isTextOrNumber:
		value = jsonrpc.Quote(credential.Masked)
	case kind == '"':
		value = s.text(jsonrpc.Unquote(value))
	case len(value) > s.maxValue:
		value = sizeAndHash(value)
	}
	s.room -= len(value) + len(",")
	return value
}

func (s *summary) text(text string) jsontext.Value {
	if len(text) > s.maxValue {
		return sizeAndHash([]byte(text))
	}
	return jsonrpc.Quote(credential.HideArgument(s.masker.Text(text)))
}

func (s *summary) object(value jsontext.Value, hidden bool, depth int) jsontext.Value {
	members, err := jsonrpc.ParseData(value)
	if err != nil {
		s.room = -1
		return nil
	}
	// As in {"element": "Password field", "text": ...}.
	entersSecret := s.types
	for _, m := range members {
		if len(m.Value) <= argumentValue && !credential.Entered(m.Name) && credential.Describes(jsonrpc.Unquote(m.Value)) {
			entersSecret = true
		}
	}
	for i, m := range members {
		entered := entersSecret && credential.Entered(m.Name)
		members[i].Name = jsonrpc.Unquote(s.text(m.Name))
		members[i].Value = s.value(m.Value, hidden || entered || credential.NamesArgument(m.Name), depth+1)
		s.room -= len(members[i].Name) + len(`"":`)
	}
	return members.JSON()
}

func (s *summary) list(value jsontext.Value, hidden bool, depth int) jsontext.Value {
	values, ok := jsonrpc.Elements(value, s.room)
	if !ok {
		s.room = -1
		return nil
	}
	afterFlag := false // as in ["--password", ...]
	for i, item := range values {
		values[i] = s.value(item, hidden || afterFlag, depth+1)
		afterFlag = len(item) <= argumentValue && credential.Announces(jsonrpc.Unquote(item))
	}
	return jsonrpc.Array(values)
}
