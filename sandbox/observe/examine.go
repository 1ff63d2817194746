package observe

import "path/filepath"

// An Intent is what a command is thought to have done with some paths.
type Intent uint8

// The intents. Each includes a look at the path, and needs more than the one before.
const (
	Look    Intent = iota
	Make           // a path that is not there yet
	Change         // a path that is there, or else make it
	Replace        // by renaming another file onto it
	Remove
	Move  // the first path to the second
	Cross // a move that is known to have failed for crossing mounts, perhaps from a file of the command's own
)

// Examine returns what the sandbox refuses of an intent. It stands in for the calls that
// are not watched. The paths are absolute.
func (o *Observer) Examine(intent Intent, paths []string) (found []Denial) {
	p := predictor{
		view:   o.view,
		later:  func(check func()) { check() },
		report: func(d Denial) { found = append(found, d) },
	}
	root, err := o.root.SyscallConn()
	if err != nil {
		return nil
	}
	_ = root.Control(func(fd uintptr) { // fails once the sandbox has ended
		p.examine(&task{root: int(fd)}, intent, paths)
	})
	return found
}

// InMemory returns those of the absolute paths that exist in a writable folder that is neither the host's nor the private home.
func (o *Observer) InMemory(paths []string) (found []string) {
	root, err := o.root.SyscallConn()
	if err != nil {
		return nil
	}
	_ = root.Control(func(fd uintptr) { // fails once the sandbox has ended
		t := &task{root: int(fd)}
		for _, path := range paths {
			real, exists := t.resolve(path, true)
			if !exists {
				continue
			}
			if place := o.view.At(real); place.Writable && !place.Host && !place.Home && place.Mount != real {
				found = append(found, path)
			}
		}
	})
	return found
}

func (p predictor) examine(t *task, intent Intent, paths []string) {
	var ends []end
	for _, path := range paths {
		e := end{operand: operand{act: look, follow: intent <= Change}}
		e.path, e.exists = t.resolve(path, e.follow)
		if e.path != "" {
			e.Place = p.view.At(e.path)
			ends = append(ends, e)
		}
	}
	if intent >= Move && len(ends) == 2 {
		p.examineMove(t, intent, ends[0], ends[1])
		return
	}
	for _, e := range ends {
		e.act = intent.on(e)
		refused := p.check(t, e, actions[e.act])
		if !refused && intent == Cross && e.Host {
			p.report(Denial{Action: actions[replace], Target: e.path, Reason: fromOwn})
		}
	}
}

// on returns the act that an intent is for one path.
func (i Intent) on(e end) act {
	switch {
	case i == Look, i == Make && e.exists:
		return look
	case i == Replace, i == Cross:
		return replace
	case i == Remove, i == Move:
		return remove
	case e.exists:
		return change
	}
	return create
}

func (p predictor) examineMove(t *task, intent Intent, from, to end) {
	if to.exists && !from.exists && intent == Cross { // the call named them the other way round
		from, to = to, from
	}
	from.act = remove
	to.act = replace
	if p.check(t, from, actions[replace]) || p.check(t, to, actions[replace]) {
		return
	}
	// If the new name is taken, or its folder is missing, the move may have failed for that.
	free := !to.exists && t.probe(filepath.Dir(to.path), 0) == nil
	if intent == Cross || free {
		p.checkCrossing(from, to, actions[replace])
	}
}
