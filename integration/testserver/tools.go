package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

const anyArguments = `{"type":"object","additionalProperties":true}`

const builtIn = `{"name":"echo","description":"Returns its text.","inputSchema":` + anyArguments + `},` +
	`{"name":"try","description":"Does one act.","inputSchema":` + anyArguments + `},` +
	`{"name":"emit","description":"Writes raw output in place of an answer.","inputSchema":` + anyArguments + `},` +
	`{"name":"received","description":"Returns the lines that arrived.","inputSchema":{"type":"object"}}`

type arguments struct {
	Text   string
	Repeat int // how many times Text stands in an echo, or for $TEXT
	Delay  int // milliseconds before the answer

	Ask      json.RawMessage // the method and params of a request to the client, made Repeat times in turn
	Progress int             // how many times, at intervals of Delay, before the answer

	Result json.RawMessage // the whole of it, where $TEXT stands for the text

	Act  string
	Args []string

	Stdout string // $ID is the call's id
	Stderr string
	Exit   *int
}

func (s *server) call(m message) {
	a := arguments{Repeat: 1}
	_ = json.Unmarshal(m.Params.Arguments, &a) // other shapes are for corral to judge
	switch {
	case a.Ask != nil:
		s.ask(m, a, "")
	case a.Delay > 0:
		go s.runSlowly(m, a)
	default:
		s.run(m, a)
	}
}

func (s *server) runSlowly(m message, a arguments) {
	delay := time.Duration(a.Delay) * time.Millisecond
	time.Sleep(delay)
	for i := range a.Progress {
		s.send(`"method":"notifications/progress","params":{"progressToken":%s,"progress":%d}`, m.Params.Meta["progressToken"], i)
		time.Sleep(delay)
	}
	s.run(m, a)
}

func (s *server) run(m message, a arguments) {
	text := strings.Repeat(a.Text, a.Repeat)
	if a.Result != nil {
		s.answer(m, strings.ReplaceAll(membersOf(a.Result), "$TEXT", text))
		return
	}
	var err error
	switch m.Params.Name {
	case "try":
		text, err = try(a.Act, a.Args)
	case "received":
		s.mu.Lock()
		text = strings.Join(s.received, "")
		s.mu.Unlock()
	case "emit", "emit_typed": // the second is for a file of definitions to give a schema
		fill := strings.NewReplacer("$ID", string(m.ID), "$TEXT", text).Replace
		_, _ = os.Stderr.WriteString(fill(a.Stderr))
		s.write(fill(a.Stdout))
		if a.Exit != nil {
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
	if m.isModern() && m.Params.RequestState != nil {
		_ = json.Unmarshal(m.Params.RequestState, &told)
		told += string(m.Params.InputResponses) + "\n"
	}
	switch {
	case strings.Count(told, "\n") >= a.Repeat:
		s.answer(m, `"content":[{"type":"text","text":`+quote(told)+`}]`)
	case m.isModern():
		state := quote(" " + told) // never empty
		s.send(`"id":%s,"result":{"resultType":"input_required","inputRequests":{"k":%s},"requestState":%s}`, m.ID, a.Ask, state)
	default:
		id := fmt.Sprint(len(s.answers))
		s.answers[id] = func(line string) { s.ask(m, a, told+line) }
		s.send(`"id":%s,%s`, id, membersOf(a.Ask))
	}
}
