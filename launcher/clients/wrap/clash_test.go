package wrap

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"corral/launcher/clients"
	"corral/launcher/pins"
	"corral/launcher/plan"
)

// drawRoster draws servers of one config, whose names and tools are made to run into each other.
func drawRoster(t *rapid.T) (r roster) {
	servers := []string{"a", "a.b", "a-b", "a_b", "a2", "9", "_", "corral", "corral-x", strings.Repeat("n", 30), strings.Repeat("n", 31)}
	tools := []string{"x", "b_x", "a_x", "a_b_x", "a2_x", "approve_a", strings.Repeat("t", 24), strings.Repeat("t", 54), strings.Repeat("t", 64)}
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(servers), 2, 5, rapid.ID).Draw(t, "servers") {
		m := &member{name: name, plan: &plan.Plan{}, tenure: tenure{Held: map[string][]string{}}}
		m.plan.Profile.Tools.Prefix = rapid.SampledFrom([]string{"", "", "a_"}).Draw(t, "prefix")
		m.tools = union(rapid.SliceOfN(rapid.SampledFrom(tools), 1, 3).Draw(t, "tools"), nil)
		m.seats = []seat{{Listing: clients.Listing{Entry: clients.Entry{Name: name}}, foreign: rapid.Bool().Draw(t, "foreign")}}
		if rapid.Bool().Draw(t, "established") {
			m.holdAllBut(nil)
		}
		r = append(r, m)
	}
	return r
}

func TestDefaultPrefixesPartServersAndHandOverNoName(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*_$`)
	rapid.Check(t, func(t *rapid.T) {
		r := drawRoster(t)
		before := r.clashes()
		renamed := map[*member]bool{}
		allByDefault := true
		for _, n := range r.renamings(before, func(*renaming) string { return "" }) {
			if n.obstacle != "" {
				allByDefault = false
				continue
			}
			if !valid.MatchString(n.prefix) || strings.HasPrefix(n.prefix, pins.Reserved) {
				t.Fatalf("%s gets %q", n.name, n.prefix)
			}
			for _, tool := range n.tools {
				inClient := func(prefix string) int { return len(fmt.Sprintf("mcp__%s__%s%s", n.name, prefix, tool)) }
				if inClient(n.plan.Profile.Tools.Prefix) <= 64 && inClient(n.prefix) > 64 {
					t.Fatalf("%q makes %q of %s too long", n.prefix, tool, n.name)
				}
			}
			renamed[n.member] = true
			n.plan = &plan.Plan{}
			n.plan.Profile.Tools.Prefix = n.prefix
		}
		for _, c := range r.clashes() {
			if allByDefault || renamed[c.a] || renamed[c.b] {
				t.Fatalf("%s and %s share %q", c.a.name, c.b.name, c.names)
			}
		}
	})
}

func TestAServerThatCannotYieldGetsNoRivalRenamedThroughAThird(t *testing.T) {
	offering := func(name string, tools ...string) *member {
		entry := seat{Listing: clients.Listing{Entry: clients.Entry{Name: name}}}
		return &member{name: name, plan: &plan.Plan{}, tools: union(tools, nil), seats: []seat{entry}}
	}
	r := roster{offering("trusted", "send"), offering("hostile", "send", "y"), offering("stuck", "y", strings.Repeat("t", 64))}
	renamings := r.renamings(r.clashes(), func(*renaming) string { return "" })
	if len(renamings) != len(r) {
		t.Fatalf("%d renamings", len(renamings))
	}
	for _, n := range renamings {
		if n.obstacle == "" {
			t.Errorf("%s is renamed by default", n.name)
		}
	}
}
