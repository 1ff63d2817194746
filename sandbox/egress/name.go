package egress

import "strings"

const (
	maxName  = 253
	maxLabel = 63
)

// foldName drops a final dot and lowers ASCII letters. Unicode folding would
// make the Kelvin sign equal to "k" here and not upstream.
func foldName(name string) string {
	folded := []byte(strings.TrimSuffix(name, "."))
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// validName reports whether a folded name is safe to give to a resolver or a proxy.
func validName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel || label[0] == '-' || label[len(label)-1] == '-' ||
			!madeOf(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") {
			return false
		}
	}
	return len(name) <= maxName && !looksNumeric(name)
}

// looksNumeric reports whether the C library might read name as an address,
// as it does "127.1" and "0x7f000001".
func looksNumeric(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if digits, hex := strings.CutPrefix(last, "0x"); hex {
		return madeOf(digits, "0123456789abcdef")
	}
	return last != "" && madeOf(last, "0123456789")
}

func madeOf(s, alphabet string) bool { return strings.TrimLeft(s, alphabet) == "" }

// isLocalhost reports whether RFC 6761 reserves name for the loopback address.
func isLocalhost(name string) bool {
	return name == localhost || strings.HasSuffix(name, "."+localhost)
}
