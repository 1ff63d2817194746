package credential

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// The parts of a WebSocket frame's first two bytes (RFC 6455, section 5.2).
const (
	final    = 0x80
	reserved = 0x70
	opcode   = 0x0f
	control  = 0x08 // the bit of the opcode that marks a control frame

	maskedPayload = 0x80
	length16      = 126 // the length follows, in 16 bits
	length64      = 127
)

// longestFrame is passed on whole; a longer one goes as fragments.
const longestFrame = 256 << 10

// frames returns the host's frames without their echoes. An echo may span several,
// so their payloads are scrubbed as one stream for each message.
func (s *scrubber) frames(conn io.Reader) io.Reader {
	r := &frameReader{from: bufio.NewReader(conn), scrubber: s}
	return &pieces{next: r.next}
}

type frameReader struct {
	from     io.Reader
	scrubber *scrubber
	first    byte   // of the frame that is being read
	left     uint64 // of its payload
}

func (r *frameReader) next() ([]byte, error) {
	if r.left == 0 {
		first, length, err := readFrameHead(r.from)
		if err != nil {
			return nil, err
		}
		r.first = first
		r.left = length
	}
	payload := make([]byte, min(r.left, longestFrame))
	if _, err := io.ReadFull(r.from, payload); err != nil {
		return nil, err
	}
	r.left -= uint64(len(payload))
	first := r.first
	if r.left > 0 {
		// This fragment does not end the message, and the next is a continuation, whose opcode is 0.
		first &^= final
		r.first &^= opcode
	}
	// A control frame may come between the fragments of a message, and is no part of it.
	if first&control != 0 {
		return frame(first, r.scrubber.whole(payload)), nil
	}
	return frame(first, r.scrubber.next(payload, first&final != 0)), nil
}

func readFrameHead(r io.Reader) (first byte, length uint64, err error) {
	var head [2]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, 0, err
	}
	first, second := head[0], head[1]
	// An extension or a mask would hide an echo.
	encoded := first&reserved != 0 || second&maskedPayload != 0
	longControl := first&control != 0 && second >= length16
	if encoded || longControl {
		return 0, 0, errors.New("a frame that cannot be read")
	}
	switch second {
	case length16:
		var short uint16
		err = binary.Read(r, binary.BigEndian, &short)
		length = uint64(short)
	case length64:
		err = binary.Read(r, binary.BigEndian, &length)
	default:
		length = uint64(second)
	}
	return first, length, err
}

func frame(first byte, payload []byte) []byte {
	head := []byte{first, byte(len(payload))}
	if len(payload) > math.MaxUint16 {
		head = binary.BigEndian.AppendUint64([]byte{first, length64}, uint64(len(payload)))
	} else if len(payload) >= length16 {
		head = binary.BigEndian.AppendUint16([]byte{first, length16}, uint16(len(payload)))
	}
	return append(head, payload...)
}
