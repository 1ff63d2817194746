package flow

import (
	"strings"
	"sync"
)

// Boilerplate is text that is the same on everyone's disk. It is known by its words: a stretch
// that is made of the stock words of one kind alone tells nobody anything, in whatever order they come.

// longStretch is more letters than private text is likely to have of them in a row.
// A shorter stretch counts only if it is all that was copied.
const longStretch = 32

var stockWords = [...]string{
	// Licence notices.
	`2clause 3clause a above accept accompanying action additional advised affero agreed all along also alternatively an and
	any apache applicable apply are arising as associated at attribution author authors available basis be binary bsd
	business but by c can caused charge claim clause code commons compliance conditions connection consequential contained
	contract contributor contributors copies copy copying copyright creative damage damages data deal dealings defined
	definitions derivative derived details direct directory disclaimed disclaimer disclaims distribute distributed
	distribution do document documentation either endorse even event everyone except exemplary express fee file files
	fitness following for form forms found foundation free from fsf furnished general gnu goods governed governing gpl
	granted has have hereby holder holders hope however identifier if implied in inc incidental included including indirect
	information infringement interruption is isc it its january kind language later law lesser liability liable licence
	license license20 licensed licenses licensor limitation limitations limited loss materials may mean merchantability
	merge met mit modification modify more mozilla mpl must name names negligence neither no non noninfringement nor not
	notice notices obtain obtaining of on one only option or org other otherwise out ownership part particular performance
	permission permissions permit permitted person persons portions possibility prior procurement products profits program
	promote provided public publish published purpose received redistribute redistribution redistributions regard regarding
	reproduce reproduction required reserved restriction resulting retain rights root see sell services shall should so
	software source spdx special specific strict style subject sublicense substantial substitute such terms that the theory
	these this to tort tortious tree under unless use used useful v20 verbatim version version2 version20 version3
	warranties warranty was way whatsoever whether whom will with without work works writing written www you your`,
	// The frame of a web page or an XML file, and a browser's name for itself.
	`accept applewebkit53736 application body browser button charset chrome class com compatible content css device div
	doctype edge en encoded encoding equiv gecko head href html http https id ie initial input intel javascript json khtml
	lang like link linux mac macintosh meta module mozilla50 nt nt100 org1999 org2000 org2001 os rel safari safari53736
	scale scale1 scale10 schema script span src stylesheet submit svg text title type ua url urlencoded us utf utf8
	version10 viewport w3 width win64 windows x x64 x86 x8664 xhtml xml xmlns xmlschema`,
	// The phrases that every program has.
	`add all annotations args argv array assert async await bash bin by catch coding console const context create def default
	dependencies dev document dom domcontentloaded element elements else env err error event export extends false fmt from
	func function future get if import include init inner install int length listener loaded local log main map name new nil
	node npm null out package print println private process props public python python3 query react require return run
	selector self session set static std stdio storage strict string stringify system throw true try type use useeffect
	usestate usr value var void window`,
	// The errors that every program meets.
	`a access address allocate already an any argument arguments assignable at attribute attributeerror authentication
	available bad been before bind blocked boolean broken busy by call callable can cannot certificate chain client closed
	code command compile conflict connection core corresponding cors could declarations declared defined denied dependency
	dereference device did directory does dumped econnrefused element empty end enoent error errors establish exceeded
	exception exist exists exit expected exported failed fatal fault file filenotfounderror find forbidden format found from
	function gateway get given got handshake has heap host implicitly import importerror in index indexerror input install
	internal invalid is issuer its javascript json key keyerror last left limit list listen load local many matches maximum
	member memory method missing module modulenotfounderror most must named network new nil no nonetype not null number
	object of on open operation or origin out overload panic parameter parameters parse peer permission permitted pipe
	pointer policy position positional possibly promise properties property range read reading recent recursion reference
	referenceerror refused rejection request requests required reset resolve resource response runtime runtimeerror
	segmentation self server service shared signed size socket space ssl stack status string subscriptable such supported
	symbol syntax syntaxerror temporarily the this timed timeout to token too traceback type typeerror types unable
	unauthorized unavailable uncaught undefined unexpected unhandled unknown unreachable unsupported use value valueerror
	verify was while with`,
	// The standard headers of HTTP.
	`access age allow cache content control credentials cross disposition embedder expose forwarded frame headers max methods
	only opener options origin permissions policy referrer report request resource security strict transport type x`,
	// What every README says.
	`a an and are change changes code conduct contributing contributions discuss feel first for free getting guide issue like
	major make of open please pull request requests started submit sure tests to update welcome what would you`,
	// Filler, and the marks of generated files.
	`0123456789 abcdefghijklmnopqrstuvwxyz adipiscing aliqua amet auto automatically changes consectetur dolor dolore edit
	eiusmod elit et generated incididunt ipsum labore lorem magna sed sit tempor ut`,
}

// A vocabulary has every start of its words, and says whether that is a whole word.
type vocabulary map[string]bool

var vocabularies = sync.OnceValue(func() (all []vocabulary) {
	for _, words := range stockWords {
		v := vocabulary{}
		for word := range strings.FieldsSeq(words) {
			for end := 1; end <= len(word); end++ {
				v[word[:end]] = v[word[:end]] || end == len(word)
			}
		}
		all = append(all, v)
	}
	return all
})

// boilerplateIn returns the stretches of boilerplate that touch a copied run of letters. They may overlap.
func boilerplateIn(letters []byte, run span) (found []span) {
	least := min(run.end-run.start, longStretch)
	// A run may begin and end within a word.
	around := span{max(run.start-longStretch, 0), min(run.end+longStretch, len(letters))}
	for _, v := range vocabularies() {
		lengths := v.stretches(letters[around.start:around.end])
		for end := around.end; end > around.start; end-- {
			length := int(lengths[end-around.start])
			if min(end, run.end)-max(end-length, run.start) >= least {
				found = append(found, span{end - length, end})
				end -= length - 1
			}
		}
	}
	return found
}

// stretches returns, for each place in some letters, how many of those before it can be cut into words.
func (v vocabulary) stretches(letters []byte) []int32 {
	lengths := make([]int32, len(letters)+1)
	for at := range letters {
		for end := at + 1; end <= len(letters); end++ {
			isWord, isStart := v[string(letters[at:end])]
			if !isStart {
				break
			}
			if isWord {
				lengths[end] = max(lengths[end], lengths[at]+int32(end-at))
			}
		}
	}
	return lengths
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
