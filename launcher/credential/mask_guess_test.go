package credential

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The texts are made of the patterns' own words, so a word that is added to one is tried too.
func TestEveryLeadInHasACue(t *testing.T) {
	signs := []string{" ", " ", "=", ": ", "-", "--", "_", "<", ">", ",", "(", ")", `"x y"`, "a:hunter2hunter2", "hunter2hunter2", "ſecret"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range leadIns() {
		words := regexp.MustCompile(`-?[A-Za-z]+`).FindAllString(strings.ReplaceAll(pattern.String(), `\b`, " "), -1)
		pieces := slices.Concat(words, signs, signs)
		for range 20000 {
			var text string
			for range 2 + random.IntN(5) {
				text += pieces[random.IntN(len(pieces))]
			}
			if !mayHaveLeadIn(text) && pattern.MatchString(text) {
				t.Fatalf("%q has no cue, and matches %s", text, pattern)
			}
		}
	}
}

func BenchmarkHideArgument(b *testing.B) {
	for b.Loop() {
		HideArgument("/home/ada/projects/stables/notes/2027/feeding-times.txt")
	}
}

func BenchmarkMaskMebibyte(b *testing.B) {
	const line = `Some text of a usual kind, with a \"ghost\" of a chance to begin a match.\n`
	text := []byte(`"` + strings.Repeat(line, 1<<20/len(line)) + `"`)
	masker := NewMasker(map[string]string{"TOKEN": "ghp_" + strings.Repeat("a1B2c3D4e", 4)})
	for b.Loop() {
		masker.JSON(text)
	}
}
