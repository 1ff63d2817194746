package remote

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"corral/launcher/audit"
	"corral/launcher/credential"
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
	"corral/launcher/plan"
	"corral/launcher/remote/login"
	"corral/launcher/remote/stream"
	"corral/launcher/scan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// failedStatus stands for an exit status, where the server could not be greeted or corral ended the connection.
const failedStatus = 1

// A Server is one connection to a remote server. Its methods are those of start.Server.
type Server struct {
	*stream.Conn

	launch Launch
	way    *way
	halted atomic.Pointer[error]

	mu    sync.Mutex
	tools []string // of the calls in flight
}

// A gate lets nothing out once the server is halted, not even the request that ends its session.
type gate struct{ server *Server }

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	if why := g.server.Halted(); why != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, why
	}
	return g.server.way.RoundTrip(request)
}

// Receive passes on the server's messages. It has no diagnostics.
func (s *Server) Receive(message jsonrpc.LineFunc, _ *term.Diagnostics) (silent, done <-chan struct{}) {
	s.Conn.Receive(message)
	return s.Done(), s.Done()
}

// Quote returns something that the server sent in place of a message, as it is shown on stderr.
func (s *Server) Quote(line []byte) string { return scan.Marked(s.Masker().Text(string(line))) }

// Masker knows the credentials that the server is sent.
func (s *Server) Masker() *credential.Masker { return s.way.Masker() }

// Reveals reports whether a line holds a credential.
func (s *Server) Reveals(line []byte) bool { return s.way.reveals(line) }

// Watch only keeps the tool's name: what the server does for a call cannot be seen from here.
func (s *Server) Watch(tool string) (end func(*denials.Call) ([]string, []audit.Allowance)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = append(s.tools, tool)
	return func(*denials.Call) ([]string, []audit.Allowance) {
		s.mu.Lock()
		defer s.mu.Unlock()
		i := slices.Index(s.tools, tool)
		s.tools = slices.Delete(s.tools, i, i+1)
		return nil, nil
	}
}

// Tool names the calls in flight.
func (s *Server) Tool() string {
	const most = 5
	s.mu.Lock()
	defer s.mu.Unlock()
	names := slices.Compact(slices.Sorted(slices.Values(s.tools)))
	return strings.Join(names[:min(len(names), most)], " or ")
}

// CheckRoot has nothing to log: a remote server is granted no folder.
func (s *Server) CheckRoot(string) {}

// Listens is false: the server holds no port of corral's.
func (s *Server) Listens() bool { return false }

// Outdated is "": the server sees none of the host's files.
func (s *Server) Outdated() string { return "" }

// Follow ends the connection if a later approval, or nil for none, takes anything away.
func (s *Server) Follow(next *plan.Plan) {
	why := s.launch.Plan.Ends(next)
	if why == nil {
		why = s.checkPolicy(next)
	}
	if why != nil && s.halted.CompareAndSwap(nil, &why) {
		s.Close()
	}
}

// checkPolicy returns why the administrator's policy, as it is now, ends this connection. The next one has the new bans.
func (s *Server) checkPolicy(next *plan.Plan) error {
	rules, err := next.Admit()
	if err != nil {
		return err
	}
	if !slices.Equal(rules.Bans(), s.way.bans) {
		return errors.New(rules.Rule("never.hosts") + " has changed")
	}
	return nil
}

// Halted returns why corral ended the connection, or nil.
func (s *Server) Halted() error {
	if why := s.halted.Load(); why != nil {
		return *why
	}
	return nil
}

// Failure returns why the server could not be greeted, or nil.
func (s *Server) Failure() error {
	err := s.Err()
	switch {
	case err == nil, hint.Of(err) != "":
		return err
	case errors.Is(err, stream.ErrRefused):
		return hint.For(err).Hint("check the values in its profile's [headers]")
	}
	return hint.For(err).Hint("check its URL, and that the server is up")
}

// Exited closes when the connection has ended.
func (s *Server) Exited() <-chan struct{} { return s.Done() }

// Stop ends the connection, and returns once the server has been told.
func (s *Server) Stop(unix.Signal) {
	s.Close()
	<-s.Done()
}

// Finish logs the end of a connection that has ended.
func (s *Server) Finish(reason string) (status int, blocked string) {
	halted, failure := s.Halted(), s.Failure()
	// The user may still be in the browser. That login has a time limit of its own, and the next run gets its token.
	awaitsLogin := halted == nil && errors.Is(failure, login.ErrNeeded)
	if !awaitsLogin {
		s.way.close()
	}
	switch {
	case halted != nil:
		status = failedStatus
		reason = "corral stopped it: " + halted.Error()
		s.launch.Log.Add(audit.Event{Event: audit.Flagged, Kind: audit.Network, Action: "stop", Reason: reason})
	case failure != nil:
		status = failedStatus
		reason = term.OneLine(failure)
	}
	s.launch.Log.Flush()
	s.launch.Log.Add(audit.Event{Event: audit.Exit, Status: &status, Reason: reason})
	return status, ""
}

// MayAcceptOther reports whether a server that failed a greeting so may accept that of another protocol version.
func MayAcceptOther(err error) bool {
	status, isStatus := errors.AsType[stream.StatusError](err)
	blamesRequest := isStatus && status.Code < http.StatusInternalServerError && !errors.Is(err, stream.ErrRefused)
	return blamesRequest || errors.Is(err, stream.ErrMalformed)
}
