package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"corral/launcher/term"
	"corral/profiles"
)

// inDocs calls check with the groups of each match in the README and the docs.
func inDocs(t *testing.T, pattern string, check func(page string, match []string)) {
	pages, _ := filepath.Glob("../../docs/*.md")
	found := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			found++
			check(page, match)
		}
	}
	if found == 0 {
		t.Errorf("nothing matches %s", pattern)
	}
}

func TestProfilesAndConfigsInTheDocsParse(t *testing.T) {
	inDocs(t, "(?s)```(toml|json)\n(.*?)```", func(page string, match []string) {
		if match[1] == "json" && !json.Valid([]byte(match[2])) {
			t.Errorf("%s: not JSON: %s", page, match[2])
		} else if _, err := profiles.Parse(page, []byte(match[2])); match[1] == "toml" && err != nil {
			t.Error(err)
		}
	})
}

func TestCommandsInTheDocsParse(t *testing.T) {
	check := func(page string, match []string) {
		words := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(match[1]))
		root := (&app{screen: term.NewScreen(os.Stdin, os.Stdout)}).root()
		root.InitDefaultCompletionCmd()
		root.InitDefaultVersionFlag()
		cmd, args, err := root.Find(words)
		if cmd.InitDefaultHelpFlag(); err == nil {
			err = cmd.ParseFlags(args)
		}
		if err == nil && len(args) > 0 { // alone, it is the command's name
			err = cmd.ValidateArgs(cmd.Flags().Args())
		}
		if err != nil || cmd == root && !strings.HasPrefix(words[0], "-") {
			t.Errorf("%s: corral %s: %v", page, match[1], err)
		}
	}
	inDocs(t, "`corral ([^`]+)`", check)
	inDocs(t, "(?s)```(?:sh|console)\n(.*?)```", func(page string, block []string) {
		for _, match := range regexp.MustCompile(`(?m)^(?:\$ )?corral ([^#|\n]+)`).FindAllStringSubmatch(block[1], -1) {
			check(page, match)
		}
	})
	makefile, _ := os.ReadFile("../../Makefile")
	inDocs(t, "(?m)(?:^|`)make ([a-z-]+)(?:`| +#| [A-Z]+=)", func(page string, match []string) {
		if !strings.Contains(string(makefile), "\n"+match[1]+":") {
			t.Errorf("%s: no target %s", page, match[1])
		}
	})
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	inDocs(t, `\]\(([a-zA-Z/]+\.md)?(?:#([a-z-]+))?\)`, func(page string, match []string) {
		target := page
		if match[1] != "" {
			target = filepath.Join(filepath.Dir(page), match[1])
		}
		text, err := os.ReadFile(target)
		headings := strings.ToLower(strings.NewReplacer(" ", "-", "`", "").Replace(string(text)))
		if err != nil || !strings.Contains(headings, "#-"+match[2]) {
			t.Errorf("%s: %s leads nowhere", page, match[0])
		}
	})
}
