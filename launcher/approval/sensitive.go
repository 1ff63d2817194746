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
	{".cache/huggingface/token", "a Hugging Face token"},
	{".pki", "browser data"},
	{"/etc/pki/tls/private", "TLS keys"},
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

// places are landmarks on this machine. One that is a link stands at both of its ends.
type places []struct {
	landmark
	exists bool
}

func locate(landmarks []landmark, home string) places {
	list := make(places, 0, len(landmarks))
	for _, mark := range landmarks {
		if !filepath.IsAbs(mark.path) {
			mark.path = filepath.Join(home, mark.path)
		}
		real, _, err := sandbox.Trace(mark.path)
		list = append(list, places{{mark, err == nil}}...)
		if real != mark.path {
			list = append(list, places{{landmark{real, mark.what}, err == nil}}...)
		}
	}
	return list
}

// holding returns the landmark that a real path is or lies in, or "".
func (list places) holding(path string) string {
	for _, place := range list {
		if sandbox.Within(path, place.path) {
			return place.what
		}
	}
	return ""
}

// overlap is holding, and also finds a landmark that exists beneath the path.
func (list places) overlap(path string) string {
	for _, place := range list {
		if place.exists && sandbox.Within(place.path, path) {
			return place.what
		}
	}
	return list.holding(path)
}

// credentialNames are files that hold secrets wherever they lie.
var credentialNames = [...]landmark{
	{".env", "a project's secrets"},
	{".env.*", "a project's secrets"},
	{"id_rsa", "SSH keys"},
	{"id_ecdsa", "SSH keys"},
	{"id_ed25519", "SSH keys"},
	{"*.kdbx", "passwords"},
	{"*.key", "a private key"},
	{"*.p12", "a private key"},
}

// Credential returns what keys, tokens or browser data a real path holds, or "".
func (a *Access) Credential(path string) string {
	for _, name := range credentialNames {
		if ok, _ := filepath.Match(name.path, filepath.Base(path)); ok { // the patterns are well formed
			return name.what
		}
	}
	for _, own := range a.fence.own[:2] {
		if sandbox.Within(path, own) {
			return "corral's own records"
		}
	}
	return a.credentials().holding(path)
}
