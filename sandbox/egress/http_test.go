package egress

import (
	"strings"
	"testing"
)

func TestRequestMustNameItsHost(t *testing.T) {
	for head, want := range map[string]bool{
		"GET / HTTP/1.1\r\nHost: a.example":                                       true,
		"GET / HTTP/1.0\r\nhost: A.example.:80":                                   true,
		"GET http://a.example/ HTTP/1.1\r\nHost: a.example":                       true,
		"GET / HTTP/1.1\r\nHost: b.example":                                       false,
		"GET / HTTP/1.1\r\nHost: a.example:81":                                    false,
		"GET / HTTP/1.1\r\nHost: a.example\r\nHost: b.example":                    false,
		"GET http://b.example/ HTTP/1.1\r\nHost: a.example":                       false,
		"GET x:http://b.example/ HTTP/1.1\r\nHost: a.example":                     false,
		"CONNECT a.example:80 HTTP/1.1\r\nHost: a.example":                        false,
		"GET / HTTP/1.1\r\nHost: a.example\r\nX: " + strings.Repeat("x", maxHead): false,
		"GET / HTTP/1.0": false,
		"PRI * HTTP/2.0": false,
	} {
		req, err := newHTTPReader(strings.NewReader(head + "\r\n\r\n")).request()
		if got := err == nil && checkRequest(req, target{"a.example", 80}) == ""; got != want {
			t.Errorf("%.80q: passed = %v (%v)", head, got, err)
		}
	}
}
