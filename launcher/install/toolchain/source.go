package toolchain

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// OwnFolder is why a server may read a folder of the user's own code. Unlike a runtime's, it may hold their secrets.
const OwnFolder = "the folder of its code"

// mixedFolders, in the home, hold much that has nothing to do with a script that lies there.
const mixedFolders = "Desktop Documents Downloads Dropbox Public Sync bin code dev git projects Projects repos src tmp work workspace"

// IsMixed reports whether a folder is shared by unrelated programs and data.
func (f Finder) IsMixed(dir string) bool {
	s := search{Finder: f}
	dir = resolve(dir)
	inHome := filepath.Dir(dir) == resolve(f.Home) && listed(mixedFolders, filepath.Base(dir))
	onPath := slices.Contains(filepath.SplitList(f.SearchPath), dir)
	return s.tooWide(dir) || inHome || onPath
}

// Sources returns what the arguments of an interpreter need, given its name. It is
// Find for an interpreter that comes from a package, whose own files are not looked at.
func (f Finder) Sources(interpreter string, args []string) (Found, error) {
	s := &search{Finder: f}
	if in, ok := interpreterOf(interpreter); ok {
		if err := s.addArguments(in, args); err != nil {
			return Found{}, err
		}
	}
	s.prune()
	return s.Found, nil
}

// IsInterpreter reports whether a program of that name runs a script that its arguments name.
func IsInterpreter(name string) bool {
	_, known := interpreterOf(name)
	return known
}

// LocalModule returns the file or folder in dir that `python -m` would run, or "".
func LocalModule(program string, args []string, dir string) string {
	in, _ := interpreterOf(program)
	return moduleIn(dir, in.module(args))
}

func moduleIn(dir, module string) string {
	top, _, _ := strings.Cut(module, ".")
	if dir == "" || top == "" || strings.Contains(top, "/") {
		return ""
	}
	path := filepath.Join(dir, top)
	switch {
	case resolve(path) == filepath.Join(resolve(dir), top) && len(glob(path, "*.py"))+len(glob(path, "*/*.py")) > 0:
		return path
	case isFile(path+".py") && namedLikeScript(resolve(path+".py")):
		return path + ".py"
	}
	return ""
}

func (s *search) addArguments(in interpreter, args []string) error {
	if module := moduleIn(s.Cwd, in.module(args)); module != "" {
		s.need(module, OwnFolder)
		s.Folders = append(s.Folders, s.Cwd)
		return nil
	}
	return s.addScript(in.script(args))
}

// addSurroundings adds the package of a script, given by its real path, or else its folder.
func (s *search) addSurroundings(script string) {
	dir := filepath.Dir(script)
	if s.addPackage(dir) || !namedLikeScript(script) {
		return
	}
	s.Folders = append(s.Folders, dir)
	s.addImports(script)
	if filepath.Ext(script) != ".py" {
		s.addModulesAbove(dir)
	}
}

// addImports adds the scripts beside a script that it imports, in case their folder is not given.
func (s *search) addImports(script string) {
	imports := regexp.MustCompile(`(?m)^\s*(?:from|import) +(\w+)|["']\./([\w.-]+)["']`)
	dir := filepath.Dir(script)
	for _, m := range imports.FindAllStringSubmatch(readHead(script), -1) {
		for _, name := range []string{m[1] + ".py", m[2], m[2] + filepath.Ext(script)} {
			path := filepath.Join(dir, name)
			isScript := namedLikeScript(path) && isFile(path) && resolve(path) == path
			if isScript && !s.has(path) {
				s.need(path, "a module beside its script")
				s.addImports(path)
			}
		}
	}
}

// addEditableProject adds the project that holds a virtualenv, if that imports from it.
func (s *search) addEditableProject(venv string) {
	project := filepath.Dir(resolve(venv))
	for _, record := range glob(venv, "lib/*/site-packages/*.dist-info/direct_url.json") {
		if strings.Contains(readHead(record), `"editable"`) && isPythonProject(project) {
			s.Folders = append(s.Folders, project)
			return
		}
	}
}

func isPythonProject(dir string) bool {
	return isFile(filepath.Join(dir, "pyproject.toml")) || isFile(filepath.Join(dir, "setup.py"))
}
