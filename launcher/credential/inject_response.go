package credential

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

const pieceSize = 32 << 10

// response turns every echo of a real value back into its stand-in.
func (s *scrubber) response(resp *http.Response) error {
	s.header(resp.Header)
	s.header(resp.Trailer) // their names come first
	conn, upgraded := resp.Body.(io.ReadWriteCloser)
	if upgraded && resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Status = "101 Switching Protocols" // the host's own words would be passed on
		resp.Body = socket{Reader: s.frames(conn), WriteCloser: conn}
		return nil
	}
	if !hasBody(resp) {
		resp.Body = scrubbed{Reader: http.NoBody, body: resp.Body, trailers: func() { resp.Trailer = nil }}
		return nil
	}
	body, err := decode(resp)
	if err != nil {
		return err
	}
	if decoded := body != resp.Body; decoded || !s.keepsLength() {
		resp.ContentLength = -1
		resp.Header.Del("Content-Length")
	}
	resp.Body = scrubbed{Reader: s.stream(body, resp.ContentLength), body: resp.Body, trailers: func() { s.header(resp.Trailer) }}
	return nil
}

func hasBody(resp *http.Response) bool {
	bodiless := resp.StatusCode == http.StatusNotModified || resp.StatusCode == http.StatusNoContent
	return !bodiless && resp.Request.Method != http.MethodHead && resp.ContentLength != 0
}

// stream returns a body without its echoes. Its length is -1 if unknown.
func (s *scrubber) stream(body io.Reader, length int64) io.Reader {
	if length < 0 || length > pieceSize {
		length = pieceSize
	}
	buffer := make([]byte, length)
	return &pieces{next: func() ([]byte, error) {
		n, err := body.Read(buffer)
		return s.next(buffer[:n], errors.Is(err, io.EOF)), err
	}}
}

// decode returns the body without its compression, which the response then no longer has.
func decode(resp *http.Response) (body io.Reader, err error) {
	switch strings.ToLower(strings.Join(resp.Header.Values("Content-Encoding"), ",")) {
	case "", "identity":
		return resp.Body, nil
	case "gzip", "x-gzip":
		body, err = gzip.NewReader(resp.Body)
	case "deflate":
		body, err = zlib.NewReader(resp.Body)
	default:
		err = errors.ErrUnsupported
	}
	resp.Header.Del("Content-Encoding")
	if errors.Is(err, io.EOF) {
		return http.NoBody, nil
	}
	if err != nil {
		return nil, errors.New("the response is compressed in a way that was not asked for, so it cannot be checked for the secret")
	}
	return body, nil
}

func (s *scrubber) header(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = string(s.whole([]byte(value)))
		}
		if s.inName(name) {
			delete(header, name)
		}
	}
}

// inName reports whether a header's name holds an echo. The name's case was changed when it was read.
func (s *scrubber) inName(name string) bool {
	lowered := []byte(strings.ToLower(name))
	return slices.ContainsFunc(s.echoes, func(e echo) bool {
		if len(name) < len(e.value) {
			return false
		}
		folded := e.spelling.lowered()
		for start := range lowered {
			if _, found := folded.cut(lowered[start:]); found {
				return true
			}
		}
		return false
	})
}

// pieces reads what next returns, one after another.
type pieces struct {
	next func() ([]byte, error)
	rest []byte
	err  error
}

func (p *pieces) Read(out []byte) (int, error) {
	for len(p.rest) == 0 && p.err == nil {
		p.rest, p.err = p.next()
	}
	n := copy(out, p.rest)
	p.rest = p.rest[n:]
	if len(p.rest) > 0 {
		return n, nil
	}
	return n, p.err
}

// scrubbed is a response's body, as the sandbox gets it.
type scrubbed struct {
	io.Reader
	body     io.Closer
	trailers func()
}

// Close comes between the arrival of trailers and their use.
func (b scrubbed) Close() error {
	defer b.trailers()
	return b.body.Close()
}

// A socket is an upgraded connection, of which only what is read is scrubbed.
type socket struct {
	io.Reader
	io.WriteCloser
}
