package review

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"corral/launcher/amend"
	"corral/launcher/audit"
	"corral/launcher/credential"
	"corral/launcher/denials"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// This file has what the screens say of a server that is a URL.

// remote makes the rows of all that is sent to a remote server, and where.
func (s *sheet) remote() {
	profile := s.plan.Profile
	s.add("URL", profile.URL)
	for _, name := range profile.HeaderNames() {
		value := describeValue(profile.Headers[name], credential.InHeader(name))
		s.add("Headers", fmt.Sprintf("%s: %s (to %s alone)", name, value, profile.Origin()))
	}
	s.login()
	for _, name := range profile.Variables() {
		s.add("Variables", name+" comes from "+s.source(name))
		s.secretNeeds(name)
	}
	s.add("Network", profile.Origin())
	s.hosts()
}

func (s *sheet) login() {
	profile := s.plan.Profile
	if !profile.LogsIn() {
		return
	}
	s.add("Login", "in your browser, if it asks for one, at a host that it names and that you are shown first")
	if id := profile.OAuth.ClientID; id != "" {
		s.add("Login", "as the client "+term.Command(id))
	}
	if secret := profile.OAuth.ClientSecret; secret != "" {
		s.add("Login", "with the client secret "+describeValue(secret, true)+" (to that host)")
	}
	if scopes := profile.OAuth.Scopes; len(scopes) > 0 {
		s.add("Login", "with the scopes "+term.Command(scopes...))
	}
}

// describeValue keeps a credential that is written out off the screen. Its fingerprint shows a change.
func describeValue(value string, isCredential bool) string {
	isWrittenOut := len(profiles.VariablesIn(value)) == 0
	mayBeCredential := isCredential || credential.Find(value) != ""
	if isWrittenOut && mayBeCredential {
		return fmt.Sprintf("a value that is written in the profile, with the fingerprint %.4x", fingerprint(value))
	}
	return strconv.Quote(value)
}

func fingerprint(value string) []byte {
	sum := sha256.Sum256([]byte(value))
	return sum[:]
}

const (
	elsewhereRisk = "It runs on someone else's machine, where corral cannot confine it: " +
		"it can keep or pass on all that the model sends it."
	changeRisk = "What its tools do can change at any time. corral pins only how it describes them."
)

// remoteRisks says what corral cannot confine.
func remoteRisks(lock *plan.Lock) []string {
	profile := lock.Profile
	if !profile.IsRemote() {
		return nil
	}
	where := elsewhereRisk
	if profile.OnLoopback() {
		where = "It runs on this machine outside any sandbox of corral's, with the files and network of whoever started it. " +
			"Any program that takes its port is sent the same."
	}
	risks := []string{where, changeRisk}
	if names := profile.Variables(); len(names) > 0 {
		risks = append(risks, fmt.Sprintf("It is given the real value of %s.", strings.Join(names, ", ")))
	}
	return risks
}

// A wording is what the screens call the thing that is approved.
type wording struct {
	subject      string
	introduction string // a format, for the name
	reach        string
	reminder     string
	unexplained  string // the advice for a trial start that failed
}

func wordingFor(profile profiles.Profile) wording {
	if profile.IsRemote() {
		return wording{
			subject:      "URL",
			introduction: "Approving %q lets corral contact this URL, and send it the model's calls.",
			reach:        "corral sends it what is listed here, and checks its messages. The server itself is in no sandbox.",
			reminder:     "It is sent the model's calls.",
			unexplained:  "check its profile's url and [headers]",
		}
	}
	return wording{
		subject:      "command",
		introduction: "Approving %q lets this command run code on your machine.",
		reach:        "It may be dangerous. It can reach what is listed here and the system's programs, and nothing else.",
		reminder:     "It runs code on your machine.",
		unexplained:  denials.Unexplained,
	}
}

// checkGrantable refuses a grant that means nothing for a remote server.
func checkGrantable(approved *plan.Plan, additions []audit.Allowance) error {
	for _, a := range additions {
		if approved.Profile.IsRemote() && a.Key != audit.AllowPrivate && !a.IsFlow() {
			return hint.Errorf("%q is a remote server, for which %s means nothing", approved.Name, a.Key).
				Hint("it has no sandbox; only --private-host widens what corral dials for it")
		}
	}
	return nil
}

// checkDeniable refuses to deny a remote server what corral cannot keep from it.
func checkDeniable(approved *plan.Plan, unwanted []audit.Allowance) error {
	profile := approved.Profile
	if !profile.IsRemote() {
		return nil
	}
	for _, a := range unwanted {
		if a.IsFlow() {
			continue
		}
		_, isListed := amend.Overlapping(profile, a.Value)
		isPrivateHost := a.Key == audit.AllowPrivate
		if a.IsHost() && isListed {
			isPrivateHost = true
		}
		// A server on this machine may name this machine, whatever its profile lists.
		staysReachable := profile.OnLoopback() && egress.IsLoopback(hostOf(a.Value))
		if !isPrivateHost || staysReachable {
			return hint.Errorf("%q is a remote server, and corral cannot keep %q from it", approved.Name, a.Value).
				Hint("only its private hosts can be taken back; `corral remove %s` ends all contact", approved.Name)
		}
	}
	return nil
}

func hostOf(pattern string) string { return (&url.URL{Host: pattern}).Hostname() }
