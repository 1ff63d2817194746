package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
)

const (
	metaPrefix = "io.modelcontextprotocol/"
	keptLines  = 1000
)

type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name                         string
		Arguments                    json.RawMessage
		ProtocolVersion              string
		Cursor                       *string
		InputResponses, RequestState json.RawMessage
		Capabilities                 json.RawMessage
		Meta                         map[string]json.RawMessage `json:"_meta"`
	}
}

// isModern reports whether a request is of the era in which each one names its version.
func (m message) isModern() bool { return m.Params.Meta[metaPrefix+"protocolVersion"] != nil }

func (m message) isCacheable() bool {
	return strings.HasSuffix(m.Method, "/list") || m.Method == "server/discover" || m.Method == "resources/read"
}

type server struct {
	file    string                       // of definitions
	client  string                       // its version and capabilities
	answers map[string]func(line string) // for the server's own requests, by id

	stdout sync.Mutex

	mu       sync.Mutex
	received []string // the latest lines, in order
}

func (s *server) receive(line string) {
	s.mu.Lock()
	s.received = append(s.received, line)
	if len(s.received) > keptLines {
		s.received = s.received[1:]
	}
	s.mu.Unlock()

	var m message
	err := json.Unmarshal([]byte(line), &m)
	isRequest := err == nil && m.ID != nil && m.Method != ""
	if isRequest {
		s.serve(m)
	} else if then := s.answers[string(m.ID)]; then != nil {
		then(line)
	}
}

func (s *server) write(text string) {
	s.stdout.Lock()
	defer s.stdout.Unlock()
	_, _ = os.Stdout.WriteString(text)
}

// send writes one message, given its members after "jsonrpc".
func (s *server) send(format string, args ...any) {
	s.write(fmt.Sprintf(`{"jsonrpc":"2.0",`+format+"}\n", args...))
}

// answer sends a result with the given members.
func (s *server) answer(m message, members ...string) {
	if m.isModern() {
		members = append(members, `"resultType":"complete"`)
		if m.isCacheable() {
			members = append(members, `"ttlMs":3600000,"cacheScope":"public"`)
		}
	}
	s.send(`"id":%s,"result":{%s}`, m.ID, strings.Join(members, ","))
}

func (s *server) serve(m message) {
	if m.Method == "initialize" {
		s.client = m.Params.ProtocolVersion + string(m.Params.Capabilities)
	} else if m.isModern() {
		s.client = string(m.Params.Meta[metaPrefix+"protocolVersion"]) + string(m.Params.Meta[metaPrefix+"clientCapabilities"])
	}
	d := s.definitions()
	const capabilities = `"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{}}`
	instructions := `"instructions":` + quote(d.Instructions)
	switch m.Method {
	case "initialize":
		version := `"protocolVersion":` + quote(m.Params.ProtocolVersion)
		s.answer(m, capabilities, instructions, version, `"serverInfo":{"name":"testserver","version":"1"}`)
	case "server/discover":
		s.answer(m, capabilities, instructions, `"supportedVersions":["2026-07-28","2025-11-25"]`)
	case "prompts/list":
		s.answer(m, d.page("prompts", d.Prompts, m.Params.Cursor)...)
	case "prompts/get":
		s.answer(m, `"messages":[{"role":"user","content":{"type":"text","text":`+quote(d.Text)+`}}]`)
	case "resources/list":
		s.answer(m, `"resources":[{"uri":"test:a","name":"a"}]`)
	case "resources/read":
		s.answer(m, `"contents":[{"uri":"test:a","text":`+quote(d.Text)+`}]`)
	case "test/reflect", "tasks/get", "tasks/result": // requests that are no calls, answered with their arguments
		s.answer(m, membersOf(m.Params.Arguments))
	case "ping":
		s.answer(m)
	case "subscriptions/listen":
		params := fmt.Sprintf(`{"_meta":{"%ssubscriptionId":%s},"notifications":{"toolsListChanged":true}}`, metaPrefix, m.ID)
		s.send(`"method":"notifications/subscriptions/acknowledged","params":%s`, params)
	case "tools/list":
		tools := append([]json.RawMessage{json.RawMessage(builtIn)}, d.Tools...)
		s.answer(m, d.page("tools", tools, m.Params.Cursor)...)
	case "tools/call":
		s.call(m)
	default:
		s.send(`"id":%s,"error":{"code":-32601,"message":"no such method"}`, m.ID)
	}
}

// membersOf returns an object's text without its braces.
func membersOf(object json.RawMessage) string {
	return strings.TrimSuffix(strings.TrimPrefix(string(object), "{"), "}")
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}
