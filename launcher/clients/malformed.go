package clients

import (
	"fmt"
	"strings"

	"corral/sandbox/hint"
)

// strays are what pasting leaves in a file, and a reader overlooks.
var strays = [...]struct{ text, advice string }{
	{"```", "that line is a Markdown fence: take out the lines with ```"},
	{"\r", "that line has a carriage return with no line feed: save the file with LF or CRLF line ends"},
	{"\u00a0", "that line has a no-break space, which looks like a space: type it again"},
	{"\u201c", "that line has curly quotes: type straight ones"},
}

// malformed gives a position and never the parser's message, which may quote a secret.
func malformed(format, source string, line, column int) error {
	where := fmt.Sprintf("line %d", line)
	if column > 0 {
		where += fmt.Sprintf(", column %d", column)
	}
	return hint.Errorf("%s: not valid %s", where, format).Hint("%s", adviceOn(source, line))
}

func adviceOn(source string, line int) string {
	const usual = "correct it in an editor; look there for a missing comma, quote or bracket"
	lines := strings.Split(strings.ReplaceAll(source, "\r\n", "\n"), "\n")
	if line < 1 || line > len(lines) {
		return usual
	}
	for _, stray := range strays {
		if strings.Contains(lines[line-1], stray.text) {
			return stray.advice
		}
	}
	return usual
}
