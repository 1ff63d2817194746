package denials

import (
	"cmp"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"corral/launcher/audit"
	"corral/profiles"
	"corral/sandbox"
)

// Useful returns the grants to ask about, in the order in which they were first wanted: the project or
// the folder in place of a file, a range in place of neighbouring ports, and none that another covers.
func (v Adviser) Useful(wanted []audit.Allowance) (useful []audit.Allowance) {
	var vetted []audit.Allowance
	for _, a := range wanted {
		if suggested, _ := v.Vet(a); suggested.Key != "" {
			vetted = append(vetted, suggested)
		}
	}
	for _, a := range vetted {
		a = v.enlarge(a, vetted)
		if slices.ContainsFunc(useful, func(earlier audit.Allowance) bool { return Covers(earlier, a) }) {
			continue
		}
		useful = slices.DeleteFunc(useful, func(earlier audit.Allowance) bool { return Covers(a, earlier) })
		useful = append(useful, a)
	}
	return useful
}

// Covers reports whether one allowance gives all that another does.
func Covers(wide, narrow audit.Allowance) bool {
	switch {
	case wide.IsHost() && wide.Key == narrow.Key:
		outer, errOuter := profiles.AnyHost(wide.Value)
		inner, errInner := profiles.AnyHost(narrow.Value)
		return cmp.Or(errOuter, errInner) == nil && outer.Covers(inner)
	case wide.IsRepository() && isOfFiles(narrow):
		return Covers(wide.WorkTree(), narrow)
	case isOfFiles(wide) && isOfFiles(narrow):
		enough := wide.Writes() || !narrow.Writes()
		return enough && sandbox.Within(narrow.Value, wide.Value)
	}
	return wide == narrow
}

func isOfFiles(a audit.Allowance) bool {
	return a.Key == audit.AllowRead || a.Key == audit.AllowWrite || a.IsWorkspace()
}

func (v Adviser) enlarge(a audit.Allowance, all []audit.Allowance) audit.Allowance {
	if a.IsHost() {
		return v.PortRange(a, all)
	}
	if !isOfFiles(a) || v.coveredOnPurpose(a) {
		return a
	}
	if project := v.asProject(a); v.inProject(a.Value) && v.stands(project) {
		return project
	}
	kind, err := v.Reach.Disk.Type(a.Value)
	folder := audit.Allowance{Key: a.Key, Value: filepath.Dir(a.Value)}
	if err == nil && kind.IsRegular() && v.OffersFolder(folder) {
		return folder
	}
	return a
}

// coveredOnPurpose reports whether a path is read-only within a writable folder, so that no wider grant would help.
func (v Adviser) coveredOnPurpose(a audit.Allowance) bool {
	return v.Reach.Reads(a.Value) && v.Reach.Writes(filepath.Dir(a.Value))
}

// OffersFolder reports whether to suggest a folder that the server did not ask for as a whole.
func (v Adviser) OffersFolder(folder audit.Allowance) bool {
	// Folders such as ~/.config hold the files of every program.
	shared := slices.ContainsFunc(own[:], func(dir string) bool { return v.real(dir) == folder.Value })
	return !shared && v.Reach.OffersFolder(fileKey(folder), folder.Value) && v.stands(folder)
}

// asProject returns the grant of the client's project that gives the same kind of access as a.
// The workspace is writable everywhere or nowhere, so where that does not fit, it is a plain grant.
func (v Adviser) asProject(a audit.Allowance) audit.Allowance {
	project := audit.Allowance{Key: string(fileKey(a)), Value: v.Reach.Project}
	workspace := v.Profile.Files.Workspace
	_, named := v.Reach.Grants.At(project.Value)
	fits := len(workspace.Under) == 0 || workspace.Write == a.Writes()
	switch {
	case named || !fits:
	case a.Writes():
		project.Key = audit.AllowWorkspaceWrite
	case !workspace.Write:
		project.Key = audit.AllowWorkspace
	}
	return project
}

// PortRange widens a host's port as portRange does, if the whole range may be suggested.
func (v Adviser) PortRange(a audit.Allowance, all []audit.Allowance) audit.Allowance {
	if run := portRange(a, all); v.stands(run) {
		return run
	}
	return a
}

// portRange widens a host's port to the unbroken run of ports that all holds around it.
// It so adds no port that the server did not try.
func portRange(a audit.Allowance, all []audit.Allowance) audit.Allowance {
	_, text, _ := net.SplitHostPort(a.Value) // a host with no port has no number
	port, err := strconv.Atoi(text)
	if err != nil {
		return a
	}
	prefix := strings.TrimSuffix(a.Value, text)
	tried := func(port int) bool {
		return slices.Contains(all, audit.Allowance{Key: a.Key, Value: prefix + strconv.Itoa(port)})
	}
	first, last := port, port
	for tried(first - 1) {
		first--
	}
	for tried(last + 1) {
		last++
	}
	run := fmt.Sprintf("%s%d-%d", prefix, first, last)
	if _, err := profiles.AnyHost(run); err != nil || first == last {
		return a
	}
	return audit.Allowance{Key: a.Key, Value: run}
}
