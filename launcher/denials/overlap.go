package denials

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"corral/launcher/audit"
	"corral/profiles"
)

// A portSpan is the ports from first to last.
type portSpan struct{ first, last int }

// splitPorts parts a host pattern into its name and the ports that it spells out, if it does.
func splitPorts(pattern string) (name string, ports portSpan, spelled bool) {
	_, text, err := net.SplitHostPort(pattern)
	if err != nil {
		return pattern, portSpan{}, false
	}
	from, to, _ := strings.Cut(text, "-")
	first, err := strconv.Atoi(from)
	last, _ := strconv.Atoi(to) // 0 if it is one port
	return strings.TrimSuffix(pattern, ":"+text), portSpan{first, max(first, last)}, err == nil
}

// grantedPorts returns a pattern's name and the ports that a grant of it gives.
func grantedPorts(pattern string) (name string, spans []portSpan) {
	name, ports, spelled := splitPorts(pattern)
	if !spelled {
		return name, []portSpan{{80, 80}, {443, 443}}
	}
	return name, []portSpan{ports}
}

// HostsOverlap reports whether the grants of two patterns have a host and port in common.
func HostsOverlap(a, b string) bool {
	nameA, spansA := grantedPorts(a)
	nameB, spansB := grantedPorts(b)
	if !profiles.NamesHost(nameA, nameB) && !profiles.NamesHost(nameB, nameA) {
		return false
	}
	return slices.ContainsFunc(spansA, func(x portSpan) bool {
		return slices.ContainsFunc(spansB, func(y portSpan) bool { return x.first <= y.last && y.first <= x.last })
	})
}

// DismissesAnyOf reports whether a profile's never names any host and port of a pattern.
func DismissesAnyOf(profile profiles.Profile, pattern string) bool {
	return slices.ContainsFunc(profile.DismissedHosts(), func(entry string) bool {
		return profiles.NamesHost(entry, pattern) || profiles.ReachesHost(pattern, entry) || HostsOverlap(entry, pattern)
	})
}

// SinglePorts returns an allowance for each port of a range, and none for anything else.
func SinglePorts(a audit.Allowance) (singles []audit.Allowance) {
	name, ports, spelled := splitPorts(a.Value)
	if !a.IsHost() || !spelled || ports.first == ports.last {
		return nil
	}
	for port := ports.first; port <= ports.last; port++ {
		singles = append(singles, audit.Allowance{Key: a.Key, Value: name + ":" + strconv.Itoa(port)})
	}
	return singles
}
