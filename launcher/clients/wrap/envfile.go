package wrap

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/state"
	"corral/sandbox/hint"
)

// An entry's envFile becomes corral's own environment, and often lies where a server
// writes. So no sandbox may write it, and the entry's env, which overrides it, pins
// every variable that chooses corral's folders or the workspace.

// withPins returns the pins, with env on top of them.
func withPins(dirs state.Dirs, env map[string]string) map[string]string {
	pinned := dirs.Deciding()
	pinned[workspaceVariable] = "" // the client's directory
	maps.Copy(pinned, env)
	return pinned
}

// envFileOf returns the entry's envFile as state.Dirs.AddEnvFile wants it, or "".
func (w Wrapper) envFileOf(client clients.Client, e clients.Entry) string {
	if e.EnvFile == "" {
		return ""
	}
	if e.Project == "" {
		e.Project = "." // whichever is open
		return filepath.Clean(w.Dirs.Expand(w.valueOf(client, e, e.EnvFile)))
	}
	path := w.Dirs.Expand(w.valueOf(client, e, e.EnvFile))
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(e.Project, path)
}

func (w Wrapper) guardEnvFile(path string) error {
	if path == "" {
		return nil
	}
	return w.Dirs.AddEnvFile(path)
}

// envFileSettled reports whether the entry's envFile, if it has one, has no say in what corral does.
func (w Wrapper) envFileSettled(f clients.File, e clients.Entry) bool {
	if e.EnvFile == "" {
		return true
	}
	for name := range withPins(w.Dirs, nil) {
		if _, pinned := e.Env[name]; !pinned {
			return false
		}
	}
	guarded, _ := w.Dirs.EnvFiles() // then none is
	onPath := !strings.Contains(e.Command[0], "/")
	return !onPath && slices.Contains(guarded, w.envFileOf(f.Client, e))
}

// readEnvFile returns a file's variables. It refuses one that a pin would override.
func readEnvFile(dirs state.Dirs, path string) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, hint.Errorf("cannot read the names in its envFile: %w", err).Hint("run this in the project's folder")
	}
	own := dirs.Deciding()
	variables := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		name, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name = strings.TrimSpace(name)
		if !assigns || strings.ContainsAny(name, "# \t") {
			continue
		}
		variables[name] = strings.Trim(value, ` "'`)
		if pin, decides := own[name]; decides && variables[name] != pin {
			return nil, hint.Errorf("its envFile sets %s, by which corral finds its own files", name).
				Hint("take it out there; the profile's env.set can give it to the server")
		}
	}
	return variables, nil
}
