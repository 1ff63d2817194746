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
	// Browsers drop or reinterpret these, each in a way that Go does not.
	if !utf8.ValidString(address) || strings.ContainsFunc(address, func(r rune) bool { return r == '\\' || unicode.IsSpace(r) || term.Invisible(r) }) {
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
	if _, err := strconv.ParseUint("0"+u.Port(), 10, 16); !ok || err != nil {
		return "", "", errors.New("the link has no valid host and port")
	}
	if ip, _ := netip.ParseAddr(strings.Trim(host, "[]")); u.Scheme == "http" && host != "localhost" && !ip.IsLoopback() {
		return "", "", errors.New("the link is plain http to another machine")
	}
	if u.User != nil {
		warning = strings.TrimSuffix("what stands before the @ is not the host; "+warning, "; ")
	}
	return host, warning, nil
}

func browserHost(u *url.URL) (host, warning string, ok bool) {
	if strings.HasPrefix(u.Host, "[") {
		ip, err := netip.ParseAddr(u.Hostname())
		return "[" + ip.String() + "]", "", err == nil && ip.Is6() && ip.Zone() == ""
	}
	// The URL Standard's options: "ß" stays, and names such as r3---sn and a_b are allowed.
	host, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.Transitional(false), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(u.Hostname())
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	if err != nil || len(host) > 254 || !utf8.ValidString(u.Host) {
		return "", "", false
	}
	for _, label := range labels {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return "", "", false
		}
	}
	last := labels[len(labels)-1]
	if hex, isHex := strings.CutPrefix(last, "0x"); strings.Trim(last, "0123456789") == "" || isHex && strings.Trim(hex, "0123456789abcdef") == "" {
		if host, ok = numericHost(labels); host != u.Hostname() {
			warning = "the host is a numeric address in disguise"
		}
		return host, warning, ok
	}
	switch {
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' }):
		warning = "the host has non-ASCII characters, shown here as Punycode, and may imitate another"
	case strings.Contains("."+strings.ToLower(u.Host), ".xn--"):
		warning = "the host is in Punycode, and may imitate another"
	}
	return host, warning, true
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
		if err != nil || strings.Contains(part, "_") || strings.HasPrefix(part, "0b") || strings.HasPrefix(part, "0o") { // Go's own notations
			return "", false
		}
		ip = ip<<bits | n
	}
	return netip.AddrFrom4([4]byte{byte(ip >> 24), byte(ip >> 16), byte(ip >> 8), byte(ip)}).String(), true
}
