package integration

import (
	"os"
	"testing"

	"corral/integration/harness"
	auditlog "corral/launcher/audit"
)

const webProfile = ".config/corral/profiles/web.toml"

func TestAFlowIsAllowedShownAndDenied(t *testing.T) {
	t.Parallel()
	for _, head := range []string{"command = [\"testserver\"]\n", onLoopback(t, newHosted(t))} {
		u := harness.NewUser(t)
		u.Confine("notes")
		u.Profile("web", head+"\n# mine\nflows.ask_from = [\"notes\"]\n")
		harness.Holds(t, u.MustRun("corral", "approve", "web", "--yes"), `text from "notes" passes only if you agree`)

		for source, why := range map[string]string{"web": "its own source", "nots": "no server", "../x": "not a valid server name"} {
			harness.Holds(t, u.Corral("allow", "web", "--flow-from", source, "--yes").String(), why)
			harness.Holds(t, u.Corral("deny", "web", "--flow-from", source).String(), why)
		}
		harness.Holds(t, u.Corral("allow", "web", "--flow-from", "notes").String(), "exit code 1")
		harness.Lacks(t, u.Read(webProfile), "allow_from")

		screen := u.MustRun("corral", "allow", "web", "--flow-from", "notes", "--yes")
		harness.Holds(t, screen, `Any text that "notes" returned may go to "web" without a question`, "can be sent that text now")
		harness.Holds(t, u.Read(webProfile), "# mine", `allow_from = ["notes"]`)
		harness.Lacks(t, u.Read(webProfile), "ask_from")
		harness.Lacks(t, u.Read(".config/corral/profiles/notes.toml"), "flows")
		harness.Holds(t, u.MustRun("corral", "show", "web"), "is approved", `text from "notes" passes without a question`)
		harness.Holds(t, u.MustRun("corral", "show", "web", "--json"), `"allow_from"`)
		harness.Holds(t, u.MustRun("corral", "logs", "web", "--json"),
			`{"key":"flows.ask_from","value":"notes"}`, `"added":[{"key":"flows.allow_from","value":"notes"}]`)
		harness.Holds(t, u.MustRun("corral", "allow", "web", "--flow-from", "notes", "--yes"), "nothing to add")

		harness.Holds(t, u.MustRun("corral", "deny", "web", "--flow-from", "notes"), `text from "notes" is refused`)
		harness.Holds(t, u.Read(webProfile), `never = ["flow:notes"]`)
		harness.Lacks(t, u.Read(webProfile), "allow_from")
		u.MustRun("corral", "allow", "web", "--flow-from", "notes", "--yes")
		harness.Lacks(t, u.Read(webProfile), "never")
	}
}

func TestAllowingAFlowRestartsNothing(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("notes")
	u.Confine("web")
	s := u.Connect("web", harness.Legacy)
	s.Accepts("try", doing("write", "/tmp/mark"))
	u.MustRun("corral", "allow", "web", "--flow-from", "notes", "--yes")
	s.Accepts("try", doing("read", "/tmp/mark")) // a new sandbox has a new /tmp
}

func TestLoggedFlowsAreShownAndOffered(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("notes")
	u.Confine("web")
	log := auditlog.Open(u.Path(".local/state/corral/logs"), "web", func(err error) { t.Error(err) })
	for _, source := range []string{"notes", "gone"} {
		log.Add(auditlog.Event{
			Event: auditlog.Denied, Kind: auditlog.Flow, Action: "tools/call", Target: source, Tool: "fetch", Reason: "nobody answered",
			Allow: auditlog.Allowance{Key: auditlog.AllowFlow, Value: source},
		})
	}
	log.Add(auditlog.Event{Event: auditlog.Flagged, Kind: auditlog.Flow, Action: "tools/call", Target: "mail", Tool: "fetch"})
	log.Add(auditlog.Event{Event: auditlog.Flagged, Kind: auditlog.Flow, Action: auditlog.Keep, Reason: "no room"})
	log.Close()
	harness.Holds(t, u.MustRun("corral", "logs", "web", "--denied"),
		"blocked  tools/call  with text from notes  during fetch", "nobody answered", "to allow: corral allow web --flow-from notes",
		"flagged  tools/call  with text from mail", "fingerprints not kept", "no room")

	harness.Holds(t, u.Corral("allow", "web", "--yes").String(), "exit code 1")
	unanswered := u.Terminal("corral allow web")
	harness.Holds(t, unanswered.Answer(""), `Any text that "notes" returned may go to "web"`)
	harness.Holds(t, unanswered.Rest(), "nothing to add")
	_, succeeded := u.Agree("corral allow web")
	harness.Same(t, succeeded, true)
	harness.Holds(t, u.Read(webProfile), `allow_from = ["notes"]`)
	harness.Holds(t, u.MustRun("corral", "logs", "web", "--denied"), "allowed since")
}

func TestRemovingASourceEndsItsFlows(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("notes")
	folder := u.Mkdir("out")
	u.Confine("web", `files.write = ["~/out"]`, `flows.allow_from = ["later", "notes"]`)

	harness.NoError(t, os.Remove(folder)) // so that web cannot start
	harness.Holds(t, u.MustRun("corral", "remove", "notes"), `Took "notes" out of flows.allow_from of "web"`)
	u.Mkdir("out")
	shown := u.MustRun("corral", "show", "web")
	harness.Holds(t, shown, "is approved", `text from "later"`)
	harness.Lacks(t, shown, `"notes"`)

	u.Profile("later", "command = [\"testserver\"]\n")
	harness.Holds(t, u.MustRun("corral", "approve", "later", "--yes"), `Any text that "later" returned may go to "web"`)
}

func TestAnExportCarriesFlows(t *testing.T) {
	t.Parallel()
	vetter := harness.NewUser(t)
	vetter.Confine("web", `never = ["flow:bank"]`, `flows = { allow_from = ["notes"], ask_from = ["mail"] }`)
	user := harness.NewUser(t)
	imports(user, true, exportOf(vetter, "web"), `text from "notes" passes without`, `text from "mail" passes only`)
	harness.Holds(t, user.Read(webProfile), `allow_from = ["notes"]`, `ask_from = ["mail"]`, `"flow:bank"`)

	user.MustRun("corral", "deny", "web", "--flow-from", "notes") // though there is no such server
	harness.Lacks(t, user.Read(webProfile), "allow_from")
}

func TestAMisspeltSourceIsPointedOut(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("notes")
	u.Profile("web", "command = ['testserver']\nflows.ask_from = ['notes', 'nots']")
	screen := u.MustRun("corral", "approve", "web", "--yes")
	harness.Holds(t, screen, `flows.ask_from names "nots"`)
	harness.Lacks(t, screen, `flows.ask_from names "notes"`)
}
