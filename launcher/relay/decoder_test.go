package relay

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// Abridged or not, a text has the same tokens at the same offsets, and the same faults.
func FuzzAbridge(f *testing.F) {
	for _, seed := range []string{
		`{"a long name" :"a long\n\"value\u00e9 é","b":["0123456789\\","x"]}`, `{"the same name":1,"the same name":2}`,
		`["0123456789\x"]`, "[\"01234567\t89abcdefgh\"]", `["0123456789\ud800\u12g4"]`, `"0123456789`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		whole := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
		short, cuts := abridge(text, 2)
		d := decoder{cuts: cuts}
		d.Reset(bytes.NewBuffer(short), jsontext.AllowInvalidUTF8(true))
		for {
			want, wantErr := whole.ReadToken()
			got, err := d.ReadToken()
			for err != nil && wantErr == nil { // a fault may show sooner
				if _, wantErr = whole.ReadToken(); errors.Is(wantErr, io.EOF) {
					t.Fatalf("a valid text gives %v", err)
				}
			}
			if (err == nil) != (wantErr == nil) || err == nil && (got.Kind() != want.Kind() || d.InputOffset() != whole.InputOffset()) {
				t.Fatalf("at %d: %v, %v; want at %d: %v, %v", d.InputOffset(), got, err, whole.InputOffset(), want, wantErr)
			}
			if err != nil {
				return
			}
		}
	})
}
