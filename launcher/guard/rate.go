package guard

import (
	"fmt"
	"time"

	"corral/launcher/jsonrpc"
	"corral/profiles"
)

// rateLimit refuses calls beyond the profile's number in any minute.
type rateLimit struct {
	limits *profiles.Limits
	log    logbook
	recent []time.Time // the calls of the last minute
}

func (l *rateLimit) check(m *jsonrpc.Message) verdict {
	limit := l.limits.Rate()
	if !isClientCall(m) || limit == 0 {
		return pass()
	}
	for len(l.recent) > 0 && time.Since(l.recent[0]) > time.Minute {
		l.recent = l.recent[1:]
	}
	if len(l.recent) >= limit {
		const why = "the user's profile allows this server %d calls a minute (limits.calls_per_minute); wait, and try again"
		return l.log.refuseCall(m, fmt.Sprintf(why, limit))
	}
	l.recent = append(l.recent, time.Now())
	return pass()
}
