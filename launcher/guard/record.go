package guard

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/relay"
	"corral/launcher/secret"
)

// The most that the log keeps of one value, and of all together.
const (
	argumentValue, argumentTotal = 256, 4 << 10
	resultValue, resultTotal     = 64 << 10, 256 << 10
)

// record logs a call that has ended: with a response, or with nil if it was cancelled.
func (g *Guard) record(r *request, response *relay.Message) {
	if !isCall(r.asked) || r.suspended && response != nil {
		return // the last round of a call speaks for all
	}
	e := audit.Event{Event: audit.Call, Action: r.asked.Method, Target: subject(r.asked), Verdict: "allowed", Duration: float64(time.Since(r.began).Microseconds()) / 1000}
	switch {
	case response == nil:
		e.Verdict = "cancelled"
	case r.refusal != "":
		e.Verdict, e.Reason = "refused", r.refusal
	case r.flagged:
		e.Verdict = "flagged"
	case r.round.confirmed:
		e.Verdict = "confirmed"
	}
	results := g.Profile.Log.Results
	g.Log.AddSoon(func() audit.Event {
		e.Arguments = g.summary(r.asked.Body.Get("arguments"), argumentValue, argumentTotal)
		if response != nil {
			if e.Size, e.Error = len(response.Bytes()), failed(response); results {
				e.Result = g.summary(response.Body.JSON(), resultValue, resultTotal)
			}
		}
		return e
	})
}

// summary returns JSON with credentials masked, and whatever is too large as its length and hash.
func (g *Guard) summary(value jsontext.Value, maxValue, maxTotal int) jsontext.Value {
	if value == nil {
		return nil
	}
	cut := func(text []byte) string { return fmt.Sprintf("[%d bytes, sha256 %x]", len(text), sha256.Sum256(text)) }
	var out bytes.Buffer
	d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true))
	e := jsontext.NewEncoder(&out, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	key, hidden := "", math.MaxInt // all that lies deeper is a credential
	for token, err := d.ReadToken(); err == nil; token, err = d.ReadToken() {
		kind, index := d.StackIndex(d.StackDepth())
		isKey := kind == '{' && index%2 == 1
		if d.StackDepth() <= hidden && token.Kind() != '{' && token.Kind() != '[' {
			hidden = math.MaxInt
		}
		switch text := token.String(); {
		case token.Kind() != '"' && token.Kind() != '0':
			if secret.Named(key) && (token.Kind() == '{' || token.Kind() == '[') {
				hidden = min(hidden, d.StackDepth()-1)
			}
		case !isKey && (secret.Named(key) || d.StackDepth() > hidden):
			token = jsontext.String("[masked]")
		case len(text) > maxValue:
			token = jsontext.String(cut([]byte(text)))
		case token.Kind() == '"':
			if isKey {
				key = text
			}
			token = jsontext.String(secret.Hide(g.Masker.Text(text)))
		}
		if e.WriteToken(token) != nil || e.OutputOffset() > int64(maxTotal) || d.StackDepth() > 64 {
			return relay.Quote(cut(value))
		}
	}
	return bytes.TrimSpace(out.Bytes())
}
