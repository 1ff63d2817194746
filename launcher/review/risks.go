package review

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/access"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/profiles"
	"corral/profiles/catalog"
)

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
func risksOf(p *plan.Plan, dirs state.Dirs) []string {
	return risksBeside(p, dirs, nil)
}

// risksBeside is risksOf with the plans that are under review together with p, which count as approved.
func risksBeside(p *plan.Plan, dirs state.Dirs, beside []*plan.Plan) []string {
	others := plan.Others(dirs, p.Name)
	for _, pending := range beside {
		if pending.Name != p.Name {
			others = slices.DeleteFunc(others, func(old *plan.Plan) bool { return old.Name == pending.Name })
			others = append(others, pending)
		}
	}
	return slices.Concat(
		remoteRisks(&p.Lock),
		commandRisks(&p.Lock),
		pathRisks(p, dirs, others),
		secretRisks(p, dirs, others),
		networkRisks(&p.Lock),
		portRisks(p, others),
		flowRisks(p, others),
		settingRisks(p.Profile),
	)
}

func commandRisks(lock *plan.Lock) (risks []string) {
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
	if takesTodaysVersion(lock) {
		risks = append(risks, unpinnedRisk)
	}
	return risks
}

const unpinnedRisk = "The package is not pinned in the command: corral will pin the version that it finds now."

func takesTodaysVersion(lock *plan.Lock) bool {
	request := lock.Request()
	return request != nil && !request.Pinned() && lock.Release == nil
}

func pathRisks(p *plan.Plan, dirs state.Dirs, others []*plan.Plan) (risks []string) {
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
func secretRisks(p *plan.Plan, dirs state.Dirs, others []*plan.Plan) (risks []string) {
	for _, other := range others {
		risks = append(risks, reachedSecrets(dirs, p, other)...)
		risks = append(risks, reachedSecrets(dirs, other, p)...)
	}
	return slices.Compact(risks)
}

func reachedSecrets(dirs state.Dirs, server, owner *plan.Plan) (risks []string) {
	sources := owner.SecretSources(dirs)
	if len(sources) == 0 {
		return nil
	}
	files, err := server.Access(dirs, plan.Place{})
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

func networkRisks(lock *plan.Lock) []string {
	if !lock.OpenNetwork() || lock.Profile.IsRemote() {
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
