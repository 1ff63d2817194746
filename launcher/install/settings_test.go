package install

import (
	"net/http/httptest"
	"strings"
	"testing"

	"corral/launcher/credential"
	"corral/sandbox/egress"
)

func TestNPMCredentials(t *testing.T) {
	rc := npmrc{}
	rc.parse(`
		registry = "https://a.example/npm/all" ; the mirror
		@b:registry=https://ada:secret@b.example:8443/
		//a.example/:_authToken=${TOKEN}
		//a.example/files/:username=ada
		//a.example/files/:_password=c2VjcmV0
		#//a.example/npm/:_authToken=old
		//unused.example/:_authToken=secret`, func(string) string { return "secret" })
	var s settings
	text, err := rc.apply(&s)
	if err != nil || strings.Contains(text, "secret") || !strings.Contains(text, "@b:registry=https://b.example:8443/\n") {
		t.Fatalf("the sandbox would get %q: %v", text, err)
	}
	rules, err := s.rules(egress.Rules{}, true)
	if err != nil || len(rules.Intercepts) != 2 {
		t.Fatal(rules, err)
	}
	for request, want := range map[string]string{
		"GET /npm/all/@a%2fb":       "Bearer secret",
		"HEAD /files/a.tgz":         credential.Basic("ada", "secret"),
		"PUT /npm/all/a":            "",
		"GET /npm/allowed":          "",
		"GET /npm/all/%2e%2e/a":     "",
		"GET /npm/all/%252e%252e/a": "",
		"GET /npm/all/..;/a":        "",
	} {
		method, path, _ := strings.Cut(request, " ")
		req := httptest.NewRequest(method, path, nil)
		if err := rules.Intercepts[1].Request(req); err != nil || req.Header.Get("Authorization") != want {
			t.Errorf("%s: got %q, %v", request, req.Header.Get("Authorization"), err)
		}
	}
}

func TestNetrc(t *testing.T) {
	const netrc = "machine a.example login ada password default\nmachine b.example login bob password pw\ndefault login any password all"
	for host, want := range map[string]string{
		"a.example": credential.Basic("ada", "default"),
		"b.example": credential.Basic("bob", "pw"),
		"c.example": "",
	} {
		if got := netrcLogin(netrc, host); got != want {
			t.Errorf("%s: got %q", host, got)
		}
	}
}
