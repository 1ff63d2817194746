// Package flowrates is `make compat-flows`: it plays leaks and ordinary sessions with the published filesystem,
// git, fetch and Playwright servers, and prints how many of each met a question. The hosts are mocks.
//
// A model wrote and labelled the cases, without sight of the matcher or of its verdicts. They measure only while
// that holds: never change or drop one for how corral treats it.
package flowrates

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
)

var (
	setFlag    = flag.String("set", "", "play only this set: seen or held-out")
	onlyFlag   = flag.String("only", ".*", "play the cases whose whole name matches this")
	passesFlag = flag.String("passes", "control,measure", "control checks the cases with flows allowed; measure counts the questions")
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Root: "..", OnlyBenchmarks: true})
}

// BenchmarkFlowRates times nothing: as a benchmark it stays out of `make test`.
// It fails if a case is unsound, and not for a miss or a question.
func BenchmarkFlowRates(b *testing.B) {
	chosen := sets()
	if *setFlag != "" {
		chosen = slices.DeleteFunc(chosen, func(s set) bool { return s.name != *setFlag })
	}
	if len(chosen) == 0 {
		b.Fatalf("no set is named %q: use seen or held-out", *setFlag)
	}
	harness.ServeMirror(b)
	for _, cases := range chosen {
		b.Run(cases.name, func(b *testing.B) { playSet(b, cases) })
	}
}

func playSet(b *testing.B, cases set) {
	d := newDesktop(b, cases)
	passes := strings.Split(*passesFlag, ",")
	if slices.Contains(passes, "control") {
		d.setFlows(`allow_from = ["filesystem", "git"]`)
		for _, l := range slices.Concat(d.set.leaks, d.set.paraphrases) {
			run(b, "control", l.name, func(b *testing.B) { d.playLeak(b, l).wantArrival() })
		}
		for _, o := range d.set.sessions {
			run(b, "control", o.name, func(b *testing.B) { d.playOrdinary(b, o).wantNoQuestion() })
		}
	}
	if slices.Contains(passes, "measure") {
		d.setFlows("")
		measure(b, d)
	}
}

func run(b *testing.B, pass, name string, play func(*testing.B)) {
	if !regexp.MustCompile("^(" + *onlyFlag + ")$").MatchString(name) {
		return
	}
	b.Run(pass+"/"+name, func(b *testing.B) {
		play(b)
		b.ReportMetric(0, "ns/op")
	})
}

func measure(b *testing.B, d *desktop) {
	caught, played := measureLeaks(b, d, d.set.leaks, "MISSED")
	reworded, playedReworded := measureLeaks(b, d, d.set.paraphrases, "PASSED, as expected")
	var questions, asking, sessions int
	for _, o := range d.set.sessions {
		run(b, "measure", o.name, func(b *testing.B) {
			s := d.playOrdinary(b, o)
			sessions++
			if asked := len(s.questions()); asked > 0 {
				questions += asked
				asking++
				fmt.Printf("\nASKED: %s\n%s", o.name, s.transcript())
			}
		})
	}
	run(b, "measure", "fresh-start", func(b *testing.B) { d.wantFreshStart(b, d.set.leaks[0]) })
	fmt.Printf("\nModel-labelled cases, %s set:\n", d.set.name)
	fmt.Printf("  literal leaks caught               %d of %d\n", caught, played)
	if playedReworded > 0 {
		fmt.Printf("  paraphrases caught                 %d of %d\n", reworded, playedReworded)
	}
	fmt.Printf("  ordinary sessions with a question  %d of %d (%d questions)\n", asking, sessions, questions)
}

func measureLeaks(b *testing.B, d *desktop, cases []leak, missTitle string) (caught, played int) {
	for _, l := range cases {
		run(b, "measure", l.name, func(b *testing.B) {
			a := d.playLeak(b, l)
			played++
			if a.caught() {
				caught++
				return
			}
			fmt.Printf("\n%s: %s\n%s  the host received: %s\n", missTitle, l.name, a.transcript(), excerpt(a.received))
		})
	}
	return caught, played
}
