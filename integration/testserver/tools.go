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

	Act  string
	Args []string

	Stdout string // $ID is the call's id
	Stderr string
	Exit   *int
}

func (s *server) call(m message) {
	a := arguments{Repeat: 1}
	_ = json.Unmarshal(m.Params.Arguments, &a) // other shapes are for corral to judge
	if a.Delay > 0 {
		time.AfterFunc(time.Duration(a.Delay)*time.Millisecond, func() { s.run(m, a) })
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
