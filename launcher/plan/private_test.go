package plan

import (
	"testing"

	"corral/profiles"
)

func TestHasPrivateAccess(t *testing.T) {
	const local, remote = "command = ['server']\n", "url = 'https://mcp.acme.com/mcp'\n"
	public := []string{
		local,
		"command = ['uvx', 'mcp-server-time', '--local-timezone=America/New_York']",
		"command = ['uvx', 'mcp-server-fetch==2025.4.7']\nnetwork.allow = ['*']\nenv.set.PATH = '/nonexistent'",
		"command = ['npx', '-y', '@playwright/mcp@0.0.41', '--headless', '--no-sandbox', '--executable-path=/usr/bin/chromium']",
		local + "files.read = ['/opt/google/chrome', '~/.cache/ms-playwright/chromium_headless_shell-1200']",
		local + "env.set = { CHROME_EXTRA_FLAGS = '--no-sandbox', PUPPETEER_DANGEROUS_NO_SANDBOX = 'true' }",
		local + "env.pass = ['TZ', 'LC_ALL', 'DISABLE_THOUGHT_LOGGING']",
		local + "files.programs = ['git']",
		remote,
	}
	private := []string{
		local + "files.read = ['~/notes']",
		local + "files.read = ['/opt/google/chrome', '~/notes']",
		local + "files.read = ['~/.cache/ms-playwright']",
		local + "files.read = ['~/.cache/ms-playwright/mcp-chrome-1234']",
		local + "files.write = ['~/out']",
		local + "files.sockets = ['/run/db.sock']",
		local + "files.workspace.under = ['~/src']",
		local + "network.allow_private = ['localhost:5432']",
		local + "network.allow = ['api.acme.com']\nsecrets.ACME.hosts = ['api.acme.com']",
		local + "env.pass = ['ENABLE_BANKING_API_KEY']",
		local + "network.listen = [3055]",
		local + "env.pass = ['DATABASE_URL']",
		local + "env.set.API_TOKEN = 'abc'",
		local + "env.set.DB = 'postgres://me:hunter2@db.acme.com/x'",
		"command = ['server', '${DSN}']",
		"command = ['server', '--password', 'hunter2']",
		remote + "headers.X-Team = 'a'",
		remote + "network.allow_private = ['mcp.acme.com']",
		"url = 'http://localhost:3000/mcp'",
		"url = 'https://mcp.acme.com/s/ZjQ3YTk4MWMtOWUyYi00ZDdmLWI2YTEtM2M4ZTVmMGQ5YjI3/mcp'",
		"url = 'https://mcp.acme.com/3f2b8c1e-7a4d-4e9b-b6c5-0d1e2f3a4b5c/mcp'",
		"url = 'https://mcp.acme.com/${ID}'",
		"url = 'https://mcp.acme.com/mcp?api_key=abc'",
	}
	check := func(texts []string, want bool) {
		for _, text := range texts {
			profile, err := profiles.Parse("test", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			if got := (&Lock{Profile: profile}).HasPrivateAccess(); got != want {
				t.Errorf("got %v for\n%s", got, text)
			}
		}
	}
	check(public, false)
	check(private, true)
}
