// Package local runs one approved plan as a sandboxed process, from its start to
// its exit, and keeps that process within the approval and in step with the host.
//
// It carries the server's lines, and reads none of them.
package local

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"corral/launcher/audit"
	"corral/launcher/await"
	"corral/launcher/credential"
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
	"corral/launcher/ledger"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/sandbox"
	"corral/sandbox/hint"
)

const (
	// NotStarted is the exit status when corral could not start the command.
	NotStarted = 125
	// Dummy stands for a value that a trial start lacks.
	Dummy = "corral-trial-dummy"
)

// A Launch is all that is needed to start a server. It can be started more than once.
type Launch struct {
	Dirs state.Dirs
	Plan *plan.Plan
	// Lookup and Place are what the client gave corral.
	Lookup plan.Lookup
	Place  plan.Place
	Log    *audit.Log
	// Secrets has the real values that are known already, and gets the others.
	Secrets map[string]string
	// Command, unless nil, is run in place of the plan's own.
	Command []string
	// StillApproved, unless nil, is asked once the secrets are read, which can take minutes.
	StillApproved func() error
	// Outdated is called when the host has replaced a granted file, and must not wait. If it is nil, the server is halted.
	Outdated func()
	// User, unless nil, is asked before a connection is refused.
	User User
	// Terminal, unless nil, is asked about links where there is no User.
	Terminal LinkUser
}

// OpenLog starts a run's log, and warns on stderr if it cannot be written.
func OpenLog(dirs state.Dirs, name string) *audit.Log { return ledger.Open(dirs, name) }

// howAsked returns the way in which the user answers this launch's questions.
func (l Launch) howAsked() audit.How {
	if l.User != nil {
		return audit.InForm
	}
	return audit.AtTerminal
}

// Start takes the plan through its steps to a process.
// It asks the policy and follows the granted paths itself, even if its caller has: either may have changed since.
func (l Launch) Start() (*Server, error) {
	if _, err := l.Plan.Admit(); err != nil {
		return nil, err
	}
	access, err := l.Plan.Access(l.Dirs, l.Place)
	if err != nil {
		return nil, err
	}
	// After Access, which refuses a source that the server could have changed.
	secrets, err := l.readSecrets()
	if err != nil {
		return nil, err
	}
	if l.StillApproved != nil {
		if err := l.StillApproved(); err != nil {
			return nil, err
		}
	}
	s := &Server{launch: l, access: access, masker: credential.NewMasker(l.variables()), release: func() {}}
	// Before the policy, which takes its grants from the covered access.
	s.shield = raiseShield(l.Dirs, l.Plan.Name, access)
	if err := s.start(secrets); err != nil {
		s.shield.Close()
		s.release()
		return nil, err
	}
	s.followHost()
	s.exited = await.Go(func() { s.status = s.process.Wait() })
	return s, nil
}

func (s *Server) start(secrets credential.Secrets) error {
	l := s.launch
	policy, err := l.policy(s.access, secrets)
	if err != nil {
		return err
	}
	if l.Plan.Package != nil { // so that an update does not sweep it away under us
		release, err := l.Plan.Package.Hold()
		if err != nil {
			return err
		}
		s.release = release
	}

	l.Log.SetPackage(ledger.Package(l.Plan))
	l.Log.SetMask(func(text string) string { return credential.Hide(s.masker.Text(text)) })
	s.journal = denials.New(l.Log, l.Plan, s.access, policy.PrivateHome)
	if l.User != nil {
		policy.Network.Asker = &asker{user: l.User, suggest: s.journal.Suggest}
	}
	s.links = newLinks(s)
	defer close(s.links.started)
	policy.Opened = s.links.opened
	s.logStart(policy.Program)
	s.process, err = sandbox.Start(policy, l.Dirs.Scratch(), s.journal.Denied)
	if err != nil {
		if l.Plan.Package != nil {
			err = cmp.Or(l.Dirs.CheckExec(), err)
		}
		s.journal.Close()
		s.logExit(NotStarted, term.OneLine(err))
		return fmt.Errorf("profile %q: %w", l.Plan.Name, err)
	}
	s.ports.profile = l.Plan.Profile
	s.warnOfShutPorts()
	s.Pipe = jsonrpc.NewPipe(s.process.Stdin)
	if !s.process.Observed() {
		s.logUnobserved()
	}
	return nil
}

// policy returns the sandbox, in which each secret is only a stand-in.
func (l Launch) policy(access *plan.Access, secrets credential.Secrets) (sandbox.Policy, error) {
	lookup := l.Lookup.Over(secrets.StandIns())
	policy, err := l.Plan.Policy(l.Dirs, access, lookup)
	if err != nil {
		return policy, err
	}
	if len(secrets) > 0 {
		policy.Network.Intercepts = secrets.Intercepts()
		policy.Network.CAs = l.Plan.UserCAs()
	}
	if l.isTrial() {
		policy.Listen = nil
	}
	policy.Args = l.Command
	if l.Command == nil {
		policy.Args, err = l.Plan.Command(l.Dirs, lookup)
		if err != nil {
			return policy, err
		}
	}
	policy.Program = policy.Args[0]
	if name := secrets.HeldIn(slices.Concat(policy.Args, policy.Env)...); name != "" && l.Secrets[name] != Dummy {
		return policy, hint.Errorf("profile %q: the value of the secret %s is also in an argument or another variable of the server",
			l.Plan.Name, name).
			Hint("take it out there; ${%s} in the command gives the stand-in", name)
	}
	return policy, nil
}

// variables hold every credential that the server could come to print.
func (l Launch) variables() map[string]string {
	profile := l.Plan.Profile
	given := map[string]string{}
	maps.Copy(given, profile.Env.Set)
	for _, name := range slices.Concat(profile.Env.Pass, profile.Variables()) {
		given[name] = l.Lookup.Get(name)
	}
	for name := range profile.Secrets {
		given[name] = l.Secrets[name]
	}
	return given
}

// logStart names the program alone, since its arguments may hold a secret.
func (s *Server) logStart(program string) {
	log, action := s.launch.Log, "run"
	if s.launch.Command != nil {
		action = "exec"
	}
	log.Add(audit.Event{Event: audit.Start, Action: action, Target: program})
	if why := s.access.NoWorkspace; why != nil {
		log.Add(audit.Event{
			Event: audit.Denied, Kind: audit.File, Action: "workspace",
			Target: s.launch.Place.Workspace, Reason: term.OneLine(why),
		})
	}
}

func (s *Server) logUnobserved() {
	why := "a process above corral holds the kernel's one seccomp listener"
	if s.launch.Plan.Profile.Log.NoFiles {
		why = "log.files is false"
	}
	s.launch.Log.Add(audit.Event{
		Event: audit.Flagged, Kind: audit.File, Action: "observe",
		Reason: "file and syscall denials are not being observed, since " + why + "; every rule still holds",
	})
}

func (s *Server) logExit(status int, reason string) {
	s.launch.Log.Flush()
	s.launch.Log.Add(audit.Event{Event: audit.Exit, Status: &status, Reason: reason})
}

// LogDropped returns the relay's hook for a line that did not pass.
func LogDropped(log *audit.Log) func(from jsonrpc.Side, reason string) {
	return func(from jsonrpc.Side, reason string) {
		log.Add(audit.Event{
			Event: audit.Denied, Kind: audit.Message, Action: "relay",
			Target: "a message from the " + from.String(), Reason: reason,
		})
	}
}
