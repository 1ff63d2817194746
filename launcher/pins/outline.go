package pins

import (
	"fmt"
	"slices"
	"strings"
)

// An outline is a definition as a person reads it: a signature, and the texts that explain its parts.
//
// It is made by taking from the definition what has a short form. Whatever is left is shown as JSON,
// so a word is never lost for being in a place that this code does not know.
type outline struct {
	signature string // "" for the instructions
	notes     []note
}

// A note is a text, and the parameter or field that it is about. The definition's own description is about "".
type note struct{ about, text string }

func outlineOf(d Definition) outline {
	var o outline
	v := parse(d.Text)
	if v.is('"') {
		o.note("", v.text())
		return o
	}
	if d.Kind == Instructions || !v.is('{') {
		o.note("", d.Text)
		return o
	}
	name := v.take("name", '"').text()
	o.note("", v.take("description", '"').text())
	if d.Kind == Prompt {
		o.signature = "prompt " + identifier(name) + "(" + o.arguments(v) + ")"
	} else {
		o.signature = identifier(name) + o.parameters(v.take("inputSchema", '{'), name)
	}
	if result := v.take("outputSchema", '{'); result != nil {
		dropTitle(result, name+"Output")
		o.signature += " -> " + o.typeOf(result, "(result)")
	}
	if labels := takeLabels(v, name); len(labels) > 0 {
		o.signature += "   " + strings.Join(labels, ", ")
	}
	for _, source := range inlineIcons(v) {
		source.literal = fmt.Sprintf("<a picture of %d bytes, sha256 %.8s>", len(source.literal), hash([]byte(source.literal)))
	}
	v.drop("execution", `{"taskSupport":"forbidden"}`) // the protocol's default
	o.note("(also)", rest(v))
	return o
}

func (o *outline) note(about, text string) {
	if text != "" {
		o.notes = append(o.notes, note{about, text})
	}
}

// arguments returns those of a prompt, if each has a name.
func (o *outline) arguments(prompt *value) string {
	isNameless := func(argument *value) bool { return !argument.get("name").is('"') }
	if slices.ContainsFunc(prompt.get("arguments").each('['), isNameless) {
		return ""
	}
	var parts []string
	for _, argument := range prompt.take("arguments", '[').each('[') {
		part := identifier(argument.take("name", '"').text())
		o.note(part, argument.take("description", '"').text())
		if !argument.drop("required", "true") {
			argument.drop("required", "false")
			part += "?"
		}
		parts = append(parts, part+aside(rest(argument)))
	}
	return strings.Join(parts, ", ")
}

// takeLabels returns a definition's titles, and what it claims about its effects.
func takeLabels(definition *value, name string) (labels []string) {
	annotations := definition.get("annotations")
	for _, holder := range []*value{definition, annotations} {
		dropTitle(holder, name)
		if title := holder.take("title", '"'); title != nil {
			labels = append(labels, title.literal)
		}
	}
	for _, claim := range []struct{ key, ifTrue, ifFalse string }{
		{"readOnlyHint", "read-only", ""}, // false is the default, and claims nothing
		{"destructiveHint", "destructive", "not destructive"},
		{"idempotentHint", "idempotent", ""},
		{"openWorldHint", "open-world", "closed-world"},
	} {
		if annotations.drop(claim.key, "true") {
			labels = append(labels, claim.ifTrue)
		} else if annotations.drop(claim.key, "false") && claim.ifFalse != "" {
			labels = append(labels, claim.ifFalse)
		}
	}
	definition.drop("annotations", "{}")
	return slices.Compact(labels)
}

// dropTitle removes a title that only repeats a name, as "Repo Path" does repo_path.
func dropTitle(holder *value, name string) {
	spaced := strings.NewReplacer("_", " ", "-", " ")
	title := holder.get("title")
	if title.is('"') && strings.EqualFold(spaced.Replace(title.text()), spaced.Replace(name)) {
		holder.remove("title")
	}
}

// rest returns the members that nothing has taken.
func rest(object *value) string {
	var parts []string
	for _, member := range object.children {
		parts = append(parts, identifier(member.name)+" "+member.json())
	}
	return strings.Join(parts, ", ")
}

func aside(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// identifier quotes a name that could be taken for a part of the outline.
func identifier(name string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-$"
	if name == "" || strings.Trim(name, plain) != "" {
		return quote(name)
	}
	return name
}
