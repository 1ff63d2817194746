package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"corral/sandbox/hint"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// format is the version of every record that this release writes.
const format = 1

var (
	// ErrDamaged marks a record that is not as it was written.
	ErrDamaged = errors.New("is damaged")
	// ErrNewer marks a record of a later release, which is never overwritten.
	ErrNewer = errors.New("was written by a newer corral")
)

type envelope struct {
	Format int            `json:"format"`
	SHA256 string         `json:"sha256"` // of Data's bytes: finds damage, not forgery
	Data   jsontext.Value `json:"data"`
}

// Load reads the record at path. A missing one is fs.ErrNotExist.
func Load[T any](path string) (T, error) {
	var none, record T
	text, err := os.ReadFile(path)
	if err != nil {
		return none, err
	}
	var e envelope
	err = json.Unmarshal(text, &e)
	// The format is looked at first: the rest of a newer envelope need not parse.
	if e.Format > format {
		return none, hint.Errorf("%q %w: it has format %d, and this one reads %d", path, ErrNewer, e.Format, format).
			Hint("upgrade corral")
	}
	intact := err == nil && e.Format >= 1 && e.SHA256 == checksum(e.Data)
	if !intact || json.Unmarshal(e.Data, &record) != nil {
		return none, fmt.Errorf("%q %w", path, ErrDamaged)
	}
	return record, nil
}

// Save replaces the record at path, whole or not at all.
func Save[T any](path string, record T) error {
	if _, err := Load[struct{}](path); errors.Is(err, ErrNewer) {
		return err
	}
	data, err := json.Marshal(record, json.Deterministic(true), jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	// An encoder would lay the data out anew, and the checksum is of these very bytes.
	text := fmt.Appendf(nil, "{\"format\": %d, \"sha256\": %q, \"data\": %s}\n", format, checksum(data), data)
	return WriteFile(path, text)
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
