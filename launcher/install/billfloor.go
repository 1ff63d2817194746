package install

import "corral/sandbox/hint"

// checkFloor holds a bill to the least age, which a lockfile would otherwise get round.
// For npm it asks about the main package, and billCutoff covers the rest.
func (in Installer) checkFloor(r *Request, bill *Bill) error {
	if in.Floor.Age == 0 {
		return nil
	}
	if bill.Ecosystem == PyPI && len(bill.Scripts) > 0 {
		return hint.Errorf("%s cannot be applied to an export that builds Python packages", in.Floor.Rule).
			Hint("ask your administrator to vet the file")
	}
	exact := *r
	exact.local = nil
	exact.specs = nil
	for _, item := range bill.Items {
		switch {
		case item.URL != "": // it has no date
		case bill.Ecosystem == PyPI:
			exact.specs = append(exact.specs, item.spec("=="))
		case item.Name == bill.Name && item.Version == bill.Version:
			exact.specs = []spec{item.spec("@")}
			exact.Name = item.Name
		}
	}
	if len(exact.specs) == 0 {
		return nil
	}
	found, err := in.Peek(&exact)
	if err == nil && found.Undated {
		return hint.Errorf("the registry gives no dates, so %s cannot be applied", in.Floor.Rule).
			Hint("use a registry that does, or ask your administrator")
	}
	return err
}

func (i Item) spec(separator string) spec {
	return spec{text: i.Name + separator + i.Version, name: i.Name, written: i.Name, exact: true}
}

// billCutoff returns the flags with which npm refuses a version of a bill that is younger than the floor.
func (j *job) billCutoff() []string {
	if j.bill == nil {
		return nil
	}
	return npmAge{ageRule: ageOf(j.Floor.Age)}.flags()
}
