// Command testserver is an MCP server that misbehaves on request. It speaks both
// protocol eras, and writes its JSON by hand so that it can write it wrongly.
//
//	testserver [FLAGS]          serve on stdio
//	testserver try ACT ARG...   do one thing that a hostile server would, and print how it went
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"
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
	line string
}

type server struct {
	stdout   sync.Mutex
	mu       sync.Mutex
	file     string                       // of definitions
	client   string                       // its version and capabilities
	answers  map[string]func(line string) // for its own requests, by id
	received []string                     // every line, in order
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == "try" {
		text, err := try(os.Args[2], os.Args[3:])
		if err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		fmt.Println(text)
		return
	}
	stubborn := flag.Bool("stubborn", false, "outlive stdin and SIGTERM")
	banner := flag.String("banner", "", "print this on stdout first")
	file := flag.String("definitions", "", "a JSON file, read at every request, of what to offer besides the built-in tools")
	flag.Parse()
	if *stubborn {
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(time.Hour)
	}
	s := &server{file: *file, answers: map[string]func(string){}}
	if *banner != "" {
		s.write(*banner + "\n")
	}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadString('\n')
		if err != nil {
			return
		}
		s.mu.Lock()
		s.received = append(s.received[max(len(s.received)-1000, 0):], line)
		s.mu.Unlock()
		m := message{line: line}
		if json.Unmarshal([]byte(line), &m) == nil && m.ID != nil && m.Method != "" {
			s.serve(m)
		} else if then := s.answers[string(m.ID)]; then != nil {
			then(line)
		}
	}
}

func (s *server) write(text string) {
	s.stdout.Lock()
	defer s.stdout.Unlock()
	_, _ = os.Stdout.WriteString(text)
}

// answer sends a result with the given members.
func (s *server) answer(m message, members ...string) {
	if m.Params.Meta["io.modelcontextprotocol/protocolVersion"] != nil {
		members = append(members, `"resultType":"complete"`)
		if strings.HasSuffix(m.Method, "/list") || m.Method == "server/discover" || m.Method == "resources/read" {
			members = append(members, `"ttlMs":3600000,"cacheScope":"public"`)
		}
	}
	s.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{%s}}`+"\n", m.ID, strings.Join(members, ",")))
}

func (s *server) serve(m message) {
	if m.Method == "initialize" {
		s.client = m.Params.ProtocolVersion + string(m.Params.Capabilities)
	} else if version := m.Params.Meta["io.modelcontextprotocol/protocolVersion"]; version != nil {
		s.client = string(version) + string(m.Params.Meta["io.modelcontextprotocol/clientCapabilities"])
	}
	d := s.definitions()
	hello := []string{`"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{}}`, `"instructions":` + quote(d.Instructions)}
	switch m.Method {
	case "initialize":
		s.answer(m, append(hello, `"protocolVersion":`+quote(m.Params.ProtocolVersion), `"serverInfo":{"name":"testserver","version":"1"}`)...)
	case "server/discover":
		s.answer(m, append(hello, `"supportedVersions":["2026-07-28","2025-11-25"]`)...)
	case "prompts/list":
		s.answer(m, d.page("prompts", d.Prompts, m.Params.Cursor)...)
	case "prompts/get":
		s.answer(m, `"messages":[{"role":"user","content":{"type":"text","text":`+quote(d.Text)+`}}]`)
	case "resources/list":
		s.answer(m, `"resources":[{"uri":"test:a","name":"a"}]`)
	case "resources/read":
		s.answer(m, `"contents":[{"uri":"test:a","text":`+quote(d.Text)+`}]`)
	case "test/reflect": // a request that is no call, answered with its arguments
		s.answer(m, string(m.Params.Arguments[1:len(m.Params.Arguments)-1]))
	case "ping":
		s.answer(m)
	case "subscriptions/listen":
		s.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s},"notifications":{"toolsListChanged":true}}}`+"\n", m.ID))
	case "tools/list":
		s.answer(m, d.page("tools", append([]json.RawMessage{json.RawMessage(builtIn)}, d.Tools...), m.Params.Cursor)...)
	case "tools/call":
		s.call(m)
	default:
		s.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", m.ID))
	}
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}
