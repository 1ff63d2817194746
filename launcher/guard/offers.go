package guard

import (
	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/profiles"
)

// offers keeps from the server what the client can do and the profile does not turn on.
type offers struct {
	client *profiles.Client
	log    logbook
}

func (o offers) hidden() (hidden []mcp.Offer) {
	if !o.client.Sampling {
		hidden = append(hidden, mcp.OfferSampling)
	}
	if o.client.NoElicitation {
		hidden = append(hidden, mcp.OfferElicitation)
	}
	if !o.client.Apps {
		hidden = append(hidden, mcp.OfferApps)
	}
	return hidden
}

// narrow takes the hidden offers out of the client's capabilities.
func (o offers) narrow(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Client || m.Method == "" {
		return pass()
	}
	return replace(mcp.WithoutOffers(m, o.hidden()...))
}

// refuseSampling stops a server that uses what was taken out all the same.
func (o offers) refuseSampling(m *jsonrpc.Message) verdict {
	if m.From == jsonrpc.Server && m.Method == mcp.Sample && !o.client.Sampling {
		return refuse(o.denySampling())
	}
	return pass()
}

// denySampling logs the attempt, and returns the reason to give.
func (o offers) denySampling() string {
	o.log.deny(audit.Message, "sampling", "the client's model", "client.sampling is not on")
	return "the server tried to use the client's model, which the user's profile does not allow (client.sampling)"
}
