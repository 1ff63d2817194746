package policy

import (
	"fmt"
	"regexp"
	"strings"

	"corral/launcher/install"
)

// A bannedPackage is one entry of never.packages.
type bannedPackage struct {
	entry           string
	ecosystem, name string
	version         string // "" for all
}

func parsePackage(entry string) (banned bannedPackage, ok bool) {
	form := regexp.MustCompile(`^(npm|pypi):((?:@[\w.~-]+/)?[\w.~-]+)(?:(?:@|==)v?(\d[\w.!+-]*))?$`)
	parts := form.FindStringSubmatch(entry)
	if parts == nil {
		return bannedPackage{}, false
	}
	banned = bannedPackage{entry: entry, ecosystem: parts[1], name: parts[2], version: parts[3]}
	// A range, such as "1" or "1.x", would be taken for one version, and ban nothing.
	exact := `^\d+\.\d+\.\d+([-+].+)?$`
	if banned.ecosystem == install.PyPI {
		exact = `^[^xX]+$`
	}
	return banned, banned.version == "" || regexp.MustCompile(exact).MatchString(banned.version)
}

func (b bannedPackage) matches(d install.Dependency) bool {
	if d.Ecosystem != b.ecosystem || b.normalName(d.Name) != b.normalName(b.name) {
		return false
	}
	return b.version == "" || b.normalVersion(d.Version) == b.normalVersion(b.version)
}

func (b bannedPackage) normalName(name string) string {
	if b.ecosystem == install.PyPI {
		return install.NormalName(name)
	}
	return strings.ToLower(name)
}

// normalVersion drops what does not tell releases apart: a build's label, and for Python the zeros at the end.
func (b bannedPackage) normalVersion(version string) string {
	version, _, _ = strings.Cut(strings.ToLower(version), "+")
	for b.ecosystem == install.PyPI && strings.HasSuffix(version, ".0") {
		version = strings.TrimSuffix(version, ".0")
	}
	return version
}

// CheckPackages refuses the first of a server's packages that never.packages names.
func (p Policy) CheckPackages(name string, locked []install.Dependency) error {
	for _, banned := range p.packages {
		for _, d := range locked {
			if banned.matches(d) {
				what := strings.TrimSuffix(d.Name+"@"+d.Version, "@")
				return refuse(name, fmt.Sprintf("the package %q is %s", what, p.Forbidden("packages", banned.entry)),
					"move to a version without it: `corral update "+name+"` takes the newest, "+
						"and `corral update "+name+"@VERSION` any other")
			}
		}
	}
	return nil
}

// packagesOf returns what a command names, and all that its install has locked. Pkg may be nil.
func packagesOf(command []string, pkg *install.Package) (all []install.Dependency, err error) {
	request, _ := install.Parse(command) // a plan reports it
	if request != nil {
		named := install.Dependency{Ecosystem: request.Ecosystem, Name: request.Name, Version: request.Version()}
		all = append(all, named)
		if pkg != nil {
			all = append(all, install.Dependency{Ecosystem: request.Ecosystem, Name: pkg.Name, Version: pkg.Version})
		}
	}
	if pkg == nil || !pkg.Intact() { // it cannot run before it is installed, and checked, again
		return all, nil
	}
	locked, err := pkg.Locked()
	return append(all, locked...), err
}
