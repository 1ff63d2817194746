package jsonrpc

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// grace is how long a request waits for a proper response after a line that
// was meant for it did not pass.
const grace = time.Second

// drop deals with a line that does not pass, so that nobody waits for it.
func (r *Relay) drop(from Side, line []byte, why error) {
	s := sketchOf(line)
	if from == Server && isPrinted(line, s, why) {
		r.hooks.Noise(line)
		mayBeAnswer := s.isResponse && s.id != nil
		if !mayBeAnswer && !errors.Is(why, errCutOff) {
			return
		}
	}
	reason := ownWords(why)
	r.hooks.Dropped(from, reason)
	text := fmt.Sprintf("corral dropped a message from the %s: %s", from, reason)
	switch {
	case s.hasMethod && !s.isResponse:
		if s.id != nil {
			r.reject(from, s.id, text)
		}
	case answersNothing(from, line, s, why):
	case from == Client && !s.isResponse:
		r.reject(from, jsontext.Value("null"), text)
	default:
		r.suspect(from.Other(), s.id, text)
	}
}

// isPrinted reports whether a server's line is text for people, such as a banner, and no broken message.
func isPrinted(line []byte, s sketch, why error) bool {
	if errors.Is(why, errTooLong) {
		return false
	}
	looksLikeJSON := bytes.HasPrefix(bytes.TrimSpace(line), []byte("{"))
	looksLikeMessage := s.hasVersion || s.isResponse
	return !looksLikeJSON || !looksLikeMessage || errors.Is(why, errNoise)
}

// answersNothing reports whether a line is known to name no request.
func answersNothing(from Side, line []byte, s sketch, why error) bool {
	if s.id != nil {
		return false
	}
	if errors.Is(why, errNoise) && s.isResponse {
		return true
	}
	return from == Server && !errors.Is(why, errTooLong) && isWhole(line)
}

// ownWords leaves out the parser's words: they may quote the server, and this text can reach a model.
func ownWords(why error) string {
	if errors.Is(why, jsontext.ErrDuplicateName) {
		return "it has the same key twice"
	}
	if _, malformed := errors.AsType[*jsontext.SyntacticError](why); malformed {
		return "it is not valid JSON"
	}
	return why.Error()
}

// reject answers a request that could not be taken in.
func (r *Relay) reject(asker Side, id jsontext.Value, text string) {
	request := Message{From: asker, ID: id}
	r.write(asker, request.Error(CodeInvalid, text).line)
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
	r.Later(grace, func() {
		waiting := 0
		for _, other := range suspects {
			if other.doomed || r.isOpen(other) {
				waiting++
			}
		}
		switch {
		case !r.isOpen(x):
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
