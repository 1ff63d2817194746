package credential

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// The bits of a WebSocket frame's first two bytes (RFC 6455, section 5.2).
const (
	final, reserved, control, opcode = 0x80, 0x70, 0x08, 0x0f
	masked                           = 0x80
	length16, length64               = 126, 127

	// longestFrame is passed on whole; a longer one goes as fragments.
	longestFrame = 256 << 10
)

// frames returns the upstream's frames one by one. An echo may span several, so
// their payloads are scrubbed as one stream for each message.
func (s *scrubber) frames(conn io.Reader) func() ([]byte, error) {
	r := bufio.NewReader(conn)
	var first byte
	var left uint64
	return func() (_ []byte, err error) {
		if left == 0 {
			if first, left, err = readFrameHead(r); err != nil {
				return nil, err
			}
		}
		payload := make([]byte, min(left, longestFrame))
		if _, err := io.ReadFull(r, payload); err != nil {
			return nil, err
		}
		bits := first
		if left -= uint64(len(payload)); left > 0 {
			bits, first = bits&^final, first&^opcode
		}
		if bits&control != 0 {
			return frame(bits, s.whole(payload)), nil
		}
		return frame(bits, s.next(payload, bits&final != 0)), nil
	}
}

func readFrameHead(r io.Reader) (first byte, length uint64, err error) {
	var head [2]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, 0, err
	}
	if head[0]&reserved != 0 || head[1]&masked != 0 || head[0]&control != 0 && head[1] >= length16 {
		return 0, 0, errors.New("a frame that cannot be read")
	}
	length = uint64(head[1])
	if size := map[byte]int{length16: 2, length64: 8}[head[1]]; size > 0 {
		var number [8]byte
		_, err = io.ReadFull(r, number[8-size:])
		length = binary.BigEndian.Uint64(number[:])
	}
	return head[0], length, err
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
