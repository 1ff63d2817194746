package observe

// On arm64 the kernel keeps an interrupted call's result where a tracer cannot change it, so nothing is traced.
const canRestart = false

func (r *restarter) restartCall(int) {}
