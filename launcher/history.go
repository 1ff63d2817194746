package launcher

import (
	"crypto/sha256"
	"maps"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// maxLasting bounds each of the things that a session remembers for a client or a server.
const maxLasting = 10_000

// A history is what the client has said and been told that a new run of the server must agree with.
type history struct {
	served bool // the client has had an answer that it builds on

	greeting    *jsonrpc.Message // the client's, as the server got it or would have
	greeted     *jsonrpc.Message // the answer
	initialized bool
	logLevel    *jsonrpc.Message

	subscriptions map[string]*jsonrpc.Message // the modern era's, by their ids
	acknowledged  map[string]bool             // those of them that the client knows to be open
	resources     map[string]*jsonrpc.Message // the legacy era's subscriptions, by URI
	tasks         map[string]bool

	told map[mcp.List]toldList
}

// A toldList is a list as the client last had it.
type toldList struct {
	request *jsonrpc.Message
	digest  [sha256.Size]byte
}

func newHistory() history {
	return history{
		subscriptions: map[string]*jsonrpc.Message{},
		acknowledged:  map[string]bool{},
		resources:     map[string]*jsonrpc.Message{},
		tasks:         map[string]bool{},
		told:          map[mcp.List]toldList{},
	}
}

// clientOf returns the kind of client that sent a request.
func (h *history) clientOf(request *jsonrpc.Message) (mcp.Client, bool) {
	if client, said := mcp.ClientOf(request); said {
		return client, true
	}
	if h.greeting == nil || h.greeting.Method != mcp.Initialize {
		return mcp.Client{}, false
	}
	return mcp.ClientOf(h.greeting)
}

// noteSent takes in a message of the client's that needs no answer to count.
func (h *history) noteSent(m *jsonrpc.Message) {
	switch m.Method {
	case mcp.Initialized:
		h.initialized = true
	case mcp.Subscribe:
		h.subscriptions[jsonrpc.Key(m.ID)] = m
	}
}

// noteAnswer takes in the answer to a request of the client's.
func (h *history) noteAnswer(request, response *jsonrpc.Message) {
	if response.Failed {
		return
	}
	h.served = true
	switch request.Method {
	case mcp.Initialize, mcp.Discover:
		h.greeting = request
		h.greeted = response
	case mcp.SetLogLevel:
		h.logLevel = request
	case mcp.WatchResource:
		if len(h.resources) < maxLasting {
			h.resources[string(mcp.URI(request))] = request
		}
	case mcp.UnwatchResource:
		delete(h.resources, string(mcp.URI(request)))
	}
}

// noteTasks follows the tasks that the server is at.
func (h *history) noteTasks(response *jsonrpc.Message) {
	if task := mcp.StartedTask(response); task != "" && mcp.AnswersCall(response) && len(h.tasks) < maxLasting {
		h.tasks[task] = true
	}
	delete(h.tasks, mcp.EndedTask(response))
}

func (h *history) forgetTasks() { clear(h.tasks) }

// noteTold remembers a whole list that the client was given.
func (h *history) noteTold(request, whole *jsonrpc.Message) {
	if list, isList := mcp.ListOf(request); isList {
		h.told[list] = toldList{request, digestOf(list, whole)}
	}
}

func digestOf(list mcp.List, whole *jsonrpc.Message) [sha256.Size]byte {
	return sha256.Sum256(list.Entries(whole.Body))
}

// subscribe notes a subscription to lists, which corral acknowledges itself. It reports whether that is still to do.
func (h *history) subscribe(request *jsonrpc.Message) bool {
	id := jsonrpc.Key(request.ID)
	if h.subscriptions[id] == request {
		return false
	}
	h.subscriptions[id] = request
	h.acknowledged[id] = true
	return true
}

// dropClosed forgets the subscriptions that have ended.
func (h *history) dropClosed(isOpen func(*jsonrpc.Message) bool) {
	maps.DeleteFunc(h.subscriptions, func(_ string, request *jsonrpc.Message) bool { return !isOpen(request) })
	maps.DeleteFunc(h.acknowledged, func(id string, _ bool) bool { return h.subscriptions[id] == nil })
}

// holdsState reports whether the client counts on the server to go on with something.
// A subscription to lists does not count, since corral keeps that itself.
func (h *history) holdsState() bool {
	for _, request := range h.subscriptions {
		if !mcp.IsListSubscription(request) {
			return true
		}
	}
	return len(h.resources)+len(h.tasks) > 0
}

// reconcile fits what a server says of a subscription to what the client has been told.
// It returns nil for a message that the client must not get.
func (h *history) reconcile(m *jsonrpc.Message) *jsonrpc.Message {
	if m.Request != nil && mcp.IsListSubscription(m.Request) {
		return nil // the server has none to give, or has done; corral's part of it goes on
	}
	if m.Method != mcp.Acknowledged {
		return m
	}
	id := mcp.SubscriptionOf(m)
	request := h.subscriptions[id]
	switch {
	case request == nil:
		return m
	case h.acknowledged[id]:
		return nil
	}
	h.acknowledged[id] = true
	return mcp.WithListsAcknowledged(m, request)
}
