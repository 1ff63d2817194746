package integration

import (
	"regexp"
	"strings"
	"testing"
)

// upgradePlaywright checks the diff of a real upgrade against what a client lists before and after.
func upgradePlaywright(b *testing.B) {
	const from, to = "@playwright/mcp@0.0.83", "@playwright/mcp@0.0.86"
	u := newCompatUser(b)
	listed := func() map[string]string {
		s := u.connect("browser", legacy)
		defer s.Close()
		tools := map[string]string{}
		for _, tool := range s.tools() {
			tools[tool.Name] = toJSON(tool)
		}
		return tools
	}
	u.mustRun("corral", "add", "browser", "--yes", "--", "npx", "-y", from)
	before := listed()
	u.profile("browser", strings.Replace(u.read(".config/corral/profiles/browser.toml"), from, to, 1))
	update := u.corral("update", "browser", "--yes")
	shown := update.String()
	if update.code != 0 {
		b.Fatal(shown)
	}
	for name, now := range listed() {
		want := ""
		if old, ok := before[name]; !ok {
			want = "new"
		} else if old != now {
			want = "changed"
		}
		got := ""
		if heading := regexp.MustCompile(`\b` + name + `"? \((new|changed)\)`).FindStringSubmatch(shown); heading != nil {
			got = heading[1]
		}
		if got != want {
			b.Errorf("%s is shown as %q, and is %q", name, got, want)
		}
	}
	for _, line := range []string{`\(changed\)$`, `^- +(description|inputSchema\.\S+):`, `^\+ +inputSchema\.properties\.\S+: `} {
		if !regexp.MustCompile("(?m)" + line).MatchString(shown) {
			b.Errorf("no line matches %s", line)
		}
	}
	if b.Failed() {
		b.Fatal(shown)
	}
	b.ReportMetric(0, "ns/op")
}
