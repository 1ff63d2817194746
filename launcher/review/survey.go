package review

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"corral/launcher/jsonrpc"
	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/sandbox/hint"
)

// A persona is a kind of client. An honest server may list other things for each.
type persona struct {
	version string
	offers  uint8 // a bit for each of capabilities
}

const (
	modernVersion = "2026-07-28"
	usualVersion  = "2025-11-25"
	surveyTime    = 5 * time.Minute
	maxSurvey     = 48 << 20
	everything    = 1<<len(capabilities) - 1
)

var (
	olderVersions = [...]string{"2025-06-18", "2025-03-26", "2024-11-05"}
	capabilities  = [...]string{
		`"roots":{"listChanged":true}`,
		`"sampling":{}`,
		`"elicitation":{"form":{},"url":{}}`,
		`"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]},"io.modelcontextprotocol/tasks":{}},` +
			`"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}}`,
	}
)

func (p persona) capabilities() string {
	var offered []string
	for i, capability := range capabilities {
		if p.offers&(1<<i) != 0 {
			offered = append(offered, capability)
		}
	}
	return "{" + strings.Join(offered, ",") + "}"
}

// survey starts the server as several clients would, and returns all that it
// defines for them. A few personas show whether capabilities or versions matter
// at all; only then are the others tried.
func (r Review) survey(resolved *plan.Plan) (pins.Set, error) {
	all, seen := pins.Set{}, map[persona]pins.Set{}
	wait := trialTime
	r.filled = map[string]string{}
	deadline, size := time.Now().Add(surveyTime), 0
	visit := func(p persona) error {
		if seen[p] != nil || size > maxSurvey {
			return nil
		}
		return r.withServer(resolved, len(seen) > 0, func(t *trial) error {
			began := time.Now()
			t.wait, t.deadline = wait, deadline
			found, err := t.definitions(p)
			if err != nil {
				return err
			}
			// Some servers meet what they do not know with silence.
			wait, seen[p] = min(trialTime, 2*time.Second+3*time.Since(began)), pins.Set{}
			for _, d := range found {
				if d.Problem != "" {
					d.Hash = d.Problem // one line says it for all of that name
				}
				if i := slices.Index(all[d.ID()], d); i >= 0 {
					d = all[d.ID()][i] // one copy of the text
				} else if all.Add(d) {
					size += len(d.Text) + 1000
				}
				seen[p].Add(d)
			}
			return nil
		})
	}
	first := persona{usualVersion, 0}
	if err := visit(first); err != nil {
		if first.version = modernVersion; !errors.Is(err, errRefused) || visit(first) != nil {
			return nil, err
		}
	}
	// What fails for one persona would fail for such a client without corral too.
	within := func(a, b persona) bool {
		_, _ = visit(a), visit(b)
		return seen[a] == nil || seen[b] == nil || !slices.ContainsFunc(seen[a].List(), func(d pins.Definition) bool { return !seen[b].Has(d) })
	}
	rich := persona{first.version, everything}
	offers, versions := []uint8{0}, []string{first.version}
	if !within(first, rich) { // more than additions
		for some := range uint8(everything) {
			offers = append(offers, some+1)
		}
	} else if !within(rich, first) {
		offers = append(offers, everything)
	}
	for _, version := range []string{modernVersion, olderVersions[0], olderVersions[2]} {
		if p := (persona{version, everything}); within(p, rich) && within(rich, p) {
			continue
		}
		if versions = append(versions, version); version != modernVersion {
			versions = append(versions, olderVersions[:]...)
		}
	}
	for _, version := range versions {
		for _, some := range offers {
			_ = visit(persona{version, some})
		}
	}
	if size > maxSurvey {
		return nil, hint.Errorf("its definitions for all kinds of client come to over %d MiB", maxSurvey>>20).
			Hint("use a server that offers less")
	}
	return all, nil
}

// definitions opens a session as the persona, and lists everything.
func (t *trial) definitions(p persona) (found []pins.Definition, err error) {
	const self = `{"name":"corral","version":"1"}`
	var params, hello jsonrpc.Object
	if p.version == modernVersion {
		params = params.With("_meta", fmt.Appendf(nil, `{"%[1]sprotocolVersion":%[2]q,"%[1]sclientCapabilities":%[3]s,"%[1]sclientInfo":%[4]s}`, "io.modelcontextprotocol/", p.version, p.capabilities(), self))
		hello, err = t.ask(jsonrpc.Discover, params)
	} else {
		hello, err = t.ask("initialize", params.With("protocolVersion", jsonrpc.Quote(p.version)).With("capabilities", []byte(p.capabilities())).With("clientInfo", []byte(self)))
		t.relay.Do(func() { t.relay.Forward(jsonrpc.Notification(jsonrpc.Client, "notifications/initialized", nil)) })
	}
	if err != nil {
		return nil, err
	}
	t.wait = trialTime
	if text := hello.Get("instructions"); pins.HasText(text) {
		found = append(found, pins.Read(pins.Instructions, text))
	}
	offered, _ := jsonrpc.ParseObject(hello.Get("capabilities")) // without them it is asked for tools alone
	for _, kind := range []pins.Kind{pins.Tool, pins.Prompt} {
		// A server may add to its list as it learns of the client.
		for round := 0; (offered.Get(kind.Key()) != nil || kind == pins.Tool) && round < 3 && (t.changed.Swap(false) || round == 0); round++ {
			listed, err := t.list(kind, params)
			if errors.Is(err, errRefused) && (offered.Get(kind.Key()) == nil || kind == pins.Prompt) {
				break
			}
			if err != nil {
				return nil, err
			}
			found = append(found, listed...)
		}
	}
	return found, nil
}

func (t *trial) list(kind pins.Kind, params jsonrpc.Object) (all []pins.Definition, err error) {
	for listing := (pins.Listing{Kind: kind}); ; {
		page, err := t.ask(kind.Method(), params)
		if err != nil {
			return nil, err
		}
		definitions, _, err := listing.Add(page)
		if err != nil {
			return nil, hint.For(err).
				Hint("use a server that offers less; most have a setting for that")
		}
		if all, params = append(all, definitions...), params.With("cursor", pins.NextCursor(page)); pins.NextCursor(page) == nil {
			listing.MarkDuplicates(all)
			return all, nil
		}
	}
}
