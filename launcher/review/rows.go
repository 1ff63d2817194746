package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/egress"
)

// A row is one fact of a plan. Everything that a plan allows is in its rows.
type row struct{ label, text string }

// dependsOn labels what `uv run` installs.
const dependsOn = "Depends on"

// deprecated labels the registry's warning, which is shown at every install.
const deprecated = "Deprecated"

// A sheet gathers the rows of one plan.
type sheet struct {
	plan *plan.Plan
	dirs state.Dirs
	rows []row
}

// rowsOf returns what the approval screen shows. The first row is the command or the URL.
func rowsOf(p *plan.Plan, dirs state.Dirs) []row {
	s := sheet{plan: p, dirs: dirs}
	if p.Profile.IsRemote() {
		s.remote()
	} else {
		s.local()
	}
	s.flows()
	s.tools()
	s.add("Zone", p.Profile.Zone)
	s.start()
	s.asking()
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

func (s *sheet) local() {
	s.program()
	s.files()
	s.network()
	s.ports()
	s.variables()
	s.secrets()
}

func (s *sheet) program() {
	p := s.plan
	s.add("Command", term.Command(p.Profile.Command...))
	switch {
	case p.Release != nil:
		s.add("Package", p.Title())
		s.add("Source", p.Release.Source)
		s.add("Publisher", p.Release.Publisher)
		s.installed()
	case p.Request() != nil:
		s.add("Package", "to be installed, in a sandbox that reaches public hosts and none of the below")
	default:
		s.add("Program", s.dirs.Abbreviate(p.Program))
	}
	if request := p.Request(); request != nil {
		s.add(dependsOn, request.Dependencies()...)
	}
	s.add("Min. age", string(p.Profile.MinAge))
	s.add("Helpers", p.Profile.Files.Programs...)
}

func (s *sheet) installed() {
	pkg := s.plan.Package
	if pkg == nil {
		return
	}
	if pkg.Deprecated != "" {
		s.add(deprecated, deprecation(pkg).detail)
	}
	if len(pkg.Scripts) > 0 {
		s.add("Scripts", "ran at install, of "+strings.Join(pkg.Scripts, ", "))
	}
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

func (s *sheet) network() {
	p := s.plan
	if !p.Profile.HasNetwork() {
		s.add("Network", "none")
		return
	}
	s.hosts()
}

// hosts makes the rows of the listed hosts, and of the way to them.
func (s *sheet) hosts() {
	p := s.plan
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
		s.secretNeeds(name)
	}
}

func (s *sheet) secretNeeds(name string) {
	for _, need := range s.plan.SecretPrograms[name].Needs {
		s.add("Secrets", fmt.Sprintf("%s: that command also runs %s (%s)", name, s.dirs.Abbreviate(need.Path), need.Why))
	}
}

// source says where the value of a variable or a secret comes from.
func (s *sheet) source(name string) string {
	secret := s.plan.Profile.Secrets[name]
	if secret.Command != nil {
		return "this command, run OUTSIDE the sandbox at each start: " + term.Command(s.plan.SecretCommand(s.dirs, name)...)
	}
	return cmp.Or(secret.File, "the client")
}

// standIn says where a secret's real value comes from, and where it goes.
func (s *sheet) standIn(name string) string {
	secret := s.plan.Profile.Secrets[name]
	place := "the header " + secret.Header
	if secret.Query != "" {
		place = "the query key " + term.Command(secret.Query)
	}
	var hosts []string
	for _, host := range secret.Targets() {
		hosts = append(hosts, host.String())
	}
	return fmt.Sprintf("the server holds only a stand-in. corral puts the real value in %s of %s requests to %s. It comes from %s",
		place, cmp.Or(strings.Join(secret.Methods, ", "), "all"), strings.Join(hosts, ", "), s.source(name))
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
	if tools.Validate {
		s.add("Tools", "validated: an undeclared argument, or a result that breaks its schema, is refused")
	}
	if tools.MaxDescription != nil {
		s.add("Tools", fmt.Sprintf("the model gets each description cut to %d characters", *tools.MaxDescription))
	}
}

func (s *sheet) globs(meaning string, globs []string) {
	if len(globs) > 0 {
		s.add("Tools", meaning+term.Command(globs...))
	}
}

func (s *sheet) start() {
	profile := s.plan.Profile
	if profile.StartsAtLaunch() {
		s.add("Starts", "with the client, not at its first use")
	}
	if profile.Limits.Idle != "" {
		s.add("Stops", "after "+profile.Limits.Idle+" without a call, until the next")
	}
}

func (s *sheet) asking() {
	profile := s.plan.Profile
	if profile.NoAsk {
		s.add("Asks", "for no access during a session")
	}
	for _, dismissed := range profile.Never {
		if source, isFlow := profiles.DismissedFlow(dismissed); isFlow {
			s.add("Flows", fmt.Sprintf("text from %q is refused without a question", source))
		} else {
			s.add("Asks", "never for "+dismissed)
		}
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
