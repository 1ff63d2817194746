package term

import (
	"fmt"
	"strconv"
)

// Untrusted is text that a server, a registry or a project chose. However it is
// printed, it comes out quoted and on one line, so it cannot pass for corral's own.
type Untrusted struct{ text string }

// Distrust marks a text as a stranger's.
func Distrust(text string) Untrusted { return Untrusted{text} }

// String returns the text in quotes.
func (u Untrusted) String() string { return strconv.Quote(Text(u.text)) }

// Format prints the text in quotes under every verb. A precision shortens it.
func (u Untrusted) Format(out fmt.State, _ rune) {
	if most, given := out.Precision(); given {
		u.text = fmt.Sprintf("%.*s", most, u.text)
	}
	fmt.Fprint(out, u.String())
}
