package launcher

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/recall"
)

// A listing is one list so far, over its pages.
type listing struct {
	request *jsonrpc.Message // for the first page
	first   *jsonrpc.Message
	entries []jsontext.Value
	size    int
	next    string // the key of the cursor that goes on from here
}

// learn sees each response of the running server's, before the guard does.
func (s *session) learn(response *jsonrpc.Message, forClient bool) {
	request := response.Request
	if s.run == nil || request.From != jsonrpc.Client {
		return
	}
	s.run.answered = true
	if forClient {
		s.history.noteAnswer(request, response)
		s.history.noteTasks(response)
	}
	if mcp.IsCall(request) {
		s.armIdle()
	}
	if list, isList := mcp.ListOf(request); isList {
		s.learnPage(list, response, forClient)
	} else if isRecallable(request) {
		s.store(request, response)
	}
}

// learnPage puts a list together. A cursor means nothing to another run, so a list is stored as one page.
func (s *session) learnPage(list mcp.List, page *jsonrpc.Message, forClient bool) {
	const mostEntries = 100_000
	request, l := page.Request, s.run.pages[list]
	delete(s.run.pages, list)
	if mcp.IsPlainListing(request) {
		l = &listing{request: request, first: page}
	} else if l == nil || l.next != jsonrpc.Key(mcp.Cursor(request)) || page.Failed {
		return
	}
	next := mcp.NextCursor(page.Body)
	if page == l.first && next == nil {
		s.learnList(list, request, page, forClient)
		return
	}
	entries, isArray := jsonrpc.Elements(list.Entries(page.Body), mostEntries)
	l.entries = append(l.entries, entries...)
	l.size += len(page.Bytes())
	switch {
	case !isArray, l.size > recall.MaxAnswer:
		return
	case next != nil:
		l.next = jsonrpc.Key(next)
		s.run.pages[list] = l
	default:
		whole := l.first.WithBody(mcp.AsLastPage(list.WithEntries(l.first.Body, l.entries)))
		s.learnList(list, l.request, whole, forClient)
	}
}

// learnList stores a whole list, and tells the client if it is not the one that it has.
func (s *session) learnList(list mcp.List, request, whole *jsonrpc.Message, forClient bool) {
	s.store(request, whole)
	told, has := s.history.told[list]
	if forClient {
		s.history.noteTold(request, whole)
	} else if has && told.digest != digestOf(list, whole) {
		delete(s.history.told, list)
		s.guard.Announce(list)
	}
}

// store keeps a response for later sessions, if it is what a new run would say too.
func (s *session) store(request, response *jsonrpc.Message) {
	r := s.run
	client, known := s.history.clientOf(request)
	if !known || r.called || r.objected || mcp.IsMalformedClient(request) {
		return
	}
	book := r.launch.Book
	// A legacy server refuses the modern hello, each with an error of its own choice.
	refusesEra := request.Method == mcp.Discover && !mcp.IsInternalError(response)
	lasting := !response.Failed || mcp.IsUnknownMethod(response) || refusesEra
	if !lasting || r.Reveals(response.Bytes()) {
		book.Forget(client, request.Method)
		return
	}
	// Changed tools and prompts are for the pins. These two a client would take as they come.
	mustBeSteady := mcp.IsHello(request) || request.Method == mcp.Resources.Method()
	if old := book.Answer(client, request.Method); old != nil && mustBeSteady && !recall.Same(old, response) {
		s.noteUnprompted("its answer to " + request.Method + " differs from run to run")
	}
	book.Note(client, request.Method, response)
}

// unlearn follows an objection of the guard's. The server may be mended by the next
// session, and a client that is offered no tool would never wake it to find out.
func (s *session) unlearn() {
	s.launch.Book.ForgetAnswers()
	if s.run != nil {
		s.run.objected = true
		s.run.launch.Book.ForgetAnswers()
	}
}

// watchConduct notes what a server does that nobody has asked for.
func (s *session) watchConduct(m *jsonrpc.Message) {
	r := s.run
	if r == nil || m.Method == "" {
		return
	}
	if m.Method == mcp.ListRoots {
		r.askedRoots = true
		r.launch.Book.NoteAsksRoots()
		return
	}
	if r.called || m.Method == mcp.Ping || m.Method == mcp.Acknowledged {
		return
	}
	aboutList := false
	for _, list := range mcp.Lists() {
		if m.Method != list.Changed() {
			continue
		}
		aboutList = true
		if told, has := s.history.told[list]; has && s.phase == ready {
			client, _ := s.history.clientOf(told.request)
			r.launch.Book.Forget(client, list.Method()) // until it is listed again
		}
	}
	if !aboutList && !s.hasPrompted(m) {
		s.noteUnprompted("it sends messages of its own accord")
	}
}

// hasPrompted reports whether the client has given the server cause for a message.
func (s *session) hasPrompted(m *jsonrpc.Message) bool {
	_, forwarded := s.relay.Outstanding(jsonrpc.Client)
	// The answer to roots/list gets no response, so servers log what they made of it.
	aboutRoots := s.run.askedRoots && mcp.IsRoutineLog(m)
	return forwarded > 0 || aboutRoots || s.holdsState()
}

func (s *session) noteUnprompted(how string) {
	if s.run.launch.Book.NoteUnprompted(how) {
		s.log.Add(audit.Event{Event: audit.Start, Action: "launch", Reason: "from now on it starts with its client, since " + how})
	}
}
