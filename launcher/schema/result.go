package schema

import (
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// A compiled is an output schema, ready for the library.
type compiled struct {
	resolved *jsonschema.Resolved
	facts    map[*jsonschema.Schema]*facts
	refs     []string // the original of each entry of $defs
}

func compile(raw jsontext.Value) (*compiled, error) {
	document := readDocument(raw)
	t := newTranslator(document, false)
	root := t.whole()
	if t.laxer {
		t = newTranslator(document, true)
		root = t.whole()
	}
	if t.err != nil {
		return nil, t.err
	}
	resolved, err := root.Resolve(nil) // with no loader, it reads nothing
	if err != nil {
		return nil, errInvalid
	}
	return &compiled{resolved: resolved, facts: t.facts, refs: t.refs}, nil
}

func (c *compiled) check(raw jsontext.Value) *Misfit {
	v, decoder := decode(raw)
	if decoder.gaveUp() {
		return unchecked(errTooMany)
	}
	e := estimate{facts: c.facts, decoder: decoder, budget: budgetFor(raw)}
	v, _ = e.visit(c.resolved.Schema(), v)
	if e.budget.isSpent() {
		return unchecked(errCostly)
	}
	if err := c.resolved.Validate(v); err != nil {
		return c.describe(err)
	}
	return nil
}

// problems puts the library's errors, by how they begin, in words that hold nothing of the server's.
var problems = [...]struct{ beginning, words string }{
	{"type", "a value is of the wrong type"},
	{"required", "a required property is missing"},
	{"dependentRequired", "a required property is missing"},
	{"unexpected additional", "it has a property that the schema forbids"},
	{"enum", "a value is none of those listed"},
	{"const", "a value is none of those listed"},
	{"pattern", "a string does not match its pattern"},
	{"uniqueItems", "a list has an item twice"},
	{"anyOf", "a value fits none of its alternatives"},
	{"oneOf", "a value does not fit exactly one of its alternatives"},
	{"min", "a value is too small or too short"},
	{"exclusiveMin", "a value is too small or too short"},
	{"max", "a value is too large or too long"},
	{"exclusiveMax", "a value is too large or too long"},
}

// describe reads the library's error, which is the cause within one "validating PLACE: " for each level.
func (c *compiled) describe(err error) *Misfit {
	misfit := &Misfit{Problem: "a value is not one that the schema allows"}
	for cause := errors.Unwrap(err); cause != nil; cause = errors.Unwrap(err) {
		level := strings.TrimSuffix(err.Error(), ": "+cause.Error())
		misfit.Place = strings.TrimPrefix(level, "validating ")
		err = cause
	}
	misfit.Place = c.original(misfit.Place)
	for _, problem := range problems {
		if strings.HasPrefix(err.Error(), problem.beginning) {
			misfit.Problem = problem.words
		}
	}
	return misfit
}

// original names a place of the translation as the server's schema does.
func (c *compiled) original(place string) string {
	if place == "root" {
		return ""
	}
	rest, inDefs := strings.CutPrefix("#"+place, defsPrefix)
	entry, _, _ := strings.Cut(rest, "/")
	if i, err := strconv.Atoi(entry); inDefs && err == nil {
		return c.refs[i] + rest[len(entry):]
	}
	return "#" + place
}
