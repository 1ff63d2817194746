package guard

import (
	"net/url"

	"corral/launcher/jsonrpc"
)

// maxRoots is how many of a client's roots are looked at.
const maxRoots = 100

// noteRoots logs the folders that the client offers and the profile does not
// grant. Servers take roots for granted, and fail on them without a word.
func (g *Guard) noteRoots(m *jsonrpc.Message) verdict {
	for _, answer := range clientAnswers(m) {
		roots, _ := jsonrpc.Elements(answer.Get("roots"), maxRoots)
		for _, root := range roots {
			if uri, err := url.Parse(object(root).Text("uri")); err == nil && uri.Scheme == "file" && uri.Path != "" {
				g.witness.CheckRoot(uri.Path)
			}
		}
	}
	return pass()
}
