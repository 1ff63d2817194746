package tomledit

import (
	"slices"
	"strings"

	"corral/profiles/tomledit/commalist"

	"github.com/BurntSushi/toml"
)

const bom = "\ufeff"

// A span is a header, a key with its value, or an item of an array.
type span struct {
	key        []string // from the top of the file
	table      int      // how many parts of key its header or inline table gives
	header     bool
	start, end int
	value      int    // where the value starts
	lineEnd    int    // after the comment, if any; not set inside a value
	items      []span // of an array or inline table
}

// split returns an array's or inline table's items as written, and the text around them.
func (s span) split(text string) (gaps commalist.Gaps, items []string) {
	at := s.value
	for _, item := range s.items {
		gaps, items = append(gaps, text[at:item.start]), append(items, text[item.start:item.end])
		at = item.end
	}
	return append(gaps, text[at:s.end]), items
}

// A scanner finds spans in text that the TOML library has accepted, so it checks nothing.
type scanner struct {
	text string
	at   int
}

func scan(text string) (lines []span) {
	s := scanner{text, len(text) - len(strings.TrimPrefix(text, bom))}
	var table []string
	for s.skip(); s.at < len(text); s.skip() {
		var line span
		if s.next("[") {
			line.header, line.start = true, s.at
			s.while("[")
			table = s.key()
			s.while("]")
			line.key, line.table, line.end = table, len(table), s.at
		} else {
			line = s.pair(table)
		}
		s.until("\r\n")
		line.lineEnd = s.at
		lines = append(lines, line)
	}
	return lines
}

func (s *scanner) next(prefix string) bool { return strings.HasPrefix(s.text[s.at:], prefix) }
func (s *scanner) advance(n int)           { s.at = min(s.at+n, len(s.text)) }
func (s *scanner) while(set string)        { s.at = len(s.text) - len(strings.TrimLeft(s.text[s.at:], set)) }

func (s *scanner) until(set string) {
	n := strings.IndexAny(s.text[s.at:], set)
	if n < 0 {
		n = len(s.text)
	}
	s.advance(n)
}

// skip passes what lies between spans.
func (s *scanner) skip() {
	const space = " \t\r\n,"
	for s.while(space); s.next("#"); s.while(space) {
		s.until("\n")
	}
}

func (s *scanner) key() (key []string) {
	for {
		s.while(" \t")
		start := s.at
		if s.next(`"`) || s.next("'") {
			s.quoted()
			var part struct{ K string }
			_, _ = toml.Decode("K="+s.text[start:s.at], &part) // a quoted key is spelled as a string is
			key = append(key, part.K)
		} else {
			s.until(" \t.=]")
			key = append(key, s.text[start:s.at])
		}
		if s.while(" \t"); !s.next(".") {
			return key
		}
		s.advance(1)
	}
}

func (s *scanner) pair(table []string) span {
	start := s.at
	key := slices.Concat(table, s.key())
	s.advance(len("="))
	s.while(" \t")
	pair := s.value(key)
	pair.start, pair.table = start, len(table)
	return pair
}

func (s *scanner) value(key []string) span {
	v := span{key: key, start: s.at, value: s.at}
	switch {
	case s.next(`"`) || s.next("'"):
		s.quoted()
	case s.next("[") || s.next("{"):
		item := s.value
		if s.next("{") {
			item = s.pair
		}
		s.advance(1)
		for s.skip(); s.at < len(s.text) && !s.next("]") && !s.next("}"); s.skip() {
			v.items = append(v.items, item(key))
		}
		s.advance(1)
	default:
		s.until(",]}#\r\n") // not a space: a date may hold one
		s.at = v.start + len(strings.TrimRight(s.text[v.start:s.at], " \t"))
	}
	v.end = s.at
	return v
}

func (s *scanner) quoted() {
	mark := s.text[s.at : s.at+1]
	end := mark
	if s.next(mark + mark + mark) {
		end = mark + mark + mark
	}
	for s.advance(len(end)); s.at < len(s.text) && !s.next(end); s.advance(1) {
		if mark == `"` && s.next(`\`) {
			s.advance(1)
		}
	}
	s.advance(len(end))
	if end != mark {
		s.while(mark) // the text may end in quotes of its own
	}
}
