package guard

import "corral/launcher/jsonrpc"

// staleness stops a call whose run of the server has ended, or has lost touch with the user's files, while the call waited.
type staleness struct {
	requests inFlight
	log      logbook
}

func (s staleness) check(m *jsonrpc.Message) verdict {
	r := s.requests.ofCall(m)
	if r == nil {
		return pass()
	}
	if why := r.run.Stale(); why != "" {
		return s.log.refuseCall(m, why)
	}
	return pass()
}
