package guard

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"corral/launcher/ask"
	"corral/launcher/audit"
	"corral/launcher/mcp"
)

// choices are grants that only remember.
type choices map[audit.Allowance]ask.Choice

func (c choices) IsRefused(a audit.Allowance) bool { return c[a] == ask.No }

func (c choices) IsOpen(a audit.Allowance) bool { return c[a] == ask.NoChoice }

func (c choices) Settle(a audit.Allowance, choice ask.Choice) error {
	c[a] = choice
	return nil
}

func TestALateAnswerCountsAndGetsTheResult(t *testing.T) {
	const call = `{"name":"good",%s"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}`
	const answer = `"requestState":%q,"inputResponses":{"corral_access":{"action":"accept","content":{"answer":"always"}}},`
	const failure = `"isError":true,"content":[{"type":"text","text":"half done"}],"structuredContent":{}`
	want := audit.Allowance{Key: audit.AllowHost, Value: "api.example"}
	for _, endsFirst := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t)
			chosen := choices{}
			b.AskFor(chosen)
			b.request(1, mcp.CallTool, fmt.Sprintf(call, ""))
			b.respond(`"tools":[` + goodTool + "]")
			b.Ask(context.Background(), want) // returns when nobody has answered in time
			sent := len(b.toServer)
			if endsFirst {
				b.respond(failure)
				time.Sleep(2 * time.Hour)
			}

			state := regexp.MustCompile(parkedPrefix + `\w+`).FindString(b.toClient.String())
			repeat := fmt.Sprintf(call, fmt.Sprintf(answer, state))
			b.toClient.Reset()
			b.request(2, mcp.CallTool, repeat)
			if !endsFirst {
				b.respond(failure)
			}
			got := b.toClient.String()
			for _, part := range []string{`"id":2`, "half done", "they have allowed it"} {
				if !strings.Contains(got, part) {
					t.Errorf("the client got no %q, but %s", part, got)
				}
			}
			b.request(3, mcp.CallTool, repeat)
			if !chosen[want].Grants() || len(b.toServer) != sent || !strings.Contains(b.toClient.String(), "is spent") {
				t.Errorf("the choice is %q, the server last got %s, and the client %s", chosen[want], b.last().Bytes(), &b.toClient)
			}
		})
	}
}
