package clients

import (
	"path/filepath"
	"slices"

	"corral/sandbox"
)

// A Listing is an entry, with the config that has it.
type Listing struct {
	File  File
	Entry Entry
}

// Together returns the client that starts both entries for one chat, if there is one.
func Together(a, b Listing) (Client, bool) {
	if a.Entry.Name == b.Entry.Name { // one takes the other's place
		return Client{}, false
	}
	client, found := commonReader(a.File, b.File)
	if !found || !client.loadsBothProjects(a.Entry.Project, b.Entry.Project) {
		return Client{}, false
	}
	// Several configs at user level are for as many builds, profiles or agents of the client.
	areAlternatives := a.File.isUsers() && b.File.isUsers() && a.File.Path != b.File.Path && !client.merges
	return client, !areAlternatives
}

func commonReader(a, b File) (Client, bool) {
	if a.Path == b.Path {
		return a.Client, true
	}
	readers := []Client{a.Client, b.Client}
	i := slices.IndexFunc(readers, func(c Client) bool { return c.reads(a) && c.reads(b) })
	if i < 0 {
		return Client{}, false
	}
	return readers[i], true
}

func (c Client) reads(f File) bool {
	isOwn := c.ID == f.Client.ID && c.ID != unknownClient().ID
	return isOwn || c.borrowsFile(f)
}

func (c Client) borrowsFile(f File) bool {
	return f.Project != "" && c.borrows == filepath.Base(f.Path)
}

// loadsBothProjects takes "" for the user level, which is loaded in every project.
func (c Client) loadsBothProjects(a, b string) bool {
	if a == "" || b == "" {
		return true
	}
	a = realPath(a)
	b = realPath(b)
	if c.climbs == nowhere {
		return a == b
	}
	return sandbox.Within(a, b) || sandbox.Within(b, a)
}

func (f File) isUsers() bool { return f.Project == "" && !f.managed && !f.IsPlugins() }
