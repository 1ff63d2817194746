package guard

import "corral/launcher/jsonrpc"

// staleness keeps a call from a server whose view of the user's files is out of date.
type staleness struct {
	run *running
	log logbook
}

func (s staleness) check(m *jsonrpc.Message) verdict {
	if !isClientCall(m) {
		return pass()
	}
	if why := s.run.Stale(); why != "" {
		return s.log.refuseCall(m, why)
	}
	return pass()
}
