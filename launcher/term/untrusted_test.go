package term

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUntrustedIsQuotedUnderEveryVerb(t *testing.T) {
	text := Distrust("a\"\nhint: \x1b\xff")
	const want = `"a\"<U+000A>hint: <U+001B><0xFF>"`
	for _, verb := range []string{"%s", "%q", "%v", "%+v", "%#v", "%d", "%x", "%40s"} {
		if got := fmt.Sprintf(verb, text); got != want {
			t.Errorf("%s gives %s", verb, got)
		}
	}
	if got := fmt.Sprint([]Untrusted{text}); got != "["+want+"]" {
		t.Errorf("a list gives %s", got)
	}
	if got := fmt.Sprintf("%.2q", Distrust("日本語")); got != `"日本"` {
		t.Errorf("a precision gives %s", got)
	}
}

func TestUntrustedNeverLeavesItsQuotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`["\\\n\r a]*`)).Draw(t, "text")
		shown := fmt.Sprint(Distrust(text))
		inside, err := strconv.Unquote(shown)
		if err != nil || inside != Text(text) || strings.ContainsFunc(shown, Invisible) {
			t.Fatalf("it is shown as %q", shown)
		}
	})
}
