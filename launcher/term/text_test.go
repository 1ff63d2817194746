package term

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"plain é 日本":             "plain é 日本",
		"a\x1b[2J\n":             "a<U+001B>[2J<U+000A>",
		"\u202e\u200b\U000e0041": "<U+202E><U+200B><U+E0041>",
		"\u009b\ufe0f\u3164":     "<U+009B><U+FE0F><U+3164>",
		"\xff\ufffd":             "<0xFF>\ufffd",
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\x1b]0;x\a\xc2\x9b\xe2\x80", 7)
	f.Fuzz(func(t *testing.T, s string, split int) {
		var streamed strings.Builder
		w, at := Writer{To: &streamed}, int(uint(split)%uint(len(s)+1))
		_, _ = w.Write([]byte(s[:at]))
		_, _ = w.Write([]byte(s[at:]))
		for _, out := range []string{Text(s), Command(s), strings.NewReplacer("\n", "", "\t", "").Replace(streamed.String())} {
			if !utf8.ValidString(out) || strings.ContainsFunc(out, Invisible) {
				t.Fatalf("%q is shown as %q", s, out)
			}
		}
	})
}

func TestCommandSurvivesAShell(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[a '"\\$!*~#;\n\x1b=]{0,6}`), rapid.String().Filter(func(s string) bool { return !strings.Contains(s, "\x00") }))
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 4).Draw(t, "words")
		out, err := exec.Command("bash", "-c", `printf '%s\0' `+Command(words...)).Output()
		if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
			t.Fatalf("got %q, %v", out, err)
		}
	})
}

func TestWrapLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, columns := rapid.StringMatching(`[ab 日]*`).Draw(t, "text"), rapid.IntRange(2, 12).Draw(t, "columns")
		lines := Wrap(text, columns)
		for _, line := range lines {
			if cells(line) > columns {
				t.Fatalf("%q is too wide", line)
			}
		}
		if strings.Join(lines, "") != text {
			t.Fatalf("got %q", lines)
		}
	})
}
