package guard

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/launcher/state"
	"corral/profiles"
)

// A bench is a guard whose client and server the test plays, one message at a time.
type bench struct {
	*Guard
	toClient strings.Builder
	toServer []*jsonrpc.Message
}

func (b *bench) Send(line []byte) (int64, bool) {
	m, err := jsonrpc.Parse(jsonrpc.Client, line)
	b.toServer = append(b.toServer, m)
	return 0, err == nil
}

func (b *bench) Consumed() int64 { return 0 }
func (b *bench) CloseInput()     {}

func newBench(t *testing.T) *bench {
	dirs := state.Dirs{State: t.TempDir()}
	if err := pins.Pin(dirs, "s", []pins.Definition{pins.Read(pins.Tool, []byte(goodTool))}, nil); err != nil {
		t.Fatal(err)
	}
	b := &bench{Guard: New("s", profiles.Profile{}, dirs, audit.Open(os.DevNull, "s", func(error) {}))}
	b.Relay = jsonrpc.New(&b.toClient, jsonrpc.Hooks{Message: b.Inspect, Skim: func([]byte) string { return "" }})
	b.Relay.Attach(b)
	return b
}

func (b *bench) request(id int, method, params string) {
	b.Relay.ReadClient(strings.NewReader(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)))
}

func (b *bench) last() *jsonrpc.Message { return b.toServer[len(b.toServer)-1] }

func (b *bench) respond(members string) {
	b.Relay.FromServer([]byte(strings.Replace(result(members), "$ID", string(b.last().ID), 1)), nil)
}

func TestAnotherRunIsListedAgain(t *testing.T) {
	b := newBench(t)
	b.request(1, "tools/list", "{}")
	b.respond(`"tools":[` + goodTool + "]")
	b.request(2, mcp.CallTool, `{"name":"good"}`)
	if b.last().Method != mcp.CallTool {
		t.Fatalf("the server got %s", b.last().Bytes())
	}
	b.respond(`"content":[]`)

	b.Relay.Do(func() { b.Attach(absent{}) })
	b.request(3, mcp.CallTool, `{"name":"good"}`)
	b.respond(`"tools":[` + evilTool + "]")
	if b.last().Method != "tools/list" || !strings.Contains(b.toClient.String(), "corral approve s") {
		t.Errorf("the server got %s, and the client %s", b.last().Bytes(), &b.toClient)
	}
}

func TestAnnounceInBothEras(t *testing.T) {
	legacy := newBench(t)
	legacy.request(1, mcp.Initialize, "{}")
	legacy.respond(`"capabilities":{"tools":{}}`)
	modern := newBench(t)
	modern.request(1, mcp.Subscribe, `{"notifications":{"toolsListChanged":true}}`)
	for _, b := range []*bench{legacy, modern} {
		b.Relay.Do(func() { b.Announce("tools", "prompts") })
		got := b.toClient.String()
		if strings.Count(got, mcp.Tools.Changed()) != 1 || strings.Contains(got, mcp.Prompts.Changed()) {
			t.Errorf("the client got %s", got)
		}
	}
}
