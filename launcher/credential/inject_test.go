package credential

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"corral/profiles"
	"corral/sandbox/egress"
)

func TestStandInsAreSwapped(t *testing.T) {
	rules := profiles.Secret{Hosts: []string{"a.example"}, Header: "Authorization", Methods: []string{"GET"}}
	secret := New("T", rules, value)
	const refused = "refused"
	for _, c := range []struct{ method, url, sent, want string }{
		{"GET", "https://a.example/", "Bearer " + secret.StandIn, "Bearer " + value},
		{"GET", "https://a.example/?method=list", Basic("ada", secret.StandIn), Basic("ada", value)},
		{"GET", "https://a.example/", "", ""},
		{"GET", "https://a.example/", "Bearer another", refused},
		{"GET", "https://a.example/", "Bearer another, " + secret.StandIn, refused},
		{"GET", "https://a.example/", Basic("9f8a7b6c5d4e3f2a1b0c", secret.StandIn), refused},
		{"GET", "https://a.example/?access_token=another", secret.StandIn, refused},
		{"GET", "https://a.example/?_method=PUT", secret.StandIn, refused},
		{"PUT", "https://a.example/", secret.StandIn, refused},
		{"GET", "https://b.example/", secret.StandIn, refused},
	} {
		req := httptest.NewRequest(c.method, c.url, nil)
		req.Header.Set("Authorization", c.sent)
		got := refused
		if (Secrets{secret}).Intercepts()[0].Request(req) == nil {
			got = req.Header.Get("Authorization")
		}
		if got != c.want {
			t.Errorf("%v: got %q", c, got)
		}
	}
}

func TestLoginsOnlyRead(t *testing.T) {
	intercept := Injector{Logins: []Login{{Folder: "/npm/", Authorization: "Bearer real"}}}.At(egress.Host{})
	req := httptest.NewRequest(http.MethodGet, "https://a.example/npm/a", nil)
	req.Header.Set("X-HTTP-Method-Override", "PUT")
	if err := intercept.Request(req); err != nil || len(req.Header) != 1 || req.Header.Get("Authorization") != "Bearer real" {
		t.Errorf("sent %v, %v", req.Header, err)
	}
	resp := &http.Response{Request: req, Header: http.Header{"Set-Cookie": {"session=1"}}}
	if err := intercept.Response(resp); err != nil || len(resp.Header) != 0 {
		t.Errorf("passed on %v, %v", resp.Header, err)
	}
}
