package scan

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"corral/launcher/term"
)

// Link checks an address that a server wants the user to open. It returns the host that a
// browser would visit, in ASCII and without the port, and a warning if the address disguises it.
// Neither the warning nor the error quotes the address.
func Link(address string) (host, warning string, err error) {
	if !utf8.ValidString(address) || strings.ContainsFunc(address, readDifferently) {
		return "", "", errors.New("the link holds a backslash, a space or an invisible character")
	}
	u, err := url.Parse(address)
	if err != nil {
		return "", "", errors.New("the link is not a valid URL")
	}
	if u.Scheme != "https" && u.Scheme != "http" {
		return "", "", errors.New("the link is not https")
	}
	host, warning, ok := browserHost(u)
	if !ok || !isPort(u.Port()) {
		return "", "", errors.New("the link has no valid host and port")
	}
	if u.Scheme == "http" && !isLoopback(host) {
		return "", "", errors.New("the link is plain http to another machine")
	}
	if u.User != nil {
		warning = strings.TrimSuffix("what stands before the @ is not the host; "+warning, "; ")
	}
	return host, warning, nil
}

// readDifferently reports whether browsers drop or reinterpret r in a way that Go does not.
func readDifferently(r rune) bool { return r == '\\' || unicode.IsSpace(r) || term.Invisible(r) }

func isPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(strings.Trim(host, "[]")) // a name gives the zero address
	return host == "localhost" || ip.IsLoopback()
}

func browserHost(u *url.URL) (host, warning string, ok bool) {
	if strings.HasPrefix(u.Host, "[") {
		ip, err := netip.ParseAddr(u.Hostname())
		return "[" + ip.String() + "]", "", err == nil && ip.Is6() && ip.Zone() == ""
	}
	host, labels, ok := asciiHost(u.Hostname())
	if !ok {
		return "", "", false
	}
	// Browsers take a host that ends in a number for an address.
	if isNumber(labels[len(labels)-1]) {
		address, ok := numericHost(labels)
		if address != u.Hostname() {
			warning = "the host is a numeric address in disguise"
		}
		return address, warning, ok
	}
	switch {
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' }):
		warning = "the host has non-ASCII characters, shown here as Punycode, and may imitate another"
	case strings.Contains("."+strings.ToLower(u.Host), ".xn--"):
		warning = "the host is in Punycode, and may imitate another"
	}
	return host, warning, true
}

// asciiHost returns a name as a browser would look it up, and its labels.
func asciiHost(name string) (host string, labels []string, ok bool) {
	const maxHost = 254 // with the final dot
	// The URL Standard's options: "ß" stays, and names such as r3---sn and a_b are allowed.
	browser := idna.New(
		idna.MapForLookup(), idna.BidiRule(), idna.Transitional(false), idna.StrictDomainName(false), idna.CheckHyphens(false),
	)
	host, err := browser.ToASCII(name)
	if err != nil || len(host) > maxHost || !utf8.ValidString(name) {
		return "", nil, false
	}
	labels = strings.Split(strings.TrimSuffix(host, "."), ".")
	for _, label := range labels {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", nil, false
		}
	}
	return host, labels, true
}

func isNumber(label string) bool {
	if hex, isHex := strings.CutPrefix(label, "0x"); isHex {
		return strings.Trim(hex, digits+"abcdef") == ""
	}
	return strings.Trim(label, digits) == ""
}

// numericHost reads an IPv4 address as browsers do: each part is decimal, octal or hex, and the
// last fills the bytes that are left.
func numericHost(parts []string) (string, bool) {
	if len(parts) > 4 {
		return "", false
	}
	var ip uint64
	for i, part := range parts {
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		n, err := strconv.ParseUint(part, 0, bits)
		onlyGoReadsIt := strings.Contains(part, "_") || strings.HasPrefix(part, "0b") || strings.HasPrefix(part, "0o")
		if err != nil || onlyGoReadsIt {
			return "", false
		}
		ip = ip<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)}).String(), true
}
