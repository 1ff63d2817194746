package denials

import (
	"testing"
	"time"

	"corral/launcher/state"
	"corral/sandbox/observe"
)

func TestOnlyAFolderThatTheCallMadeInThePrivateHomeIsAskedFor(t *testing.T) {
	for _, isNew := range []bool{true, false} {
		j, dirs := testJournal(t)
		span := j.Begin("save")
		if err := state.WriteFile(dirs.Home+"/private/docs/tasks.json", []byte("{}")); err != nil {
			t.Fatal(err)
		}
		if !isNew {
			span.began = time.Now().Add(time.Hour)
		}
		denial := fileDenial("write", dirs.Home+"/docs")
		denial.Reason = observe.Shadowed
		j.Denied(denial)
		wanted := j.WantedShadowed(span)
		if asks := len(wanted) == 1 && wanted[0].Value == dirs.Home+"/docs"; asks != isNew {
			t.Errorf("new: %v, asks for %v", isNew, wanted)
		}
	}
}
