package guard

import (
	"fmt"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/state"
)

// zone lets nothing pass between the model and a server of another zone.
// The session stays open, so that a switch needs no restart.
type zone struct {
	server string
	own    *string // the profile's zone
	dirs   state.Dirs
	log    logbook

	loaded bool
	off    string // why the server is off, or ""
}

func (z *zone) isOff() bool { return z.off != "" }

// reload reports whether the server was switched on or off.
func (z *zone) reload() bool {
	wasOff := z.isOff()
	z.off = z.whyOff()
	switched := z.loaded && z.isOff() != wasOff
	z.loaded = true
	return switched
}

func (z *zone) whyOff() string {
	if *z.own == "" {
		return ""
	}
	chosen, err := z.dirs.Zone()
	if err != nil {
		return "the chosen zone cannot be read; the user can choose again with `corral zone`"
	}
	if chosen != "" && chosen != *z.own {
		return fmt.Sprintf("this server belongs to the zone %q, and the user has chosen %q", *z.own, chosen)
	}
	return ""
}

func (z *zone) check(m *jsonrpc.Message) verdict {
	if !z.loaded {
		z.reload()
	}
	switch {
	case !z.isOff():
		return pass()
	case m.From == jsonrpc.Client:
		return z.fromClient(m)
	case m.Request != nil:
		return z.response(m)
	case m.Method == mcp.Ping:
		return replace(m.WithBody(nil))
	case m.Method == mcp.Acknowledged && m.ID == nil:
		return pass()
	}
	return refuse(z.off)
}

// checkAgain stops a call that was waiting while the zone was switched.
func (z *zone) checkAgain(m *jsonrpc.Message) verdict {
	if isClientCall(m) {
		return z.check(m)
	}
	return pass()
}

func (z *zone) fromClient(m *jsonrpc.Message) verdict {
	_, isList := mcp.ListOf(m)
	if !m.IsRequest() || isList || mcp.IsUpkeep(m) {
		return pass()
	}
	return z.log.refuseCall(m, z.off)
}

// response leaves no word of the server's: its lists seem empty, and its greeting is bare.
func (z *zone) response(m *jsonrpc.Message) verdict {
	if list, isList := mcp.ListOf(m.Request); isList {
		return replace(list.Answer(m.Request, nil))
	}
	switch {
	case !mcp.IsUpkeep(m.Request):
		return refuse(z.off)
	case m.Failed:
		return replace(mcp.WithOnlyCode(m, "corral: "+z.off))
	}
	return replace(mcp.Bare(m, z.server))
}
