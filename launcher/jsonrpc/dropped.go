package jsonrpc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// grace is how long a request waits for a proper response after a line that
// was meant for it did not pass.
const grace = time.Second

// A sketch is what can be made out of a line that did not parse.
type sketch struct {
	id                       jsontext.Value
	rpc, request, isResponse bool
}

// skim reads top-level members for as long as it can, and tolerates anything.
func skim(line []byte) (s sketch) {
	line = line[max(bytes.IndexByte(line, '{'), 0):]
	d := jsontext.NewDecoder(bytes.NewBuffer(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, err := d.ReadToken(); err == nil && d.PeekKind() == '"'; {
		var token jsontext.Token
		if token, err = d.ReadToken(); err != nil {
			break
		}
		name := strings.ToLower(token.String())
		s.rpc = s.rpc || name == "jsonrpc"
		s.request = s.request || name == "method"
		s.isResponse = s.isResponse || name == "result" || name == "error"
		var value jsontext.Value
		if value, err = d.ReadValue(); name == "id" && s.id == nil && len(value) <= maxID && (value.Kind() == '"' || value.Kind() == '0') {
			s.id = value.Clone()
		}
	}
	// Some SDKs write the id last, after the part that is too long or broken.
	if tail := line[max(len(line)-maxID, 0):]; s.id == nil && s.isResponse && bytes.Contains(tail, []byte(`"id"`)) {
		if found := regexp.MustCompile(`"id"\s*:\s*(\d+|"[^"\\]*")\s*}\s*$`).FindSubmatch(tail); found != nil {
			s.id, s.rpc = found[1], true
		}
	}
	return s
}

// drop deals with a line that does not pass, so that nobody waits for it.
func (r *Relay) drop(from Side, line []byte, why error) {
	s := skim(line)
	looksLikeJSON := bytes.HasPrefix(bytes.TrimSpace(line), []byte("{"))
	broken := looksLikeJSON && !errors.Is(why, errNoise)
	if from == Server && !errors.Is(why, errTooLong) && (!broken || !s.rpc && !s.isResponse) {
		r.hooks.Noise(line)
		if !errors.Is(why, errCutOff) && (!s.isResponse || s.id == nil) {
			return
		}
	}
	// The parser's own words may quote the server, and this text can reach a model.
	if syntax := new(jsontext.SyntacticError); errors.Is(why, jsontext.ErrDuplicateName) {
		why = errors.New("it has the same key twice")
	} else if errors.As(why, &syntax) {
		why = errors.New("it is not valid JSON")
	}
	r.hooks.Dropped(from, why.Error())
	text := fmt.Sprintf("corral dropped a message from the %s: %v", from, why)
	switch {
	case s.request && !s.isResponse:
		if s.id != nil {
			r.write(from, (&Message{From: from, ID: s.id}).Error(CodeInvalid, text).line)
		}
	case errors.Is(why, errNoise) && s.isResponse && s.id == nil:
	case s.id == nil && from == Server && !errors.Is(why, errTooLong) && isWhole(line): // it names no request, so it answers none
	case from == Client && !s.isResponse:
		r.write(from, (&Message{ID: jsontext.Value("null")}).Error(CodeInvalid, text).line)
	default:
		r.suspect(from.Other(), s.id, text)
	}
}

// suspect fails the request that a dropped response was meant for, unless it is answered soon.
// With a nil id that is whichever of the open requests is left when the others have their answers.
func (r *Relay) suspect(asker Side, id jsontext.Value, text string) {
	var suspects []*exchange
	for _, x := range r.open[asker] {
		switch {
		case !x.forwarded, x.doomed:
		case id == nil && x.sent.Method != Subscribe:
			x.lost++
			suspects = append(suspects, x)
		case id != nil && alike(id, x.sent.ID):
			x.doomed = true
			r.Later(grace, func() { r.fail(x, text) })
		}
	}
	for _, x := range suspects {
		if x.lost == 1 {
			r.failIfLeft(x, suspects, text)
		}
	}
}

// failIfLeft fails x once no more of its fellow suspects wait than responses were lost.
func (r *Relay) failIfLeft(x *exchange, suspects []*exchange, text string) {
	isOpen := func(x *exchange) bool { return r.open[x.sent.From][Key(x.sent.ID)] == x }
	r.Later(grace, func() {
		waiting := 0
		for _, other := range suspects {
			if other.doomed || isOpen(other) {
				waiting++
			}
		}
		switch {
		case !isOpen(x):
		case waiting <= x.lost:
			x.doomed = true
			r.fail(x, text)
		default:
			r.failIfLeft(x, suspects, text)
		}
	})
}

// alike reports whether some SDK would take two ids for the same.
func alike(a, b jsontext.Value) bool {
	number := func(id jsontext.Value) string {
		text := strings.TrimSpace(strings.TrimPrefix(Key(id), `"`))
		if n, err := strconv.ParseInt(text, 0, 64); err == nil || text == "" {
			return strconv.FormatInt(n, 10)
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatInt(int64(f), 10)
		}
		return text
	}
	return number(a) == number(b)
}

func isWhole(line []byte) bool {
	return jsontext.Value(line).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
