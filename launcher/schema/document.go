package schema

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Why a check cannot be made.
var (
	errOutside  = errors.New("the schema has a $ref to something outside it, which corral never fetches")
	errDangling = errors.New("the schema has a $ref to a part that it lacks")
	errInvalid  = errors.New("the schema is not valid JSON Schema")
	errTooLarge = errors.New("the schema is too large")
	errCostly   = errors.New("the schema loops, or would take too long")
	errTooMany  = errors.New("there are more than a million values")
)

// A document is a whole schema as the server wrote it. It is the only place where a reference is looked up.
type document struct {
	root  value
	named map[string]value // by $id, or by "#" and an anchor
}

func readDocument(raw jsontext.Value) *document {
	root, decoder := decode(raw)
	d := &document{root: decoder.readAll(root), named: map[string]value{}}
	d.findNames(d.root)
	return d
}

// findNames goes in order, so that a name which is given twice always means the same.
func (d *document) findNames(v value) {
	switch v := v.(type) {
	case object:
		for _, keyword := range slices.Sorted(maps.Keys(v)) {
			name, isText := v[keyword].(text)
			switch {
			case !isText:
				d.findNames(v[keyword])
			case keyword == "$id":
				d.named[strings.TrimSuffix(string(name), "#")] = v
			case keyword == "$anchor", keyword == "$dynamicAnchor":
				d.named["#"+string(name)] = v
			}
		}
	case list:
		for _, item := range v {
			d.findNames(item)
		}
	}
}

// references returns what a schema refers to. Within one document, a dynamic reference is a plain one.
func references(schema object) (refs []string) {
	for _, keyword := range [...]string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if ref, is := schema[keyword].(text); is {
			refs = append(refs, string(ref))
		}
	}
	return refs
}

// resolve returns the part of the document that a reference means.
func (d *document) resolve(ref string) (value, error) {
	id, fragment, _ := strings.Cut(ref, "#")
	target := d.root
	if id != "" {
		target = d.named[id]
	}
	if target == nil {
		return nil, errOutside
	}
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	if pointer, isPointer := strings.CutPrefix(fragment, "/"); isPointer {
		for step := range strings.SplitSeq(pointer, "/") {
			target = child(target, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	} else if fragment != "" {
		target = d.named["#"+fragment]
	}
	if target == nil {
		return nil, errDangling
	}
	return target, nil
}

func child(parent value, step string) value {
	switch parent := parent.(type) {
	case object:
		return parent[step]
	case list:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
			return parent[i]
		}
	}
	return nil
}

// isOldDraft reports whether the document is of draft-07 or before, where a $ref hides the keywords beside it.
func (d *document) isOldDraft() bool {
	dialect, _ := child(d.root, "$schema").(text)
	return strings.Contains(string(dialect), "/draft-0")
}
