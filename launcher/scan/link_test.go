package scan

import (
	"strings"
	"testing"
)

var links = []struct{ address, host, warning string }{
	{"https://Example.com:8443/a?b=c@d#e", "example.com", ""},
	{"https://r3---sn.a_b.example/é", "r3---sn.a_b.example", ""},
	{"http://localhost:3000/", "localhost", ""},
	{"http://127.0.0.1/", "127.0.0.1", ""},
	{"http://[::1]:80/", "[::1]", ""},
	{"https://bank.example@evil.example/", "evil.example", "@"},
	{"https://аpple.example/", "xn--pple-43d.example", "non-ASCII"},
	{"https://faß.example/", "xn--fa-hia.example", "non-ASCII"},
	{"https://xn--pple-43d.example/", "xn--pple-43d.example", "Punycode"},
	{"https://0xc0.0.01001/", "192.0.2.1", "numeric"},
	{"https://3221225985/", "192.0.2.1", "numeric"},
	{address: "http://example.com/"}, {address: "http://localhost.example.com/"}, {address: "http://localhost@example.com/"},
	{address: "file:///etc/passwd"}, {address: "javascript:alert(1)"}, {address: "https:example.com"}, {address: "https:///example.com"},
	{address: `https://a.example\@b.example/`}, {address: " https://example.com"}, {address: "https://exa\tmple.com"},
	{address: "https://a.example／b.example"}, {address: "https://example.1"}, {address: "https://example.com:65536"}, {address: "https://[::1%25lo]/"},
}

func TestLink(t *testing.T) {
	for _, c := range links {
		host, warning, err := Link(c.address)
		if host != c.host || (err != nil) != (c.host == "") || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%q: got %q, %q, %v", c.address, host, warning, err)
		}
		if err != nil && strings.Contains(err.Error(), "example") {
			t.Errorf("%v quotes the link", err)
		}
	}
}

func FuzzLink(f *testing.F) {
	for _, c := range links {
		f.Add(c.address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		host, _, err := Link(address)
		if err != nil {
			return
		}
		if again, _, _ := Link("https://" + host); again != host || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]") != "" {
			t.Errorf("host %q, then %q", host, again)
		}
	})
}
