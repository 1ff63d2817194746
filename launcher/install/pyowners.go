package install

import (
	"encoding/json"
	"slices"
	"strings"
)

const fetchScript = `import sys, urllib.request
sys.stdout.buffer.write(urllib.request.urlopen(sys.argv[1], timeout=20).read())`

// pythonOwners returns the accounts that the index says may publish a package,
// or "". No index tells which of them did.
func (j *job) pythonOwners(uv, python string, p pin) string {
	index := p.source
	if uv == "" { // pip names its index only in its help
		help, _ := j.run(step{args: []string{python, "-I", "-m", "pip", "install", "--help"}})
		m := match(`.*?--index-url<url>[^(]*\(default(https?://[^)]+)\).*`, strings.Join(strings.Fields(string(help)), ""))
		if m == nil {
			return ""
		}
		index = m[1]
	}
	url := indexRoot(index) + "/pypi/" + p.name + "/" + p.version + "/json"
	out, _ := j.run(step{signedIn: true, args: []string{j.pkg.Runtime.Program, "-I", "-c", fetchScript, url}})
	var release struct {
		URLs      []struct{ Digests struct{ SHA256 string } }
		Ownership struct {
			Organization string
			Roles        []struct{ User string }
		}
	}
	_ = json.Unmarshal(out, &release) // most private indexes have no such page
	owners := strings.Fields(release.Ownership.Organization)
	for _, role := range release.Ownership.Roles {
		owners = append(owners, role.User)
	}
	// Of several indexes, this may not be the one that the file came from.
	for _, file := range release.URLs {
		if slices.Contains(p.hashes, "sha256:"+file.Digests.SHA256) {
			return strings.Join(owners, ", ")
		}
	}
	return ""
}
