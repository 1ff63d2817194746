// Package remote makes one approved plan with a URL into a server for a session, and keeps it within the approval.
//
// A request goes down through package stream, which speaks the transport, then through package
// login, which adds a token, then through client.go, which adds the headers and checks where it leads.
//
// It starts no sandbox, and reads no message.
package remote

import (
	"context"
	"net/http"

	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/plan"
	"corral/launcher/remote/login"
	"corral/launcher/remote/stream"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/egress"
)

// A Launch is all that is needed to reach a remote server. It can be started more than once.
type Launch struct {
	Dirs state.Dirs
	Plan *plan.Plan
	// Lookup is what the client gave corral.
	Lookup plan.Lookup
	Log    *audit.Log
	// Secrets has the values that are known already, and gets the others.
	Secrets map[string]string
	// StillApproved, unless nil, is asked once the secrets are read, which can take minutes.
	StillApproved func() error
	// User, unless nil, is asked when the server wants a login.
	User User
}

// Start contacts nobody: the first message does.
func (l Launch) Start() (*Server, error) {
	var user login.User
	if l.User != nil {
		user = sessionUser{user: l.User, dirs: l.Dirs}
	}
	way, err := l.open(user, true)
	if err != nil {
		return nil, err
	}
	s := &Server{launch: l, way: way}
	s.Conn = stream.Open(&http.Client{Transport: gate{s}}, l.Plan.Name, way.endpoint)
	s.Unfit = l.logUnfit
	l.Log.Add(audit.Event{Event: audit.Start, Action: "connect", Target: l.Plan.Title()})
	return s, nil
}

// LogIn has a user who is at a terminal log in, whether or not there is a token.
func (l Launch) LogIn(ctx context.Context, user login.User) error {
	if !l.Plan.Profile.LogsIn() {
		return errOwnAuthorization(l.Plan.Name)
	}
	way, err := l.open(user, false)
	if err != nil {
		return err
	}
	defer way.close()
	return way.login.Now(ctx)
}

// A way is what lies under the transport.
type way struct {
	http.RoundTripper // the login if there is one, or else checked
	*credentials
	checked *Checked
	bans    []egress.Ban // that checked was made with
}

func (l Launch) open(user login.User, inSession bool) (*way, error) {
	if _, err := l.Plan.Admit(); err != nil {
		return nil, err
	}
	// It refuses a source of a secret that any server could read.
	if _, err := l.Plan.Access(l.Dirs, plan.Place{}); err != nil {
		return nil, err
	}
	given, err := l.readCredentials()
	if err != nil {
		return nil, err
	}
	if l.StillApproved != nil {
		if err := l.StillApproved(); err != nil {
			return nil, err
		}
	}
	rules, err := l.Plan.Network()
	if err != nil {
		return nil, err
	}
	rules.CAs = l.Plan.UserCAs()
	profile := l.Plan.Profile
	checked := NewChecked(given.endpoint, given.headers, rules, l.logDenial)
	w := &way{RoundTripper: checked, credentials: given, checked: checked, bans: rules.Bans}
	if profile.LogsIn() {
		w.login, err = login.New(login.Config{
			Name: l.Plan.Name, URL: given.endpoint.String(), Dirs: l.Dirs, Client: &http.Client{Transport: checked},
			ClientID: profile.OAuth.ClientID, ClientSecret: given.clientSecret, Scopes: profile.OAuth.Scopes,
			User: user, InSession: inSession, Port: profiles.LoginPort,
		})
		if err != nil {
			return nil, err
		}
		w.RoundTripper = w.login
	}
	l.Log.SetMask(given.hide)
	return w, nil
}

func (w *way) close() {
	if w.login != nil {
		w.login.Close()
	}
	w.checked.CloseIdleConnections()
}

func (l Launch) logUnfit(tool, why string) {
	l.Log.Add(audit.Event{Event: audit.Denied, Kind: audit.Message, Action: "list", Target: "the tool " + tool, Reason: why})
}

func (l Launch) logDenial(d egress.Denial) {
	l.Log.Add(denials.Event(sandbox.Denial{
		Kind: audit.Network, Action: d.Action, Target: d.Target, Reason: d.Reason, Fix: d.Fix, Private: d.Private,
	}))
}
