package wrap

import (
	"cmp"
	"slices"

	"corral/launcher/clients"
)

// A clash is two servers that offer tools of the same names in one chat.
type clash struct {
	a, b   *member
	client clients.Client
	names  []string // as the client sees them, sorted
}

// clashes returns those that the user has not chosen to leave.
func (r roster) clashes() (found []clash) {
	for i, a := range r {
		for _, b := range r[i+1:] {
			client, meet := a.meeting(b)
			if !meet {
				continue
			}
			c := clash{a: a, b: b, client: client, names: common(a.names(), b.names())}
			if len(c.names) > 0 && !c.isLeft() {
				found = append(found, c)
			}
		}
	}
	return found
}

func (c clash) involves(m *member) bool { return c.a == m || c.b == m }

func (c clash) rivalOf(m *member) *member {
	if m == c.a {
		return c.b
	}
	return c.a
}

// keeper returns the server with the better claim to the names, and the reason. No server's own words and no
// order of entries count. If it is nil both get a prefix, so that neither inherits the calls meant for the other.
func (c clash) keeper() (keeper *member, why string) {
	claims := []struct {
		why string
		has func(*member) bool
	}{
		{"it is vetted", func(m *member) bool { return m.isVetted() && m.isUsers() }},
		{"it had them first", func(m *member) bool { return m.holdsBeside(c.rivalOf(m), c.names) }},
		{"it is your own, and the other is a project's", (*member).isUsers},
		{"it is vetted", (*member).isVetted},
		{"it had them first, in another client", func(m *member) bool { return m.holdsAnywhere(c.names) }},
	}
	for _, claim := range claims {
		switch {
		case claim.has(c.a) == claim.has(c.b):
		case claim.has(c.a):
			return c.a, claim.why
		default:
			return c.b, claim.why
		}
	}
	return nil, ""
}

// yielding returns the one or two servers that should give up the names.
func (c clash) yielding() []*member {
	if keeper, _ := c.keeper(); keeper != nil {
		return []*member{c.rivalOf(keeper)}
	}
	return []*member{c.a, c.b}
}

// A renaming is the prefix that one server of a clash could get.
type renaming struct {
	*member
	prefix   string // "" if it can have none
	obstacle string // why it has none, or why that needs the user's own tick; "" if it is renamed by default
}

// renamings decides who is renamed. Where a server that should yield stays as it is, so does its rival by default:
// a hostile one could arrange to stay, with a long name for one tool, and would then have the names to itself.
func (r roster) renamings(clashes []clash, obstacleOf func(*renaming) string) (all []*renaming) {
	renamingFor := func(m *member) *renaming {
		if i := slices.IndexFunc(all, func(n *renaming) bool { return n.member == m }); i >= 0 {
			return all[i]
		}
		n := r.renamingOf(m, all)
		n.obstacle = cmp.Or(n.obstacle, obstacleOf(n))
		all = append(all, n)
		return n
	}
	for settled := false; !settled; {
		settled = true
		for _, c := range clashes {
			for _, m := range c.yielding() {
				if renamingFor(m).obstacle == "" {
					continue
				}
				if rival := renamingFor(c.rivalOf(m)); rival.obstacle == "" {
					rival.obstacle = m.name + " would then have its names"
					settled = false
				}
			}
		}
	}
	return all
}

// renamingOf chooses a prefix whose names are free whichever of the earlier renamings the user takes.
func (r roster) renamingOf(m *member, earlier []*renaming) *renaming {
	if m.isVetted() {
		return &renaming{member: m, obstacle: "it is vetted, so only your administrator can give it a prefix"}
	}
	var prefixes, names []string
	for _, other := range r {
		if _, meet := m.meeting(other); meet {
			prefixes = append(prefixes, other.plan.Profile.Tools.Prefix)
			names = union(names, other.names())
		}
	}
	for _, other := range earlier {
		prefixes = append(prefixes, other.prefix)
		names = union(names, other.namesWith(other.prefix))
	}
	for _, prefix := range prefixesFor(m.name, m.roomForPrefix()) {
		if !slices.Contains(prefixes, prefix) && len(common(m.namesWith(prefix), names)) == 0 {
			return &renaming{member: m, prefix: prefix}
		}
	}
	return &renaming{member: m, obstacle: "any prefix would make a tool's name too long for clients; hide that tool with tools.deny"}
}
