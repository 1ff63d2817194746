package ledger

import (
	"maps"
	"slices"
	"strconv"

	"corral/launcher/audit"
	"corral/profiles"
)

// grantsOf lists the access that a profile gives, by its keys. It names variables and secrets, and never their values.
func grantsOf(profile profiles.Profile) (grants []audit.Allowance) {
	add := func(key string, values ...string) {
		for _, value := range values {
			grants = append(grants, audit.Allowance{Key: key, Value: value})
		}
	}
	if profile.IsRemote() {
		add("url", profile.Origin()) // a path or a query may hold a key
	}
	add(audit.AllowRead, profile.Files.Read...)
	add(audit.AllowWrite, profile.Files.Write...)
	add(audit.AllowSocket, profile.Files.Sockets...)
	add(audit.AllowProgram, profile.Files.Programs...)
	add(audit.AllowWorkspace, profile.Files.Workspace.Under...)
	if profile.Files.Workspace.Write {
		add(audit.AllowWorkspaceWrite, "true")
	}
	add(audit.AllowHost, profile.Network.Allow...)
	add(audit.AllowPrivate, profile.Network.AllowPrivate...)
	for _, port := range profile.Network.Listen {
		add(audit.AllowListen, strconv.Itoa(int(port)))
	}
	add("env.pass", profile.Env.Pass...)
	for _, name := range slices.Sorted(maps.Keys(profile.Secrets)) {
		add("secrets", name)
		add("secrets."+name+".hosts", profile.Secrets[name].Hosts...)
	}
	add(audit.AllowFlow, profile.Flows.AllowFrom...)
	add(audit.AskFlow, profile.Flows.AskFrom...)
	if profile.Client.Sampling {
		add("client.sampling", "true")
	}
	if profile.Client.Apps {
		add("client.apps", "true")
	}
	return grants
}
