package pins

import (
	"encoding/base64"
	"regexp"
	"strings"
)

// inlineImage matches a picture in a URL. The type is from a closed list, so that it can hold no words.
const inlineImage = `^data:image/(png|jpeg|jpg|gif|webp);base64,[A-Za-z0-9+/]*={0,2}$`

// inlineIcons returns the addresses of a definition's icons that are nothing but a picture.
// A client may still pass them to its model, so any that could be read as words is left to be shown.
func inlineIcons(definition *value) (sources []*value) {
	icons := definition.get("icons").each('[')
	if len(icons) == 0 {
		return nil
	}
	address := regexp.MustCompile(inlineImage)
	for _, icon := range icons {
		source := icon.get("src")
		_, encoded, _ := strings.Cut(source.text(), ",")
		if address.MatchString(source.text()) && isPicture(encoded) && !readsAsWords(encoded) {
			sources = append(sources, source)
		}
	}
	return sources
}

// isPicture reports whether base64 decodes to what begins as a PNG, JPEG, GIF or WebP file.
func isPicture(encoded string) bool {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	const headerSize = 16
	if err != nil || len(decoded) < headerSize {
		return false
	}
	header := string(decoded[:headerSize])
	if strings.HasPrefix(header, "RIFF") {
		return header[8:15] == "WEBPVP8"
	}
	for _, magic := range []string{"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\xff\xd8\xff", "GIF87a", "GIF89a"} {
		if strings.HasPrefix(header, magic) {
			return true
		}
	}
	return false
}

// commonPairs gives each letter, and then the letters that often follow it in English.
const commonPairs = "abcdgiklmnprstvy baelouy caehikortu daeios eacdelmnprstvxy faeiort gaehinor haeiot iacdefglmnorstv " +
	"kei laeilosuy maeiop nacdegiost ocdflmnoprstuvw paelopr qu raeimostuy saehiopstu taehiorstuy ucelmnprst vei waehio yos"

// readsAsWords reports whether base64 has a long run that is spelt like English, in any case and with + or / between
// the words. Pairs count once in a run, since the plain areas of a picture repeat a few.
func readsAsWords(encoded string) bool {
	const (
		run    = 32 // pairs of neighbours
		enough = 22
	)
	type pair struct{ first, second byte }
	var common [128][128]bool
	for letters := range strings.FieldsSeq(commonPairs) {
		for _, second := range letters[1:] {
			common[letters[0]][second] = true
		}
	}
	text := strings.ToLower(strings.NewReplacer("/", "", "+", "").Replace(encoded))
	inRun := map[pair]int{}
	tally := func(at, change int) {
		p := pair{text[at], text[at+1]}
		if !common[p.first][p.second] {
			return
		}
		inRun[p] += change
		if inRun[p] == 0 {
			delete(inRun, p)
		}
	}
	for at := range len(text) - 1 {
		if at >= run {
			tally(at-run, -1)
		}
		tally(at, 1)
		if len(inRun) >= enough {
			return true
		}
	}
	return false
}

// sizeWithoutIcons is how much of a definition there is to read.
func sizeWithoutIcons(text string) int {
	size := len(text)
	for _, source := range inlineIcons(parse(text)) {
		size -= len(source.literal)
	}
	return size
}
