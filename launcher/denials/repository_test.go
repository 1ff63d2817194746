package denials

import (
	"strings"
	"testing"

	"corral/launcher/state"
	"corral/sandbox/observe"
)

func TestARefusedChangeInGitAsksForTheWorkTreeAndNamesTheCommand(t *testing.T) {
	j, dirs := testJournal(t)
	tree := dirs.Home + "/src/p"
	for name, helps := range map[string]bool{"index": true, "config": false, "hooks/pre-commit": false} {
		if err := state.WriteFile(tree+"/.git/"+name, nil); err != nil {
			t.Fatal(err)
		}
		span := j.Begin("add")
		denial := fileDenial("write", tree+"/.git/"+name)
		denial.Reason = observe.ReadOnly
		j.Denied(denial)
		wanted := j.Wanted(span)
		if asks := len(wanted) == 1 && wanted[0].Value == tree && wanted[0].Writes(); asks != helps {
			t.Errorf("%s: asks for %v", name, wanted)
		}
		notes := strings.Join(j.End(span, Call{}), "\n")
		if strings.Contains(notes, "`corral allow p --write "+tree+"/.git`") != helps {
			t.Errorf("%s: the notes are %s", name, notes)
		}
	}
}
