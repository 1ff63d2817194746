package integration

import (
	"testing"

	"corral/integration/harness"
)

func TestAsRootAFlowToAVettedServerIsOnlyConfirmed(t *testing.T) {
	t.Parallel()
	m := harness.NewMachine(t)
	vetter := m.NewUser()
	vetter.Confine("s", anyHost)
	vetter.Confine("notes", `env.pass = ["NOTES_TOKEN"]`)
	for _, name := range []string{"s", "notes"} {
		m.Write("/etc/corral/servers/"+name+".toml", vetter.MustRun("corral", "export", name))
	}
	m.Write(machinePolicy, "only_vetted = true\n")
	u := m.NewUser()
	u.Approve("s")
	u.Approve("notes")
	u.Connect("notes", harness.Legacy).Accepts("echo", saying(memo))

	user := &chooser{word: "always"}
	s := user.connect(u, harness.Legacy)
	s.Refuses("echo", leakingMemo, "corral confirm")
	harness.Same(t, user.questions(), "")
	harness.Same(t, u.Corral("allow", "s", "--flow-from", "notes", "--yes").Code, 1)
	_, agreed := u.Agree("corral confirm")
	harness.Same(t, agreed, true)
	s.Accepts("echo", leakingMemo)
	s.Refuses("echo", leakingMemo, "corral confirm")
}
