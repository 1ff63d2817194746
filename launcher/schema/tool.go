// Package schema holds a tool's arguments and results to the JSON Schemas in its definition.
//
// Schemas and values are both hostile. No reference is followed out of its schema, and
// the time of a check is bounded, as is its memory. It knows nothing of messages or profiles.
package schema

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A Misfit says how a value departs from its schema, or why that could not be told.
type Misfit struct {
	// Problem is in corral's words alone, so that a model may be told.
	Problem string
	// Place is where: an argument, or a part of the schema. It is a stranger's text, and may be "".
	Place string
	// Unchecked is set if the value may well fit.
	Unchecked bool
}

func unchecked(why error) *Misfit { return &Misfit{Problem: why.Error(), Unchecked: true} }

// A Tool is the schemas of one definition. Each is read at its first use. Results may be checked from any goroutine.
type Tool struct {
	input  func() *declarations
	output func() (*compiled, error) // nil if it has none
}

// NewTool takes two schemas as valid JSON. Either may be nil.
func NewTool(input, output jsontext.Value) *Tool {
	t := &Tool{input: sync.OnceValue(func() *declarations { return newDeclarations(input) })}
	if output != nil {
		t.output = sync.OnceValues(func() (*compiled, error) { return compile(output) })
	}
	return t
}

// CheckArguments looks for an argument that the input schema does not declare. It does not judge their values.
func (t *Tool) CheckArguments(arguments jsontext.Value) *Misfit {
	if arguments == nil || arguments.Kind() == 'n' {
		return nil
	}
	if arguments.Kind() != '{' {
		return &Misfit{Problem: "its arguments are not an object"}
	}
	return t.input().check(arguments)
}

// Unusable says why no result of the tool could be checked, or returns nil.
func (t *Tool) Unusable() *Misfit {
	if t.output == nil {
		return nil
	}
	if _, err := t.output(); err != nil {
		return unchecked(err)
	}
	return nil
}

// CheckResult holds a result's structured content, which is nil if it has none, to the output schema.
func (t *Tool) CheckResult(structured jsontext.Value) *Misfit {
	if t.output == nil {
		return nil
	}
	if structured == nil {
		return &Misfit{Problem: "it has no structuredContent"}
	}
	output, err := t.output()
	if err != nil {
		return unchecked(err)
	}
	return output.check(structured)
}
