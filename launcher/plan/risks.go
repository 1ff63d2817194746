package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/access"
	"corral/launcher/shield"
	"corral/launcher/state"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/egress"
)

// commandRisks match the words of a command, joined by spaces.
var commandRisks = [...]struct{ pattern, warning string }{
	{`(^|[\s/;&|(])(sudo|doas|pkexec)(\s|$)`, "The command uses sudo or its like to ask for root."},
	{`(^|[\s/;&|(])rm\s+(\S+\s+)*(-[a-zA-Z]*[rR]|--recursive)`, "The command deletes whole folders (rm -rf)."},
	{`\b(curl|wget)\b.*\|\s*(\S+\s+)?(\S*/)?(\w*sh|python[\d.]*|node|perl)\b|(\$\(|<\()\s*(curl|wget)\b`, "The command pipes a download into a shell: what runs can change at any time."},
	{`(^|[\s/])(ba|da|z|k|fi|a)?sh\s+(-\S+\s+)*-[a-z]*c[a-z]*\s`, "The command is a shell script (sh -c): read every word of it."},
}

// Risks returns what the user should weigh before approving.
func (p *Plan) Risks(dirs state.Dirs) (risks []string) {
	warn := func(format string, values ...any) { risks = append(risks, fmt.Sprintf(format, values...)) }
	command := strings.Join(p.Profile.Command, " ")
	for _, risk := range commandRisks {
		if regexp.MustCompile("(?s)" + risk.pattern).MatchString(command) {
			warn("%s", risk.warning)
		}
	}
	if request := p.Request(); request != nil {
		if near := catalog.Lookalike(request.Ecosystem, request.Name); near != "" {
			warn("The package %q is one slip away from the well-known %q. Is it the one you mean?", request.Name, near)
		}
		if !request.Pinned() && p.Package == nil {
			warn("The package is not pinned in the command: corral will pin the version that it finds now.")
		}
	} else if regexp.MustCompile(`(^|[\s/])(npx|bunx|uvx|npm exec|pnpm dlx|pipx run|uv tool run)\s`).MatchString(command) &&
		!regexp.MustCompile(`\S(@|==)\d+\.\d+`).MatchString(command) {
		warn("The package is not pinned: the command names no exact version.")
	}
	home, _, _ := sandbox.Trace(dirs.Home) // checked when the plan was made
	places := Special(dirs)
	addPath(places, p.UserPath)
	others := Others(dirs, p.Name)
	for _, e := range entries(p.Profile) {
		real := p.Real[e.path]
		if e.key == keySockets {
			warn("The service behind %s acts for the server, outside the sandbox.", e.path)
		}
		if e.key != keyRead && e.key != keyWrite && e.key != keyUnder {
			continue
		}
		if real == home && e.key != keyUnder {
			warn("%s is every file in your home folder that is not hidden.", e.path)
		}
		if place, ok := places.Holding(real, access.Secret); ok && shield.Confirms(place) {
			warn("%s gives the server credentials: %s.", e.path, place.What)
		}
		if e.key == keyRead || e.key == keyUnder && !p.Profile.Files.Workspace.Write {
			continue
		}
		if place, ok := places.Holding(real, access.Runs); ok && filepath.Base(real) != ".git" { // whose hooks and config stay read-only
			warn("Writing %s can change %s.", e.path, place.What)
		}
		for _, other := range others {
			if other.runsFrom(real, home) {
				warn("Writing %s can change the program of the server %q.", e.path, other.Name)
			}
		}
	}
	for _, need := range p.Needs {
		if place, ok := places.Holding(need.Path, access.Secret); ok && shield.Confirms(place) {
			warn("%s, which the program needs, gives the server credentials: %s.", dirs.Abbreviate(need.Path), place.What)
		}
	}
	risks = append(risks, p.secretRisks(dirs, others)...)
	if p.OpenNetwork() {
		warn(`"*" lets the server reach any public host.`)
		if p.PrivateFiles() {
			warn("It has private files together with open network: it can send them anywhere.")
		}
	}
	for _, variable := range slices.Concat(p.Profile.Env.Pass, slices.Sorted(maps.Keys(p.Profile.Env.Set))) {
		if access.LoadsCode(variable) {
			warn("%s can load code that the command does not show.", variable)
		}
	}
	if p.Profile.Client.Apps {
		warn("An MCP App's HTML runs in your client, outside the sandbox, and reaches the hosts that it chooses.")
	}
	if p.Profile.Client.Sampling {
		warn("With sampling it can send prompts of its own to your model, which no one reviews.")
	}
	if p.Profile.Overdue() {
		warn("Its review was due on %s.", p.Profile.ReviewBy)
	}
	return risks
}

// runsFrom reports whether a grant of dir overlaps the program or what it needs.
func (p *Plan) runsFrom(dir, home string) bool {
	for _, need := range p.Needs {
		hidden := dir == home && strings.HasPrefix(need.Path, home+"/.")
		if !hidden && (sandbox.Within(need.Path, dir) || sandbox.Within(dir, need.Path)) {
			return true
		}
	}
	return false
}

// OpenNetwork reports whether the server can reach any public host.
func (p *Plan) OpenNetwork() bool {
	hosts, _ := p.Profile.Network.Hosts() // checked when the profile was parsed
	return slices.ContainsFunc(hosts, egress.Host.Any)
}

// PrivateFiles reports whether the server can read any of the user's files.
func (p *Plan) PrivateFiles() bool {
	files := p.Profile.Files
	return len(files.Read)+len(files.Write)+len(files.Sockets)+len(files.Workspace.Under) > 0
}
