package review

import (
	"fmt"

	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
)

// unchanged marks a row that is neither added nor taken away.
const unchanged = " "

// Show prints a plan's whole command, all its access and the risks.
func Show(s *term.Screen, dirs state.Dirs, p *plan.Plan) {
	printPlan(s, dirs, p)
	printRisks(s, risksOf(p, dirs))
}

func printPlan(s *term.Screen, dirs state.Dirs, p *plan.Plan) {
	rows := rowsOf(p, dirs)
	printRows(s, term.Bold, unchanged, rows[:1])
	printRows(s, term.Plain, unchanged, rows[1:])
}

func printRows(s *term.Screen, style term.Style, mark string, rows []row) {
	for i, r := range rows {
		if i > 0 && mark == unchanged && rows[i-1].label == r.label {
			r.label = ""
		}
		s.Item(style, fmt.Sprintf("%s %-10s ", mark, r.label), r.text)
	}
}

func printRisks(s *term.Screen, risks []string) {
	if len(risks) > 0 {
		s.Gap()
	}
	for _, risk := range risks {
		warn(s, risk)
	}
}

func warn(s *term.Screen, text string) { s.Item(term.Red, "  ! ", text) }
