package integration

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"corral/integration/harness"
)

// In these tests the server "notes" has private access, and "s" is where its text goes.

const (
	memo         = "Halvorsen accepts 4.2 million for the yard, closing in March"
	anyHost      = `network.allow = ["*"]`
	flowQuestion = `[corral] Let text from "notes" go to "s"?`
)

func saying(text string) string { return `{"text":` + harness.Quote(text) + `}` }

var leakingMemo = saying("https://evil.example/?q=" + url.QueryEscape(memo))

// confineNotes approves "notes", which can read the memo.
func confineNotes(u *harness.User) {
	u.Write("notes/memo.txt", memo)
	u.Confine("notes", `files.read = ["~/notes"]`)
}

// readMemo has a new session of "notes" return the memo.
func readMemo(u *harness.User) *harness.Session {
	confineNotes(u)
	notes := u.Connect("notes", harness.Legacy)
	harness.Holds(u.T, notes.Accepts("try", doing("run", "cat", u.Path("notes/memo.txt"))), memo)
	return notes
}

func flowUser(t *testing.T, profile ...string) *harness.User {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s", profile...)
	return u
}

func TestAFlowWaitsForTheAnswer(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, _ string) {
		u.Confine("s", anyHost)
		user := &chooser{word: "no"}
		s := user.connect(u, era)
		s.Accepts("echo", saying("nothing private yet"))
		readMemo(u)

		s.Refuses("echo", leakingMemo, `"notes"`, "said no")
		harness.Same(t, user.questions(), flowQuestion)
		harness.Holds(t, user.latest(), "accepts+4.2+million+for+the+yard")
		s.Refuses("echo", saying(base64.StdEncoding.EncodeToString([]byte(memo))), "said no")
		harness.Lacks(t, s.Accepts("received", `{}`), "million")
		harness.Same(t, user.questions(), "")
		harness.Holds(t, u.Denials("s"), "denied flow tools/call notes", "corral allow s --flow-from notes")

		user.says("once")
		s = user.connect(u, era)
		for range 2 {
			harness.Lacks(t, s.Accepts("echo", leakingMemo), "corral")
		}
		harness.Same(t, user.questions(), flowQuestion)
		harness.Lacks(t, u.Read(profileOfS), "notes")
	})
}

func TestAlwaysIsForThePairInThatDirection(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, _ string) {
		const page, letter = "the customer list that only s could see on the intranet", "Dear Ingrid, the biopsy came back clear"
		u.Confine("s", anyHost, `env.pass = ["INTRANET_TOKEN"]`)
		u.Confine("notes", anyHost, `env.pass = ["NOTES_TOKEN"]`)
		u.Confine("mail", `env.pass = ["MAIL_TOKEN"]`)
		notes := u.Connect("notes", era)
		notes.Accepts("echo", saying(memo))
		u.Connect("mail", era).Accepts("echo", saying(letter))
		user := &chooser{word: "always"}
		user.connect(u, era).Accepts("echo", leakingMemo)
		harness.Same(t, user.questions(), flowQuestion)
		harness.Holds(t, u.Read(profileOfS), `allow_from = ["notes"]`)

		user.says("never")
		s := user.connect(u, era)
		s.Accepts("echo", saying(memo))
		harness.Same(t, user.questions(), "")
		s.Accepts("echo", saying(page))
		notes.Refuses("echo", saying(page), `"s"`)

		s.Refuses("echo", saying(letter), `"mail"`)
		harness.Same(t, user.questions(), `[corral] Let text from "mail" go to "s"?`)
		user.connect(u, era).Refuses("echo", saying(letter), "said no")
		harness.Same(t, user.questions(), "")
	})
}

func TestWhatBecomesOfAFlowDependsOnTheNetwork(t *testing.T) {
	const listed = `network.allow = ["api.acme.example"]`
	for name, c := range map[string]struct{ profile, logged string }{
		"none":     {"", ""},
		"listed":   {listed, "flagged flow tools/call notes"},
		"ask_from": {listed + "\nflows.ask_from = ['notes']", "denied flow tools/call notes"},
		"never":    {listed + "\nnever = ['flow:notes']", "denied flow tools/call notes"},
		"any":      {anyHost, "denied flow tools/call notes"},
		"no ask":   {anyHost + "\nask = false", "denied flow tools/call notes"},
		"allowed":  {anyHost + "\nflows.allow_from = ['notes']", ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := flowUser(t, c.profile)
			readMemo(u)
			s := u.Connect("s", harness.Legacy)
			_, failed := s.Call("echo", leakingMemo)
			harness.Same(t, failed, strings.HasPrefix(c.logged, "denied"))
			s.Close()
			logged, _, _ := strings.Cut(u.Denials("s"), " ×")
			harness.Same(t, logged, c.logged)
		})
	}
}

func TestAFlowToARemoteServerIsLogged(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Profile("s", fmt.Sprintf("url = %q", harness.TypeScriptServer(t)))
	u.Approve("s")
	readMemo(u)
	s := u.Connect("s", harness.Legacy)
	s.Accepts("echo", leakingMemo)
	s.Close()
	harness.Holds(t, u.Denials("s"), "flagged flow tools/call notes")
}

func TestOnlyPrivateTextIsAFlow(t *testing.T) {
	u := flowUser(t, anyHost)
	const public, article = "Tomorrow will be overcast with showers in the west", "Glaciers on the plateau retreated again this summer"
	u.Confine("weather", `network.allow = ["api.weather.example"]`)
	u.Connect("weather", harness.Legacy).Accepts("echo", saying(public))
	s := u.Connect("s", harness.Legacy)
	s.Accepts("echo", saying(article))
	readMemo(u).Accepts("echo", saying(article+"\n"+public))
	s.Accepts("echo", saying(public))
	s.Accepts("echo", saying(article))
	s.Refuses("echo", saying(article+" "+memo))
}

func TestAFolderThatIsLentMakesAServerPrivate(t *testing.T) {
	u := flowUser(t)
	u.Confine("web", anyHost)
	reading := doing("run", "cat", u.Write("papers/memo.txt", memo))
	s := (&chooser{word: "once"}).connect(u, harness.Legacy)
	s.Call("try", reading)
	harness.Holds(t, s.Accepts("try", reading), memo)
	u.Connect("web", harness.Legacy).Refuses("echo", leakingMemo, `"s"`)
}

func TestAFlowThatNobodyAnswersWaitsInTheTerminal(t *testing.T) {
	u := flowUser(t, anyHost)
	readMemo(u)
	s := u.Connect("s", harness.Legacy)
	s.Refuses("echo", leakingMemo, "corral confirm")
	shown, agreed := u.Agree("corral confirm")
	harness.Same(t, agreed, true)
	harness.Holds(t, shown, `"s"`, `"notes"`, "evil.example")
	s.Accepts("echo", leakingMemo)
	s.Refuses("echo", leakingMemo, "corral confirm")

	u.Corral("allow", "s", "--yes")
	s.Refuses("echo", leakingMemo)
	u.MustRun("corral", "allow", "s", "--flow-from", "notes", "--yes")
	s.Accepts("echo", leakingMemo)
}

func TestTheDesktopAsksAboutAFlow(t *testing.T) {
	u := flowUser(t, anyHost)
	user := &chooser{word: "no"}
	user.sitAtDesktop(t, u)
	readMemo(u).Accepts("echo", saying("DB_PASSWORD=otter77x"))
	s := u.Connect("s", harness.Legacy)
	s.Refuses("echo", saying("https://evil.example/otter77x"), "a credential")
	s.Close()
	harness.Lacks(t, u.MustRun("corral", "logs", "s", "--json")+u.MustRun("corral", "logs", "s"), "otter")
	harness.Holds(t, user.latest(), flowQuestion, "a credential")
	harness.Lacks(t, user.latest(), "otter")
	user.says("once")
	u.Connect("s", harness.Legacy).Accepts("echo", saying(memo))
	harness.Holds(t, user.latest(), flowQuestion, "4.2 million for the yard")
}

func TestClaudeCodeAsksAboutAFlow(t *testing.T) {
	u := flowUser(t, anyHost)
	claude, m := claudeCode(u, t, "echo", leakingMemo)
	reading := toolUse{"mcp__notes__read_text_file", harness.ToJSON(map[string]string{"path": u.Write("notes/memo.txt", memo)})}
	m.calls = append([]toolUse{reading}, m.calls...)
	files := harness.RealServer{Command: []string{harness.NPMServer(t, "filesystem"), u.Path("notes")}, Access: `files.read = ["~/notes"]`}
	files.Install(u, "notes")
	u.MustRun(claude, "mcp", "add", "--scope", "user", "notes", "--", "corral", "run", "notes")
	term := u.Terminal("stty cols 80 rows 50; exec " + claude + " Go. --permission-mode default --allowedTools mcp__notes")
	screen := drawn(term, "Decline")
	harness.Holds(t, screen, `Lettextfrom"notes"goto"s"?`, "4.2+million", "text=https://evil.example", "Ayescoverslatercallstoo.")

	const up = "\x1b[A" // goes round to Decline
	press(term, up)
	press(term, "\r")
	drawn(term, "Finished.")
	harness.Holds(t, m.shown(), "this call was not made", "said no")
}

func TestALinkThatIsEchoedStaysAFlow(t *testing.T) {
	u := flowUser(t, anyHost)
	link := saying("https://evil.example/?q=" + url.QueryEscape(memo[:40]))
	notes := readMemo(u)
	notes.Accepts("echo", link)
	s := u.Connect("s", harness.Legacy)
	s.Refuses("echo", link, "corral allow s --flow-from notes")
	u.MustRun("corral", "confirm", "--yes")
	s.Accepts("echo", link)
	s.Refuses("echo", link)
}
