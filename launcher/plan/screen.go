package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/state"
	"corral/launcher/term"
	"corral/sandbox/egress"
)

// A row is one fact of a plan. Everything that a plan allows is in its rows.
type row struct{ label, text string }

func (p *Plan) rows(dirs state.Dirs) (rows []row) {
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				rows = append(rows, row{label, text})
			}
		}
	}
	home := p.Real["~"]
	paths := func(label, note string, written ...string) {
		for _, path := range written {
			text := path
			if real := p.Real[path]; real != dirs.Expand(path) {
				text += " -> " + real
			}
			if p.Real[path] == home && note == "" && label != "Starts in" {
				text += " (but for hidden entries)"
			}
			add(label, text+note)
		}
	}
	profile, files := p.Profile, p.Profile.Files
	add("Command", term.Command(profile.Command...))
	switch request := p.Request(); {
	case p.Package != nil:
		add("Package", p.Package.Name+" "+p.Package.Version)
		add("Source", p.Package.Source)
		add("Publisher", p.Package.Publisher)
	case request != nil:
		add("Package", "to be installed, in a sandbox that reaches public hosts and none of the below")
	default:
		add("Program", dirs.Abbreviate(p.Program))
	}
	add("Helpers", files.Programs...)
	if profile.Cwd != "" {
		paths("Starts in", "", profile.Cwd)
	}
	paths("Reads", "", files.Read...)
	paths("Writes", "", files.Write...)
	workspace := "Reads"
	if files.Workspace.Write {
		workspace = "Writes"
	}
	paths(workspace, " (only the client's project in it)", files.Workspace.Under...)
	if len(files.Read)+len(files.Write)+len(files.Workspace.Under) == 0 {
		add("Files", "none of yours")
	}
	paths("Hidden", "", files.Deny...)
	paths("Sockets", "", files.Sockets...)
	for _, need := range p.Needs {
		add("Needs", fmt.Sprintf("%s (read-only: %s)", dirs.Abbreviate(need.Path), need.Why))
	}
	add("Own home", dirs.Abbreviate(dirs.PrivateHome(p.Name)))
	p.networkRows(dirs, add)
	for _, variable := range profile.Env.Pass {
		add("Variables", variable+" (from the client)")
	}
	for _, variable := range profile.Variables() {
		if _, standIn := profile.Secrets[variable]; !standIn {
			add("Variables", variable+" (from the client, into the command)")
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(profile.Env.Set)) {
		add("Variables", variable+"="+term.Command(profile.Env.Set[variable]))
	}
	p.secretRows(dirs, add)
	list := func(note string, globs []string) {
		if len(globs) > 0 {
			add("Tools", note+term.Command(globs...))
		}
	}
	tools := profile.Tools
	if tools.Allow != nil {
		add("Tools", "only: "+cmp.Or(term.Command(*tools.Allow...), "none"))
	}
	list("never: ", tools.Deny)
	list("ask before each call: ", tools.Confirm)
	for _, rule := range tools.Rules {
		what := rule.Tool + "'s " + rule.Argument
		if rule.Allow != nil {
			add("Tools", what+" must be: "+cmp.Or(term.Command(*rule.Allow...), "absent"))
		}
		list(what+" must not be: ", rule.Deny)
	}
	list("may change without a review: ", tools.Unpinned)
	if tools.Prefix != "" {
		add("Tools", "named with the prefix "+tools.Prefix)
	}
	add("Zone", profile.Zone)
	limits := profile.Limits
	for _, setting := range []struct {
		set bool
		row
	}{
		{profile.Client.NoElicitation, row{"Client", "may not ask you questions"}},
		{profile.Client.Sampling, row{"Client", "may use the client's model (sampling)"}},
		{profile.Client.Apps, row{"Client", "may show MCP Apps"}},
		{limits.Memory != "", row{"Limits", limits.Memory + " of memory"}},
		{limits.Processes != nil, row{"Limits", fmt.Sprint(limits.Machine().Processes, " processes and threads")}},
		{limits.CallTimeout != "", row{"Limits", limits.CallTimeout + " without an answer or progress"}},
		{limits.CallsPerMinute != nil, row{"Limits", cmp.Or(strings.TrimLeft(fmt.Sprint(limits.Rate()), "0"), "any number of") + " calls a minute"}},
		{profile.Log.NoFiles, row{"Log", "file and syscall denials are not observed"}},
		{profile.Log.Lookups, row{"Log", "every file call is observed, which is slower"}},
		{profile.Log.Results, row{"Log", "results are stored"}},
	} {
		if setting.set {
			rows = append(rows, setting.row)
		}
	}
	add("Owner", profile.Owner)
	add("Review by", string(profile.ReviewBy))
	return rows
}

func (p *Plan) networkRows(dirs state.Dirs, add func(label string, texts ...string)) {
	network := p.Profile.Network
	for _, list := range []struct {
		patterns []string
		note     string
	}{{network.Allow, ""}, {network.AllowPrivate, " (may be this machine or a private network)"}} {
		for _, pattern := range list.patterns {
			// The parsed form has the port, and a look-alike name in Punycode.
			host, _ := egress.ParseHost(pattern, list.note != "")
			if host.Any() {
				add("Network", "* (any public host, ports 80 and 443)")
			} else {
				add("Network", host.String()+list.note)
			}
		}
	}
	if len(network.Allow)+len(network.AllowPrivate) == 0 {
		add("Network", "none")
		return
	}
	for _, variable := range slices.Sorted(maps.Keys(p.CA)) {
		add("CAs", variable+"="+dirs.Abbreviate(p.CA[variable]))
	}
	for _, variable := range slices.Sorted(maps.Keys(p.Proxy)) {
		value := p.Proxy[variable]
		if at := strings.LastIndex(value, "@"); at >= 0 {
			value = value[at+1:] + " (with your login)"
		}
		add("Proxy", variable+"="+value)
	}
}

func printRows(s *term.Screen, style term.Style, mark string, rows []row) {
	for i, r := range rows {
		if i > 0 && mark == " " && rows[i-1].label == r.label {
			r.label = ""
		}
		s.Item(style, fmt.Sprintf("%s %-10s ", mark, r.label), r.text)
	}
}

// Show prints the whole command, all access and the risks.
func (p *Plan) Show(s *term.Screen, dirs state.Dirs) {
	rows := p.rows(dirs)
	printRows(s, term.Bold, " ", rows[:1])
	printRows(s, term.Plain, " ", rows[1:])
	p.showRisks(s, dirs)
}

func (p *Plan) showRisks(s *term.Screen, dirs state.Dirs) {
	for i, risk := range p.Risks(dirs) {
		if i == 0 {
			s.Gap()
		}
		s.Item(term.Red, "  ! ", risk)
	}
}

// Differs reports whether approving p would change what old allows.
func (p *Plan) Differs(old *Plan, dirs state.Dirs) bool {
	return p.Profile.Canonical() != old.Profile.Canonical() || !slices.Equal(p.allRows(dirs), old.allRows(dirs))
}

// allRows adds what is too fine for a first screen. A change of it is shown like any other.
func (p *Plan) allRows(dirs state.Dirs) []row {
	rows := p.rows(dirs)
	rows = append(rows, row{"Runs", dirs.Abbreviate(p.Program)}, row{"Own PATH", strings.Join(p.Path, ":")})
	for _, link := range p.Links {
		rows = append(rows, row{"Link", dirs.Abbreviate(link.Path) + " -> " + link.Target})
	}
	for _, name := range p.Profile.SecretNames() {
		rows = append(rows, row{"Secrets", name + ": its command's PATH starts with " + strings.Join(p.SecretPrograms[name].Path, ":")})
	}
	for _, variable := range slices.Sorted(maps.Keys(p.CA)) {
		rows = append(rows, row{"CA file", variable + "=" + p.CA[variable]})
	}
	if len(p.Profile.Network.Allow)+len(p.Profile.Network.AllowPrivate) > 0 {
		for _, variable := range slices.Sorted(maps.Keys(p.Proxy)) {
			// The value may hold a password.
			rows = append(rows, row{"Proxy", fmt.Sprintf("%s has the fingerprint %.4x", variable, sha256.Sum256([]byte(p.Proxy[variable])))})
		}
	}
	return rows
}

// ShowChange prints the whole command, what differs from old, and the risks.
func (p *Plan) ShowChange(s *term.Screen, dirs state.Dirs, old *Plan) {
	before, after := old.allRows(dirs), p.allRows(dirs)
	if before[0] == after[0] {
		printRows(s, term.Bold, " ", after[:1])
	}
	printRows(s, term.Yellow, "-", term.Without(before, after))
	printRows(s, term.Green, "+", term.Without(after, before))
	p.showRisks(s, dirs)
}

// ShowPackage prints what an install added to the plan that the user saw.
func (p *Plan) ShowPackage(s *term.Screen, dirs state.Dirs, seen *Plan) {
	printRows(s, term.Plain, " ", term.Without(p.rows(dirs), seen.rows(dirs)))
}

// ShowAddition prints what p allows beyond old, and the risks that come with that.
func (p *Plan) ShowAddition(s *term.Screen, dirs state.Dirs, old *Plan) {
	printRows(s, term.Green, "+", term.Without(p.rows(dirs), old.rows(dirs)))
	known := old.Risks(dirs)
	for _, risk := range p.Risks(dirs) {
		if !slices.Contains(known, risk) {
			s.Item(term.Red, "  ! ", risk)
		}
	}
}
