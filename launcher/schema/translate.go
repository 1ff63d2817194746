package schema

import (
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"
)

// The library is never given a server's schema, but a translation of it: of draft 2020-12 whatever
// the original's, with only the keywords that assert something, and with every reference to an entry of its own $defs.
// So the library has nothing to fetch, and takes no path that the estimate has not taken.

const (
	maxParts  = 20_000
	maxWeight = 4 << 20 // many references to one long list make as many copies
	maxPath   = 2 << 10
)

var typeNames = [...]string{"null", "boolean", "object", "array", "number", "integer", "string"}

// A translator makes one translation.
type translator struct {
	document *document
	patterns patterns
	// loose leaves out the keywords under which a laxer part makes a stricter whole, such as "not".
	loose bool

	refs    []string       // the original of each entry of $defs
	entries map[string]int // the reverse
	facts   map[*jsonschema.Schema]*facts
	weight  int  // of all the values that it holds
	laxer   bool // it has left out a keyword that the library would get wrong
	err     error
}

func newTranslator(d *document, loose bool) *translator {
	return &translator{document: d, loose: loose, entries: map[string]int{}, facts: map[*jsonschema.Schema]*facts{}}
}

func (t *translator) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *translator) whole() *jsonschema.Schema {
	root := t.schema(t.document.root, 0)
	root.Defs = map[string]*jsonschema.Schema{}
	for i := 0; i < len(t.refs); i++ { // which grows meanwhile
		target, err := t.document.resolve(t.refs[i])
		t.fail(err)
		root.Defs[strconv.Itoa(i)] = t.schema(target, 0)
	}
	for s, f := range t.facts {
		if s.Ref != "" {
			f.target = root.Defs[s.Ref[len(defsPrefix):]]
		}
	}
	return root
}

const defsPrefix = "#/$defs/"

// blank returns a schema that admits everything. Path is the length of its place, which the library puts in errors.
func (t *translator) blank(path int) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	t.facts[s] = &facts{words: path + 64}
	if len(t.facts) > maxParts || path > maxPath {
		t.fail(errTooLarge)
	}
	return s
}

func (t *translator) schema(v value, path int) *jsonschema.Schema {
	s := t.blank(path)
	original, isObject := v.(object)
	switch {
	case t.err != nil, v == true:
	case v == false:
		s.Not = t.blank(path)
	case isObject:
		part{t, original, s, path}.fill()
	default:
		t.fail(errInvalid)
	}
	return s
}

// A part is one schema object on its way from the original to the translation.
type part struct {
	*translator
	from object
	to   *jsonschema.Schema
	path int
}

func (p part) fill() {
	refs := references(p.from)
	for _, ref := range refs {
		p.refer(ref)
	}
	if len(refs) > 0 && p.document.isOldDraft() {
		return
	}
	p.types()
	p.constants()
	p.numbers()
	p.strings()
	p.lists()
	p.objects()
	p.dependencies()
	p.branches()
}

// keyword returns a keyword's value, if it is there. Null counts as absent, since some generators write it so.
func keyword[T any](p part, name string) (T, bool) {
	v, is := p.from[name].(T)
	if !is && p.from[name] != nil {
		p.fail(errInvalid)
	}
	return v, is
}

func (p part) sub(name string) *jsonschema.Schema {
	if p.from[name] == nil {
		return nil
	}
	return p.schema(p.from[name], p.path+len(name)+1)
}

func (p part) subs(name string) (schemas []*jsonschema.Schema) {
	originals, _ := keyword[list](p, name)
	for _, original := range originals {
		schemas = append(schemas, p.schema(original, p.path+len(name)+4))
	}
	return schemas
}

func (p part) named(name string, original value) *jsonschema.Schema {
	return p.schema(original, p.path+len(name)+len("/properties/"))
}

// also adds a schema that must hold as well, and returns it to be filled.
func (p part) also() *jsonschema.Schema {
	s := p.blank(p.path + len("/allOf/0"))
	p.to.AllOf = append(p.to.AllOf, s)
	return s
}

func (p part) refer(ref string) {
	entry, known := p.entries[ref]
	if !known {
		entry = len(p.refs)
		p.entries[ref] = entry
		p.refs = append(p.refs, ref)
	}
	holder := p.to
	if holder.Ref != "" {
		holder = p.also()
	}
	holder.Ref = defsPrefix + strconv.Itoa(entry)
}

// weigh notes a keyword's value that the library goes through at each visit, and may print.
func (p part) weigh(v value) {
	size := sizeOf(v)
	p.facts[p.to].steps += size / 64
	p.facts[p.to].words += size
	p.weight += size
	if p.weight > maxWeight {
		p.fail(errTooLarge)
	}
}

func (p part) names(v value) []string {
	items, isList := v.(list)
	if !isList && v != nil {
		p.fail(errInvalid)
	}
	var names []string
	for _, item := range items {
		name, isText := item.(text)
		if !isText {
			p.fail(errInvalid)
		}
		names = append(names, string(name))
	}
	p.weigh(v)
	return names
}
