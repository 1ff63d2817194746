package egress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/crypto/cryptobyte"
)

// From RFC 8446 and RFC 6066.
const (
	recordHeader        = 5
	recordHandshake     = 22
	messageClientHello  = 1
	versionAndRandom    = 2 + 32
	extensionServerName = 0
	nameTypeHost        = 0
)

// readHello reads the TLS records that hold a ClientHello, and no further. It
// returns the bytes that it read, even on an error, and the host that they name.
func readHello(r io.Reader) (wire []byte, name string, err error) {
	var read, message bytes.Buffer
	r = io.TeeReader(io.LimitReader(r, maxHead), &read)
	for {
		var header [recordHeader]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return read.Bytes(), "", err
		}
		size := binary.BigEndian.Uint16(header[3:])
		if header[0] != recordHandshake || size == 0 {
			return read.Bytes(), "", errors.New("not a TLS handshake")
		}
		if _, err := io.CopyN(&message, r, int64(size)); err != nil {
			return read.Bytes(), "", err
		}
		var kind uint8
		var hello cryptobyte.String
		if s := cryptobyte.String(message.Bytes()); s.ReadUint8(&kind) && s.ReadUint24LengthPrefixed(&hello) {
			name, ok := serverName(hello)
			if kind != messageClientHello || !s.Empty() || !ok {
				return read.Bytes(), "", errors.New("not a ClientHello that names one host")
			}
			return read.Bytes(), name, nil
		}
	}
}

// serverName returns the host that a ClientHello names. There must be exactly
// one: given two, the upstream might choose the other.
func serverName(hello cryptobyte.String) (string, bool) {
	var skipped, extensions cryptobyte.String
	if !hello.Skip(versionAndRandom) ||
		!hello.ReadUint8LengthPrefixed(&skipped) || // session
		!hello.ReadUint16LengthPrefixed(&skipped) || // cipher suites
		!hello.ReadUint8LengthPrefixed(&skipped) || // compression methods
		!hello.ReadUint16LengthPrefixed(&extensions) || !hello.Empty() {
		return "", false
	}
	name := ""
	for !extensions.Empty() {
		var extension uint16
		var data cryptobyte.String
		if !extensions.ReadUint16(&extension) || !extensions.ReadUint16LengthPrefixed(&data) {
			return "", false
		}
		if extension != extensionServerName {
			continue
		}
		host, ok := onlyHost(data)
		if !ok || name != "" {
			return "", false
		}
		name = host
	}
	return name, name != ""
}

// onlyHost reads a server_name extension that lists one host and nothing else.
func onlyHost(data cryptobyte.String) (string, bool) {
	var list, name cryptobyte.String
	var kind uint8
	if !data.ReadUint16LengthPrefixed(&list) || !data.Empty() {
		return "", false
	}
	if !list.ReadUint8(&kind) || kind != nameTypeHost {
		return "", false
	}
	if !list.ReadUint16LengthPrefixed(&name) || !list.Empty() {
		return "", false
	}
	return string(name), !name.Empty()
}
