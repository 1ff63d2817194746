package clients

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestDiscover(t *testing.T) {
	home := t.TempDir() + "/[home]"
	t.Setenv("CODEX_HOME", home+"/codex")
	want := []string{write(home+"/xdg/Code/User/profiles/1/mcp.json", ""), write(home+"/codex/config.toml", ""), write(home+"/p/.mcp.json", "")}
	check(os.Symlink(want[2], home+"/p/opencode.json"))
	write(home+"/.claude/settings.json", "")
	var got []string
	for _, f := range Discover(home, home+"/xdg", home+"/p") {
		got = append(got, f.Path)
		if named := Named(f.Path, home, home+"/xdg"); named.Client.ID != f.Client.ID || named.Project != f.Project {
			t.Errorf("%+v is named %+v", f, named)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{want[0], want[1], home + "/.codex/config.toml", home + "/.claude/settings.json"} {
		if !slices.ContainsFunc(Footprints(home, home+"/xdg"), func(f Footprint) bool { return slices.Contains(slices.Concat(f.Configs, f.Commands), path) }) {
			t.Errorf("no footprint has %q", path)
		}
	}
}

func TestExpand(t *testing.T) {
	for _, c := range [][3]string{
		{"claude-desktop", "${A}", "${A}"},
		{"claude-code", "$A ${A}/${B:-d}", "$A <1 A >/<1 B d>"},
		{"gemini", "$A/${B:-d}$", "<1 A >/<1 B d>$"},
		{"vscode", "${input:k}${env:A}${userHome}${workspaceFolder}${/}", "<0 input:k ><1 A ><2 userHome ><3 workspaceFolder ><4 / >"},
		{"windsurf", "${env:A}${B}", "<1 A >${B}"},
		{"opencode", `{env:A}{file:~/k}{"a":1}`, `<1 A ><0 file:~/k >{"a":1}`},
		{"continue", "${{ secrets.K }}", "<0 secrets.K >"},
	} {
		if got := ByID(c[0]).Expand(c[1], func(v Variable) string { return fmt.Sprintf("<%d %s %s>", v.Kind, v.Name, v.Default) }); got != c[2] {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}

func TestBusy(t *testing.T) {
	home, other := t.TempDir(), t.TempDir()
	claude := exec.Command("sh", "-c", "echo; read line")
	claude.Args[0], claude.Env = "claude", []string{"HOME=" + home}
	stdin, stdout := must(claude.StdinPipe()), must(claude.StdoutPipe())
	check(claude.Start())
	must(stdout.Read(make([]byte, 1)))
	f := File{Path: home + "/.claude.json"}
	if f.Busy(home) == "" || (File{Path: home + "/.mcp.json"}).Busy(home) != "" || (File{Path: other + "/.claude.json"}).Busy(other) != "" {
		t.Error("only this home's .claude.json is busy")
	}
	stdin.Close()
	_ = claude.Wait()
	if f.Busy(home) != "" {
		t.Error("busy after the client has gone")
	}
}
