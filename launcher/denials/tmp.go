package denials

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/sandbox"
)

// tmpPath matches a path under /tmp, up to the first character that is not usual in a name.
var tmpPath = regexp.MustCompile(`^(?:/var)?/tmp/[\p{L}\p{N}._/@+=%-]+`)

// tmpPaths returns the first few paths under /tmp in an answer.
func tmpPaths(answer []byte) (paths []string) {
	const marker = "/tmp/"
	from := 0
	for range mostPaths {
		offset := bytes.Index(answer[from:], []byte(marker))
		if offset < 0 {
			break
		}
		start := from + offset
		from = start + len(marker)
		if bytes.HasSuffix(answer[:start], []byte("/var")) {
			start -= len("/var")
		}
		match := tmpPath.Find(answer[start:min(len(answer), start+longestPath)])
		path := filepath.Clean(strings.TrimRight(string(match), ".")) // a sentence may end there
		if match != nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// checkAnswer finds the paths in an answer that only the sandbox has, once in a run for each.
func (j *Journal) checkAnswer(s *Span, c Call, process *sandbox.Process) {
	const most = 1000
	own := process.InMemory(c.tmpPaths)
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, path := range own {
		if !j.above[path] && !j.toldTmp[path] && len(j.toldTmp) < most {
			j.toldTmp[path] = true
			s.inTmp = append(s.inTmp, path)
		}
	}
}

func (j *Journal) tmpNote(s *Span, names namer) string {
	if len(s.inTmp) == 0 {
		return ""
	}
	what, whole := names.quote(s.inTmp[0])
	if !whole {
		what = "the path under /tmp in this result"
	}
	return speaker + "gives it a /tmp of its own, so " + what + " is not on the user's machine. Only this server can open it, " +
		"until it stops. To keep it, have the server save it in a granted folder; " +
		"the user can grant one with `corral allow " + j.server + " --write FOLDER`."
}
