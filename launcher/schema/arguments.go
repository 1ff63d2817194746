package schema

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON Schema lets an object have any member that it does not forbid, so no validator can say which are declared.
// An argument is declared if some part of the schema that could apply names it, or says that it takes more.

// declarations are the names that an input schema gives.
type declarations struct {
	document *document
	patterns patterns
}

func newDeclarations(input jsontext.Value) *declarations {
	return &declarations{document: readDocument(input)}
}

func (d *declarations) check(arguments jsontext.Value) *Misfit {
	members, decoder := decode(arguments)
	if decoder.gaveUp() {
		return unchecked(errTooMany)
	}
	s := search{declarations: d, budget: budgetFor(arguments)}
	return s.inObject(members.(object), s.shapeOf([]value{d.document.root}))
}

// A search is for the first undeclared argument of one call.
type search struct {
	*declarations
	budget budget
}

// A shape is all the schemas that could apply to one value.
type shape struct {
	parts   []object
	unknown error // why there may be more parts
}

func (s *search) shapeOf(schemas []value) shape {
	var sh shape
	followed := map[string]bool{}
	for len(schemas) > 0 && s.budget.spend(1) {
		next := schemas[0]
		schemas = schemas[1:]
		part, isObject := next.(object)
		if !isObject {
			continue
		}
		others := alternatives(part)
		for _, ref := range references(part) {
			s.budget.spend(len(ref) / bytesPerStep)
			if followed[ref] {
				continue
			}
			followed[ref] = true
			target, err := s.document.resolve(ref)
			if err != nil {
				sh.unknown = err
			}
			others = append(others, target)
		}
		s.budget.spend(len(others))
		sh.parts = append(sh.parts, part)
		schemas = append(schemas, others...)
	}
	return sh
}

// alternatives returns the schemas that may apply to the same value as this one.
func alternatives(schema object) (others []value) {
	for _, keyword := range [...]string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[keyword].(list)
		others = append(others, branches...)
	}
	for _, keyword := range [...]string{"if", "then", "else"} {
		if branch, is := schema[keyword].(object); is {
			others = append(others, branch)
		}
	}
	for _, keyword := range [...]string{"dependentSchemas", "dependencies"} {
		branches, _ := schema[keyword].(object)
		others = slices.AppendSeq(others, maps.Values(branches))
	}
	return others
}

func (s *search) inObject(members object, sh shape) *Misfit {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		schemas := s.schemasOfMember(sh, name)
		switch {
		case s.budget.isSpent():
			return unchecked(errCostly)
		case len(schemas) == 0 && sh.unknown != nil:
			return unchecked(sh.unknown)
		case len(schemas) == 0:
			return &Misfit{Problem: "an argument is not declared", Place: name}
		}
		if misfit := s.within(members[name], schemas); misfit != nil {
			return misfit.under(name)
		}
	}
	return nil
}

// within looks into an argument's value. Unlike the arguments as a whole, an object there may be free-form.
func (s *search) within(v value, schemas []value) *Misfit {
	switch v := v.(type) {
	case object:
		if !s.isFreeForm("object", schemas) {
			return s.inObject(v, s.shapeOf(schemas))
		}
	case list:
		if !s.isFreeForm("array", schemas) {
			return s.inList(v, s.shapeOf(schemas))
		}
	}
	return nil
}

func (s *search) inList(items list, sh shape) *Misfit {
	for i, item := range items {
		if !s.budget.spend(1 + len(sh.parts)) {
			return unchecked(errCostly)
		}
		schemas := schemasOfItem(sh, i)
		if len(schemas) == 0 {
			continue
		}
		if misfit := s.within(item, schemas); misfit != nil {
			return misfit.under(strconv.Itoa(i))
		}
	}
	return nil
}

// under puts a step before the place of an argument. Of a long path, the end is kept.
func (m *Misfit) under(step string) *Misfit {
	const longPath = 256
	if !m.Unchecked && len(m.Place) < longPath {
		m.Place = step + "." + m.Place
	}
	return m
}

// schemasOfMember returns the schemas that declare a name.
func (s *search) schemasOfMember(sh shape, name string) (schemas []value) {
	isRequired := false
	for _, part := range sh.parts {
		required, _ := part["required"].(list)
		if !s.budget.spend(1 + len(required)/16 + len(name)/bytesPerStep) {
			return nil
		}
		isRequired = isRequired || slices.Contains(required, value(text(name)))
		schemas = append(schemas, s.declaring(part, name)...)
	}
	if len(schemas) == 0 && isRequired {
		return []value{true}
	}
	return schemas
}

// declaring returns what one schema says of a name. False forbids it.
func (s *search) declaring(part object, name string) (schemas []value) {
	properties, _ := part["properties"].(object)
	if schema, named := properties[name]; named {
		schemas = append(schemas, schema)
	}
	byPattern, _ := part["patternProperties"].(object)
	for source, schema := range byPattern {
		p := s.patterns.get(source)
		s.budget.spend(1 + len(source)/bytesPerStep)
		if p == nil {
			schemas = append(schemas, schema) // it may match
		} else if s.budget.spend(p.steps(len(name))) && p.MatchString(name) {
			schemas = append(schemas, schema)
		}
	}
	if len(schemas) == 0 {
		schemas = present(part, "additionalProperties", "unevaluatedProperties")
	}
	return slices.DeleteFunc(schemas, func(schema value) bool { return schema == false })
}

func schemasOfItem(sh shape, i int) (schemas []value) {
	for _, part := range sh.parts {
		for _, schema := range present(part, "prefixItems", "items", "additionalItems", "unevaluatedItems") {
			tuple, isTuple := schema.(list)
			if !isTuple {
				schemas = append(schemas, schema)
			} else if i < len(tuple) {
				schemas = append(schemas, tuple[i])
				break
			}
		}
	}
	return schemas
}

// present returns the values of those keywords that a schema has.
func present(schema object, keywords ...string) (values []value) {
	for _, keyword := range keywords {
		if schema[keyword] != nil {
			values = append(values, schema[keyword])
		}
	}
	return values
}
