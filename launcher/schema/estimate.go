package schema

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// The library cannot be stopped once it has begun, and a small schema can send it round a loop or down 2^60 paths.
// So an estimate first takes every path that the library might, and gives up when they are too many for the value's size.

const (
	// A step is about one visit of the library's to a small schema.
	baseSteps    = 200_000
	stepsPerByte = 4
	maxSteps     = 2_000_000 // a few seconds
	bytesPerStep = 256       // to copy, compare or hash

	maxDepth = 1000 // of schemas within schemas, through references too
	// maxWords bounds the library's errors, of which it keeps a copy for each level.
	maxWords = 256 << 20
)

// A budget is the steps that are left.
type budget int

func budgetFor(raw jsontext.Value) budget {
	return budget(min(baseSteps+stepsPerByte*len(raw), maxSteps))
}

// spend reports whether there were enough.
func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return !b.isSpent()
}

func (b *budget) isSpent() bool { return *b < 0 }

// facts are what the estimate must know of one schema of a translation.
type facts struct {
	steps     int // of a visit, beyond the first
	words     int // the bytes that it may add to an error
	target    *jsonschema.Schema
	pattern   *pattern
	byPattern []patterned
}

type patterned struct {
	names  *pattern
	schema *jsonschema.Schema
}

// An estimate is of one check. On its way it decodes the long strings that a keyword will read.
type estimate struct {
	facts   map[*jsonschema.Schema]*facts
	decoder *decoder
	budget  budget
	depth   int
	deepest int
}

// visit returns the value as the library is to get it, and the length of the longest error that it could make of it.
func (e *estimate) visit(s *jsonschema.Schema, v value) (read value, words int) {
	if s == nil || e.budget.isSpent() {
		return v, 0
	}
	f := e.facts[s]
	e.depth++
	e.deepest = max(e.deepest, e.depth)
	if e.depth > maxDepth {
		e.budget = -1
	}
	v, words = e.visitWhole(s, v)
	if e.budget.isSpent() {
		return v, 0
	}
	if s.Enum != nil || s.Const != nil || s.UniqueItems {
		v = e.decoder.readAll(v)
		e.budget.spend(sizeOf(v) / 64)
	}
	switch inner := v.(type) {
	case object:
		words = max(words, e.visitMembers(s, inner))
	case list:
		words = max(words, e.visitItems(s, inner))
	case text, unread:
		if s.MinLength != nil || s.MaxLength != nil || f.pattern != nil {
			v = e.decoder.read(v)
			words = max(words, e.visitText(f, v.(text)))
		}
	}
	e.depth--
	words += f.words
	e.budget.spend(1 + f.steps + words/(4*bytesPerStep))
	if words*e.deepest > maxWords {
		e.budget = -1
	}
	return v, words
}

// visitWhole takes the schemas that apply to the same value.
func (e *estimate) visitWhole(s *jsonschema.Schema, v value) (read value, words int) {
	visit := func(other *jsonschema.Schema) (words int) {
		v, words = e.visit(other, v)
		return words
	}
	for _, other := range s.AnyOf {
		words += visit(other) // its error holds all of theirs
	}
	for _, others := range [...][]*jsonschema.Schema{s.AllOf, s.OneOf, {e.facts[s].target, s.Not, s.If, s.Then, s.Else}} {
		for _, other := range others {
			words = max(words, visit(other))
		}
	}
	for _, other := range s.DependentSchemas {
		words = max(words, visit(other))
	}
	return v, words
}

func (e *estimate) visitText(f *facts, t text) (words int) {
	e.budget.spend(len(t) / 32) // an error quotes it
	if f.pattern != nil {
		e.budget.spend(f.pattern.steps(len(t)))
	}
	return len(t)
}

func (e *estimate) visitMembers(s *jsonschema.Schema, members object) (words int) {
	if !e.budget.spend((len(s.Properties) + len(members)) / 2) {
		return 0
	}
	names := 0 // an error may list them all
	for name := range members {
		visit := func(other *jsonschema.Schema) {
			if other != nil {
				read, own := e.visit(other, members[name])
				members[name] = read
				words = max(words, own)
			}
		}
		names += len(name)
		visit(s.Properties[name])
		if s.Properties[name] == nil {
			visit(s.AdditionalProperties)
			visit(s.UnevaluatedProperties)
		}
		for _, p := range e.facts[s].byPattern {
			if !e.budget.spend(p.names.steps(len(name))) {
				return 0
			}
			visit(p.schema)
		}
		if s.PropertyNames != nil {
			_, own := e.visit(s.PropertyNames, text(name))
			words = max(words, own)
		}
	}
	e.budget.spend(names / 32)
	return max(words, names)
}

func (e *estimate) visitItems(s *jsonschema.Schema, items list) (words int) {
	if !e.budget.spend(len(items) / 4) {
		return 0
	}
	for i := range items {
		own := s.Items
		if i < len(s.PrefixItems) {
			own = s.PrefixItems[i]
		}
		for _, other := range [...]*jsonschema.Schema{own, s.Contains, s.UnevaluatedItems} {
			read, itemWords := e.visit(other, items[i])
			items[i] = read
			words = max(words, itemWords)
		}
	}
	if s.UniqueItems {
		e.compareItems(items)
	}
	return words
}
