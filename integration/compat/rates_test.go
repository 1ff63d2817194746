package compat

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"corral/integration/harness"
)

const (
	outcomeSuffix  = ".outcome"
	atFirstCall    = "first call"
	afterOneAnswer = "one answer"
)

// An outcome is how a general case ended.
type outcome struct {
	questions []string // that corral asked in the client
	failure   error
}

func (o outcome) verdict() string {
	switch {
	case o.failure != nil:
		return "failed"
	case len(o.questions) == 0:
		return atFirstCall
	case len(o.questions) == 1:
		return afterOneAnswer
	}
	return fmt.Sprint(len(o.questions), " answers")
}

func (o outcome) String() string {
	text := o.verdict()
	if o.failure != nil {
		text += ": " + o.failure.Error()
	}
	if len(o.questions) > 0 {
		text += fmt.Sprintf(", asked %q", o.questions)
	}
	return text
}

// rowStart tells a case's row in docs/servers.md from all others.
func (c generalCase) rowStart() string {
	name, version := c.pin()
	return fmt.Sprintf("| `%s` | %s | %s | `%s` |", name, version, c.kind, c.tool)
}

func (c generalCase) tableRow(o outcome) string {
	if o.failure != nil {
		return fmt.Sprintf("%s %s: %s |\n", c.rowStart(), o.verdict(), o.failure)
	}
	return fmt.Sprintf("%s %s |\n", c.rowStart(), o.verdict())
}

// saveRates rewrites the two marked parts of docs/servers.md. A case that was not run keeps its row.
func saveRates(tmp string) error {
	text, err := os.ReadFile(serversPage)
	if err != nil {
		return err
	}
	page := string(text)
	for mark, cases := range map[string][]generalCase{"known": knownCases(), "held-out": heldOutCases()} {
		rows, err := currentRows(cases, tmp, page)
		if err != nil {
			return err
		}
		begin, end := "<!-- "+mark+" -->\n", "<!-- /"+mark+" -->\n"
		head, rest, _ := strings.Cut(page, begin)
		_, tail, found := strings.Cut(rest, end)
		if !found {
			return fmt.Errorf("%s lacks %q or %q", serversPage, begin, end)
		}
		page = head + begin + rateAndTable(rows) + end + tail
	}
	return os.WriteFile(serversPage, []byte(page), 0o644)
}

func currentRows(cases []generalCase, tmp, page string) ([]string, error) {
	var rows []string
	for _, c := range cases {
		fresh, err := os.ReadFile(filepath.Join(tmp, c.name+outcomeSuffix))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(fresh) + page) {
			if strings.HasPrefix(line, c.rowStart()) {
				rows = append(rows, line)
				break
			}
		}
	}
	return rows, nil
}

func rateAndTable(rows []string) string {
	if len(rows) == 0 {
		return "Not measured yet.\n"
	}
	table := strings.Join(rows, "")
	first := strings.Count(table, "| "+atFirstCall+" |\n")
	answered := strings.Count(table, "| "+afterOneAnswer+" |\n")
	rate := fmt.Sprintf("**%d of %d** work: %d at the first call, and %d after one answer.", first+answered, len(rows), first, answered)
	return rate + "\n\n| Package | Version | Kind | Call | Outcome |\n|:--|:--|:--|:--|:--|\n" + table
}

func TestTheRateOfCompatCasesAllowsOneAnswer(t *testing.T) {
	t.Parallel()
	var rows []string
	for _, o := range []outcome{
		{},
		{questions: []string{"a"}},
		{questions: []string{"a", "b"}},
		{questions: []string{"a"}, failure: errors.New("no row")},
	} {
		rows = append(rows, generalCase{command: "uvx farm@1.0"}.tableRow(o))
	}
	harness.Holds(t, rateAndTable(rows), "**2 of 4** work: 1 at the first call, and 1 after", "| 2 answers |", "| failed: no row |")
}
