package review

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"corral/launcher/audit"
	"corral/profiles"
	"corral/sandbox/egress"
)

// Requested returns the allowance that the user means by a flag of `corral allow` or `corral deny`.
func (r Review) Requested(key, value string) (audit.Allowance, error) {
	if value == "" {
		return audit.Allowance{}, errors.New("a flag's value is empty") // which must not become this folder
	}
	if key == audit.AllowListen {
		port, err := profiles.ParsePort(value)
		return audit.Allowance{Key: key, Value: strconv.Itoa(int(port))}, err
	}
	if key == audit.AllowFlow {
		return audit.Allowance{Key: key, Value: value}, profiles.CheckName(value)
	}
	if key == audit.AllowHost && canOnlyBePrivate(value) {
		key = audit.AllowPrivate
	}
	isHost := key == audit.AllowHost || key == audit.AllowPrivate
	isProgramName := key == audit.AllowProgram && !strings.Contains(value, "/")
	if isHost || isProgramName {
		return audit.Allowance{Key: key, Value: value}, nil
	}
	path, err := filepath.Abs(r.Dirs.Expand(value))
	return audit.Allowance{Key: key, Value: path}, err
}

// canOnlyBePrivate reports whether a host is localhost or a private address.
func canOnlyBePrivate(host string) bool {
	_, asPublic := egress.ParseHost(host, false)
	_, asPrivate := egress.ParseHost(host, true)
	return asPublic != nil && asPrivate == nil
}
