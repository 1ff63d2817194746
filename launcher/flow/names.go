package flow

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"corral/launcher/credential"
	"corral/launcher/wordlist"
)

// A model passes the names of files, commits and things in programs from server to server all day. They are found
// when a result is kept, and not when a call is looked at: private text stays so when it is dressed up as a path.

// shortestName is the length in bytes below which a name is not looked for, as too short to make a passage.
const shortestName = 20

// documentTypes are the endings of files whose names people write with spaces.
const documentTypes = ".pdf .doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .txt .md .csv .json .html " +
	".png .jpg .jpeg .gif .svg .webp .heic .mp3 .mp4 .mov .zip .epub"

// namesIn returns where they lie in a text, given its long words. They are in order, and may overlap.
func namesIn(text string, words []span) (names []span) {
	for _, word := range words {
		if isPath(word.of(text)) || isIdentifier(word.of(text)) {
			names = append(names, word)
		} else if start, found := commitLabel(text[:word.start], word.of(text)); found {
			names = append(names, span{start, word.end})
		}
	}
	start := 0
	for line := range strings.Lines(text) {
		if at, found := spacedName(line); found {
			names = append(names, span{start + at, start + len(line)})
		}
		start += len(line)
	}
	slices.SortFunc(names, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return names
}

// spacedName finds a name that may hold spaces, and that ends a line: an entry of
// a listing, the holder of a copyright, a whole path, or a document's name in quotes.
func spacedName(line string) (start int, found bool) {
	const longest = 300
	if len(line) > longest {
		return 0, false
	}
	if isListed(strings.TrimPrefix(line, `"`)) || isCopyright(line) {
		return 0, true
	}
	line = strings.TrimRight(line, "\"', \r\n")
	ending := path.Ext(line)
	if !isFileType(ending) || !wordlist.Has(documentTypes, ending) {
		return 0, false
	}
	if isRooted(line) && !strings.HasPrefix(line, "//") {
		return 0, !maybeSentence(line)
	}
	quote := strings.LastIndexByte(line, '"')
	return quote, quote >= 0 && !maybeSentence(line[quote:])
}

func isListed(line string) bool {
	return strings.HasPrefix(line, "[FILE] ") || strings.HasPrefix(line, "[DIR] ")
}

// isCopyright wants a year or the sign, since a sentence may begin with the word too.
func isCopyright(line string) bool {
	rest, found := strings.CutPrefix(strings.TrimLeft(line, "/#*- \t"), "Copyright ")
	return found && slices.ContainsFunc([]string{"(c)", "(C)", "©", "19", "20"}, func(start string) bool {
		return strings.HasPrefix(rest, start)
	})
}

// maybeSentence reports whether what ends like the name of a file has more words than one, or signs that names have not.
func maybeSentence(text string) bool {
	const mostWords = 8
	return strings.Count(text, " ") >= mostWords || strings.ContainsAny(text, ":*") || strings.ContainsFunc(text, isWideStop)
}

// isWideStop knows the commas and stops of the scripts that have no spaces.
func isWideStop(r rune) bool {
	return r >= utf8.RuneSelf && strings.ContainsRune("，。、；：！？", r)
}

var inWord = func() (table [256]bool) {
	for c := range len(table) {
		table[c] = c >= utf8.RuneSelf || letterOf(rune(c)) != 0 || strings.ContainsRune("/._-~@+", rune(c))
	}
	return table
}()

// longWords returns the runs of characters that could be a name or a token.
// Most text has few, so it looks ahead and reads backwards.
func longWords(text string) (words []span) {
	for start := 0; start+shortestName <= len(text); {
		end := start + shortestName
		gap := end - 1
		for gap >= start && inWord[text[gap]] {
			gap--
		}
		if gap >= start {
			start = gap + 1
			continue
		}
		for end < len(text) && inWord[text[end]] {
			end++
		}
		words = append(words, span{start, end})
		start = end
	}
	return words
}

func isRooted(word string) bool {
	return strings.HasPrefix(word, "/") || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "./")
}

func isFileType(ending string) bool {
	const longest = len(".xhtml")
	isShort := len(ending) > 1 && len(ending) <= longest
	return isShort && unicode.IsLower(rune(ending[1]))
}

// isPath also takes the names of packages and branches, but no link, mail address or key.
func isPath(word string) bool {
	const longest = 4096
	word = strings.TrimRight(word, ".")
	first, _, hasSlash := strings.Cut(word, "/")
	isLink := strings.HasPrefix(word, "//") && !strings.HasPrefix(word, "///")
	isAddress := strings.LastIndexByte(first, '@') > 0
	// Some scripts have no spaces, so that a sentence is one word.
	maybeProse := !isRooted(word) && strings.ContainsFunc(first, func(r rune) bool { return r >= utf8.RuneSelf })
	if len(word) > longest || isLink || isAddress || maybeProse || strings.ContainsFunc(word, isWideStop) {
		return false
	}
	if isFileType(path.Ext(word)) {
		return true
	}
	return hasSlash && hasFewCapitals(word) && !credential.LooksRandom(word)
}

// hasFewCapitals tells a path from base64, which has as many as it has small letters.
func hasFewCapitals(word string) bool {
	var small, capitals int
	for _, r := range word {
		switch {
		case unicode.IsLower(r):
			small++
		case unicode.IsUpper(r):
			capitals++
		}
	}
	return capitals*2 < small
}

// isIdentifier knows the name of a function, a constant or a package. A long one must be a module's, with dots: any
// other could be a phrase that was written without spaces.
func isIdentifier(word string) bool {
	const phrase = 32
	word = strings.Trim(word, ".")
	if len(word) >= phrase && strings.Count(word, ".") < 2 {
		return false
	}
	digits := 0
	for _, r := range word {
		if r >= utf8.RuneSelf || strings.ContainsRune("/@+", r) {
			return false
		}
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits*6 < len(word) && !credential.LooksRandom(word)
}

// commitLabel returns where the word "commit" stands before a hash. Without it, the hash could as well be a key.
func commitLabel(before, word string) (start int, found bool) {
	const sha1, sha256, label = 40, 64, "commit"
	isHash := len(word) == sha1 || len(word) == sha256
	if !isHash || strings.Trim(word, "0123456789abcdef") != "" {
		return 0, false
	}
	before = strings.TrimRight(before, " :'\"\t\r\n")
	start = len(before) - len(label)
	return start, start >= 0 && strings.EqualFold(before[start:], label)
}
