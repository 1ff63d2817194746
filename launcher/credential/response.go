package credential

import (
	"bytes"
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
func (all Secrets) response(resp *http.Response) error {
	echoes, _ := resp.Request.Context().Value(echoesKey{}).([]echo)
	for _, s := range all {
		echoes = slices.Concat(echoes, s.echoes)
	}
	s := newScrubber(echoes)
	s.header(resp.Header)
	s.header(resp.Trailer) // their names come first
	if conn, upgraded := resp.Body.(io.ReadWriteCloser); upgraded && resp.StatusCode == http.StatusSwitchingProtocols {
		resp.Status = "101 Switching Protocols"
		resp.Body = socket{&pieces{next: s.frames(conn)}, conn}
		return nil
	}
	if resp.Request.Method == http.MethodHead || resp.ContentLength == 0 || resp.StatusCode == http.StatusNotModified || resp.StatusCode == http.StatusNoContent {
		resp.Body = scrubbed{http.NoBody, resp.Body, func() { resp.Trailer = nil }}
		return nil
	}
	body, err := decode(resp)
	if err != nil {
		return err
	}
	if body != resp.Body || slices.ContainsFunc(echoes, func(e echo) bool { return len(e.real) != len(e.standIn) }) {
		resp.ContentLength = -1
		resp.Header.Del("Content-Length")
	}
	buffer := make([]byte, min(uint64(resp.ContentLength), pieceSize))
	resp.Body = scrubbed{&pieces{next: func() ([]byte, error) {
		n, err := body.Read(buffer)
		return s.next(buffer[:n], errors.Is(err, io.EOF)), err
	}}, resp.Body, func() { s.header(resp.Trailer) }}
	return nil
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
	if resp.Header.Del("Content-Encoding"); errors.Is(err, io.EOF) {
		return http.NoBody, nil
	} else if err != nil {
		return nil, errors.New("the response is compressed in a way that was not asked for, so it cannot be checked for the secret")
	}
	return body, nil
}

func (s *scrubber) header(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = string(s.whole([]byte(value)))
		}
		if slices.ContainsFunc(s.echoes, func(e echo) bool {
			return len(name) >= len(e.real) && bytes.Contains(bytes.ToLower([]byte(name)), bytes.ToLower(e.real))
		}) {
			delete(header, name)
		}
	}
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
	if p.rest = p.rest[n:]; len(p.rest) > 0 {
		return n, nil
	}
	return n, p.err
}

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

type socket struct {
	io.Reader
	io.WriteCloser
}
