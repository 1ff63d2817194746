package egress

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"testing"
	"testing/iotest"

	"golang.org/x/crypto/cryptobyte"
	"pgregory.net/rapid"
)

// realHello returns the ClientHello message that crypto/tls sends to name.
func realHello(t testing.TB, name string) []byte {
	client, server := net.Pipe()
	defer closeAll(client, server)
	go func() { _ = tls.Client(client, &tls.Config{ServerName: name}).Handshake() }()
	record := make([]byte, maxHead)
	n, err := server.Read(record)
	noError(t, err)
	return record[recordHeader:n]
}

// helloNaming returns a ClientHello message with one extension for each list of names.
func helloNaming(lists ...[]string) []byte {
	var b cryptobyte.Builder
	b.AddUint8(messageClientHello)
	b.AddUint24LengthPrefixed(func(b *cryptobyte.Builder) {
		b.AddBytes(make([]byte, versionAndRandom+1+2+1))
		b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) {
			for _, names := range lists {
				var list []byte
				for _, name := range names {
					list = append(append(list, nameTypeHost, 0, byte(len(name))), name...)
				}
				b.AddBytes(append([]byte{0, extensionServerName, 0, byte(len(list) + 2), 0, byte(len(list))}, list...))
			}
		})
	})
	return b.BytesOrPanic()
}

func records(message []byte, size int) (wire []byte) {
	for part := range slices.Chunk(message, size) {
		wire = append(append(wire, recordHandshake, 3, 1, byte(len(part)>>8), byte(len(part))), part...)
	}
	return wire
}

func TestHelloMaySpanRecordsAndSegments(t *testing.T) {
	message := realHello(t, "acme.com")
	rapid.Check(t, func(t *rapid.T) {
		sent := records(message, rapid.IntRange(1, len(message)).Draw(t, "record size"))
		r := iotest.OneByteReader(bytes.NewReader(slices.Concat(sent, []byte("next"))))
		wire, name, err := readHello(r)
		if rest, _ := io.ReadAll(r); err != nil || name != "acme.com" || !bytes.Equal(wire, sent) || string(rest) != "next" {
			t.Fatalf("got %q, %v, leaving %q", name, err, rest)
		}
	})
}

func TestAmbiguousHellosAreRefused(t *testing.T) {
	good := helloNaming([]string{"a.example"})
	if _, name, err := readHello(bytes.NewReader(records(good, 999))); name != "a.example" {
		t.Fatalf("the control case gave %q, %v", name, err)
	}
	for what, wire := range map[string][]byte{
		"no name":        records(realHello(t, "203.0.113.7"), 999),
		"two names":      records(helloNaming([]string{"a.example", "b.example"}), 999),
		"two extensions": records(helloNaming([]string{"a.example"}, []string{"b.example"}), 999),
		"empty first":    records(helloNaming([]string{""}, []string{"b.example"}), 999),
		"two messages":   records(slices.Concat(good, good), 999),
		"cut short":      records(good[:len(good)-1], 999),
		"empty record":   slices.Concat([]byte{recordHandshake, 3, 1, 0, 0}, records(good, 999)),
		"too long":       records(append([]byte{messageClientHello, 2, 0, 0}, make([]byte, 2*maxHead)...), 999),
		"not TLS":        []byte("GET / HTTP/1.1\r\n\r\n"),
	} {
		if read, name, err := readHello(bytes.NewReader(wire)); err == nil || len(read) > maxHead {
			t.Errorf("%s: got %q, %v after %d bytes", what, name, err, len(read))
		}
	}
}

func FuzzReadHello(f *testing.F) {
	f.Add(records(realHello(f, "acme.com"), 4096))
	f.Add(records(helloNaming([]string{"a.example"}), 7))
	f.Fuzz(func(t *testing.T, input []byte) {
		wire, name, err := readHello(bytes.NewReader(input))
		if !bytes.HasPrefix(input, wire) || (err == nil) == (name == "") {
			t.Errorf("got %x, %q, %v", wire, name, err)
		}
	})
}
