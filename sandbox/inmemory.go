package sandbox

// InMemory returns those of the absolute paths that exist only in the sandbox's own
// temporary folders. It returns nothing if the command is not Observed.
func (p *Process) InMemory(paths []string) []string {
	if p.observer == nil || len(paths) == 0 {
		return nil
	}
	return p.observer.InMemory(paths)
}
