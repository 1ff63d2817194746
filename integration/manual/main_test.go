// Package manual runs what the README and the docs tell a reader to type, against the built binary.
// It knows the pages' code blocks and nothing of corral's code.
//
// A block's language says what it is. "sh" holds commands, and "console" commands after "$ ". "toml" is a profile.
// In the tutorial, "jsonl" is typed into the running command, and "text" is what that command shows.
package manual

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"corral/integration/harness"
)

// The harness passes flags on to its later stages, whose user may be unable to read the checkout.
var pagesFlag = flag.String("pages", "", "the blocks of each page, as JSON; by default they are read from the checkout")

const tutorialPage = "tutorial.md"

// A block is one fenced piece of a page.
type block struct {
	Language string
	Lines    []string
}

func (b block) text() string { return strings.Join(b.Lines, "\n") + "\n" }

func TestMain(m *testing.M) {
	flag.Parse()
	onlyListing := flag.Lookup("test.list").Value.String() != ""
	if *pagesFlag == "" && !onlyListing {
		if err := passPagesOn(); err != nil {
			fmt.Fprintln(os.Stderr, "manual:", err)
			os.Exit(1)
		}
	}
	harness.Main(m, harness.Options{Root: ".."})
}

func passPagesOn() error {
	paths, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		return err
	}
	byPage := map[string][]block{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		byPage[filepath.Base(path)] = blocksIn(string(text))
	}
	if len(byPage[tutorialPage]) == 0 {
		return errors.New("found no tutorial")
	}
	os.Args = append(os.Args, "-pages="+harness.ToJSON(byPage))
	return nil
}

func blocksIn(page string) []block {
	fenced := regexp.MustCompile("(?ms)^( *)```([a-z]*)\n(.*?)\n *```$")
	var blocks []block
	for _, match := range fenced.FindAllStringSubmatch(page, -1) {
		indent := match[1]
		b := block{Language: match[2]}
		for line := range strings.SplitSeq(match[3], "\n") {
			b.Lines = append(b.Lines, strings.TrimPrefix(line, indent))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// pages returns the blocks of each page, by its file's name.
func pages(t *testing.T) map[string][]block {
	t.Helper()
	var byPage map[string][]block
	harness.NoError(t, json.Unmarshal([]byte(*pagesFlag), &byPage))
	return byPage
}
