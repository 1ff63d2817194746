package pins

import (
	"cmp"
	"slices"
	"strings"
)

// parameters returns a tool's input schema as the brackets of a signature.
func (o *outline) parameters(schema *value, tool string) string {
	if schema == nil {
		return "()"
	}
	dropBoilerplate(schema)
	dropTitle(schema, tool+"Arguments")
	schema.drop("type", `"object"`)
	o.note("(input)", schema.take("description", '"').text())
	parameters := o.properties(schema, "")
	o.namedTypes(schema)
	return "(" + parameters + ")" + aside(rest(schema))
}

// dropBoilerplate removes what schema libraries add to every schema, when it has exactly the usual value.
func dropBoilerplate(schema *value) {
	schema.drop("$schema", `"http://json-schema.org/draft-07/schema#"`, `"https://json-schema.org/draft/2020-12/schema"`)
	schema.drop("additionalProperties", "false", "true", "{}")
	schema.drop("minimum", "-9007199254740991") // the range of JavaScript's integers
	schema.drop("maximum", "9007199254740991")
}

// typeOf returns a schema as a type, and notes its descriptions as being about the path.
func (o *outline) typeOf(schema *value, path string) string {
	if !schema.is('{') {
		return schema.json()
	}
	dropBoilerplate(schema)
	path = shorten(path)
	o.note(path, schema.take("description", '"').text())
	text := cmp.Or(strings.Join(o.shapes(schema, path), " & "), "any")
	o.namedTypes(schema)
	if preset := schema.get("default"); preset != nil {
		schema.remove("default")
		text += " = " + preset.json()
	}
	return text + aside(rest(schema))
}

// shapes returns each thing that a schema says of a value's type. Most say one.
func (o *outline) shapes(schema *value, path string) (shapes []string) {
	if choices := takeList(schema, "enum"); choices != nil {
		schema.drop("type", `"string"`)
		shapes = append(shapes, union(choices, (*value).json))
	}
	if only := schema.get("const"); only != nil {
		schema.remove("const")
		schema.drop("type", `"string"`)
		shapes = append(shapes, only.json())
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if choices := takeList(schema, keyword); choices != nil {
			shapes = append(shapes, union(choices, func(choice *value) string { return o.typeOf(choice, path) }))
		}
	}
	for _, part := range takeList(schema, "allOf") {
		shapes = append(shapes, o.typeOf(part, path))
	}
	if schema.get("properties").is('{') {
		schema.drop("type", `"object"`)
		shapes = append(shapes, "{"+o.properties(schema, path+".")+"}")
	}
	if item := schema.take("items", '{'); item != nil {
		schema.drop("type", `"array"`)
		shapes = append(shapes, listOf(o.typeOf(item, path+"[]")))
	}
	if entry := schema.take("additionalProperties", '{'); entry != nil {
		schema.drop("type", `"object"`)
		shapes = append(shapes, "{*: "+o.typeOf(entry, path+".*")+"}")
	}
	if name, isNamed := strings.CutPrefix(schema.get("$ref").text(), "#/$defs/"); isNamed {
		schema.remove("$ref")
		shapes = append(shapes, "#"+identifier(name))
	}
	if names := takeList(schema, "type"); names != nil {
		shapes = append(shapes, union(names, typeName))
	}
	if name := schema.take("type", '"'); name != nil {
		shapes = append(shapes, typeName(name))
	}
	return shapes
}

// properties returns "a: string, b?: number". A list of required names stays behind unless that says all of it.
func (o *outline) properties(schema *value, prefix string) string {
	required := map[string]bool{}
	for _, name := range schema.get("required").each('[') {
		required[name.json()] = true
	}
	var needed, optional []string
	for _, property := range schema.take("properties", '{').each('{') {
		name := identifier(property.name)
		dropTitle(property, property.name)
		text := o.typeOf(property, prefix+name)
		if key := quote(property.name); required[key] {
			delete(required, key)
			needed = append(needed, name+": "+text)
		} else {
			optional = append(optional, name+"?: "+text)
		}
	}
	if len(required) == 0 {
		schema.take("required", '[')
	}
	return strings.Join(append(needed, optional...), ", ")
}

// namedTypes notes the types that a schema refers to by name, each ahead of its descriptions.
func (o *outline) namedTypes(schema *value) {
	for _, named := range schema.take("$defs", '{').each('{') {
		name := "#" + identifier(named.name)
		dropTitle(named, named.name)
		at := len(o.notes)
		text := o.typeOf(named, name)
		o.notes = slices.Insert(o.notes, at, note{name + " =", text})
	}
}

// takeList takes a list that has items. An empty one means something else than none, so it stays behind.
func takeList(schema *value, keyword string) []*value {
	if len(schema.get(keyword).each('[')) == 0 {
		return nil
	}
	return schema.take(keyword, '[').children
}

func union(choices []*value, write func(*value) string) string {
	var parts []string
	for _, choice := range choices {
		parts = append(parts, write(choice))
	}
	return strings.Join(parts, " | ")
}

func typeName(name *value) string {
	if name.is('"') {
		return identifier(name.text())
	}
	return name.json()
}

func listOf(item string) string {
	isOneObject := strings.HasPrefix(item, "{") && strings.Count(item, "}") == 1 && strings.HasSuffix(item, "}")
	if isOneObject || !strings.Contains(item, " ") {
		return item + "[]"
	}
	return "(" + item + ")[]"
}

// shorten keeps the end of a path that would be repeated for each text beneath it. The signature has every name whole.
func shorten(path string) string {
	const longest = 80
	if len(path) <= longest {
		return path
	}
	return "..." + strings.ToValidUTF8(path[len(path)-longest:], "")
}
