package credential

import (
	"iter"
	"strings"
)

// passwordColumns yields what the tables of a text hold under a heading such as "Password": a browser's
// export, the answer to a query, a page of notes. A table ends at the first line that has too few cells.
func passwordColumns(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !mentionsPassword(text) {
			return
		}
		var current column
		for line := range strings.Lines(text) {
			cell, inTable := current.cellOf(line)
			if !inTable {
				current = passwordColumnOf(line)
				continue
			}
			if !isPlaceholder(cell) && ifPassword(cell, false) != "" && !yield(cell) {
				return
			}
		}
	}
}

func mentionsPassword(text string) bool {
	return strings.Contains(text, "assword") || strings.Contains(text, "ASSWORD")
}

// A column is a place in each line of a table. The zero value is in no table.
type column struct {
	separator string
	index     int
}

// passwordColumnOf returns the zero column if a line is no heading, or has none for passwords.
func passwordColumnOf(line string) column {
	const longest = 1024
	if len(line) > longest || !mentionsPassword(line) {
		return column{}
	}
	for _, separator := range []string{"|", "\t", ";", ","} {
		isSentence := separator == "," && strings.Contains(line, ", ")
		if isSentence || !strings.Contains(line, separator) {
			continue
		}
		for i, cell := range strings.Split(line, separator) {
			if name := trimCell(cell); isRun(name, "_") && hasEnding(name, "password") {
				return column{separator, i}
			}
		}
	}
	return column{}
}

func (c column) cellOf(line string) (cell string, inTable bool) {
	if c.separator == "" {
		return "", false
	}
	isRule := strings.HasPrefix(line, "--") || strings.HasPrefix(line, "+-")
	if isRule {
		return "", true
	}
	cells := strings.SplitN(line, c.separator, c.index+2)
	if len(cells) <= max(c.index, 1) {
		return "", false
	}
	cell = trimCell(cells[c.index])
	return cell[:min(len(cell), longestValue)], true
}

func trimCell(cell string) string { return strings.Trim(cell, " \t\r\n\"'`") }
