package flow

import (
	"encoding/binary"

	"github.com/dchest/siphash"
)

// A fingerprint is a keyed hash of some letters, or of a link.
type fingerprint uint64

// A key is made for each client, and lies only in its memory. Without it, a server cannot choose text whose fingerprints collide.
type key [16]byte

// A subject is what a fingerprint is of. It varies the key, so that one kind never passes for another.
type subject uint64

const (
	ofPassage    subject = iota // passageLength letters
	ofOpening                   // the first shortestCredential letters of a credential
	ofCredential                // its letters, up to longestCredential
	ofLink                      // a link's origin; each further step has the one before as its subject
)

// The lengths, in letters.
const (
	passageLength      = 21
	shortestCredential = 6
	longestCredential  = 32
)

func (k *key) print(of subject, data []byte) fingerprint {
	return fingerprint(siphash.Hash(binary.LittleEndian.Uint64(k[:8]), binary.LittleEndian.Uint64(k[8:])^uint64(of), data))
}
