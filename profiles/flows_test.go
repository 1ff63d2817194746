package profiles

import (
	"strings"
	"testing"
)

func TestFlowKeysSurviveTheCanonicalForm(t *testing.T) {
	const keys = "never = ['flow:443']\n[flows]\nallow_from = ['notes', 'git', 'notes']\nask_from = ['mail']\n"
	for _, head := range []string{"command = ['x']\n", "url = 'https://mcp.acme.com/'\n"} {
		written, err := Parse("s", []byte(head+keys))
		if err != nil {
			t.Fatal(err)
		}
		p, err := Parse("s", []byte(written.Canonical()))
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(p.Canonical(), "[flows]\nallow_from = [\"git\", \"notes\"]\nask_from = [\"mail\"]\n") {
			t.Errorf("got %s", p.Canonical())
		}
		if !p.AllowsFlow("git") || p.AllowsFlow("mail") || !p.DismissesFlow("443") || p.DismissesFlow("git") {
			t.Errorf("misread %s", p.Canonical())
		}
		if p.DismissesHost("flow:443") || len(p.DismissedHosts())+len(p.DismissedPaths()) > 0 {
			t.Error("a flow is read as a host or a path")
		}
	}
}

func TestFlowKeysRefuseBadNamesAndContradictions(t *testing.T) {
	for keys, want := range map[string]string{
		"flows.allow_from = ['*']":                         "not a valid server name",
		"flows.ask_from = ['../x']":                        "not a valid server name",
		"never = ['flow:']":                                "not a valid server name",
		"flows.allow_from = 'notes'":                       "must be a list",
		"flows.allow_from = ['a']\nflows.ask_from = ['a']": `line 2: "a" is in both`,
		"flows.allow_from = ['a']\nnever = ['flow:a']":     `never has "flow:a"`,
	} {
		_, err := Parse("s", []byte("command = ['x']\n"+keys))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestWhereAServerCanSend(t *testing.T) {
	for _, c := range []struct {
		profile             Profile
		hasNetwork, anyHost bool
	}{
		{Profile{}, false, false},
		{Profile{Network: Network{Allow: []string{"*.acme.com"}}}, true, false},
		{Profile{Network: Network{AllowPrivate: []string{"localhost:80"}}}, true, false},
		{Profile{Network: Network{Allow: []string{"*"}}}, true, true},
		{Profile{URL: "https://mcp.acme.com/"}, true, false},
	} {
		if c.profile.HasNetwork() != c.hasNetwork || c.profile.ReachesAnyHost() != c.anyHost {
			t.Errorf("misjudged %s", c.profile.Canonical())
		}
	}
}
