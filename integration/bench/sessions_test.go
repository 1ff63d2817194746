package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"corral/integration/harness"
)

// A desk is a user with six real servers in each of several windows of a client.
type desk struct {
	*harness.User
	servers map[string]harness.RealServer
}

func newDesk(b *testing.B) desk {
	u := harness.NewUser(b)
	project := u.Mkdir("project")
	u.MustRun("git", "init", project)
	file := u.Write("project/plan.txt", "one step")
	withToken := func(program, variable, host string) harness.RealServer {
		u.Setenv(variable, harness.Token(""))
		access := fmt.Sprintf("network.allow = [%q]\nsecrets.%s.hosts = [%[1]q]", host, variable)
		return harness.RealServer{Command: []string{program}, Access: access}
	}
	slack := withToken(harness.NPMServer(b, "slack"), "SLACK_BOT_TOKEN", "slack.com")
	slack.Access += "\n" + `env.pass = ["SLACK_TEAM_ID"]`
	u.Setenv("SLACK_TEAM_ID", "T1")
	d := desk{u, map[string]harness.RealServer{
		"filesystem": {
			Command: []string{harness.NPMServer(b, "filesystem"), project},
			Access:  `files.write = ["~/project"]`,
			Calls:   []harness.ToolCall{{Tool: "read_text_file", Arguments: fmt.Sprintf(`{"path":%q}`, file), Want: "one step"}},
		},
		"git": {
			Command: []string{harness.Fixture(b, "python", "venv/bin/mcp-server-git"), "--repository", project},
			Access:  `files.write = ["~/project", "~/project/.git"]`,
			Calls:   []harness.ToolCall{{Tool: "git_status", Arguments: fmt.Sprintf(`{"repo_path":%q}`, project), Want: "plan.txt"}},
		},
		"brave":  withToken(harness.NPMServer(b, "brave-search"), "BRAVE_API_KEY", "api.search.brave.com"),
		"github": withToken(harness.NPMServer(b, "github"), "GITHUB_PERSONAL_ACCESS_TOKEN", "api.github.com"),
		"notion": withToken(harness.Fixture(b, "servers", "node_modules/.bin/notion-mcp-server"), "NOTION_TOKEN", "api.notion.com"),
		"slack":  slack,
	}}
	for name, server := range d.servers {
		server.Install(u, name)
		finish(openAndList(u, d.confined(name)))
	}
	return d
}

func (d desk) confined(name string) []string { return []string{"corral", "run", name} }
func (d desk) bare(name string) []string     { return d.servers[name].Command }

// work opens a window for each of called, and there calls that server. It returns the MB and processor seconds of all.
func (d desk) work(command func(name string) []string, called []string) (megabytes, seconds float64) {
	var sessions []*harness.RawSession
	for _, wanted := range called {
		for _, name := range slices.Sorted(maps.Keys(d.servers)) {
			s := openAndList(d.User, command(name))
			defer finish(s)
			sessions = append(sessions, s)
			if name == wanted {
				c := d.servers[name].Calls[0]
				s.Send(harness.CallLine(2, c.Tool, c.Arguments))
				receiveWith(s, c.Want)
			}
		}
	}
	time.Sleep(restTime)
	var pids []int
	for _, s := range sessions {
		pids = append(pids, processes(s)...)
	}
	return memory(d.T, pids), processorTime(d.T, pids).Seconds()
}

// manySessions counts every process, the servers and their sandboxes too.
func manySessions(b *testing.B) study {
	const rounds = 3
	called := []string{"filesystem", "git", "filesystem", "git", "filesystem"}
	return study{"5 sessions of 6 real servers, one called in each", func(what string) string {
		d := newDesk(b)
		var ourMemory, ourTime, theirMemory, theirTime [rounds]float64
		for i := range rounds {
			ourMemory[i], ourTime[i] = d.work(d.confined, called)
			theirMemory[i], theirTime[i] = d.work(d.bare, called)
		}
		line := func(measured, unit string, ours, theirs []float64) string {
			title := fmt.Sprintf("%s (%s, %d rounds)", what, measured, rounds)
			c := comparison{what: title, unit: unit, against: "bare", target: ratioAtMost(0.35)}
			return c.line(median(ours), median(theirs))
		}
		return line("anonymous memory", "MB", ourMemory[:], theirMemory[:]) + line("processor time", "s", ourTime[:], theirTime[:])
	}}
}
