package profiles

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"corral/sandbox/egress"
)

// An entry of never is a path if it begins as one, and else a port (see NeverListen), a flow (see NeverFlow) or a host pattern.
func isPath(entry string) bool { return strings.HasPrefix(entry, "/") || strings.HasPrefix(entry, "~") }

func cleanNever(entry string) (string, error) {
	if isPath(entry) {
		return cleanPath(entry)
	}
	if number, isPort := strings.CutPrefix(entry, neverPort); isPort {
		port, err := ParsePort(number)
		return NeverListen(strconv.Itoa(int(port))), err
	}
	if source, isFlow := DismissedFlow(entry); isFlow {
		return entry, CheckName(source)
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

// DismissedHosts returns the host patterns of never. A flow can look like one: a server may be named "443".
func (p Profile) DismissedHosts() []string {
	return slices.DeleteFunc(slices.Clone(p.Never), func(entry string) bool {
		return isPath(entry) || strings.HasPrefix(entry, neverPort) || strings.HasPrefix(entry, neverFlow)
	})
}

// DismissesHost reports whether never covers a host pattern.
func (p Profile) DismissesHost(pattern string) bool {
	return slices.ContainsFunc(p.DismissedHosts(), func(entry string) bool { return NamesHost(entry, pattern) })
}

// NamesHost reports whether an entry of never covers a host pattern. An entry with no port stands for every port.
func NamesHost(entry, pattern string) bool {
	if entry == "*" { // it stands for the pattern, and leaves the hosts that are named
		return pattern == "*"
	}
	if !hasPort(entry) {
		pattern = withoutPort(pattern)
	}
	return covers(entry, pattern)
}

// ReachesHost reports whether a pattern allows an entry of never, on any port that the entry stands for.
func ReachesHost(pattern, entry string) bool {
	if !hasPort(entry) {
		pattern = withoutPort(pattern)
	}
	return covers(pattern, entry)
}

func covers(wide, narrow string) bool {
	outer, errOuter := AnyHost(wide)
	inner, errInner := AnyHost(narrow)
	return errOuter == nil && errInner == nil && outer.Covers(inner)
}

func hasPort(pattern string) bool { return withoutPort(pattern) != pattern }

func withoutPort(pattern string) string {
	_, port, err := net.SplitHostPort(pattern)
	if err != nil {
		return pattern
	}
	return strings.TrimSuffix(pattern, ":"+port)
}
