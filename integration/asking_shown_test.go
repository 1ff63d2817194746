package integration

import (
	"os"
	"testing"

	"corral/integration/harness"
)

func TestAQuestionNamesWhereALinkLeads(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, _ string) {
		u.Mkdir("work")
		letter := u.Write("letters/a.txt", "letter")
		harness.Same(t, os.Symlink(u.Path("letters"), u.Path("work/cache")), nil)
		u.Confine("s", "[files]", `write = ["~/work"]`)
		user := &chooser{word: "once"}
		s := user.connect(u, era)
		s.Call("try", doing("read", u.Path("work/cache/a.txt")))
		harness.Same(t, user.questions(), `[corral] Let "s" read "`+u.Path("letters")+`"?`)
		harness.Holds(t, s.Accepts("try", doing("read", u.Path("work/cache/a.txt"))), "letter")

		u.Confine("s", "[files]", `write = ["~/work"]`, `deny = ["~/letters"]`)
		_, failed := s.Call("try", doing("read", letter))
		harness.Same(t, failed, true)
	})
}

func TestAYesIsVoidIfThePathLeadsElsewhereByThen(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, _ string) {
		note := u.Write("notes/a.txt", "note")
		letter := u.Write("letters/a.txt", "letter")
		u.Confine("s")
		user := &chooser{word: "always", before: func() {
			_ = os.Rename(u.Path("notes"), u.Path("old"))
			_ = os.Symlink(u.Path("letters"), u.Path("notes"))
		}}
		text, _ := user.connect(u, era).Call("try", doing("read", note))
		harness.Holds(t, text, "could not apply their answer")
		u.Cannot("s", "read", letter)
	})
}
