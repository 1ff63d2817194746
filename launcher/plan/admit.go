package plan

import (
	"os/user"
	"path/filepath"

	"corral/launcher/access"
	"corral/launcher/policy"
	"corral/launcher/state"
	"corral/sandbox"
)

// Admit returns the administrator's policy as it is now, or why that refuses the plan.
// Every approval passes here before it is stored, every start, and every running server when the policy changes.
func (p *Plan) Admit() (policy.Policy, error) {
	rules, err := policy.Load()
	if err != nil {
		return rules, err
	}
	if rules.OnlyVetted { // first, since the other rules advise an edit that this one would refuse
		if err := p.checkVetted(rules); err != nil {
			return rules, err
		}
	}
	return rules, rules.Check(p.Name, p.Profile, p.Package)
}

// admitProfile refuses early, before anything is shown or installed. It leaves out the
// package, since an update begins with a plan of the version that it is to replace.
func (p *Plan) admitProfile() error {
	rules, err := policy.Load()
	if err != nil {
		return err
	}
	if rules.OnlyVetted {
		if err := p.checkVettedProfile(rules); err != nil {
			return err
		}
	}
	return rules.CheckProfile(p.Name, p.Profile)
}

// Forbidden returns where the paths of a policy's never.files lead now.
// "~" stands for the account's home as well as for HOME, so that no variable moves a rule.
func Forbidden(dirs state.Dirs, rules policy.Policy) (all []access.Forbidden) {
	if len(rules.Never.Files) == 0 {
		return nil
	}
	homes := []state.Dirs{dirs}
	if account, err := user.Current(); err == nil && isHome(account.HomeDir) {
		homes = append(homes, state.Dirs{Home: account.HomeDir})
	}
	for _, path := range rules.Never.Files {
		for _, home := range homes {
			real, links, _ := sandbox.Trace(home.Expand(path)) // what is absent is judged by where it would be
			all = append(all, access.Forbidden{Path: real, Via: links, Why: rules.Forbidden("files", path)})
		}
	}
	return all
}

// isHome is false for what accounts without a home have in its place.
func isHome(dir string) bool { return filepath.IsAbs(dir) && dir != "/" }
