package schema

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A value is decoded JSON: an object, a list, a text, an unread, a bool, an int64, a uint64, a float64 or nil.
type value = any

// The library prints the value in each of its errors, also in those that it drops. These types print as nothing.
type (
	object map[string]value
	list   []value
	text   string
	// An unread is the key of a long string in its decoder. To the library it is a string like any other.
	unread string
)

func (object) String() string { return "" }
func (list) String() string   { return "" }
func (text) String() string   { return "" }

// longString is the size from which a string is decoded only if a keyword needs its text.
const longString = 512

// maxValues bounds the memory of a check, since two bytes of JSON can become a map.
const maxValues = 1_000_000

// A decoder reads JSON that is known to be valid, as all of a message and of a definition is.
// So it can leap over a string, where a library would check each byte again.
type decoder struct {
	rest   []byte
	long   map[unread]jsontext.Value
	values int // so far
}

func decode(raw jsontext.Value) (value, *decoder) {
	d := &decoder{rest: raw}
	return d.value(), d
}

// gaveUp reports whether there were too many values, so that only the first were decoded.
func (d *decoder) gaveUp() bool { return d.values > maxValues }

// leaves takes the bracket that closes an object or a list, if that is next.
func (d *decoder) leaves(bracket byte) bool {
	if d.peek() != bracket {
		return d.gaveUp()
	}
	d.take(1)
	return true
}

// peek skips to the next value or closing bracket, and returns its first byte.
func (d *decoder) peek() byte {
	for len(d.rest) > 0 {
		switch d.rest[0] {
		case ' ', '\t', '\r', '\n', ',', ':':
			d.rest = d.rest[1:]
		default:
			return d.rest[0]
		}
	}
	return 0
}

func (d *decoder) take(n int) []byte {
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) value() value {
	d.values++
	switch d.peek() {
	case '{':
		members := object{}
		d.take(1)
		for !d.leaves('}') {
			name := jsonrpc.Unquote(d.quoted())
			members[name] = d.value()
		}
		return members
	case '[':
		items := list{}
		d.take(1)
		for !d.leaves(']') {
			items = append(items, d.value())
		}
		return items
	case '"':
		return d.string()
	}
	return d.literal()
}

// quoted takes a string with its quotes.
func (d *decoder) quoted() jsontext.Value {
	end := 0
	for {
		end += 1 + bytes.IndexByte(d.rest[end+1:], '"')
		backslashes := 0
		for d.rest[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return d.take(end + 1)
		}
	}
}

func (d *decoder) string() value {
	quoted := d.quoted()
	if len(quoted) < longString {
		return text(jsonrpc.Unquote(quoted))
	}
	if d.long == nil {
		d.long = map[unread]jsontext.Value{}
	}
	key := unread(strconv.Itoa(len(d.long)))
	d.long[key] = quoted
	return key
}

func (d *decoder) literal() value {
	end := bytes.IndexAny(d.rest, ",]} \t\r\n")
	if end < 0 {
		end = len(d.rest)
	}
	switch literal := string(d.take(end)); literal {
	case "true":
		return true
	case "false":
		return false
	case "null", "":
		return nil
	default:
		return number(literal)
	}
}

// exactFloats is where a float64 begins to skip whole numbers.
const exactFloats = 1 << 53

// number keeps a whole number of 64 bits exact. Any other is the nearest float64 that is finite.
func number(literal string) value {
	f, _ := strconv.ParseFloat(literal, 64) // out of range, it is infinite
	if math.Abs(f) < exactFloats && f == math.Trunc(f) {
		return int64(f)
	}
	if f != math.Trunc(f) {
		return f
	}
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(literal, 10, 64); err == nil {
		return n
	}
	return max(-math.MaxFloat64, min(f, math.MaxFloat64))
}

func asFloat(v value) (f float64, isNumber bool) {
	switch n := v.(type) {
	case int64:
		return float64(n), true
	case uint64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// read returns a value with its text, if it is an unread.
func (d *decoder) read(v value) value {
	if key, is := v.(unread); is {
		return text(jsonrpc.Unquote(d.long[key]))
	}
	return v
}

// readAll is read for every string within a value, in place.
func (d *decoder) readAll(v value) value {
	switch v := v.(type) {
	case object:
		for name, member := range v {
			v[name] = d.readAll(member)
		}
	case list:
		for i, item := range v {
			v[i] = d.readAll(item)
		}
	}
	return d.read(v)
}

// sizeOf is about the bytes that a value takes.
func sizeOf(v value) int {
	size := 16
	switch v := v.(type) {
	case object:
		for name, member := range v {
			size += len(name) + sizeOf(member)
		}
	case list:
		for _, item := range v {
			size += sizeOf(item)
		}
	case text:
		size += len(v)
	}
	return size
}
