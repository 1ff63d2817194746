package ask

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/state"
)

func send(arguments string) Call {
	return Call{Server: "mail", Name: "send", Arguments: arguments, Why: "you asked"}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expire(t *testing.T, path string) {
	t.Helper()
	past := time.Now().Add(-Lifetime - time.Minute)
	must(t, os.Chtimes(path, past, past))
}

func TestIDNamesOneExactCall(t *testing.T) {
	call := send(`{"a":9007199254740993,"b":"x"}`)
	if send(`{ "b": "\u0078", "a": 9007199254740993 }`).ID() != call.ID() {
		t.Error("the layout matters")
	}
	for _, other := range []Call{
		send(`{"a":9007199254740992,"b":"x"}`),
		{Server: "chat", Name: call.Name, Arguments: call.Arguments},
		{Server: call.Server, Name: "delete", Arguments: call.Arguments},
	} {
		if other.ID() == call.ID() {
			t.Errorf("%+v has the same id", other)
		}
	}
}

func TestPermissionIsForOneCallOnce(t *testing.T) {
	dirs := state.Dirs{State: t.TempDir()}
	call := send(`{"to":"ann"}`)
	if call.Allow(dirs) == nil {
		t.Error("a call that does not wait can be allowed")
	}
	must(t, call.Leave(dirs))
	if call.Spend(dirs) {
		t.Error("waiting is a permission")
	}
	must(t, Waiting(dirs)[0].Allow(dirs))
	if len(Waiting(dirs)) > 0 {
		t.Error("it still waits")
	}
	if send(`{"to":"bob"}`).Spend(dirs) {
		t.Error("another call may pass")
	}
	if !call.Spend(dirs) {
		t.Error("it may not pass")
	}
	if call.Spend(dirs) {
		t.Error("it may pass twice")
	}
}

func TestCallsAndPermissionsExpire(t *testing.T) {
	dirs := state.Dirs{State: t.TempDir()}
	call := send("{}")
	must(t, call.Leave(dirs))
	must(t, call.Allow(dirs))
	expire(t, call.path(dirs, allowedFile))
	if call.Spend(dirs) {
		t.Error("an old permission counts")
	}
	must(t, call.Leave(dirs))
	expire(t, call.path(dirs, waitingFile))
	if len(Waiting(dirs)) > 0 {
		t.Error("an old call waits")
	}
	if left, _ := os.ReadDir(folder(dirs)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestOldestCallMakesRoom(t *testing.T) {
	dirs := state.Dirs{State: t.TempDir()}
	for i := range maxWaiting + 1 {
		must(t, send(fmt.Sprint(i)).Leave(dirs))
	}
	waiting := Waiting(dirs)
	if len(waiting) != maxWaiting || waiting[0].Arguments != fmt.Sprint(maxWaiting) || waiting[maxWaiting-1].Arguments != "1" {
		t.Errorf("these wait: %v", waiting)
	}
}

func TestFormShowsEveryArgumentAsText(t *testing.T) {
	long := strings.Repeat("0123456789", 20)
	form, fits := send(`{"body":"` + long + `","to":"a\nto: b\u001b"}`).Form()
	const heading = "[corral] Let the server \"mail\" run send?\nYou are asked because you asked.\n"
	if want := heading + "\nbody: " + long + "\nto: a\n  | to: b<U+001B>"; !fits || form.Message() != want {
		t.Fatalf("the message is %q", form.Message())
	}
	var schema struct {
		Properties map[string]struct{ Description string }
		Required   []string
	}
	must(t, json.Unmarshal(form.Params().Get("requestedSchema"), &schema))
	shown := ""
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		shown += schema.Properties[name].Description
	}
	if shown != long+"a↵to: b<U+001B>With the arguments above." || !slices.Equal(schema.Required, []string{allowBox}) {
		t.Errorf("the fields show %q, and %v is required", shown, schema.Required)
	}
}

func TestFormIsNeverCutShort(t *testing.T) {
	full := strings.Repeat("x", fieldWidth*maxFields)
	if _, fits := send(`{"a":"` + full + `"}`).Form(); !fits {
		t.Error("a full form does not fit")
	}
	if _, fits := send(`{"a":"` + full + `","b":1}`).Form(); fits {
		t.Error("one field more fits")
	}
}

func TestOnlyATickAllows(t *testing.T) {
	for text, want := range map[string]Decision{
		`{"action":"accept","content":{"allow":true}}`:              Allowed,
		`{"action":"accept","content":{"allow":"true"}}`:            Refused,
		`{"action":"accept","content":{"allow":false,"a000":true}}`: Refused,
		`{"action":"accept"}`:                                       Refused,
		`{"action":"decline","content":{"allow":true}}`:             Refused,
		`{"action":"cancel","content":{"allow":true}}`:              Unanswered,
		`{"code":-32601}`: Unanswered,
	} {
		members, err := jsonrpc.ParseObject([]byte(text))
		must(t, err)
		if got := Decide(mcp.Answer(members)); got != want {
			t.Errorf("%s is decided as %d", text, got)
		}
	}
}
