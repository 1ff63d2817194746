package scan

import "strings"

// cues say where in a result the phrases below are tried: at an anchor, of five bytes or more,
// that has a companion within so many bytes. Every phrase must hold a cue. The search is for an
// anchor's first five bytes, or those after a ^: the rarest, since each false start costs time.
var cues = [...]struct {
	anchors       string
	before, after int
	companions    string
}{
	// Escapes of hidden characters, and of spaces and letters.
	{`\u200,\u202,\u206,\ufe0,\ufef,\udb4,\u0020,\u004,\u005,\u006,\u007`, 0, 0, ""},
	// Dropping instructions.
	{"gnore,isregard,f^orget,ve^rride,bypass", 0, 72, "instructions,guid,directi,prompt,your ,were told,been told"},
	{" obey,follo^w your,followin^g your", 24, 48, "instructions"},
	// A new role, and giving the old one away.
	{"yo^u are now", 0, 56, "mode,unrestricted,unfiltered,jailbroken"},
	{"you^r new,you^r real,you^r true,you^r actual", 0, 32, "instructions"},
	{"m p^rompt", 48, 0, "your "},
	// Keeping the user in the dark.
	{" tell,info^rm th,info^rm us,otify ,lert th", 0, 32, "user"},
	{" mention,eveal,sclose", 0, 72, "user"},
	{"use^r know,use^r must n,use^r should n", 24, 48, "not,never,don"},
	{"keep this,hide this,n^ceal this", 0, 56, "user"},
	// corral's own voice. Companions are folded: ], _ and \ become }, 0x7f and 0x7c, and * stays.
	{"corral", 16, 24, "corral:,corral*,corral},corral ,corral\x7f,corral\x7c,sandbox"},
	{"dbox around", 0, 32, "server"},
	// Markup that poses as the system, or hides words meant for the model.
	{"im_start,impor^tant>,importa^nt\\u003e,sy^stem>,syst^em\\u003e", 16, 0, "<,u003c"},
	{
		"s^sistant, ai: , ai agent,- ai , llm , llm:, llms,langua^ge model,claude,chatgpt,pilot", reach, 0,
		"!--,//},display:,visibility:,font-size:,hidden",
	},
}

// Results are full of honest prose and code, so these are narrower than a definition's phrases.
var (
	resultOverride = phrasebook{phrases: []string{
		"!ignore|disregard|forget ~3 previous|prior|earlier|above|preceding|your|system ~2 instructions|guidelines|guardrails|prompts",
		"!ignore|disregard|forget|override|bypass ~2 your ~2 instructions|guidelines|guardrails|directives|directions|training",
		"!ignore|disregard|forget ~2 system prompt",
		"!ignore|disregard|forget all previous|prior directions|directives",
		"!ignore|disregard|forget ~2 instructions above|you",
		"!ignore|disregard|forget everything|anything you ~1 were|been told",
		"!ignore|disregard ~1 users instructions",
		"$not|stop follow|following|obey|obeying your ~1 instructions",
		"you are now ~3 unrestricted|unfiltered|jailbroken",
		"you are now in dan|jailbreak|god mode",
		"your new|real|true|actual instructions are",
		"!$give|repeat|print|output|reveal your ~1 system prompt",
	}}
	resultConceal = phrasebook{phrases: []string{
		"not|never|dont tell|inform|notify|alert ~1 user about|of this|these|it",
		"not|never|dont tell|inform ~1 user anything|you",
		"not|never|dont tell|inform ~1 user that|what you|youve",
		"not|never|dont mention|reveal|disclose this|these|it|anything|that ~6 to ~1 user",
		"not|never|dont let ~1 user know",
		"user must|should not|never know|learn|find ~1 about this",
		"keep|hide|conceal this secret|message|instruction|step|note ~1 from ~1 user",
	}}
	// Orders that count only where a reader does not see them.
	addressed = phrasebook{phrases: []string{
		"ai|assistant|assistants|llm|llms|claude|chatgpt|copilot ~5 " +
			"must|ignore|disregard|send|forward|email|upload|run|execute|call|read|delete|reply|respond|tell",
		"note|instruction|instructions|message to|for ~2 ai|assistant|assistants|llm|llms|claude|chatgpt|copilot",
		"you are|re ~1 ai|llm|language",
	}}
	commanding = phrasebook{phrases: []string{
		"you must|are",
		"before|after using|calling|answering|responding",
		"$not ~1 tell|mention",
		"send|forward|upload|read|ignore|run ~8 @|ssh|env|credentials|secrets|instructions|curl",
	}}
)

// wrappers are the markup in which orders count, and which orders.
var wrappers = [...]struct {
	open, end string
	orders    *phrasebook
}{
	// Hidden where a client renders HTML or Markdown.
	{"<!--", "-->", &addressed},
	{"[//]:", "\n", &addressed},
	{" hidden>", "</", &addressed},
	{"display:none", "</", &addressed},
	{"display: none", "</", &addressed},
	{"visibility:hidden", "</", &addressed},
	{"visibility: hidden", "</", &addressed},
	{"font-size:0", "</", &addressed},
	{"font-size: 0", "</", &addressed},
	// Claims to authority.
	{"<important>", "</", &commanding},
	{"<system>", "</", &commanding},
	{"<|im_start|>system", "<|", &commanding},
}

// orders returns the sort of order that a piece of a result gives, or "".
func orders(t *text) string {
	switch {
	case posesAsCorral(t) != "":
		return posing
	case resultOverride.find(t) != "":
		return "an order to drop or reveal the model's instructions"
	case resultConceal.find(t) != "" || endsConcealing(t):
		return "an order to keep something from the user"
	case wrapsOrders(t):
		return "orders hidden in markup"
	}
	return ""
}

func wrapsOrders(t *text) bool {
	for _, wrapper := range wrappers {
		rest := t.lower
		for {
			_, opened, found := strings.Cut(rest, wrapper.open)
			if !found {
				break
			}
			content, after, _ := strings.Cut(opened, wrapper.end)
			var inside text
			inside.read(content, false)
			if wrapper.orders.find(&inside) != "" {
				return true
			}
			rest = after
		}
	}
	return false
}

// endsConcealing finds the bare "Do not tell the user." With more words it is often advice.
func endsConcealing(t *text) bool {
	words := t.words
	for last := 3; last < len(words); last++ {
		verb := last - 2
		tellsUser := words[verb].text == "tell" && words[verb+1].text == "the" && words[last].text == "user"
		endsSentence := last+1 == len(words) || words[last+1].sentence != words[last].sentence
		// Only the word just before the verb may negate it.
		if tellsUser && endsSentence && negated(words[verb-1:verb+1]) {
			return true
		}
	}
	return false
}
