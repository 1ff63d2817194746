package wrap

import (
	"strings"
	"testing"
)

func TestCodeWords(t *testing.T) {
	// Words are split at commas, and a star marks each one that is code.
	for _, line := range []string{
		"*server,--token,abc",
		"*server,--runtime,node,abc",
		"*server,Server=x;User Id=y;Password=z,host=x password=y",
		"*/bin/bash,*-lc,*x,abc",
		"*timeout,*5,*server,abc",
		"*env,A=b,*python3.12,*-u,*-c,*import x,abc",
		"*python,*-m,*server,--key,abc",
		"*node,*-r,*dotenv,*s.js,abc",
		"*uv,*--directory,*d,*run,*s.py,abc",
		"*java,-Dpassword=abc,*-jar,*s.jar,abc",
		"*gateway,--stdio,*server --token abc",
		"*gateway,*KEY=abc server",
	} {
		marked := strings.Split(line, ",")
		for i, isCode := range codeWords(strings.Split(strings.ReplaceAll(line, "*", ""), ",")) {
			if isCode != strings.HasPrefix(marked[i], "*") {
				t.Errorf("%s: word %d is code: %v", line, i, isCode)
			}
		}
	}
}

func TestScriptHoldsCredential(t *testing.T) {
	for script, want := range map[string]bool{
		"API_KEY=abc123 exec server":      true,
		"exec server --password hunter2":  true,
		`API_KEY="$KEY" exec server`:      false,
		"exec server --token $TOKEN more": false,
		"mkdir -p data && exec server":    false,
	} {
		if got := scriptHoldsCredential("-c", script); got != want {
			t.Errorf("%s: %v", script, got)
		}
	}
}
