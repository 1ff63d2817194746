package profiles

import (
	"net"
	"strings"

	"corral/sandbox/egress"
)

// An entry of never is a path if it begins as one, and else a host pattern.
func isPath(entry string) bool { return strings.HasPrefix(entry, "/") || strings.HasPrefix(entry, "~") }

func cleanNever(entry string) (string, error) {
	if isPath(entry) {
		return cleanPath(entry)
	}
	return cleanHost(entry != "*")(entry)
}

// AnyHost parses a pattern of either list of [network].
func AnyHost(pattern string) (egress.Host, error) { return egress.ParseHost(pattern, pattern != "*") }

// DismissedPaths returns the paths of never, as they are written.
func (p Profile) DismissedPaths() (paths []string) {
	for _, entry := range p.Never {
		if isPath(entry) {
			paths = append(paths, entry)
		}
	}
	return paths
}

// DismissesHost reports whether never covers a host pattern. An entry with no port stands for every port.
func (p Profile) DismissesHost(pattern string) bool {
	wanted, err := AnyHost(pattern)
	if err != nil {
		return false
	}
	name, _, _ := net.SplitHostPort(wanted.String()) // "*" has no port, and so gives no name
	for _, entry := range p.Never {
		dismissed, err := AnyHost(entry)
		if err != nil { // it is a path
			continue
		}
		_, _, noPort := net.SplitHostPort(entry)
		onEveryPort := noPort != nil && dismissed.Allows(name, 443)
		if onEveryPort || dismissed.Covers(wanted) {
			return true
		}
	}
	return false
}
