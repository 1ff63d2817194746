package guard

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/relay"
)

// clientAnswers returns what a message of the client's says to the server's
// questions: a legacy response, or the inputResponses of a modern retry.
func clientAnswers(m *relay.Message) (answers []relay.Object) {
	if m.From != relay.Client {
		return nil
	}
	if m.Request != nil {
		return []relay.Object{m.Body}
	}
	for _, member := range object(m.Body.Get("inputResponses")) {
		answers = append(answers, object(member.Value))
	}
	return answers
}

// object returns a value's members, and none for anything that is not a plain protocol object.
func object(value jsontext.Value) relay.Object {
	if value == nil {
		return nil
	}
	members, _ := relay.ParseObject(value)
	return members
}
