package denials

import (
	"corral/launcher/audit"
	"corral/profiles"
)

func (v Adviser) vetFlow(a audit.Allowance) (suggested audit.Allowance, why string) {
	switch {
	case profiles.CheckName(a.Value) != nil, v.Granted(a):
		return audit.Allowance{}, ""
	case v.Profile.DismissesFlow(a.Value):
		return audit.Allowance{}, dismissed
	}
	return a, ""
}
