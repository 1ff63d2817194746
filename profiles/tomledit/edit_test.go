package tomledit

import (
	"testing"
	"unicode/utf8"

	"corral/sandbox/hint"
)

var allow = []string{"network", "allow"}

func appendCases() [][2]string {
	return [][2]string{
		{"", "[network]\nallow = [\"x\"]\n"},
		{"a = 1", "a = 1\n\n[network]\nallow = [\"x\"]"},
		{"\ufeffa = 1\r\n", "\ufeffa = 1\r\n\r\n[network]\r\nallow = [\"x\"]\r\n"},
		{"[network] # c\n\n[files]\n", "[network] # c\nallow = [\"x\"]\n\n[files]\n"},
		{"[ 'network' ]\n  b = 1 # c\n", "[ 'network' ]\n  b = 1 # c\n  allow = [\"x\"]\n"},
		{"[network.b]\n", "[network.b]\n\n[network]\nallow = [\"x\"]\n"},
		{"network.b = 1\nc = 2\n", "network.b = 1\nnetwork.allow = [\"x\"]\nc = 2\n"},
		{"network = { b = 1 }", `network = { b = 1, allow = ["x"] }`},
		{"network = {allow=[]}", `network = {allow=["x"]}`},
		{`network . "\u0061llow" = ['a]#'] # ]`, `network . "\u0061llow" = ['a]#', "x"] # ]`},
		{"[network]\nallow = [\n\t'a' # b, c\n]\n", "[network]\nallow = [\n\t'a', # b, c\n\t\"x\"\n]\n"},
		{"[network]\r\nallow = [\r\n  'a',\r\n]", "[network]\r\nallow = [\r\n  'a',\r\n  \"x\",\r\n]"},
		{"[network]\nallow = [ # none\n]", "[network]\nallow = [ # none\n  \"x\"\n]"},
		{"s = '''\n[network]\n'''''\nd = 2027-01-01 10:00:00\nnetwork.allow = []", "s = '''\n[network]\n'''''\nd = 2027-01-01 10:00:00\nnetwork.allow = [\"x\"]"},
		{"[[r]]\nallow = []\n", "[[r]]\nallow = []\n\n[network]\nallow = [\"x\"]\n"},
	}
}

func TestAppendString(t *testing.T) {
	for _, c := range appendCases() {
		if got, err := AppendString([]byte(c[0]), allow, "x"); string(got) != c[1] {
			t.Errorf("%q:\n got %q, %v\nwant %q", c[0], got, err, c[1])
		}
	}
	if got, err := AppendString([]byte("[t]\n"), []string{"l"}, "x"); string(got) != "l = [\"x\"]\n[t]\n" {
		t.Errorf("at the top: %q, %v", got, err)
	}
}

func TestAppendStringRefuses(t *testing.T) {
	for _, text := range []string{"network.allow = 'a'", "network = 1", "[network.allow]", "[[network]]", "network = [1]", "a = "} {
		if got, err := AppendString([]byte(text), allow, "x"); err == nil || hint.Of(err) == "" {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	for _, c := range appendCases() {
		f.Add(c[0], "a\"\x7f\n")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		before, err := Parse(text)
		if err != nil || !utf8.ValidString(value) {
			return
		}
		_, _ = before.Delete(allow)
		edited, err := AppendString([]byte(text), allow, value)
		if err != nil {
			return
		}
		after, err := Parse(string(edited))
		if err != nil {
			t.Fatal(err)
		}
		list := after.data["network"].(map[string]any)["allow"].([]any)
		if _, old := before.List(allow); len(list) != len(old)+1 || list[len(old)] != value {
			t.Fatalf("%q became %q", text, edited)
		}
	})
}
