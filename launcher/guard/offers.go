package guard

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
)

// narrowOffers takes what the profile does not turn on out of the client's capabilities.
func (g *Guard) narrowOffers(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Client || m.Method == "" {
		return pass()
	}
	where := capabilitiesPath(m)
	offers := dig(m.Body, where)
	if offers == nil {
		return pass()
	}
	var off [][]string
	if !g.Profile.Client.Sampling {
		off = append(off, []string{"sampling"}, []string{"tasks", "requests", "sampling"})
	}
	if g.Profile.Client.NoElicitation {
		off = append(off, []string{"elicitation"}, []string{"tasks", "requests", "elicitation"})
	}
	if !g.Profile.Client.Apps {
		off = append(off, []string{"extensions", metaPrefix + "ui"}, []string{"experimental", metaPrefix + "ui"})
	}
	changed := false
	for _, path := range off {
		if dig(offers, path[:len(path)-1]).Get(path[len(path)-1]) != nil {
			offers, changed = put(offers, path, nil), true
		}
	}
	if !changed {
		return pass()
	}
	return replace(m.WithBody(put(m.Body, where, offers.JSON())))
}

func dig(o jsonrpc.Object, path []string) jsonrpc.Object {
	for _, name := range path {
		if o, _ = jsonrpc.ParseData(o.Get(name)); o == nil { // absent, or no object
			return nil
		}
	}
	return o
}

func put(o jsonrpc.Object, path []string, value jsontext.Value) jsonrpc.Object {
	if len(path) > 1 {
		value = put(dig(o, path[:1]), path[1:], value).JSON()
	}
	return o.With(path[0], value)
}

func (g *Guard) noSampling() string {
	g.deny(audit.Message, "sampling", "the client's model", "client.sampling is not on")
	return "the server tried to use the client's model, which the user's profile does not allow (client.sampling)"
}

// refuseSampling stops a server that uses what was taken out all the same.
func (g *Guard) refuseSampling(m *jsonrpc.Message) verdict {
	if m.From == jsonrpc.Server && m.Method == sample && !g.Profile.Client.Sampling {
		return refuse(g.noSampling())
	}
	return pass()
}
