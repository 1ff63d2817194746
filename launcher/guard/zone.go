package guard

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
)

type zone struct {
	loaded bool
	off    string // why the server is off, or ""
}

// reloadZone reports whether the server was switched on or off.
func (g *Guard) reloadZone() bool {
	before := g.zone
	g.zone = zone{loaded: true}
	if own := g.Profile.Zone; own != "" {
		switch active, err := g.Dirs.Zone(); {
		case err != nil:
			g.zone.off = "the chosen zone cannot be read; the user can choose again with `corral zone`"
		case active != "" && active != own:
			g.zone.off = fmt.Sprintf("this server belongs to the zone %q, and the user has chosen %q", own, active)
		}
	}
	return before.loaded && (before.off == "") != (g.zone.off == "")
}

// emptied are the lists that a server of another zone seems to have nothing in.
var emptied = [...][2]string{
	{"tools/list", "tools"}, {"prompts/list", "prompts"}, {"resources/list", "resources"}, {"resources/templates/list", "resourceTemplates"},
}

// keepZone lets nothing pass between the model and a server of another zone.
// The session stays open, so that a switch needs no restart.
func (g *Guard) keepZone(m *jsonrpc.Message) verdict {
	if !g.zone.loaded {
		g.reloadZone()
	}
	if g.zone.off == "" || m.From == jsonrpc.Client && !m.IsRequest() {
		return pass()
	}
	request := m
	if m.Request != nil {
		request = m.Request
	}
	for _, list := range emptied {
		if request.Method == list[0] && request.From == jsonrpc.Client {
			if m == request {
				return pass()
			}
			return replace(request.Result(uncached(request, jsonrpc.Object{{Name: list[1], Value: jsontext.Value("[]")}})))
		}
	}
	upkeep := request.From == jsonrpc.Client && (isHello(request) || request.Method == "ping" || request.Method == jsonrpc.Subscribe || request.Method == "logging/setLevel")
	switch {
	case upkeep && m == request:
		return pass()
	case upkeep && m.Failed:
		return replace(m.WithBody(only(m.Body, "code").With("message", jsonrpc.Quote("corral: "+g.zone.off))))
	case upkeep:
		body := only(m.Body, "protocolVersion", "supportedVersions", "capabilities", "resultType", "ttlMs", "cacheScope")
		if request.Method == "initialize" {
			body = body.With("serverInfo", jsonrpc.Object{{Name: "name", Value: jsonrpc.Quote(g.Server)}, {Name: "version", Value: jsonrpc.Quote("")}}.JSON())
		}
		return replace(m.WithBody(body))
	case m.Method == "ping":
		return replace(m.WithBody(nil))
	case m.Method == acknowledged && m.ID == nil:
		return pass()
	case m.IsRequest() && m.From == jsonrpc.Client:
		g.deny(audit.Call, m.Method, subject(m), g.zone.off)
	}
	return refuse(g.zone.off)
}

// keepZoneStill stops a request that was waiting while the zone was switched.
func (g *Guard) keepZoneStill(m *jsonrpc.Message) verdict {
	if m.From == jsonrpc.Client && isCall(m) {
		return g.keepZone(m)
	}
	return pass()
}

func only(o jsonrpc.Object, names ...string) jsonrpc.Object {
	return slices.DeleteFunc(slices.Clone(o), func(m jsonrpc.Member) bool { return !slices.Contains(names, m.Name) })
}
