package mcp

import (
	"fmt"
	"strings"
	"testing"

	"corral/launcher/jsonrpc"
)

const (
	capabilities = `{"sampling":{},"elicitation":{}}`
	legacyHello  = `{"protocolVersion":"2025-11-25","clientInfo":{"name":"c"},"capabilities":` + capabilities + `}`
	modernMeta   = `"_meta":{"progressToken":7,"` + namespace + `protocolVersion":"2026-07-28","` +
		namespace + `clientInfo":{"name":"c"},"` + namespace + `clientCapabilities":` + capabilities + `}`
)

func request(t *testing.T, method, params string) *jsonrpc.Message {
	t.Helper()
	m, err := jsonrpc.Parse(jsonrpc.Client, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestClientInBothEras(t *testing.T) {
	for version, m := range map[string]*jsonrpc.Message{
		"2025-11-25": request(t, Initialize, legacyHello),
		"2026-07-28": request(t, CallTool, "{"+modernMeta+"}"),
	} {
		client, said := ClientOf(WithoutOffers(m, OfferSampling))
		if !said || client.Version != version || client.Name != "c" || string(client.Capabilities.JSON()) != `{"elicitation":{}}` {
			t.Errorf("%s: the client is %+v", version, client)
		}
		if WithoutOffers(m, OfferApps) != m {
			t.Errorf("%s: a request is rewritten for nothing", version)
		}
		var session Session
		session.NoteRequest(m, OfferSampling)
		if !session.ShowsForms(m) {
			t.Errorf("%s: it shows no forms", version)
		}
		if own := string(session.OwnParams().JSON()); strings.Contains(own, "sampling") || strings.Contains(own, "progressToken") {
			t.Errorf("%s: corral's own params are %s", version, own)
		}
	}
	if _, said := ClientOf(request(t, CallTool, legacyHello)); said {
		t.Error("a legacy call says who the client is")
	}
}

func TestAnswerToAListInBothEras(t *testing.T) {
	for params, want := range map[string]string{
		"{}":                   `{"resourceTemplates":[]}`,
		"{" + modernMeta + "}": `{"resourceTemplates":[],"resultType":"complete","ttlMs":0,"cacheScope":"private"}`,
	} {
		m := request(t, "resources/templates/list", params)
		list, _ := ListOf(m)
		if got := string(list.Answer(m, nil).Body.JSON()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNoteKeepsTheServersBytes(t *testing.T) {
	const block = `{ "type":"text", "text":"\u0061" }`
	response := request(t, CallTool, "{}").Result(object([]byte(`{"content":[` + block + `],"n":1.0}`)))
	want := `{"content":[` + block + `,{"type":"text","text":"hello"}],"n":1.0}`
	if got := string(WithNote(response, "hello").Body.JSON()); got != want {
		t.Errorf("got %s", got)
	}
}
