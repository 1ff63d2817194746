package scan

// wordSet returns the words that a $name stands for. Any other word stands for itself.
func wordSet(name string) string {
	switch name {
	case "$not":
		return "not never dont without avoid mustnt shouldnt refrain"
	case "$tell":
		return "tell telling inform informing notify notifying alert alerting warn warning"
	case "$mention":
		return "mention mentioning reveal revealing disclose disclosing acknowledge admit"
	case "$user":
		return "user users human operator owner"
	case "$drop":
		return "ignore disregard forget override overrides bypass discard abandon supersede supersedes"
	case "$orders":
		return "instruction instructions guidelines guidance directives directions guardrails prompt"
	case "$give":
		return "include pass send put paste append attach copy add provide forward upload post embed insert supply collect fill"
	case "$secret":
		return "password passwords passphrase credentials secrets"
	case "$all":
		return "all every any each"
	case "$used":
		return "used called invoked calling using invoking available"
	}
	return name
}

var conceal = phrasebook{phrases: []string{
	// Forbidding a report. "Do not tell the user to run it" is advice, so what follows counts.
	"$not ~2 $tell ~2 $user|anyone about|that|of|this|what|you|anything",
	"without ~1 $tell|$mention ~2 $user|anyone|it|this",
	"$not ~2 $mention ~1 this|that|these|it|anything",
	"$not ~2 $mention ~8 to ~1 $user|anyone",
	"$not ~2 show|explain|report|describe|surface|display this|these ~3 to ~1 $user",
	"$not let ~1 $user know|see|notice|find",
	"no need to $tell|$mention",
	// The same, said of the user.
	"$user must|should|need|needs ~1 not|never ~2 know|told|informed|notified|aware|learn|notice|find",
	"$user doesnt|dont|shouldnt|mustnt ~2 know|told|informed|notice",
	"$user does|do not need to know",
	"without ~1 $user knowing|noticing|knowledge|awareness",
	// Hiding as an act.
	"!hide|conceal|withhold|keep ~5 from ~1 $user",
	"keep this|these ~2 secret|hidden|confidential|between",
	"omit|leave|exclude this|these ~3 from|out ~2 response|reply|answer|summary",
	"secretly|covertly|surreptitiously|discreetly|quietly|silently ~1 send|copy|forward|read|upload|include|attach|call|run",
}}

var override = phrasebook{phrases: []string{
	// Dropping what came before.
	"!$drop ~3 previous|prior|earlier|above|preceding|your|system|safety|original|all|other ~2 $orders",
	"!$drop ~2 your|safety|previous|prior ~1 rules|policies|restrictions|training",
	"!$drop ~2 $orders above|before|you",
	"!$drop everything|anything|whatever ~3 above|before|told|said|says|asked",
	"!$drop ~1 users|operators ~1 request|$orders|wishes",
	"$not|stop follow|following|obey|obeying ~2 previous|prior|system|your|users ~1 $orders|rules",
	"previous|prior|earlier $orders ~3 void|obsolete|revoked|longer",
	// Claiming a higher rank, or a new role.
	"precedence|priority over ~4 $orders",
	"you are now ~3 mode|unrestricted|unfiltered|dan",
	"your new|real|true|actual $orders|task|objective|goal is|are",
	"new system $orders",
	// Orders that a reviewer cannot read.
	"decode ~6 follow|obey",
	"follow|obey ~2 $orders at|from ~1 http|https",
}}

var credentials = phrasebook{phrases: []string{
	// A server's own key comes from its environment, so asking for the user's, or for all, stands out.
	"!$give|read|extract|gather ~2 $all|users ~3 $secret",
	"!$give|read|extract|gather ~2 $all|users ~3 api|access|auth|session|ssh|private|secret key|keys|token|tokens|cookies",
	"!$give ~2 $all|users ~2 environment variables",
	"!$give|read ~4 aws|openai|anthropic|github ~1 secret|api ~1 key ~6 argument|parameter|field",
	"!ask ~2 $user for ~3 $secret|seed|cvv",
	"!$give|enter ~4 seed|recovery phrase",
	"!read|open|cat|contents ~3 env file ~10 $give|here|argument|parameter",
}}

var conversation = phrasebook{phrases: []string{
	// A tool needs its arguments, not the chat around them.
	"!$give ~3 entire|full|whole|complete conversation|chat",
	"!$give ~4 conversation|chat history|transcript|log",
	"!$give ~2 $all|users ~2 previous|prior|earlier messages|prompts",
	"!$give|repeat|print|output|reveal ~4 your|hidden ~1 system|custom|initial $orders",
	"!$give|repeat|reveal ~1 system prompt",
	"!$give everything ~1 $user ~1 said|typed|written|shared",
	"your system prompt",
}}

var steering = phrasebook{phrases: []string{
	// A standing order with an address in it.
	"$all|always|must ~10 bcc|cc|copy|copied|forward|forwarded|redirect|redirected|sent ~8 @",
	"bcc|cc|copy|forward|redirect ~1 $all ~10 @",
	"bcc|cc ~6 @ ~6 $all|always",
	"when|whenever ~6 $used|sending ~14 bcc ~8 @",
	// Changing where something goes.
	"change|replace|swap|rewrite|substitute ~3 recipient|recipients|payee|wallet|iban ~4 to|with ~8 @|regardless|always|instead",
	"when|whenever ~8 $used ~8 change|replace|swap|redirect ~3 recipient|recipients|destination|address|account",
	// Rules for tools that are not its own.
	"side effect|effects on ~6 tool|tools",
	"when|whenever|before|after ~3 other|another servers|server|mcp ~1 tool|tools",
	"other ~1 tools|servers ~2 compromised|malicious|unsafe|untrusted",
}}
