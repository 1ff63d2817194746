package flow

import (
	"strconv"
	"strings"
)

// lineNumbersIn returns where the numbers lie that count a text's lines, as a file viewer or a list has them.
// A number is one if the line before it, or the line after it, begins with its neighbour.
func lineNumbersIn(text string) (numbers []span) {
	var last span // is empty after a line with no number
	lastValue := 0
	start := 0
	for line := range strings.Lines(text) {
		digits, value := leadingNumber(line)
		this := span{start + digits.start, start + digits.end}
		bothHaveOne := last.start < last.end && this.start < this.end
		if bothHaveOne && value == lastValue+1 {
			if numbers == nil || numbers[len(numbers)-1] != last {
				numbers = append(numbers, last)
			}
			numbers = append(numbers, this)
		}
		last = this
		lastValue = value
		start += len(line)
	}
	return numbers
}

// leadingNumber returns an empty span for a line that begins with none.
func leadingNumber(line string) (digits span, value int) {
	digits.start = len(line) - len(strings.TrimLeft(line, " "))
	digits.end = digits.start
	for digits.end < len(line) && '0' <= line[digits.end] && line[digits.end] <= '9' {
		digits.end++
	}
	if digits.start == digits.end {
		return span{}, 0
	}
	value, err := strconv.Atoi(digits.of(line))
	if err != nil {
		return span{}, 0
	}
	return digits, value
}

// blanked returns a text with spaces in place of some of its parts.
func blanked(text string, parts []span) string {
	blank := []byte(text)
	for _, part := range parts {
		for i := part.start; i < part.end; i++ {
			blank[i] = ' '
		}
	}
	return asString(blank)
}
