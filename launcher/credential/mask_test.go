package credential

import (
	"flag"
	"fmt"
	"go/build"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s)
	return string(quoted)
}

func TestWhatIsMasked(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	key, token := drawn(r, base62, 32), "ghp_"+drawn(r, base62, 36)
	for _, c := range [][3]string{
		{"X", token, token}, {"HEADERS", `{"a":"Bearer ` + token + `"}`, token}, {"HEADERS", `{"Authorization":"Bearer ` + key + `"}`, key},
		{"DB", "postgres://app:" + key + "%2F@db/x", key + "/"}, {"URL", "https://a.example/?x=1&api_key=" + key, key},
		{"API_KEY", key, key}, {"AWS_SECRET_ACCESS_KEY", "/" + key, "/" + key}, {"CORRAL_ARG_2", "--flag=" + key, key},
		{"CORRAL_ARG_2", "root:" + key + "@tcp(db)/x", key}, {"CORRAL_ARG_2", "https://a.example/hook/" + key, key},
		{"PEM", "-----BEGIN PRIVATE KEY-----\n" + key + key + "\n-----END PRIVATE KEY-----", key + key},
	} {
		if got := NewMasker(map[string]string{c[0]: c[1]}).Text("<" + c[2] + ">"); got != "<[corral: "+c[0]+" masked]>" {
			t.Errorf("%q: got %s", c, got)
		}
	}
	for _, c := range [][2]string{
		{"PASSWORD", "postgres"}, {"DB", "postgres://postgres:postgres@localhost/db"}, {"PASSWORD", "Correct-Horse-Battery-Staple"}, {"PASSWORD", "CORRECTHORSEBATTERY"},
		{"CREDENTIALS", "/home/u/" + key + ".json"}, {"PROJECT", key}, {"CORRAL_ARG_1", "--dir=~/" + key}, {"CORRAL_ARG_1", ""}, {"AUTH_URL", "https://login.example.com/oauth2/v2"},
	} {
		m := NewMasker(map[string]string{c[0]: c[1]})
		if _, changed := m.JSON([]byte(quote(c[1]))); m != nil || changed || m.Text(c[1]) != c[1] {
			t.Errorf("%q is masked", c)
		}
	}
}

func TestEveryEncodingIsMasked(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	inner := func(s string) string { return quote(s)[1 : len(quote(s))-1] }
	each := func(format string) func(string) string {
		return func(s string) (out string) {
			for _, c := range []byte(s) {
				out += fmt.Sprintf(format, c)
			}
			return out
		}
	}
	encodings := []func(string) string{
		func(s string) string { return s }, url.QueryEscape, url.PathEscape, inner, each("%%%02x"), each(`\u%04X`),
		func(s string) string { return strings.ReplaceAll(inner(s), "/", `\/`) },
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-z][0-9][ /+%"\\<]{0,3}`).Draw(t, "head") + drawn(rand.New(rand.NewPCG(7, 8)), base62, 15) + "7"
		m := NewMasker(map[string]string{"SECRET": value})
		before := rapid.StringMatching(`[a-z "\n]{0,40}`).Draw(t, "before")
		text := before + encodings[rapid.IntRange(0, len(encodings)-1).Draw(t, "encoding")](value)
		want := before + "[corral: SECRET masked]"
		if got := m.Text(text); got != want {
			t.Fatalf("Text: %q", got)
		}
		if got, _ := m.JSON([]byte(quote(text))); string(got) != quote(want) {
			t.Fatalf("JSON: %s", got)
		}
	})
}

func FuzzMaskedJSONIsValid(f *testing.F) {
	key := drawn(rand.New(rand.NewPCG(9, 10)), base62, 20)
	f.Add("n"+key, `"\n`+key+`"`)
	f.Add("de00"+key, `"\ud83d\ude00`+key+`"`)
	f.Add(key+`\`, `"`+key+`\""`)
	f.Add(key+`","a`, `["`+key+`","a"]`)
	f.Add("1234567890123456", `[1234567890123456,"1234567890123456"]`)
	f.Fuzz(func(t *testing.T, value, text string) {
		m := NewMasker(map[string]string{"SECRET": value})
		masked, changed := m.JSON([]byte(text))
		if changed == (string(masked) == text) || jsontext.Value(text).IsValid() && !jsontext.Value(masked).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Errorf("got %s, %t", masked, changed)
		}
	})
}

func BenchmarkRealText(b *testing.B) {
	r := rand.New(rand.NewPCG(11, 12))
	m := NewMasker(map[string]string{"A": "ghp_" + drawn(r, base62, 36), "B_KEY": drawn(r, "0123456789abcdef", 32), "C_KEY": drawn(r, base62, 40)})
	for name, file := range map[string]string{"prose": "testdata/Isaac.Newton-Opticks.txt", "code": "net/http/server.go"} {
		data, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", file))
		if err != nil {
			b.Skip(err)
		}
		text, quoted := string(data), []byte(quote(string(data)))
		for job, do := range map[string]func(){"JSON": func() { m.JSON(quoted) }, "Find": func() { Find(text) }} {
			b.Run(job+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					do()
				}
			})
		}
	}
}
