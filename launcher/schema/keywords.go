package schema

import (
	"maps"
	"math"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// This file translates the keywords that constrain a value, a group at a time.

func (p part) types() {
	types := p.from["type"]
	if one, is := types.(text); is {
		types = list{one}
	}
	p.to.Types = p.names(types)
	for _, name := range p.to.Types {
		if !slices.Contains(typeNames[:], name) {
			p.fail(errInvalid)
		}
	}
	if p.to.Types != nil && p.from["nullable"] == true { // OpenAPI's, which clients honour
		p.to.Types = append(p.to.Types, "null")
	}
}

func (p part) constants() {
	if choices, has := keyword[list](p, "enum"); has {
		p.to.Enum = choices
		p.weigh(choices)
	}
	if constant, has := p.from["const"]; has {
		p.to.Const = &constant
		p.weigh(constant)
	}
}

func (p part) number(name string) *float64 {
	f, isNumber := asFloat(p.from[name])
	if isNumber {
		return &f
	}
	if p.from[name] != nil {
		p.fail(errInvalid)
	}
	return nil
}

func (p part) count(name string) *int {
	f := p.number(name)
	if f == nil {
		return nil
	}
	return new(int(max(0, min(*f, math.MaxInt32))))
}

func (p part) numbers() {
	p.to.Minimum, p.to.ExclusiveMinimum = p.bounds("minimum", "exclusiveMinimum", -math.MaxFloat64)
	p.to.Maximum, p.to.ExclusiveMaximum = p.bounds("maximum", "exclusiveMaximum", math.MaxFloat64)
	factor := p.number("multipleOf")
	switch {
	case factor == nil:
	case *factor <= 0:
		p.fail(errInvalid)
	case *factor != math.Trunc(*factor):
		p.laxer = true // in floats, 0.07 is no multiple of 0.01
	default:
		p.to.MultipleOf = factor
	}
}

// bounds returns the two limits of one side.
func (p part) bounds(name, exclusiveName string, outward float64) (inclusive, exclusive *float64) {
	inclusive = p.number(name)
	if isExclusive, isDraft4 := p.from[exclusiveName].(bool); !isDraft4 {
		exclusive = p.number(exclusiveName)
	} else if isExclusive {
		exclusive = inclusive
		inclusive = nil
	}
	for _, limit := range [...]*float64{inclusive, exclusive} {
		if limit != nil && math.Abs(*limit) >= exactFloats { // it may have been rounded inward
			*limit = math.Nextafter(*limit, outward)
		}
	}
	return inclusive, exclusive
}

// pattern returns nil for one that must be left out.
func (p part) pattern(source string) *pattern {
	p.weigh(text(source))
	compiled := p.patterns.get(source)
	if compiled == nil || !p.patterns.useAgain(compiled) {
		p.laxer = true
		return nil
	}
	return compiled
}

func (p part) strings() {
	p.to.MinLength = p.count("minLength")
	p.to.MaxLength = p.count("maxLength")
	source, has := keyword[text](p, "pattern")
	if !has {
		return
	}
	if compiled := p.pattern(string(source)); compiled != nil {
		p.to.Pattern = string(source)
		p.facts[p.to].pattern = compiled
	}
}

func (p part) lists() {
	if _, isOldTuple := p.from["items"].(list); isOldTuple {
		p.to.PrefixItems = p.subs("items")
		p.to.Items = p.sub("additionalItems")
	} else {
		p.to.PrefixItems = p.subs("prefixItems")
		p.to.Items = p.sub("items")
	}
	p.to.MinItems = p.count("minItems")
	p.to.MaxItems = p.count("maxItems")
	p.to.UniqueItems, _ = keyword[bool](p, "uniqueItems")
	p.to.Contains = p.sub("contains")
	p.to.MinContains = p.count("minContains")
	if !p.loose {
		p.to.MaxContains = p.count("maxContains")
		p.to.UnevaluatedItems = p.sub("unevaluatedItems")
	}
}

func (p part) objects() {
	if properties, has := keyword[object](p, "properties"); has {
		p.to.Properties = map[string]*jsonschema.Schema{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			p.to.Properties[name] = p.named(name, properties[name])
			p.facts[p.to].steps += len(name) / bytesPerStep
		}
	}
	if allKept := p.patternProperties(); allKept {
		p.to.AdditionalProperties = p.sub("additionalProperties")
	}
	p.to.Required = p.names(p.from["required"])
	p.to.PropertyNames = p.sub("propertyNames")
	p.to.MinProperties = p.count("minProperties")
	p.to.MaxProperties = p.count("maxProperties")
	if !p.loose {
		p.to.UnevaluatedProperties = p.sub("unevaluatedProperties")
	}
}

func (p part) patternProperties() (allKept bool) {
	allKept = true
	originals, _ := keyword[object](p, "patternProperties")
	for _, source := range slices.Sorted(maps.Keys(originals)) {
		compiled := p.pattern(source)
		if compiled == nil {
			allKept = false
			continue
		}
		if p.to.PatternProperties == nil {
			p.to.PatternProperties = map[string]*jsonschema.Schema{}
		}
		s := p.named(source, originals[source])
		p.to.PatternProperties[source] = s
		p.facts[p.to].byPattern = append(p.facts[p.to].byPattern, patterned{compiled, s})
	}
	return allKept
}

// dependencies takes draft-07's one keyword and the two that it became. Each dependency gets a schema of its own.
func (p part) dependencies() {
	for _, kind := range [...]string{"dependencies", "dependentRequired", "dependentSchemas"} {
		originals, _ := keyword[object](p, kind)
		for _, name := range slices.Sorted(maps.Keys(originals)) {
			holder := part{p.translator, nil, p.also(), p.path}
			holder.weigh(text(name))
			if required, isList := originals[name].(list); isList {
				holder.to.DependentRequired = map[string][]string{name: holder.names(required)}
			} else {
				holder.to.DependentSchemas = map[string]*jsonschema.Schema{name: p.named(name, originals[name])}
			}
		}
	}
}

func (p part) branches() {
	p.to.AllOf = append(p.subs("allOf"), p.to.AllOf...)
	p.to.AnyOf = p.subs("anyOf")
	oneOf := p.subs("oneOf")
	if p.loose {
		if oneOf != nil {
			p.also().AnyOf = oneOf
		}
		return
	}
	p.to.OneOf = oneOf
	p.to.Not = p.sub("not")
	p.to.If = p.sub("if")
	p.to.Then = p.sub("then")
	p.to.Else = p.sub("else")
}
