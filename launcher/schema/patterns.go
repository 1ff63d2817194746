package schema

import (
	"regexp"
	"regexp/syntax"
)

const (
	maxPatternBytes = 4 << 10
	maxPatternsSize = 200_000 // of all in one schema
)

// A pattern is a regular expression, with about the number of its instructions.
type pattern struct {
	*regexp.Regexp
	size int
	room int // what it takes to compile
}

// steps is the most that matching a text may take.
func (p *pattern) steps(length int) int { return 1 + p.size*length/128 }

// patterns compiles those of one schema.
type patterns struct {
	known map[string]*pattern
	size  int
}

// get returns nil for a pattern that Go cannot compile, such as a lookahead, and for one that there is no room for.
func (ps *patterns) get(source string) *pattern {
	p, known := ps.known[source]
	if !known {
		p = ps.compile(source)
		if ps.known == nil {
			ps.known = map[string]*pattern{}
		}
		ps.known[source] = p
	}
	return p
}

// useAgain reports whether there is room for a pattern once more. The library compiles it for each place where it stands.
func (ps *patterns) useAgain(p *pattern) bool {
	ps.size += p.room
	return ps.size <= maxPatternsSize
}

func (ps *patterns) compile(source string) *pattern {
	if len(source) > maxPatternBytes || ps.size > maxPatternsSize {
		return nil
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		ps.size += len(source) * 16 // it may have built large classes before it failed
		return nil
	}
	instructions, ranges := measurePattern(tree)
	room := instructions + ranges/8
	ps.size += room
	if ps.size > maxPatternsSize {
		return nil
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil
	}
	return &pattern{Regexp: compiled, size: instructions, room: room}
}

// measurePattern counts x{1000} a thousand times, as the compiler will.
func measurePattern(tree *syntax.Regexp) (instructions, ranges int) {
	instructions = 1
	if tree.Op == syntax.OpLiteral {
		instructions = len(tree.Rune)
	}
	ranges = len(tree.Rune)
	for _, part := range tree.Sub {
		partInstructions, partRanges := measurePattern(part)
		instructions += partInstructions
		ranges += partRanges
	}
	if tree.Op == syntax.OpRepeat {
		instructions *= max(1, tree.Min, tree.Max)
	}
	return instructions, ranges
}
