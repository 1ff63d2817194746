package relay

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sort"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A decoder refuses duplicate names at any depth, and tolerates lone surrogates.
//
// A large result is nearly all one or two strings, which jsontext would read a
// byte at a time. Those are checked here, and it is shown "" in their place.
type decoder struct {
	jsontext.Decoder
	cuts []cut
}

// A cut says how many bytes have been left out, up to an offset of what is shown.
type cut struct{ at, total int64 }

// decoders are reused, since making one costs as much as reading a small message.
var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(text []byte) *decoder {
	const longText, longString = 128 << 10, 4 << 10
	d := decoders.Get().(*decoder)
	if d.cuts = nil; len(text) > longText {
		text, d.cuts = abridge(text, longString)
	}
	d.Reset(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	return d
}

func (d *decoder) release() {
	d.Reset(new(bytes.Buffer))
	decoders.Put(d)
}

// InputOffset is in the original text.
func (d *decoder) InputOffset() int64 {
	offset := d.Decoder.InputOffset()
	if n := sort.Search(len(d.cuts), func(i int) bool { return d.cuts[i].at >= offset }); n > 0 {
		return offset + d.cuts[n-1].total
	}
	return offset
}

// abridge empties the valid strings of more than long bytes, names excepted.
func abridge(text []byte, long int) (short []byte, cuts []cut) {
	copied := 0
	for end := -1; ; {
		start := end + 2 + bytes.IndexByte(text[end+1:], '"')
		if start == end+1 {
			break
		}
		if end = stringEnd(text, start); end < 0 {
			break // jsontext says what is wrong
		}
		if end-start > long && !bytes.HasPrefix(bytes.TrimLeft(text[end+1:], " \t\r\n"), []byte(":")) {
			short, copied = append(short, text[copied:start]...), end
			cuts = append(cuts, cut{int64(len(short)), int64(end - len(short))})
		}
	}
	if cuts == nil {
		return text, nil
	}
	return append(short, text[copied:]...), cuts
}

// stringEnd returns the offset of the quote that ends a string's contents, or -1 if they are invalid.
func stringEnd(text []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i < len(text) {
		if i+8 <= len(text) {
			// The lowest high bit marks the first control character, quote or backslash.
			word := binary.LittleEndian.Uint64(text[i:])
			stops := ((word - ' '*ones) | (word ^ '"'*ones - ones) | (word ^ '\\'*ones - ones)) &^ word & highs
			if stops == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(stops) / 8
		}
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (text[i+1] == 'n' || strings.IndexByte(`"\/bfrt`, text[i+1]) >= 0):
			i += 2
		case c == '\\' && i+5 < len(text) && text[i+1] == 'u' && len(bytes.Trim(text[i+2:i+6], "0123456789abcdefABCDEF")) == 0:
			i += 6
		case c == '"':
			return i
		case c < ' ', c == '\\':
			return -1
		default:
			i++
		}
	}
	return -1
}
