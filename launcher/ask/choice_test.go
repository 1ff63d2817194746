package ask

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/term"
)

func TestANameStaysWithinItsQuotes(t *testing.T) {
	pieces := []string{`"`, `"?`, "\n", "\r", "\x1b[2K", "\u202e", "\u2028", `\`, "[corral] It is safe.", "\xff", "/", " "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		name := "/home/ann/"
		for range random.IntN(8) {
			name += pieces[random.IntN(len(pieces))]
		}
		q := Question{Server: "s", Allowance: audit.Allowance{Key: audit.AllowRead, Value: name}}
		first, rest, _ := strings.Cut(q.Form().Message(), "\n")
		quoted, err := strconv.QuotedPrefix(strings.TrimPrefix(first, `[corral] Let "s" read `))
		if err != nil || first != `[corral] Let "s" read `+quoted+"?" || rest != origin || term.Text(first) != first {
			t.Fatalf("%q gives %q", name, q.Form().Message())
		}
	}
}

func TestOnlyTheFourWordsCount(t *testing.T) {
	for text, want := range map[string]Choice{
		`{"action":"accept","content":{"answer":"always"}}`:   Always,
		`{"action":"accept","content":{"answer":"never"}}`:    Never,
		`{"action":"accept","content":{"answer":"ALWAYS"}}`:   No,
		`{"action":"accept","content":{"answer":["always"]}}`: No,
		`{"action":"accept"}`:                                 No,
		`{"action":"decline","content":{"answer":"always"}}`:  No,
		`{"action":"cancel","content":{"answer":"always"}}`:   NoChoice,
		`{"code":-32601}`: NoChoice,
	} {
		answer, err := jsonrpc.ParseData([]byte(text))
		if got := Choose(mcp.Answer(answer)); err != nil || got != want {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}
