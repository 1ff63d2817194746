package amend

import (
	"corral/launcher/audit"
	"corral/profiles"
)

// addingFlow lets a source's text pass, and takes out what the profile said of it before.
func addingFlow(source string) Edit {
	return All(
		removing(keyNever, profiles.NeverFlow(source)),
		removing(audit.AskFlow, source),
		appending(audit.AllowFlow, source),
	)
}

func removingFlow(source string) Edit { return removing(audit.AllowFlow, source) }

func dismissingFlow(source string) Edit {
	return All(removingFlow(source), appending(keyNever, profiles.NeverFlow(source)))
}
