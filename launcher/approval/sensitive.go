package approval

import (
	"path/filepath"

	"corral/sandbox"
)

// A landmark is a path beneath HOME, or an absolute one, and what it is.
type landmark struct{ path, what string }

// credentials are the usual places of keys, tokens and browser data.
var credentials = [...]landmark{
	{".ssh", "SSH keys"},
	{".gnupg", "GnuPG keys"},
	{".aws", "AWS credentials"},
	{".azure", "Azure credentials"},
	{".config/gcloud", "Google Cloud credentials"},
	{".kube", "Kubernetes credentials"},
	{".docker", "container registry logins"},
	{".netrc", "passwords"},
	{".pgpass", "database passwords"},
	{".my.cnf", "database passwords"},
	{".git-credentials", "git passwords"},
	{".config/git/credentials", "git passwords"},
	{".config/gh", "a GitHub token"},
	{".config/glab-cli", "a GitLab token"},
	{".config/op", "1Password sessions"},
	{".config/rclone", "storage credentials"},
	{".config/sops", "age keys"},
	{".npmrc", "npm tokens"},
	{".pypirc", "PyPI tokens"},
	{".cargo/credentials.toml", "a crates token"},
	{".terraform.d", "Terraform tokens"},
	{".vault-token", "a Vault token"},
	{".password-store", "passwords"},
	{".local/share/keyrings", "the desktop's keyring"},
	{".local/share/kwalletd", "the desktop's keyring"},
	{".bash_history", "shell history"},
	{".zsh_history", "shell history"},
	{".claude.json", "an MCP client's tokens"},
	{".claude", "an MCP client's tokens"},
	{".codex", "an MCP client's tokens"},
	{".gemini", "an MCP client's tokens"},
	{".cursor", "an MCP client's tokens"},
	{".config/Claude", "an MCP client's tokens"},
	{".mozilla", "browser data"},
	{".config/mozilla", "browser data"},
	{".config/google-chrome", "browser data"},
	{".config/chromium", "browser data"},
	{".config/BraveSoftware", "browser data"},
	{".config/microsoft-edge", "browser data"},
	{".thunderbird", "mail and its passwords"},
	{".var/app", "the data of Flatpak apps"},
	{"snap", "the data of snaps"},
	{"/etc/shadow", "password hashes"},
	{"/etc/ssl/private", "TLS keys"},
}

// startup are places whose contents run without the user asking.
var startup = [...]landmark{
	{".bashrc", "your shell's start-up file"},
	{".bash_profile", "your shell's start-up file"},
	{".profile", "your shell's start-up file"},
	{".zshrc", "your shell's start-up file"},
	{".zshenv", "your shell's start-up file"},
	{".config/fish", "your shell's start-up files"},
	{".gitconfig", "git's config, which can name commands"},
	{".config/autostart", "the programs that start at login"},
	{".config/systemd", "your services"},
	{".local/bin", "programs on your PATH"},
	{"bin", "programs on your PATH"},
	{"/etc", "the system's settings"},
	{"/usr", "the system's programs"},
}

// overlap returns the first landmark that the real path is, holds or lies in.
// A landmark that is a link counts at both of its ends.
func overlap(landmarks []landmark, home, path string) string {
	for _, mark := range landmarks {
		place := mark.path
		if !filepath.IsAbs(place) {
			place = filepath.Join(home, place)
		}
		real, _, err := sandbox.Trace(place)
		switch {
		case sandbox.Within(path, place), sandbox.Within(path, real):
			return mark.what
		case err == nil && path != home && sandbox.Within(real, path):
			return mark.what
		}
	}
	return ""
}
