package term

import (
	"fmt"
	"strconv"
	"strings"
)

// A Choice is one line of a checklist.
type Choice struct {
	Text   string
	Ticked bool
}

// Choose prints a numbered checklist, and asks about what is ticked. An answer of numbers changes
// those ticks in place, and it asks again. The default answer is no; --yes takes the ticks as they are.
func (s *Screen) Choose(question string, choices []Choice) (bool, error) {
	for {
		s.Gap()
		s.printChecklist(choices)
		answer, err := s.answer(question + " To change a tick, type its number.")
		if err != nil || !strings.ContainsAny(answer, "0123456789") {
			return isYes(answer), err
		}
		numbers, valid := parseNumbers(answer, len(choices))
		if !valid {
			s.Say(Yellow, fmt.Sprintf("Type y, n, or only numbers from 1 to %d.", len(choices)))
		}
		for _, n := range numbers {
			choices[n-1].Ticked = !choices[n-1].Ticked
		}
	}
}

func (s *Screen) printChecklist(choices []Choice) {
	for i, choice := range choices {
		if choice.Ticked {
			s.Quoted(Plain, fmt.Sprintf("%3d [x] ", i+1), choice.Text)
		} else {
			s.Quoted(Dim, fmt.Sprintf("%3d [ ] ", i+1), choice.Text)
		}
	}
}

// parseNumbers returns the numbers of an answer such as "2 5" or "2,5", or none if any word is not from 1 to most.
func parseNumbers(answer string, most int) (numbers []int, valid bool) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(answer, ",", " ")) {
		n, err := strconv.Atoi(word)
		if err != nil || n < 1 || n > most {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}
