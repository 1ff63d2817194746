package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

const builtIn = `{"name":"echo","description":"Returns its text.","inputSchema":{"type":"object"}},` +
	`{"name":"try","description":"Does one act.","inputSchema":{"type":"object"}},` +
	`{"name":"emit","description":"Writes raw output in place of an answer.","inputSchema":{"type":"object"}},` +
	`{"name":"received","description":"Returns the lines that arrived.","inputSchema":{"type":"object"}}`

type arguments struct {
	Text   string
	Repeat int // how many times Text stands in an echo, or for $TEXT
	Delay  int // milliseconds before the answer

	Ask      json.RawMessage // the method and params of a request to the client, made Repeat times in turn
	Progress int             // how many times, at intervals of Delay, before the answer

	Act  string
	Args []string

	Stdout string // $ID is the call's id
	Stderr string
	Exit   *int
}

func (s *server) call(m message) {
	a := arguments{Repeat: 1}
	_ = json.Unmarshal(m.Params.Arguments, &a) // other shapes are for corral to judge
	if a.Ask != nil {
		s.ask(m, a, "")
	} else if a.Delay > 0 {
		time.AfterFunc(time.Duration(a.Delay)*time.Millisecond, func() {
			for i := range a.Progress {
				s.write(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d}}`+"\n", m.Params.Meta["progressToken"], i))
				time.Sleep(time.Duration(a.Delay) * time.Millisecond)
			}
			s.run(m, a)
		})
	} else {
		s.run(m, a)
	}
}

func (s *server) run(m message, a arguments) {
	text := strings.Repeat(a.Text, a.Repeat)
	var err error
	switch m.Params.Name {
	case "try":
		text, err = try(a.Act, a.Args)
	case "received":
		s.mu.Lock()
		text = strings.Join(s.received, "")
		s.mu.Unlock()
	case "emit":
		fill := strings.NewReplacer("$ID", string(m.ID), "$TEXT", text).Replace
		_, _ = os.Stderr.WriteString(fill(a.Stderr))
		if s.write(fill(a.Stdout)); a.Exit != nil {
			os.Exit(*a.Exit)
		}
		return
	}
	if err != nil {
		text = err.Error()
	}
	s.answer(m, `"content":[{"type":"text","text":`+quote(text)+`}]`, fmt.Sprintf(`"isError":%t`, err != nil))
}

// ask asks in the way of the call's era, and answers the call with all that it was told.
func (s *server) ask(m message, a arguments, told string) {
	modern := m.Params.Meta["io.modelcontextprotocol/protocolVersion"] != nil
	if modern && m.Params.RequestState != nil {
		_ = json.Unmarshal(m.Params.RequestState, &told)
		told += string(m.Params.InputResponses) + "\n"
	}
	switch {
	case strings.Count(told, "\n") >= a.Repeat:
		s.answer(m, `"content":[{"type":"text","text":`+quote(told)+`}]`)
	case modern:
		s.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"resultType":"input_required","inputRequests":{"k":%s},"requestState":%s}}`+"\n", m.ID, a.Ask, quote(" "+told)))
	default:
		id := fmt.Sprint(len(s.answers))
		s.answers[id] = func(line string) { s.ask(m, a, told+line) }
		s.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s`+"\n", id, a.Ask[1:]))
	}
}
