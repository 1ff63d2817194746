package pins

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// A Listing is one list so far, over its pages.
type Listing struct {
	Kind  Kind
	Names map[string]int        // how often each came
	Known map[string]Definition // by Sent: those that need not be read again
	Next  jsontext.Value        // the cursor of the page that follows the last one added, or nil

	pages, count, bytes int
}

// Add reads a page. It returns the definitions and their original texts: none, if the list has begun again.
func (l *Listing) Add(page jsonrpc.Object) (definitions []Definition, raw []jsontext.Value, err error) {
	raw, err = l.entries(page)
	if err != nil {
		return nil, nil, err
	}
	if l.Names == nil {
		l.Names = map[string]int{}
	}
	for _, text := range raw {
		d := l.Known[hash(text)]
		if d.Kind != l.Kind {
			d = Read(l.Kind, text)
		}
		definitions = append(definitions, d)
	}
	isNew := func(d Definition) bool { return l.Names[d.Name] == 0 }
	if l.MayHaveEnded() && !slices.ContainsFunc(definitions, isNew) {
		l.Next = nil
		return nil, nil, nil
	}
	l.Next = mcp.NextCursor(page)
	for _, d := range definitions {
		l.Names[d.Name]++
	}
	l.MarkDuplicates(definitions)
	return definitions, raw, nil
}

// MayHaveEnded reports whether the next cursor is "". The protocol makes that a cursor like any other, but
// some servers mean "no more" by it. Asked for that page they refuse, or begin again, and the list has then ended.
func (l *Listing) MayHaveEnded() bool { return string(l.Next) == `""` }

// entries splits a page, and counts it against the limits of one list. A page may have no list at all.
func (l *Listing) entries(page jsonrpc.Object) ([]jsontext.Value, error) {
	list := l.Kind.List().Entries(page)
	l.pages++
	l.bytes += len(list)
	entries, ok := jsonrpc.Elements(list, maxListed-l.count)
	tooMany := !ok && list.Kind() == '['
	if tooMany || l.pages > maxPages || l.bytes > maxListBytes {
		return nil, fmt.Errorf("the list of %s is over corral's limit of %d entries, %d pages and %d MiB",
			l.Kind.List(), maxListed, maxPages, maxListBytes>>20)
	}
	absent := list == nil || list.Kind() == 'n'
	if !ok && !absent {
		return nil, fmt.Errorf("the list of %s is not a list", l.Kind.List())
	}
	l.count += len(entries)
	return entries, nil
}

// MarkDuplicates gives a problem to each definition whose name came twice.
func (l *Listing) MarkDuplicates(definitions []Definition) {
	for i, d := range definitions {
		if l.Names[d.Name] > 1 && d.Problem == "" {
			definitions[i].Problem = "another has the same name"
		}
	}
}
