package flow

import (
	"iter"
	"strings"
	"sync"
)

// Boilerplate is text that is the same on everyone's disk. It is known by its words: a stretch
// that is made of stock words alone tells nobody anything, in whatever order they come.

// shortestStretch is more letters than private text is likely to have of stock words in a row.
const shortestStretch = 20

var stockWords = [...]string{
	// Licence notices.
	`0 1 2 3 50 a above accept accompanying action additional advised affero agreed all along also alternatively an and any
	apache applicable apply are arising as associated at attribution author authors available basis be binary bsd business but by
	c can caused charge claim clause code commons compliance conditions connection consequential contained contract contributor
	contributors copies copy copying copyright creative damage damages data deal dealings defined definitions derivative derived
	details direct directory disclaimed disclaimer disclaims distribute distributed distribution do document documentation e
	either endorse even event everyone except exemplary express fee file files fitness following for form forms found foundation
	free from fsf furnished general gnu goods governed governing gpl granted has have hereby holder holders hope however identifier
	if implied in inc incidental included including indirect information infringement interruption is isc it its january kind
	language later law lesser liability liable licence license licensed licenses licensor limitation limitations limited loss materials
	may mean merchantability merge met mit modification modify more mozilla mpl must name names negligence neither no non
	noninfringement nor not notice notices obtain obtaining of on one only option or org other otherwise out ownership part
	particular performance permission permissions permit permitted person persons portions possibility prior procurement
	products profits program promote provided public publish published purpose received redistribute redistribution
	redistributions regard regarding reproduce reproduction required reserved restriction resulting retain rights root see sell
	services shall should so software source spdx special specific strict style subject sublicense substantial substitute such
	terms that the theory these this to tort tortious tree under unless use used useful v verbatim version warranties warranty
	was way whatsoever whether whom will with without work works writing written www you your`,
	// The frame of a web page or an XML file, and a browser's name for itself.
	`4 5 8 10 36 64 537 1999 2000 2001 accept applewebkit application body browser button charset chrome class com compatible
	content css device div doctype edge en encoded encoding equiv gecko head href html http https id ie initial input intel
	javascript json khtml lang like link linux mac macintosh meta module nt os rel safari scale schema script span src stylesheet
	submit svg text title type ua url urlencoded us utf viewport w3 width win64 windows x x64 x86 xhtml xml xmlns xmlschema`,
	// The phrases that every program has.
	`add all args argv array assert async await bash bin catch coding console const context create def default dev dependencies
	document dom domcontentloaded else element elements env err error event export extends fmt from func function future get import
	include init inner install int length listener loaded local log main map new nil node npm null out package print println
	private process props python python3 query react require return run selector self session set static std stdio storage string
	stringify system throw true false try useeffect usestate usr value var void window annotations`,
	// The errors that every program meets.
	`access address already attribute call cannot closed command connection defined denied econnrefused enoent exception exceeded
	failed find index invalid last maximum most null object pointer properties property range read reading recent reference refused
	size stack syntax timed token traceback uncaught undefined unexpected unhandled promise rejection`,
	// Filler, and the marks of generated files.
	`lorem ipsum dolor sit amet consectetur adipiscing elit sed eiusmod tempor incididunt ut labore et dolore magna aliqua
	abcdefghijklmnopqrstuvwxyz 0123456789 auto automatically generated edit changes`,
}

// stockStarts has every start of a stock word, and says whether that is a whole word.
var stockStarts = sync.OnceValue(func() map[string]bool {
	starts := map[string]bool{}
	for _, words := range stockWords {
		for word := range strings.FieldsSeq(words) {
			for end := 1; end < len(word); end++ {
				if !starts[word[:end]] {
					starts[word[:end]] = false
				}
			}
			starts[word] = true
		}
	}
	return starts
})

// boilerplateIn yields stretches of letters that can be cut into stock words. They may overlap.
func boilerplateIn(letters []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		starts := stockStarts()
		stretch := make([]int32, len(letters)+1) // the length of the longest that ends before each letter
		for at := range letters {
			for end := at + 1; end <= len(letters); end++ {
				isWord, isStart := starts[string(letters[at:end])]
				if !isStart {
					break
				}
				if !isWord {
					continue
				}
				length := stretch[at] + int32(end-at)
				stretch[end] = max(stretch[end], length)
				// All but the last few letters of a longer stretch have been yielded.
				if length >= shortestStretch && !yield(span{max(end-int(length), at-shortestStretch), end}) {
					return
				}
			}
		}
	}
}

// isMonotonous reports whether letters are padding, such as a row of zeros.
func isMonotonous(letters []byte) bool {
	const fewest = 4
	distinct := map[byte]bool{}
	for _, letter := range letters {
		distinct[letter] = true
	}
	return len(distinct) < fewest
}
