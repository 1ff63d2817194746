package amend

import (
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/state"
	"corral/profiles"
	"corral/profiles/tomledit"
)

const keyNever = "never"

// All makes the edits in turn.
func All(edits ...Edit) Edit {
	return func(text []byte) ([]byte, error) {
		for _, edit := range edits {
			edited, err := edit(text)
			if err != nil {
				return nil, err
			}
			text = edited
		}
		return text, nil
	}
}

// Adding adds grants. What is granted is no longer dismissed or hidden.
func Adding(dirs state.Dirs, additions ...audit.Allowance) Edit {
	var edits []Edit
	for _, a := range partsOf(additions) {
		if a.IsPort() {
			edits = append(edits, addingPort(a))
			continue
		}
		if a.IsFlow() {
			edits = append(edits, addingFlow(a.Value))
			continue
		}
		value := dirs.Abbreviate(a.Value)
		edits = append(edits, removingPath(keyNever, value))
		if a.Key == audit.AllowRead || a.Key == audit.AllowWrite { // a profile cannot both grant and hide a path
			edits = append(edits, removingPath(string(access.KeyDeny), value))
		}
		if a.Key == audit.AllowWorkspaceWrite {
			edits = append(edits, appending(audit.AllowWorkspace, value), setting(a.Key, "true"))
		} else {
			edits = append(edits, appending(a.Key, value))
		}
	}
	return All(edits...)
}

func partsOf(allowances []audit.Allowance) (parts []audit.Allowance) {
	for _, a := range allowances {
		parts = append(parts, a.Parts()...)
	}
	return parts
}

// Dismissing adds the host, port, flow or path of an allowance to never.
func Dismissing(dirs state.Dirs, a audit.Allowance) Edit {
	if a.IsPort() {
		return appending(keyNever, profiles.NeverListen(a.Value))
	}
	if a.IsFlow() {
		return dismissingFlow(a.Value)
	}
	return appending(keyNever, dirs.Abbreviate(a.Value))
}

// appending puts a value at the end of a list, which then holds it once.
func appending(key, value string) Edit {
	return func(text []byte) ([]byte, error) {
		path := strings.Split(key, ".")
		if doc, err := tomledit.Parse(string(text)); err == nil {
			if _, items := doc.List(path); slices.Contains(items, tomledit.Quote(value)) {
				return text, nil
			}
		}
		return tomledit.AppendString(text, path, value)
	}
}

func removing(key, value string) Edit {
	return removingAll(key, func(item string) bool { return item == value })
}

// removingPath removes a clean path, however the list spells it.
func removingPath(key, clean string) Edit {
	return removingAll(key, func(item string) bool { return filepath.Clean(item) == clean })
}

func deleting(key string) Edit {
	return func(text []byte) ([]byte, error) { return tomledit.DeleteKey(text, strings.Split(key, ".")) }
}

func removingAll(key string, matches func(item string) bool) Edit {
	return func(text []byte) ([]byte, error) {
		return tomledit.RemoveStrings(text, strings.Split(key, "."), matches)
	}
}

func setting(key, raw string) Edit {
	return func(text []byte) ([]byte, error) { return tomledit.SetValue(text, strings.Split(key, "."), raw) }
}
