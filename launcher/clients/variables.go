package clients

import (
	"regexp"
	"strings"
)

// The ways in which clients spell variables. A group's name says what it holds.
const (
	bare            = `\$(?P<env>\w+)`
	braced          = `\$\{(?P<env>\w+)\}`
	bracedOrDefault = `\$\{(?P<env>\w+)(?::-(?P<default>[^}]*))?\}`
	editorEnv       = `\$\{env:(?P<env>[^}]+)\}`
	editorOther     = `\$\{(?P<other>[^}]+)\}`
	opencodeBraces  = `\{env:(?P<env>[^}]+)\}|\{(?P<other>file:[^}]+)\}`
	doubleBraces    = `\$\{\{\s*(?P<other>[^}\s]+)\s*\}\}`
)

// A VariableKind says where a client takes a variable's value from.
type VariableKind int

// The kinds of variable.
const (
	VarOther     VariableKind = iota // only the client knows: a prompt, a setting, a file
	VarEnv                           // the client's environment
	VarHome                          // the user's home
	VarWorkspace                     // the open project's folder
	VarSeparator                     // a slash
)

// A Variable is a part of a word that the client replaces.
type Variable struct {
	Kind    VariableKind
	Name    string // of the environment variable; else what the braces hold, as "input:key"
	Default string
	Text    string // as written
}

// Expand replaces each variable that this client would replace in word.
func (c Client) Expand(word string, value func(Variable) string) string {
	if c.variables == "" || !strings.ContainsAny(word, "${") {
		return word
	}
	pattern := regexp.MustCompile(c.variables)
	return pattern.ReplaceAllStringFunc(word, func(text string) string {
		v := Variable{Text: text}
		for i, part := range pattern.FindStringSubmatch(text) {
			if part == "" {
				continue
			}
			switch pattern.SubexpNames()[i] {
			case "env":
				v.Kind = VarEnv
				v.Name = part
			case "default":
				v.Default = part
			case "other":
				v.Kind = editorKind(part)
				v.Name = part
			}
		}
		if v.Kind == VarEnv && v.Name == "CLAUDE_PROJECT_DIR" {
			v.Kind = VarWorkspace
		}
		return value(v)
	})
}

func editorKind(name string) VariableKind {
	switch name {
	case "userHome":
		return VarHome
	case "workspaceFolder", "workspaceRoot":
		return VarWorkspace
	case "pathSeparator", "/":
		return VarSeparator
	}
	return VarOther
}
