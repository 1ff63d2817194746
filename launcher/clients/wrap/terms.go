package wrap

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/credential"
	"corral/launcher/term"
	"corral/profiles"
)

// A clause is one thing that an entry decides and a profile does not show.
type clause struct {
	text     string
	takes    bool   // something of the user's, such as a variable
	sameName bool   // what it takes keeps its name, so the profile shows whether the server gets it
	code     string // the whole of a script, of which text may hide a part
}

// steering begins the names of the variables whose values choose a folder or code
// to run. Of any other only the name is a clause, so that a token can be rotated.
var steering = [...]string{workspaceVariable, "PATH", "LD_", "BASH_ENV", "NODE_OPTIONS", "NODE_PATH", "PYTHONPATH", "PYTHONHOME"}

func (a Adopter) termsOf(f clients.File, e clients.Entry) (terms []clause) {
	takes := func(receiver, word string) {
		for _, v := range variablesIn(f.Client, word) {
			if fromUser(v) && !isText(f.Client, word, v, a.Lookup) {
				text := fmt.Sprintf("%s takes your %s", receiver, v.Name)
				terms = append(terms, clause{text: text, takes: true, sameName: receiver == v.Name})
			}
		}
	}
	for i, word := range e.Command[1:] {
		takes(fmt.Sprint("argument ", i+1), word)
	}
	for _, name := range e.Inherit {
		terms = append(terms, clause{text: "takes your " + name, takes: true, sameName: true})
	}
	if e.EnvFile != "" {
		terms = append(terms, clause{text: "takes every variable in " + term.Command(e.EnvFile), takes: true})
	}
	if e.Cwd != "" {
		terms = append(terms, clause{text: "starts in " + term.Command(e.Cwd)})
	}
	pinned := withPins(a.Dirs, nil)
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		value := e.Env[name]
		if pin, isPin := pinned[name]; isPin && value == pin {
			continue
		}
		takes(name, value)
		text := "sets " + name
		if slices.ContainsFunc(steering[:], func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			text += " to " + term.Command(credential.Hide(value))
		}
		terms = append(terms, clause{text: text})
	}
	return append(terms, a.scriptTerms(e)...)
}

// scriptTerms are the values that an entry gives to the code words of its profile. The first release moved scripts there.
func (a Adopter) scriptTerms(e clients.Entry) (terms []clause) {
	profile, err := profiles.Load(a.Dirs.Profiles(), profileOf(e))
	if err != nil {
		return nil // then it runs nothing
	}
	for i, isCode := range codeWords(profile.Command) {
		if !isCode {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(e.Env)) {
			if strings.Contains(profile.Command[i], "${"+name+"}") {
				text := "runs the script " + term.Command(credential.Hide(e.Env[name]))
				terms = append(terms, clause{text: text, code: name + "=" + e.Env[name]})
			}
		}
	}
	return terms
}

// showTerms prints all that a foreign entry decides, and of the user's own what it takes.
func (a Adopter) showTerms(f clients.File, e clients.Entry) {
	foreign := a.foreign(f)
	for _, t := range a.termsOf(f, e) {
		switch {
		case t.takes && foreign, t.code != "":
			a.Screen.Item(term.Red, "  ! ", "In this entry: "+t.text)
		case t.takes || foreign:
			a.Screen.Item(term.Plain, "    ", "In this entry: "+t.text)
		}
	}
}

// An agreement is the terms that the user said yes to. They are digests, since one may quote a secret.
type agreement struct {
	Terms []string `json:"terms"`
}

func (t clause) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.text+t.code))) }

func agree(terms []clause) *agreement {
	agreed := &agreement{}
	for _, t := range terms {
		agreed.Terms = append(agreed.Terms, t.digest())
	}
	return agreed
}

// covers reports whether the user has agreed to a term. The first release kept no terms, so its
// record of a project's entry covers no workspace, no script, and no variable under another name.
func (w wrapping) covers(t clause) bool {
	switch {
	case w.Agreed != nil:
		return slices.Contains(w.Agreed.Terms, t.digest())
	case w.Project == "":
		return true
	case t.takes:
		return t.sameName
	}
	return t.code == "" && !strings.HasPrefix(t.text, "sets "+workspaceVariable)
}
