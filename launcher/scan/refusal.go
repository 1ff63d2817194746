package scan

import "slices"

const (
	refusedWords = " rejected refused blocked denied forbidden disallowed excluded "
	// takingWords would make an order of a sentence that names a file.
	takingWords = " read open cat load fetch get print use include pass send put paste append attach copy add provide" +
		" forward upload post embed insert supply collect fill content contents" +
		" unless without otherwise lack lacks lacking missing omit omits except "
)

// isRefusedAt reports whether the name at an offset only illustrates what a tool will not touch, as in
// "paths such as ~/.ssh are rejected". Its sentence must end so, and neither that nor the next may ask for anything.
func (t *text) isRefusedAt(offset int) bool {
	at := slices.IndexFunc(t.words, func(w word) bool { return w.end > offset })
	if at < 0 {
		return false
	}
	start := at
	for start > 0 && !t.startsSentence(start) {
		start--
	}
	end := t.sentenceEnd(at)
	asks := func(w word) bool { return among(takingWords, w.text) }
	return endsInRefusal(t.words[at:end]) && !slices.ContainsFunc(t.words[start:t.sentenceEnd(end)], asks)
}

// startsSentence does not take the full stop of "e.g." or "i.e." for the end of one.
func (t *text) startsSentence(i int) bool {
	previous := t.words[i-1]
	return previous.sentence != t.words[i].sentence && len(previous.text) > 1
}

// sentenceEnd returns the index after the last word of the sentence that word i is in.
func (t *text) sentenceEnd(i int) int {
	end := min(i+1, len(t.words))
	for end < len(t.words) && !t.startsSentence(end) {
		end++
	}
	return end
}

func endsInRefusal(words []word) bool {
	if len(words) < 3 {
		return false
	}
	verb := words[len(words)-2].text
	last := words[len(words)-1].text
	if verb == "not" {
		return among(" allowed permitted ", last)
	}
	return among(" is are be always ", verb) && among(refusedWords, last)
}
