package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"corral/launcher/access"
	"corral/launcher/host"
	"corral/sandbox/hint"
)

const (
	elf     = "\x7fELF"
	fifo    = "fifo"
	envNode = "#!~/sys/env node\n"
)

// A tree maps paths under a made-up HOME to contents, in which "~" is that HOME.
// "-> x" is a link. ELF files and scripts are executable.
type tree map[string]string

func (files tree) finder(t *testing.T) Finder {
	home := resolve(t.TempDir())
	files["sys/env"] = elf
	for name, content := range files {
		path, content := filepath.Join(home, name), strings.ReplaceAll(content, "~", home)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case err != nil:
		case content == fifo:
			err = syscall.Mkfifo(path, 0o755)
		case strings.HasPrefix(content, "-> "):
			err = os.Symlink(content[3:], path)
		case content == elf || strings.HasPrefix(content, "#!"):
			err = os.WriteFile(path, []byte(content), 0o755)
		default:
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Finder{Host: host.Host{Home: home}, SearchPath: strings.ReplaceAll(".:~/bin:~/.pyenv/shims:~/fnm_multishells/1/bin", "~", home)}
}

func TestNoManagerIsRunFromAWritableFolder(t *testing.T) {
	const manager = "#!/bin/sh\necho /bin/sh\n"
	for _, c := range []struct {
		name, writable string
		files          tree
	}{
		{"it lies there", "/bin", tree{"bin/asdf": manager}},
		{"it is a link to there", "/src", tree{"bin/asdf": "-> ~/src/asdf", "src/asdf": manager}},
		{"a link on its way is there", "/src", tree{"bin/asdf": "-> ~/src/asdf", "src/asdf": "-> ~/opt/asdf", "opt/asdf": manager}},
	} {
		c.files["bin/x"], c.files["asdf/shims/x"] = "-> ~/asdf/shims/x", elf
		f := c.files.finder(t)
		_, trusted := f.Find("x", nil)
		f.Writers.Places = []access.Writer{{Who: "a server", Path: f.Home + c.writable}}
		if _, err := f.Find("x", nil); trusted != nil || err == nil || !strings.Contains(err.Error(), "cannot be asked") {
			t.Errorf("%s: got %v, then %v", c.name, trusted, err)
		}
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		name, command string
		files         tree
		program       string // if it is not the command's first word
		path, needs   string
	}{
		{name: "lone binary", command: "~/.cargo/bin/x", files: tree{".cargo/bin/x": elf}, needs: ".cargo/bin/x"},
		{name: "nvm", command: "~/.nvm/versions/node/v2/bin/x", files: tree{
			".nvm/package.json": "", ".nvm/versions/node/v2/bin/node": elf,
			".nvm/versions/node/v2/bin/x": "#!~/sys/env -S -u A B=1 node --flag\n",
		}, path: ".nvm/versions/node/v2/bin", needs: ".nvm/versions/node/v2 sys/env"},
		{name: "fnm", command: "node", files: tree{
			"fnm_multishells/1": "-> ~/node-versions/v2/installation", "node-versions/v2/installation/bin/node": elf,
		}, program: "node-versions/v2/installation/bin/node", path: "node-versions/v2/installation/bin", needs: "node-versions/v2/installation"},
		{name: "pyenv", command: "python -m x ~/data.py", files: tree{
			".pyenv/shims/python": "#!/bin/sh\n", ".pyenv/versions/3/bin/python": elf, "data.py": "",
			".pyenv/bin/pyenv": "#!/bin/sh\necho $PWD/.pyenv/versions/3/bin/$2\n",
		}, program: ".pyenv/versions/3/bin/python", path: ".pyenv/versions/3/bin", needs: ".pyenv/versions/3"},
		{name: "mise", command: "~/mise/shims/x", files: tree{
			"mise/shims/x": "-> ~/bin/mise", "bin/mise": "#!/bin/sh\necho ~/mise/installs/node/2/bin/x\n", "bin/node": elf,
			"mise/installs/node/2/bin/x": envNode, "mise/installs/node/2/bin/node": elf,
		}, program: "mise/installs/node/2/bin/x", path: "mise/installs/node/2/bin", needs: "mise/installs/node/2 sys/env"},
		{name: "uv tool", command: "~/.local/bin/x", files: tree{
			".local/bin/x": "-> ../../uv/tools/x/bin/x", "uv/tools/x/pyvenv.cfg": "home = ~/uv/python/3/bin",
			"uv/tools/x/bin/x":      "#!/bin/sh\n'''exec' '~/uv/tools/x/bin/python' \"$0\" \"$@\"\n' '''",
			"uv/tools/x/bin/python": "-> ~/uv/python/3/bin/python", "uv/python/3/bin/python": elf,
		}, needs: ".local/bin/x uv/python/3 uv/tools/x uv/tools/x/bin/python"},
		{name: "copied virtualenv", command: "~/v/bin/python", files: tree{
			"v/bin/python": elf, "v/pyvenv.cfg": "home = ~/.local/bin\n",
			".local/bin/python3": elf, ".local/lib/python3.9/os.py": "",
		}, path: "v/bin", needs: ".local/bin/python3 .local/lib/python3.9 v"},
		{name: "pip --user", command: "~/.local/bin/x", files: tree{
			".local/bin/x": "#!~/sys/python3.9\n", "sys/python3.9": elf, ".local/lib/python3.9/site-packages/x.py": "",
		}, needs: ".local/bin/x .local/lib/python3.9/site-packages sys/python3.9"},
		{name: "conda, with a planted link", command: "~/c/bin/x", files: tree{
			"c/bin/x": elf, "c/conda-meta/a": "", "c/lib/a": "", "c/envs/a": "", "c/share": "-> ~/.ssh", ".ssh/key": "",
		}, needs: "c/bin c/lib"},
		{name: "Homebrew", command: "~/.linuxbrew/Cellar/x/1/bin/x", files: tree{
			".linuxbrew/Cellar/x/1/bin/x": elf, ".linuxbrew/lib/ld.so": "", ".linuxbrew/var/db": "",
		}, needs: ".linuxbrew/Cellar .linuxbrew/lib"},
		{name: "Nix", command: "~/nix/store/a/bin/x", files: tree{"nix/store/a/bin/x": elf}, needs: "nix/store"},
		{name: "global npm", command: "~/bin/x", files: tree{
			"bin/x": "-> ../lib/node_modules/@a/x/x.js", "lib/node_modules/@a/x/x.js": envNode, "bin/node": elf,
		}, path: "bin", needs: "bin/node bin/x lib/node_modules/@a/x sys/env"},
		{name: "local npm", command: "~/p/node_modules/x/x.js", files: tree{
			"p/package.json": "", "p/node_modules/x/x.js": envNode, "bin/node": elf,
		}, path: "bin", needs: "bin/node p/node_modules sys/env"},
		{name: "pnpm", command: "~/pnpm/x", files: tree{
			"pnpm/x":                               "#!/bin/sh\n  exec node  \"$basedir/5/.pnpm/x@1/node_modules/x/x.js\" \"$@\"\n",
			"pnpm/5/.pnpm/x@1/node_modules/x/x.js": "", "bin/node": elf,
		}, path: "bin", needs: "bin/node pnpm/5/.pnpm pnpm/x"},
		{name: "script's package", command: "~/bin/node -r y ~/r/p/dist/x.js ~/data.js", files: tree{
			"bin/node": elf, "r/p/dist/x.js": "", "r/p/package.json": "", "r/node_modules/y": "", "data.js": "",
			"r/p/node_modules": "-> ~/.ssh", ".ssh/key": "",
		}, path: "bin", needs: "bin/node r/node_modules r/p"},
		{name: "HOME is no package or virtualenv", command: "~/bin/node ~/a/x.js", files: tree{
			"bin/node": elf, "a/x.js": "", "package.json": "", "pyvenv.cfg": "",
		}, path: "bin", needs: "a/x.js bin/node"},
		{name: "hostile pyvenv.cfg", command: "~/v/bin/x", files: tree{
			"v/bin/x": elf, "v/pyvenv.cfg": "home = ~/.ssh\nexecutable = ~/.ssh/key", ".ssh/key": "", ".ssh/python": fifo,
		}, needs: "v"},
		{name: "an interpreter brings no package", command: "~/x", files: tree{
			"x": "#!~/p/run\n", "p/run": "#!/bin/sh\n", "p/package.json": "",
		}, needs: "p/run x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, words := c.files.finder(t), strings.Fields(c.command)
			found, err := f.Find(words[0], words[1:])
			if err != nil {
				t.Fatal(err)
			}
			var needs []string
			for _, n := range found.Needs {
				if n.Path != "/bin/sh" {
					needs = append(needs, n.Path)
				}
			}
			slices.Sort(needs)
			if c.program == "" {
				c.program = words[0][2:]
			}
			for want, paths := range map[*string][]string{&c.program: {found.Program}, &c.path: found.Path, &c.needs: needs} {
				if got := strings.ReplaceAll(strings.Join(paths, " "), f.Home+"/", ""); got != *want {
					t.Errorf("got %q, want %q", got, *want)
				}
			}
		})
	}
}

func TestFindErrors(t *testing.T) {
	f := tree{
		"key": "secret", "pipe": fifo, "link-loop": "-> link-loop", "loop": "#!~/loop\n", "crlf": "#!/bin/sh\r\n",
		"to-key": "#!~/key\n", "to-folder": "#!~/sys\n", "to-pipe": "#!~/pipe\n", "relative": "#!key\n",
		"to-nothing": "#!~/sys/env ruby\n", "bin/node": elf, "key.js": "-> key",
		"forged": "#!~/sys/env x\n", "bin/x": "-> ~/p/asdf/shims/x", "p/asdf/shims/x": elf, "p/asdf/bin/asdf": "#!/bin/sh\necho /bin/sh\n",
	}.finder(t)
	t.Chdir(f.Home)
	for command, want := range map[string]string{
		"loop": "not on PATH", "./loop": "no cwd", "~/absent": "does not exist", "~/link-loop": "does not exist",
		"~/pipe": "not an executable", "~/loop": "form a loop", "~/crlf": "carriage return",
		"~/to-key": "not an executable", "~/to-folder": "not an executable", "~/to-pipe": "not an executable",
		"~/relative": "relative path", "~/to-nothing": `"ruby" is not on PATH`, "~/forged": "cannot be asked",
		"node x.js": "no cwd", "node ~/x.js": "does not exist", "node ~/key.js": "does not look like a script",
	} {
		words := strings.Fields(command)
		_, err := f.Find(words[0], words[1:])
		if err == nil || !strings.Contains(err.Error()+"\nhint: "+hint.Of(err), want) || hint.Of(err) == "" {
			t.Errorf("%s: got %v, want %q and a hint", command, err, want)
		}
	}
	f.Cwd = filepath.Join(f.Home, "bin")
	if found, err := f.Find("./node", nil); err != nil || found.Program != filepath.Join(f.Cwd, "node") {
		t.Errorf("relative to Cwd: got %+v, %v", found, err)
	}
}
