package access

// A Kind says why a place is special. A place can be of several kinds.
type Kind uint8

const (
	// Secret places hold credentials. Inside a grant they are unreadable, and no grant of one is suggested.
	Secret Kind = 1 << iota
	// Runs places hold what another program runs unasked. Inside a write grant
	// they are read-only, and no write grant of one is suggested.
	Runs
	// Trusted places decide what runs in corral's stead. No profile may write them.
	Trusted
)

// A row is one special place. Its path is absolute, or starts with "~/", or
// else is the end of a path anywhere; then its last name may hold one "*".
type row struct {
	path string
	kind Kind
	what string
}

// table has every special place but the clients', which clientRows derives from the table of clients.
var table = [...]row{
	{"~/.ssh", Secret | Runs, "SSH keys"},
	{"~/.gnupg", Secret | Runs, "GnuPG keys"},
	{"~/.aws", Secret, "AWS credentials"},
	{"~/.azure", Secret, "Azure credentials"},
	{"~/.config/gcloud", Secret, "Google Cloud credentials"},
	{"~/.oci", Secret, "Oracle Cloud credentials"},
	{"~/.config/doctl", Secret, "a DigitalOcean token"},
	{"~/.kube", Secret, "Kubernetes credentials"},
	{"~/.docker", Secret, "container registry logins"},
	{"~/.config/containers/auth.json", Secret, "container registry logins"},
	{"~/.my.cnf", Secret, "database passwords"},
	{"~/.config/git/credentials", Secret, "git passwords"},
	{"~/.config/gh", Secret, "a GitHub token"},
	{"~/.config/glab-cli", Secret, "a GitLab token"},
	{"~/.config/op", Secret, "1Password sessions"},
	{"~/.config/rclone", Secret, "storage credentials"},
	{"~/.config/sops", Secret, "age keys"},
	{"~/.npmrc", Secret | Runs, "npm tokens"},
	{"~/.yarnrc.yml", Secret | Runs, "npm tokens"},
	{"~/.config/uv", Secret | Runs, "package index logins"},
	{"~/.local/share/uv/credentials", Secret, "package index logins"},
	{"~/.config/pip", Secret | Runs, "package index logins"},
	{"~/.cargo/credentials.toml", Secret, "a crates token"},
	{"~/.gem/credentials", Secret, "a RubyGems token"},
	{"~/.m2/settings.xml", Secret, "Maven logins"},
	{"~/.gradle/gradle.properties", Secret, "Gradle logins"},
	{"~/.terraform.d", Secret, "Terraform tokens"},
	{"~/.vault-token", Secret, "a Vault token"},
	{"~/.mcp-auth", Secret, "the logins of remote MCP servers"},
	{"~/.cache/huggingface/token", Secret, "a Hugging Face token"},
	{"~/.password-store", Secret, "passwords"},
	{"~/.local/share/keyrings", Secret, "the desktop's keyring"},
	{"~/.local/share/kwalletd", Secret, "the desktop's keyring"},
	{"~/.bash_history", Secret, "shell history"},
	{"~/.zsh_history", Secret, "shell history"},
	{"~/.local/share/fish/fish_history", Secret, "shell history"},
	{"~/.mozilla", Secret, "browser data"},
	{"~/.config/mozilla", Secret, "browser data"},
	{"~/.config/google-chrome", Secret, "browser data"},
	{"~/.config/chromium", Secret, "browser data"},
	{"~/.config/BraveSoftware", Secret, "browser data"},
	{"~/.config/microsoft-edge", Secret, "browser data"},
	{"~/.pki", Secret, "browser data"},
	{"~/.thunderbird", Secret, "mail and its passwords"},
	{"~/.var/app", Secret, "the data of Flatpak apps"},
	{"~/snap", Secret, "the data of snaps"},
	{"/etc/pki/tls/private", Secret, "TLS keys"},
	{"/etc/ssl/private", Secret, "TLS keys"},
	{"/etc/shadow", Secret, "password hashes"},

	{".env", Secret, "a project's secrets"},
	{".env.*", Secret, "a project's secrets"},
	{"*.env", Secret, "a project's secrets"},
	{".dev.vars", Secret, "a project's secrets"},
	{".netrc", Secret, "passwords"},
	{".pgpass", Secret, "database passwords"},
	{".git-credentials", Secret, "git passwords"},
	{".pypirc", Secret, "PyPI tokens"},
	{".npmrc", Secret, "npm tokens"},
	{"id_rsa", Secret, "SSH keys"},
	{"id_dsa", Secret, "SSH keys"},
	{"id_ecdsa", Secret, "SSH keys"},
	{"id_ed25519", Secret, "SSH keys"},
	{"id_*", Secret, "SSH keys"},
	{"*.kdbx", Secret, "passwords"},
	{"master.key", Secret, "a private key"},
	{"*.key", Secret, "a private key"},
	{"*.pem", Secret, "a private key"},
	{"*.p12", Secret, "a private key"},
	{"*.pfx", Secret, "a private key"},

	{"~/.bashrc", Runs, "your shell's start-up file"},
	{"~/.bash_profile", Runs, "your shell's start-up file"},
	{"~/.bash_login", Runs, "your shell's start-up file"},
	{"~/.bash_logout", Runs, "your shell's start-up file"},
	{"~/.bash_aliases", Runs, "your shell's start-up file"},
	{"~/.profile", Runs, "your shell's start-up file"},
	{"~/.zshrc", Runs, "your shell's start-up file"},
	{"~/.zshenv", Runs, "your shell's start-up file"},
	{"~/.zprofile", Runs, "your shell's start-up file"},
	{"~/.zlogin", Runs, "your shell's start-up file"},
	{"~/.config/fish", Runs, "your shell's start-up files"},
	{"~/.config/direnv", Runs, "your shell's start-up files"},
	{"~/.xprofile", Runs, "the programs that start at login"},
	{"~/.xsessionrc", Runs, "the programs that start at login"},
	{"~/.config/autostart", Runs, "the programs that start at login"},
	{"~/.config/environment.d", Runs, "the variables of your session"},
	{"~/.local/share/applications", Runs, "the desktop's launchers"},
	{"~/.config/systemd", Runs, "your services"},
	{"~/.local/share/systemd", Runs, "your services"},
	{"~/.gitconfig", Runs, GitConfig},
	{"~/.config/git/config", Runs, GitConfig},
	{"~/.vimrc", Runs, "your editor's start-up files"},
	{"~/.vim", Runs, "your editor's start-up files"},
	{"~/.config/nvim", Runs, "your editor's start-up files"},
	{"~/.emacs.d", Runs, "your editor's start-up files"},
	{"~/.local/bin", Runs, OnPath},
	{"~/bin", Runs, OnPath},
	{"/etc", Runs, "the system's settings"},
	{"/usr", Runs, "the system's programs"},

	{".git", Runs, "a repository's hooks and config, which git runs"},
	// These count where a profile names the .git above them, so that a server can commit.
	{".git/hooks", Runs, GitHooks},
	{".git/config", Runs, GitConfig},
	{".git/config.worktree", Runs, GitConfig},
	{".git/commondir", Runs, GitConfig},
	{".git/modules", Runs, "the hooks and config of submodules, which git runs"},
	{".git/rebase-merge", Runs, "the steps of a rebase, which can name commands"},
	{".husky", Runs, GitHooks},
	{".pre-commit-config.yaml", Runs, GitHooks},
	{"lefthook.yml", Runs, GitHooks},
	{".hg", Runs, "a repository's hooks and config, which Mercurial runs"},
	{".envrc", Runs, "a script that direnv runs"},
	{".devcontainer", Runs, "commands that editors run"},
	{".devcontainer.json", Runs, "commands that editors run"},
	{"*.code-workspace", Runs, "tasks that VS Code runs"},
	{".idea", Runs, "tasks that JetBrains editors run"},
}

// What the places are that are also found by looking, and not only in the table.
const (
	OnPath    = "programs on your PATH"
	GitHooks  = "hooks that git runs"
	GitConfig = "git's config, which can name commands"
	EnvFile   = "the variables that a client starts corral with"
)

// marks are for the rows whose name honest files have too, such as a bundle of
// certificates or a slide deck. Such a file is special only if it holds the mark.
var marks = map[string]string{
	"id_*":   "PRIVATE KEY-----",
	"*.key":  "PRIVATE KEY-----",
	"*.pem":  "PRIVATE KEY-----",
	".npmrc": "_auth",
}

// templateEndings end the names of files that show which variables to set, and hold none.
var templateEndings = [...]string{".example", ".sample", ".template", ".dist", "example.env", "sample.env"}
