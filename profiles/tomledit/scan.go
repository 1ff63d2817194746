package tomledit

import (
	"slices"
	"strings"

	"corral/profiles/tomledit/commalist"

	"github.com/BurntSushi/toml"
)

// bodyStart returns the offset after the byte order mark, if there is one.
func bodyStart(text string) int { return len(text) - len(strings.TrimPrefix(text, "\ufeff")) }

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
		gaps = append(gaps, text[at:item.start])
		items = append(items, text[item.start:item.end])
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
	s := scanner{text: text, at: bodyStart(text)}
	var table []string
	for s.skip(); !s.done(); s.skip() {
		var line span
		if s.next("[") {
			line = s.header()
			table = line.key
		} else {
			line = s.pair(table)
		}
		s.until("\r\n")
		line.lineEnd = s.at
		lines = append(lines, line)
	}
	return lines
}

func (s *scanner) header() span {
	start := s.at
	s.while("[")
	key := s.key()
	s.while("]")
	return span{key: key, table: len(key), header: true, start: start, end: s.at}
}

func (s *scanner) done() bool { return s.at >= len(s.text) }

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
		s.while(" \t")
		if !s.next(".") {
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
	pair.start = start
	pair.table = len(table)
	return pair
}

func (s *scanner) value(key []string) span {
	v := span{key: key, start: s.at, value: s.at}
	switch {
	case s.next(`"`) || s.next("'"):
		s.quoted()
	case s.next("["):
		v.items = s.items(key, s.value)
	case s.next("{"):
		v.items = s.items(key, s.pair)
	default:
		s.until(",]}#\r\n") // not a space: a date may hold one
		s.at = v.start + len(strings.TrimRight(s.text[v.start:s.at], " \t"))
	}
	v.end = s.at
	return v
}

// items reads from an opening bracket to its closing one.
func (s *scanner) items(key []string, item func(key []string) span) (items []span) {
	s.advance(1)
	for s.skip(); !s.done() && !s.next("]") && !s.next("}"); s.skip() {
		items = append(items, item(key))
	}
	s.advance(1)
	return items
}

// quoted passes a string of any of TOML's four kinds.
func (s *scanner) quoted() {
	mark := s.text[s.at : s.at+1]
	end := mark
	if s.next(mark + mark + mark) {
		end = mark + mark + mark
	}
	s.advance(len(end))
	for !s.done() && !s.next(end) {
		if mark == `"` && s.next(`\`) {
			s.advance(1)
		}
		s.advance(1)
	}
	s.advance(len(end))
	if end != mark {
		s.while(mark) // the text may end in quotes of its own
	}
}
