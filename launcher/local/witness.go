package local

import (
	"corral/launcher/credential"
	"corral/launcher/denials"
)

// These methods make a Server the guard's witness.

// Stale says why no call may reach the server any more, or returns "".
func (s *Server) Stale() string {
	if why := s.shield.Stale(); why != "" {
		return "the call was not made, and the server is stopped: " + why + ". Ask the user to restart the server in their client"
	}
	return ""
}

// Watch ties what the sandbox refuses from now on to a call. End returns the notes for its result.
func (s *Server) Watch(tool string) (end func(*denials.Call) []string) {
	s.process.Stir()
	span := s.journal.Begin(tool)
	return func(call *denials.Call) (notes []string) {
		if call == nil {
			s.journal.Abandon(span)
			return nil
		}
		if news := s.News(); news != "" {
			notes = append(notes, news)
		}
		s.process.Flush(call.Failed)
		s.journal.CheckArguments(span, *call, s.process)
		return append(notes, s.journal.End(span, *call)...)
	}
}

// Tool names the calls in flight.
func (s *Server) Tool() string { return s.journal.Tool() }

// CheckRoot logs a folder that the client offers, if the server cannot reach it.
func (s *Server) CheckRoot(path string) { s.journal.CheckRoot(path) }

// Masker knows the credentials that the server was given.
func (s *Server) Masker() *credential.Masker { return s.masker }
