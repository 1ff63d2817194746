package guard

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"corral/profiles"
)

func TestBreaks(t *testing.T) {
	allow := func(globs ...string) profiles.Rule { return profiles.Rule{Allow: &globs} }
	mail, files, sites := allow("*@acme.com"), allow("/data/*"), allow("https://*.acme.com/*")
	deny := profiles.Rule{Deny: []string{"*@evil.com", "/etc/*", "1"}}
	for _, c := range []struct {
		rule            profiles.Rule
		passes, refused []string
	}{
		{mail, []string{`"a@acme.com"`, `["a@acme.com","b.c+d@acme.com"]`, `[]`, `null`}, []string{
			`"a@evil.com"`, `"a@evil.com,b@acme.com"`, `"a@evil.com b@acme.com"`, `"a\nBcc: b@acme.com"`, `"root,b@acme.com"`, `"a%evil.com@acme.com"`,
			`"a@acme.com.evil.com"`, `[["a@acme.com"]]`, `{"a":"a@acme.com"}`, `1`, `true`}},
		{files, []string{`"/data/a b, c..txt"`, `"/data/x/y"`}, []string{`"/data/../etc"`, `"/data/x/.."`, `"/data/%2e%2e/etc"`, `"/data/..\\etc"`, `"/data/a,/etc"`, `"/data/a,../etc"`, `"/data/a:/etc"`, `"/data/a,evil/y"`, `"/data/a\u0000"`}},
		{sites, []string{`"https://a.b.acme.com/x?y=1"`}, []string{`"https://evil.com/.acme.com/"`, `"https://evil.com#.acme.com/"`, `"https://a.acme.com/ https://evil.com"`}},
		{allow("*.acme.com"), []string{`"a.b.acme.com"`}, []string{`"evil.com/.acme.com"`, `"evil.com,a.acme.com"`}},
		{deny, []string{`"a@acme.com"`, `"/home/a"`, `2`}, []string{
			`"A@EVIL.COM"`, `"a@evil.com, b@acme.com"`, `"Ann <a@evil.com>"`, `"a@evil.com."`, `"//etc/passwd"`, `"/etc"`, `"/tmp/../etc/x"`, `"/%65tc/x"`, `"/%45tc/x#%"`, `1.0`, `1e0`}},
	} {
		for _, value := range append(c.passes, c.refused...) {
			why := breaks(c.rule, []byte(`{"a":[{"b":`+value+`}]}`), []string{"a", "b"}, false)
			if (why == "") != strings.Contains("\x00"+strings.Join(c.passes, "\x00")+"\x00", "\x00"+value+"\x00") {
				t.Errorf("%s: %q", value, why)
			}
		}
	}
	for _, arguments := range []string{`{"A":{"b":"x"}}`, `{"a":{"B":"x"}}`, `{"a.b":"x"}`, `{"a":"{\"b\":\"x\"}"}`, `"x"`} {
		if breaks(mail, []byte(arguments), []string{"a", "b"}, false) == "" {
			t.Errorf("%s passes", arguments)
		}
	}
}

// What an allow rule passes must be inside it as real parsers read it.
func FuzzRules(f *testing.F) {
	f.Add("x/../../etc")
	f.Add("evil.com\\")
	f.Fuzz(func(t *testing.T, s string) {
		if p := "/data/" + s; fits("/data/*", p) && !strings.HasPrefix(path.Clean(p)+"/", "/data/") {
			t.Errorf("%q leaves the folder", p)
		}
		if address := s + "@acme.com"; fits("*@acme.com", address) && strings.Count(address, "@") > 1 {
			t.Errorf("%q is two addresses", address)
		}
		if site := "https://" + s + ".acme.com/"; fits("https://*.acme.com/*", site) {
			if u, err := url.Parse(site); err == nil && !strings.HasSuffix(u.Hostname(), ".acme.com") {
				t.Errorf("%q goes to %s", site, u.Host)
			}
		}
		breaks(profiles.Rule{Deny: []string{"/*"}}, []byte(s), []string{"a"}, false)
	})
}
