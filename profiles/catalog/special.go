package catalog

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// specials are the needs that depend on what is found on this machine.
func specials(name string) func(*draft) {
	return map[string]func(*draft){
		"memory":     (*draft).memory,
		"git":        (*draft).git,
		"playwright": (*draft).playwright,
		"devtools":   (*draft).devtools,
	}[name]
}

// memory finds a place for the graph. The server saves by rename, so it needs a whole folder,
// and by default uses its own package's, which is read-only here.
func (d *draft) memory() {
	const variable = "MEMORY_FILE_PATH"
	file, private := d.take(variable), ".memory.jsonl"
	if file != "" { // two graphs must not come to share a profile
		private = fmt.Sprintf(".memory-%08x.jsonl", crc32.ChecksumIEEE([]byte(file)))
	}
	if strings.HasPrefix(file, "~/") {
		file = d.resolve(file)
	}
	cache := cmp.Or(d.take("npm_config_cache", "NPM_CONFIG_CACHE"), filepath.Join(d.server.Home, ".npm"))
	dist := filepath.Join(quoteGlob(cache), "_npx/*/node_modules", d.server.Package, "dist")
	var from string
	switch folder := filepath.Dir(file); {
	case file == "":
		from = filepath.Join(dist, "memory.json*") // older versions lack the final "l"
	case !filepath.IsAbs(file):
		from = filepath.Join(dist, quoteGlob(file))
	case d.abbreviate(folder) != "~" && holdsOnly(folder, filepath.Base(file)):
		d.grantFolder(filepath.Clean(folder))
		return
	default:
		from = quoteGlob(file)
		d.note("Saving %s takes its whole folder, which holds other files. So the server gets a copy, and that file stays as it is now. "+
			"To share one file, give it a folder of its own.", d.abbreviate(file))
	}
	d.Carry = append(d.Carry, Carry{from, private})
	d.set(variable, filepath.Join(d.server.Home, private))
	d.note("The graph is kept as %s in the server's private home.", private)
}

// holdsOnly reports whether a folder is absent, or has nothing but a file and its backups.
func holdsOnly(folder, file string) bool {
	entries, err := os.ReadDir(folder)
	return os.IsNotExist(err) || err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), file) })
}

func quoteGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(path)
}

// git copies the settings that commits depend on. ~/.gitconfig itself is not granted: it can
// hold tokens, in url.*.insteadOf and http.extraHeader.
func (d *draft) git() {
	given := d.take("--repository", "-r")
	repository := d.resolve(given)
	if given == "" || !exists(repository) {
		repository = "/"
		d.note("No repository is named. Add each one to files.write, and its .git folder too.")
	}
	// Neither subcommand runs anything that a repository's config names.
	ask := func(args ...string) string {
		out, _ := d.server.Git(repository, args...) // an unset key is a failure too
		return strings.TrimSuffix(out, "\n")
	}
	if repository != "/" {
		d.grantExisting(repository, write)
		d.keepRelative(setting{value: given}, repository)
		// A worktree's is in another folder. The server can rewrite that pointer, so it must point back.
		own := filepath.Join(repository, ".git")
		gitDir, common := ask("rev-parse", "--absolute-git-dir"), ask("rev-parse", "--path-format=absolute", "--git-common-dir")
		if back, _ := os.ReadFile(filepath.Join(gitDir, "gitdir")); filepath.Dir(gitDir) == common+"/worktrees" && strings.TrimSpace(string(back)) == own {
			own = common
		}
		d.grantExisting(own, write)
	}
	for _, key := range []string{"name", "email"} {
		if value := ask("config", "--get", "user."+key); value != "" {
			d.setDefault("GIT_AUTHOR_"+strings.ToUpper(key), value)
			d.setDefault("GIT_COMMITTER_"+strings.ToUpper(key), value)
		}
	}
	d.setDefault("GIT_CONFIG_GLOBAL", "/dev/null")
	// Without the global ignore list, `git add .` would stage what the user keeps out of every commit.
	ignore := cmp.Or(ask("config", "--global", "--includes", "--type=path", "--get", "core.excludesFile"), filepath.Join(d.server.Home, ".config/git/ignore"))
	if info, err := os.Stat(ignore); err == nil && info.Mode().IsRegular() && filepath.IsAbs(ignore) && !d.has("GIT_CONFIG_COUNT") {
		d.grantExisting(filepath.Clean(ignore), read)
		d.set("GIT_CONFIG_COUNT", "1")
		d.set("GIT_CONFIG_KEY_0", "core.excludesFile")
		d.set("GIT_CONFIG_VALUE_0", ignore)
	}
}

func (d *draft) playwright() {
	switch {
	case d.has("--cdp-endpoint", "PLAYWRIGHT_MCP_CDP_ENDPOINT"):
	case d.has("--browser", "PLAYWRIGHT_MCP_BROWSER") && !d.has("--executable-path", "PLAYWRIGHT_MCP_EXECUTABLE_PATH"):
		// Only the browsers: their profiles, with cookies, lie beside them.
		downloads, _ := filepath.Glob(quoteGlob(d.server.Home) + "/.cache/ms-playwright/*/INSTALLATION_COMPLETE")
		for _, marker := range downloads {
			d.grantExisting(filepath.Dir(marker), read)
		}
		d.grantExisting(chromeFolder, read)
	default:
		d.browser("--executable-path", "PLAYWRIGHT_MCP_EXECUTABLE_PATH")
	}
}

func (d *draft) devtools() {
	if d.has("--browserUrl", "--browser-url", "-u", "--wsEndpoint", "--ws-endpoint", "-w") {
		d.Args = nil
		d.note("The browser that it connects to runs outside the sandbox, with your files and logins.")
		return
	}
	d.browser("--executablePath", "--executable-path", "-e")
}

const chromeFolder = "/opt/google/chrome"

// browser grants the one that the entry names, else Chrome, which the servers find by
// themselves, else the system's Chromium. The first name is the flag that selects it.
func (d *draft) browser(names ...string) {
	if given := d.take(names...); given != "" {
		if real, err := filepath.EvalSymlinks(d.resolve(given)); err == nil {
			d.grantExisting(filepath.Dir(real), read)
		}
		return
	}
	if exists(chromeFolder) {
		d.grantExisting(chromeFolder, read)
		return
	}
	for _, chromium := range []string{"/usr/bin/chromium", "/usr/bin/chromium-browser"} {
		if exists(chromium) {
			d.Args = append(d.Args, names[0]+"="+chromium)
			return
		}
	}
	d.note("Neither Chrome nor Chromium was found. Install one, and name it with %s.", names[0])
}
