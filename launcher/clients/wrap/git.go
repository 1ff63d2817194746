package wrap

import (
	"path/filepath"
	"slices"

	"corral/launcher/clients"
	"corral/launcher/host"
)

// tracked reports whether git tracks the file, or the file that it links to.
// Without git, nothing is tracked.
func (w Wrapper) tracked(f clients.File) bool {
	real := realPath(f.Path) // a missing file may be tracked too
	return slices.ContainsFunc(slices.Compact([]string{f.Path, real}), func(path string) bool {
		_, err := w.git(filepath.Dir(path), "--literal-pathspecs", "ls-files", "--error-unmatch", "--", filepath.Base(path))
		return err == nil
	})
}

// git asks the user's own git about a folder. A server may have written the
// repository's config, so it gets to run nothing: no monitor, and no transport
// to fetch a missing object. Only subcommands that run no hook may be asked for.
func (w Wrapper) git(dir string, args ...string) (string, error) {
	out, err := w.Host(nil).Run(host.Program{
		Words: append([]string{"git", "-c", "core.fsmonitor=", "-C", dir}, args...),
		Env:   []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "XDG_CONFIG_HOME=" + w.configHome()},
		Bare:  true,
	})
	return string(out.Stdout), err
}
