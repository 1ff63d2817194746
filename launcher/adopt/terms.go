package adopt

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/display"
	"corral/launcher/secret"
	"corral/profiles"
)

// A term is one thing that an entry decides and a profile does not show.
type term struct {
	text     string
	takes    bool   // something of the user's, such as a variable
	sameName bool   // what it takes keeps its name, so the profile shows whether the server gets it
	code     string // the whole of a script, of which text may hide a part
}

// steering begins the names of the variables whose values choose a folder or code
// to run. Of any other only the name is a term, so that a token can be rotated.
var steering = [...]string{workspaceVariable, "PATH", "LD_", "BASH_ENV", "NODE_OPTIONS", "NODE_PATH", "PYTHONPATH", "PYTHONHOME"}

func (a Adopter) termsOf(f clients.File, e clients.Entry) (terms []term) {
	takes := func(receiver, word string) {
		for _, v := range variablesIn(f.Client, word) {
			if fromUser(v) && !isText(f.Client, word, v, a.Lookup) {
				text := fmt.Sprintf("%s takes your %s", receiver, v.Name)
				terms = append(terms, term{text: text, takes: true, sameName: receiver == v.Name})
			}
		}
	}
	for i, word := range e.Command[1:] {
		takes(fmt.Sprint("argument ", i+1), word)
	}
	for _, name := range e.Inherit {
		terms = append(terms, term{text: "takes your " + name, takes: true, sameName: true})
	}
	if e.EnvFile != "" {
		terms = append(terms, term{text: "takes every variable in " + display.Command(e.EnvFile), takes: true})
	}
	if e.Cwd != "" {
		terms = append(terms, term{text: "starts in " + display.Command(e.Cwd)})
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
			text += " to " + display.Command(secret.Hide(value))
		}
		terms = append(terms, term{text: text})
	}
	return append(terms, a.scriptTerms(e)...)
}

// scriptTerms are the values that an entry gives to the code words of its profile. The first release moved scripts there.
func (a Adopter) scriptTerms(e clients.Entry) (terms []term) {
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
				text := "runs the script " + display.Command(secret.Hide(e.Env[name]))
				terms = append(terms, term{text: text, code: name + "=" + e.Env[name]})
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
			a.Screen.Item(display.Red, "  ! ", "In this entry: "+t.text)
		case t.takes || foreign:
			a.Screen.Item(display.Plain, "    ", "In this entry: "+t.text)
		}
	}
}

// An agreement is the terms that the user said yes to. They are digests, since one may quote a secret.
type agreement struct {
	Terms []string `json:"terms"`
}

func (t term) digest() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(t.text+t.code))) }

func agree(terms []term) *agreement {
	agreed := &agreement{}
	for _, t := range terms {
		agreed.Terms = append(agreed.Terms, t.digest())
	}
	return agreed
}

// covers reports whether the user has agreed to a term. The first release kept no terms, so its
// record of a project's entry covers no workspace, no script, and no variable under another name.
func (w wrapping) covers(t term) bool {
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
