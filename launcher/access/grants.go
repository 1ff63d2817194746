package access

import (
	"path/filepath"

	"corral/sandbox"
)

// Grants are the access at real paths. The deepest wins, but what lies in a hidden folder is hidden.
type Grants map[string]sandbox.Access

// At returns the grant that decides about a real path.
func (g Grants) At(path string) (grant sandbox.Grant, granted bool) {
	for ; len(path) > 1; path = filepath.Dir(path) {
		access, ok := g[path]
		switch {
		case ok && access == sandbox.Hidden:
			return sandbox.Grant{Path: path, Access: access}, true
		case ok && !granted:
			grant = sandbox.Grant{Path: path, Access: access}
			granted = true
		}
	}
	return grant, granted
}

// Reads reports whether a real path is granted, for reading at least.
func (g Grants) Reads(path string) bool {
	grant, _ := g.At(path)
	return grant.Access == sandbox.Read || grant.Access == sandbox.Write
}

// Writes reports whether a real path is granted for writing.
func (g Grants) Writes(path string) bool {
	grant, _ := g.At(path)
	return grant.Access == sandbox.Write
}

// Hides reports whether a real path is denied, or lies in a denied folder.
func (g Grants) Hides(path string) bool {
	grant, granted := g.At(path)
	return granted && grant.Access == sandbox.Hidden
}

// List returns the grants as a policy takes them.
func (g Grants) List() (list []sandbox.Grant) {
	for path, access := range g {
		list = append(list, sandbox.Grant{Path: path, Access: access})
	}
	return list
}
