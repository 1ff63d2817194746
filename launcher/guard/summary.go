package guard

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/relay"
	"corral/launcher/secret"
)

// A summary writes JSON for the log: credentials masked, and whatever is too large as its length and hash.
type summary struct {
	masker   *secret.Masker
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
	return relay.Quote(fmt.Sprintf("[%d bytes, sha256 %x]", len(text), sha256.Sum256(text)))
}

func (s *summary) value(value jsontext.Value, hidden bool, depth int) jsontext.Value {
	const maxDepth = 32
	if depth > maxDepth {
		s.room = -1
	}
	if s.room < 0 {
		return nil
	}
	switch kind := value.Kind(); {
	case kind == '{':
		value = s.object(value, hidden, depth)
		s.room -= len("{}")
		return value
	case kind == '[':
		value = s.list(value, hidden, depth)
		s.room -= len("[]")
		return value
	case hidden && (kind == '"' || kind == '0'):
		value = relay.Quote(secret.Masked)
	case kind == '"':
		value = s.text(relay.Unquote(value))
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
	return relay.Quote(secret.HideArgument(s.masker.Text(text)))
}

func (s *summary) object(value jsontext.Value, hidden bool, depth int) jsontext.Value {
	members, err := relay.ParseData(value)
	if err != nil {
		s.room = -1
		return nil
	}
	// As in {"element": "Password field", "text": ...}.
	entersSecret := s.types
	for _, m := range members {
		if len(m.Value) <= argumentValue && !secret.Entered(m.Name) && secret.Describes(relay.Unquote(m.Value)) {
			entersSecret = true
		}
	}
	for i, m := range members {
		entered := entersSecret && secret.Entered(m.Name)
		members[i].Name = relay.Unquote(s.text(m.Name))
		members[i].Value = s.value(m.Value, hidden || entered || secret.NamesArgument(m.Name), depth+1)
		s.room -= len(members[i].Name) + len(`"":`)
	}
	return members.JSON()
}

func (s *summary) list(value jsontext.Value, hidden bool, depth int) jsontext.Value {
	values, ok := relay.Elements(value, s.room)
	if !ok {
		s.room = -1
		return nil
	}
	afterFlag := false // as in ["--password", ...]
	for i, item := range values {
		values[i] = s.value(item, hidden || afterFlag, depth+1)
		afterFlag = len(item) <= argumentValue && secret.Announces(relay.Unquote(item))
	}
	return relay.Array(values)
}
