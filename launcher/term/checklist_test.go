package term

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestAChecklistAgreesOnlyOnAYes(t *testing.T) {
	for typed, want := range map[string]string{
		"y\n":           "true [{a true} {b false}]",
		"\n":            "false [{a true} {b false}]",
		"1, 2\nyes\n":   "true [{a false} {b true}]",
		"2\n":           "false [{a true} {b true}]",
		"y 1\nn\n":      "false [{a true} {b false}]",
		"1 3\n0\nY\r\n": "true [{a true} {b false}]",
	} {
		s := &Screen{out: io.Discard, columns: 80, answers: bufio.NewReader(strings.NewReader(typed))}
		choices := []Choice{{Text: "a", Ticked: true}, {Text: "b"}}
		yes, err := s.Choose("Well?", choices)
		if got := fmt.Sprint(yes, choices); err != nil || got != want {
			t.Errorf("%q gives %s, %v; want %s", typed, got, err, want)
		}
	}
}
