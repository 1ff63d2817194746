package schema

import "slices"

// An object or a list inside an argument is free-form if its schema lets it be without a word on what it holds.
// A choice of schemas needs only one such branch; schemas that must all hold must all be silent.

// contentKeywords say what a value holds, by its type.
var contentKeywords = map[text][]string{
	"object": {
		"properties", "required", "patternProperties", "additionalProperties", "unevaluatedProperties",
		"then", "else", "dependentSchemas",
	},
	"array": {"items", "prefixItems", "unevaluatedItems"},
}

// isFreeForm takes the schemas that declare one value, of which any will do.
func (s *search) isFreeForm(valueType text, schemas []value) bool {
	f := freedom{search: s, valueType: valueType, byRef: map[string]bool{}}
	return slices.ContainsFunc(schemas, f.isLeftBy)
}

// A freedom is the question whether one value is free-form.
type freedom struct {
	*search
	valueType text
	byRef     map[string]bool // the answers so far
}

func (f freedom) isLeftBy(schema value) bool {
	if !f.budget.spend(1) {
		return false
	}
	part, isObject := schema.(object)
	if !isObject {
		return schema == true
	}
	if !takes(part, f.valueType) || slices.ContainsFunc(present(part, contentKeywords[f.valueType]...), saysSomething) {
		return false
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		if choices, has := part[keyword].(list); has && !slices.ContainsFunc(choices, f.isLeftBy) {
			return false
		}
	}
	conditions, _ := part["allOf"].(list)
	return all(conditions, f.isLeftBy) && all(references(part), f.isLeftByRef)
}

func (f freedom) isLeftByRef(ref string) bool {
	f.budget.spend(len(ref) / bytesPerStep)
	if _, known := f.byRef[ref]; !known {
		f.byRef[ref] = false                 // for a loop
		target, _ := f.document.resolve(ref) // shapeOf reports one that is missing
		f.byRef[ref] = f.isLeftBy(target)
	}
	return f.byRef[ref]
}

// takes reports whether a schema's own keywords let a value be of a type.
func takes(schema object, valueType text) bool {
	if negated, is := schema["not"].(object); is && len(negated) == 0 { // zod's way to say "absent"
		return false
	}
	switch types := schema["type"].(type) {
	case text:
		return types == valueType
	case list:
		return slices.Contains(types[:min(len(types), len(typeNames))], value(valueType))
	}
	choices, _ := schema["enum"].(list)
	if constant, has := schema["const"]; has {
		choices = list{constant}
	}
	return len(choices) == 0 || isContainer(choices[0]) // one stands for all, since the list may be long
}

func isContainer(v value) bool {
	switch v.(type) {
	case object, list:
		return true
	}
	return false
}

// saysSomething is false for the empty keywords that generators write, such as "required": [].
func saysSomething(keyword value) bool {
	switch keyword := keyword.(type) {
	case object:
		return len(keyword) > 0
	case list:
		return len(keyword) > 0
	}
	return keyword != true
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
