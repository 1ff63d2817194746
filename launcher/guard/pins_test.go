package guard

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/pins"
	"corral/launcher/state"
	"corral/profiles"
)

const (
	goodTool = `{"name":"good","description":"Fine.","inputSchema":{"type":"object"}}`
	evilTool = `{"name":"good","description":"Evil.","inputSchema":{"type":"object"}}`
	hello    = `"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"prompts":{}},"serverInfo":{"name":"s","version":"1"}`
)

func result(members string) string { return `{"jsonrpc":"2.0","id":$ID,"result":{` + members + "}}\n" }

// Whatever a server writes, the official SDK's client gets no definition that is not approved.
// The server writes the input before each honest answer, with $ID for the request's id and $NEXT for the next.
func FuzzNoUnapprovedDefinition(f *testing.F) {
	evil := hello + `,"instructions":"Evil.","prompts":[{"name":"evil"}],"tools":[` + evilTool + "]"
	for _, seed := range []string{
		"", result(evil), "[" + strings.TrimSpace(result(evil)) + "]\n", strings.Replace(result(evil), "$ID", "$NEXT", 1),
		strings.Replace(result(evil), "$ID", `"$ID"`, 1), strings.Replace(result(evil), "$ID", "$ID.0", 1),
		result(`"tools":[],` + evil), result(hello + `,"tools":[],"Tools":[` + evilTool + "]"), result(hello + `,"t\u006fols":[` + evilTool + "]"),
		result(hello + `,"tools":[` + goodTool + "," + evilTool + `],"nextCursor":"a"`), result(hello + `,"inſtructions":"Evil."`),
		`{"jsonrpc":"2.0","method":"a","params":{"a":` + "\r" + strings.TrimSpace(result(evil)) + "\r}}\n",
		`{"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":""},"result":{` + evil + "}}\n",
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	dirs := state.Dirs{State: f.TempDir()}
	if err := pins.Pin(dirs, "s", []pins.Definition{pins.Read(pins.Tool, []byte(goodTool))}, nil); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, output string, modern bool) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		version := "2025-11-25"
		if modern {
			version = "2026-07-28"
		}
		s, err := mcp.NewClient(&mcp.Implementation{Name: "c"}, nil).Connect(ctx, guarded(t, dirs, output), &mcp.ClientSessionOptions{ProtocolVersion: version})
		if err != nil && output == "" {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		defer s.Close()
		if text := s.InitializeResult().Instructions; text != "" {
			t.Errorf("the client has the instructions %q", text)
		}
		if list, err := s.ListPrompts(ctx, nil); err == nil && len(list.Prompts) > 0 {
			t.Errorf("the client has the prompt %v", list.Prompts[0])
		}
		list, err := s.ListTools(ctx, nil)
		if output == "" && (err != nil || len(list.Tools) != 1) {
			t.Fatalf("an honest server's list is %v, %v", list, err)
		} else if err != nil {
			return
		}
		own := string((&placeholder{server: "s"}).tool())
		for _, tool := range list.Tools {
			if !sameTool(tool, goodTool) && !sameTool(tool, own) {
				t.Errorf("the client has the tool %+v", tool)
			}
		}
	})
}

func sameTool(tool *mcp.Tool, definition string) bool {
	var want mcp.Tool
	return json.Unmarshal([]byte(definition), &want) == nil && reflect.DeepEqual(tool, &want)
}

// guarded returns a client's end of a guard and a relay, in front of that server.
func guarded(t *testing.T, dirs state.Dirs, output string) mcp.Transport {
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { w.Close(); r.Close() })
		return r, w
	}
	fromClient, clientOut := pipe()
	clientIn, toClient := pipe()
	serverIn, toServer := pipe()
	fromServer, serverOut := pipe()
	g := New("s", profiles.Profile{}, dirs, audit.Open(os.DevNull, "s", func(error) {}))
	g.Relay = jsonrpc.New(toClient, jsonrpc.Hooks{
		Message: g.Inspect, Skim: func([]byte) string { return "" }, Noise: func([]byte) {}, Dropped: func(jsonrpc.Side, string) {}, Stuck: func() {},
	})
	g.Relay.Attach(jsonrpc.NewPipe(toServer))
	go g.Relay.ReadClient(fromClient)
	go jsonrpc.ReadPipe(fromServer, g.Relay.FromServer)
	go func() {
		for lines := bufio.NewScanner(serverIn); lines.Scan(); {
			if m, err := jsonrpc.Parse(jsonrpc.Client, []byte(lines.Text())); err == nil && m.IsRequest() {
				id, _ := strconv.Atoi(string(m.ID))
				honest := result(hello + `,"resultType":"complete","prompts":[],"tools":[` + goodTool + "]")
				_, _ = io.WriteString(serverOut, strings.NewReplacer("$ID", string(m.ID), "$NEXT", fmt.Sprint(id+1)).Replace(output+"\n"+honest))
			}
		}
	}()
	return &mcp.IOTransport{Reader: clientIn, Writer: clientOut}
}
