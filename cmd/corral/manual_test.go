package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"corral/launcher/term"

	"github.com/spf13/cobra/doc"
)

var manual = flag.String("manual", "", "keep the man pages in this folder")

// `make dist` takes its man pages from here, so that their generator stays out of the binary.
func TestEveryCommandHasAManPage(t *testing.T) {
	root, dir := (&app{screen: term.NewScreen(os.Stdin, os.Stdout)}).root(), cmp.Or(*manual, t.TempDir())
	root.DisableAutoGenTag = true
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "corral", Manual: "corral manual"}, dir); err != nil {
		t.Fatal(err)
	}
	for _, cmd := range root.Commands() {
		page, err := os.ReadFile(filepath.Join(dir, "corral-"+cmd.Name()+".1"))
		if cmd.Name() != "help" && !strings.Contains(string(page), ".SH EXAMPLE") {
			t.Errorf("%s has no example: %v", cmd.Name(), err)
		}
	}
}
