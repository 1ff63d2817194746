package plan

// This file repeats review.Show for its one caller in clients/wrap. Delete it when that calls review.Show.

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"corral/launcher/access"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox/egress"
)

// unchanged marks a row that is neither added nor taken away.
const unchanged = " "

// Show prints a plan's whole command, all its access and the risks.
func (p *Plan) Show(s *term.Screen, dirs state.Dirs) {
	rows := rowsOf(p, dirs)
	printRows(s, term.Bold, unchanged, rows[:1])
	printRows(s, term.Plain, unchanged, rows[1:])
	printRisks(s, risksOf(p, dirs))
}

func printRows(s *term.Screen, style term.Style, mark string, rows []row) {
	for i, r := range rows {
		if i > 0 && mark == unchanged && rows[i-1].label == r.label {
			r.label = ""
		}
		s.Item(style, fmt.Sprintf("%s %-10s ", mark, r.label), r.text)
	}
}

func printRisks(s *term.Screen, risks []string) {
	if len(risks) > 0 {
		s.Gap()
	}
	for _, risk := range risks {
		warn(s, risk)
	}
}

func warn(s *term.Screen, text string) { s.Item(term.Red, "  ! ", text) }

// A row is one fact of a plan. Everything that a plan allows is in its rows.
type row struct{ label, text string }

// A sheet gathers the rows of one plan.
type sheet struct {
	plan *Plan
	dirs state.Dirs
	rows []row
}

// rowsOf returns what the approval screen shows. The first row is the command.
func rowsOf(p *Plan, dirs state.Dirs) []row {
	s := sheet{plan: p, dirs: dirs}
	s.program()
	s.files()
	s.network()
	s.variables()
	s.secrets()
	s.tools()
	s.add("Zone", p.Profile.Zone)
	s.client()
	s.limits()
	s.log()
	s.add("Owner", p.Profile.Owner)
	s.add("Review by", string(p.Profile.ReviewBy))
	return s.rows
}

// add makes a row of each text that is not empty.
func (s *sheet) add(label string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			s.rows = append(s.rows, row{label, text})
		}
	}
}

func (s *sheet) program() {
	p := s.plan
	s.add("Command", term.Command(p.Profile.Command...))
	switch {
	case p.Release != nil:
		s.add("Package", p.Title())
		s.add("Source", p.Release.Source)
		s.add("Publisher", p.Release.Publisher)
	case p.Request() != nil:
		s.add("Package", "to be installed, in a sandbox that reaches public hosts and none of the below")
	default:
		s.add("Program", s.dirs.Abbreviate(p.Program))
	}
	s.add("Helpers", p.Profile.Files.Programs...)
}

func (s *sheet) files() {
	files := s.plan.Profile.Files
	if cwd := s.plan.Profile.Cwd; cwd != "" {
		s.add("Starts in", s.withTarget(cwd))
	}
	s.paths("Reads", files.Read)
	s.paths("Writes", files.Write)
	workspace := "Reads"
	if files.Workspace.Write {
		workspace = "Writes"
	}
	for _, path := range files.Workspace.Under {
		s.add(workspace, s.withTarget(path)+" (only the client's project in it)")
	}
	if len(files.Read)+len(files.Write)+len(files.Workspace.Under) == 0 {
		s.add("Files", "none of yours")
	}
	s.paths("Hidden", files.Deny)
	s.paths("Sockets", files.Sockets)
	for _, need := range s.plan.Needs {
		s.add("Needs", fmt.Sprintf("%s (read-only: %s)", s.dirs.Abbreviate(need.Path), need.Why))
	}
	s.add("Own home", s.dirs.Abbreviate(s.dirs.PrivateHome(s.plan.Name)))
}

func (s *sheet) paths(label string, paths []string) {
	for _, path := range paths {
		text := s.withTarget(path)
		if s.plan.Real[path] == s.plan.Real["~"] {
			text += " (but for hidden entries)"
		}
		s.add(label, text)
	}
}

// withTarget returns a path of the profile, and where it leads if that is elsewhere.
func (s *sheet) withTarget(path string) string {
	if real := s.plan.Real[path]; real != s.dirs.Expand(path) {
		return path + " -> " + real
	}
	return path
}

func hasNetwork(p *Plan) bool {
	return len(p.Profile.Network.Allow)+len(p.Profile.Network.AllowPrivate) > 0
}

func (s *sheet) network() {
	p := s.plan
	if !hasNetwork(p) {
		s.add("Network", "none")
		return
	}
	for _, pattern := range p.Profile.Network.Allow {
		s.add("Network", describeHost(pattern, false))
	}
	for _, pattern := range p.Profile.Network.AllowPrivate {
		s.add("Network", describeHost(pattern, true))
	}
	for _, variable := range slices.Sorted(maps.Keys(p.CA)) {
		s.add("CAs", variable+"="+s.dirs.Abbreviate(p.CA[variable]))
	}
	for _, variable := range slices.Sorted(maps.Keys(p.Proxy)) {
		value := p.Proxy[variable]
		if at := strings.LastIndex(value, "@"); at >= 0 {
			value = value[at+1:] + " (with your login)"
		}
		s.add("Proxy", variable+"="+value)
	}
}

// describeHost shows the parsed form, which has the port, and a look-alike name in Punycode.
func describeHost(pattern string, private bool) string {
	host, _ := egress.ParseHost(pattern, private) // checked when the profile was parsed
	switch {
	case host.Any():
		return "* (any public host, ports 80 and 443)"
	case private:
		return host.String() + " (may be this machine or a private network)"
	}
	return host.String()
}

func (s *sheet) variables() {
	profile := s.plan.Profile
	for _, variable := range profile.Env.Pass {
		s.add("Variables", variable+" (from the client)")
	}
	for _, variable := range profile.Variables() {
		if _, standIn := profile.Secrets[variable]; !standIn {
			s.add("Variables", variable+" (from the client, into the command)")
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(profile.Env.Set)) {
		s.add("Variables", variable+"="+term.Command(profile.Env.Set[variable]))
	}
}

func (s *sheet) secrets() {
	for _, name := range s.plan.Credentials() {
		s.add("Secrets", name+": the server HOLDS the real value")
	}
	for _, name := range s.plan.Profile.SecretNames() {
		s.add("Secrets", name+": "+s.standIn(name))
		for _, need := range s.plan.SecretPrograms[name].Needs {
			s.add("Secrets", fmt.Sprintf("%s: that command also runs %s (%s)", name, s.dirs.Abbreviate(need.Path), need.Why))
		}
	}
}

// standIn says where a secret's real value comes from, and where it goes.
func (s *sheet) standIn(name string) string {
	secret := s.plan.Profile.Secrets[name]
	place := "the header " + secret.Header
	if secret.Query != "" {
		place = "the query key " + term.Command(secret.Query)
	}
	from := cmp.Or(secret.File, "the client")
	if secret.Command != nil {
		from = "this command, run OUTSIDE the sandbox at each start: " + term.Command(s.plan.SecretCommand(s.dirs, name)...)
	}
	var hosts []string
	for _, host := range secret.Targets() {
		hosts = append(hosts, host.String())
	}
	return fmt.Sprintf("the server holds only a stand-in. corral puts the real value in %s of %s requests to %s. It comes from %s",
		place, cmp.Or(strings.Join(secret.Methods, ", "), "all"), strings.Join(hosts, ", "), from)
}

func (s *sheet) tools() {
	tools := s.plan.Profile.Tools
	if tools.Allow != nil {
		s.add("Tools", "only: "+cmp.Or(term.Command(*tools.Allow...), "none"))
	}
	s.globs("never: ", tools.Deny)
	s.globs("ask before each call: ", tools.Confirm)
	for _, rule := range tools.Rules {
		what := rule.Tool + "'s " + rule.Argument
		if rule.Allow != nil {
			s.add("Tools", what+" must be: "+cmp.Or(term.Command(*rule.Allow...), "absent"))
		}
		s.globs(what+" must not be: ", rule.Deny)
	}
	s.globs("may change without a review: ", tools.Unpinned)
	if tools.Prefix != "" {
		s.add("Tools", "named with the prefix "+tools.Prefix)
	}
}

func (s *sheet) globs(meaning string, globs []string) {
	if len(globs) > 0 {
		s.add("Tools", meaning+term.Command(globs...))
	}
}

func (s *sheet) client() {
	client := s.plan.Profile.Client
	if client.NoElicitation {
		s.add("Client", "may not ask you questions")
	}
	if client.Sampling {
		s.add("Client", "may use the client's model (sampling)")
	}
	if client.Apps {
		s.add("Client", "may show MCP Apps")
	}
}

func (s *sheet) limits() {
	limits := s.plan.Profile.Limits
	if limits.Memory != "" {
		s.add("Limits", limits.Memory+" of memory")
	}
	if limits.Processes != nil {
		s.add("Limits", fmt.Sprintf("%d processes and threads", limits.Machine().Processes))
	}
	if limits.CallTimeout != "" {
		s.add("Limits", limits.CallTimeout+" without an answer or progress")
	}
	if limits.CallsPerMinute != nil {
		rate := "any number of"
		if limits.Rate() != 0 {
			rate = strconv.Itoa(limits.Rate())
		}
		s.add("Limits", rate+" calls a minute")
	}
}

func (s *sheet) log() {
	log := s.plan.Profile.Log
	if log.NoFiles {
		s.add("Log", "file and syscall denials are not observed")
	}
	if log.Lookups {
		s.add("Log", "every file call is observed, which is slower")
	}
	if log.Results {
		s.add("Log", "results are stored")
	}
}

// riskyCommands match the words of a command, joined by spaces.
var riskyCommands = [...]struct{ pattern, warning string }{
	{`(^|[\s/;&|(])(sudo|doas|pkexec)(\s|$)`, "The command uses sudo or its like to ask for root."},
	{`(^|[\s/;&|(])rm\s+(\S+\s+)*(-[a-zA-Z]*[rR]|--recursive)`, "The command deletes whole folders (rm -rf)."},
	{
		`\b(curl|wget)\b.*\|\s*(\S+\s+)?(\S*/)?(\w*sh|python[\d.]*|node|perl)\b|(\$\(|<\()\s*(curl|wget)\b`,
		"The command pipes a download into a shell: what runs can change at any time.",
	},
	{`(^|[\s/])(ba|da|z|k|fi|a)?sh\s+(-\S+\s+)*-[a-z]*c[a-z]*\s`, "The command is a shell script (sh -c): read every word of it."},
}

// A package runner that corral cannot take over, as inside a shell script, and a version given to it.
const (
	runnerPattern  = `(^|[\s/])(npx|bunx|uvx|npm exec|pnpm dlx|pipx run|uv tool run)\s`
	versionPattern = `\S(@|==)\d+\.\d+`
)

// risksOf returns what the user should weigh before approving.
func risksOf(p *Plan, dirs state.Dirs) []string {
	others := Others(dirs, p.Name)
	return slices.Concat(
		commandRisks(&p.Lock),
		pathRisks(p, dirs, others),
		secretRisks(p, dirs, others),
		networkRisks(&p.Lock),
		settingRisks(p.Profile),
	)
}

func commandRisks(lock *Lock) (risks []string) {
	command := strings.Join(lock.Profile.Command, " ")
	// Compiled here, so that a launch does not pay for them.
	matches := func(pattern string) bool { return regexp.MustCompile("(?s)" + pattern).MatchString(command) }
	for _, risky := range riskyCommands {
		if matches(risky.pattern) {
			risks = append(risks, risky.warning)
		}
	}
	request := lock.Request()
	if request == nil {
		if matches(runnerPattern) && !matches(versionPattern) {
			risks = append(risks, "The package is not pinned: the command names no exact version.")
		}
		return risks
	}
	if near := catalog.Lookalike(request.Ecosystem, request.Name); near != "" {
		const warning = "The package %q is one slip away from the well-known %q. Is it the one you mean?"
		risks = append(risks, fmt.Sprintf(warning, request.Name, near))
	}
	if !request.Pinned() && lock.Release == nil {
		risks = append(risks, "The package is not pinned in the command: corral will pin the version that it finds now.")
	}
	return risks
}

func pathRisks(p *Plan, dirs state.Dirs, others []*Plan) (risks []string) {
	machine := p.Machine(dirs)
	var neighbours []access.Neighbour
	for _, other := range others {
		neighbours = append(neighbours, other.AsNeighbour())
	}
	for _, e := range p.Entries(dirs) {
		risks = append(risks, machine.Risks(e, neighbours)...)
	}
	for _, need := range p.Needs {
		if what := machine.Credential(need.Path); what != "" {
			const warning = "%s, which the program needs, gives the server credentials: %s."
			risks = append(risks, fmt.Sprintf(warning, dirs.Abbreviate(need.Path), what))
		}
	}
	return risks
}

// secretRisks returns where one server's grants reach another's secrets.
func secretRisks(p *Plan, dirs state.Dirs, others []*Plan) (risks []string) {
	for _, other := range others {
		risks = append(risks, reachedSecrets(dirs, p, other)...)
		risks = append(risks, reachedSecrets(dirs, other, p)...)
	}
	return slices.Compact(risks)
}

func reachedSecrets(dirs state.Dirs, server, owner *Plan) (risks []string) {
	sources := owner.SecretSources(dirs)
	if len(sources) == 0 {
		return nil
	}
	files, err := server.Access(dirs, Place{})
	if err != nil { // it cannot start, and so reaches nothing
		return nil
	}
	for _, source := range sources {
		if act := files.Endangers(source); act != "" {
			risks = append(risks, fmt.Sprintf("The server %q can %s %s, which for %q is %s.",
				server.Name, act, dirs.Abbreviate(source.Path), owner.Name, source.What))
		}
	}
	return risks
}

func networkRisks(lock *Lock) []string {
	if !lock.OpenNetwork() {
		return nil
	}
	risks := []string{`"*" lets the server reach any public host.`}
	if lock.PrivateFiles() {
		risks = append(risks, "It has private files together with open network: it can send them anywhere.")
	}
	return risks
}

func settingRisks(profile profiles.Profile) (risks []string) {
	for _, variable := range slices.Concat(profile.Env.Pass, slices.Sorted(maps.Keys(profile.Env.Set))) {
		if access.LoadsCode(variable) {
			risks = append(risks, variable+" can load code that the command does not show.")
		}
	}
	if profile.Client.Apps {
		risks = append(risks, "An MCP App's HTML runs in your client, outside the sandbox, and reaches the hosts that it chooses.")
	}
	if profile.Client.Sampling {
		risks = append(risks, "With sampling it can send prompts of its own to your model, which no one reviews.")
	}
	if profile.Overdue() {
		risks = append(risks, fmt.Sprintf("Its review was due on %s.", profile.ReviewBy))
	}
	return risks
}
