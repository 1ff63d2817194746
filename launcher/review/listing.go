package review

import (
	"errors"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/sandbox/hint"
)

// definitions opens a session as the persona, and lists everything.
func (t *trial) definitions(p persona) (found []pins.Definition, err error) {
	hello, params, err := t.greet(p)
	if err != nil {
		return nil, err
	}
	t.wait = trialTime
	if text := mcp.Instructions(hello); text != nil {
		found = append(found, pins.Read(pins.Instructions, text))
	}
	declared := mcp.ServerCapabilities(hello) // without them it is asked for tools alone

	// Some servers have tools that they do not declare, so all are asked.
	tools, err := t.listUntilSettled(pins.Tool, params)
	hasNoTools := errors.Is(err, errRefused) && declared.Get(pins.Tool.Key()) == nil
	if err != nil && !hasNoTools {
		return nil, err
	}
	found = append(found, tools...)
	if declared.Get(pins.Prompt.Key()) == nil {
		return found, nil
	}
	prompts, err := t.listUntilSettled(pins.Prompt, params)
	if err != nil && !errors.Is(err, errRefused) {
		return nil, err
	}
	return append(found, prompts...), nil
}

// greet returns the server's greeting, and the parameters that every later request must carry.
func (t *trial) greet(p persona) (hello, params jsonrpc.Object, err error) {
	greeting := mcp.Greeting(p.version, []byte(p.capabilities()))
	hello, err = t.ask(greeting.Method, greeting.Body)
	if err == nil && !mcp.IsModern(greeting) {
		t.relay.Do(func() { t.relay.Forward(jsonrpc.Notification(jsonrpc.Client, mcp.Initialized, nil)) })
	}
	return hello, mcp.OwnParams(greeting), err
}

// listUntilSettled lists again while the server says that a list has changed, since it may
// add to one as it learns of the client. With an error it returns what the earlier rounds gave.
func (t *trial) listUntilSettled(kind pins.Kind, params jsonrpc.Object) (found []pins.Definition, err error) {
	const mostRounds = 3
	for round := range mostRounds {
		changed := t.changed.Swap(false)
		if round > 0 && !changed {
			break
		}
		listed, err := t.list(kind, params)
		if err != nil {
			return found, err
		}
		found = append(found, listed...)
	}
	return found, nil
}

// list returns every page of one list.
func (t *trial) list(kind pins.Kind, params jsonrpc.Object) (all []pins.Definition, err error) {
	listing := pins.Listing{Kind: kind}
	for {
		page, err := t.ask(kind.Method(), params)
		hasEnded := errors.Is(err, errRefused) && listing.MayHaveEnded()
		if err != nil && !hasEnded {
			return nil, err
		}
		definitions, _, err := listing.Add(page)
		if err != nil {
			return nil, hint.For(err).Hint("use a server that offers less; most have a setting for that")
		}
		all = append(all, definitions...)
		if listing.Next == nil {
			listing.MarkDuplicates(all)
			return all, nil
		}
		params = mcp.WithCursor(params, listing.Next)
	}
}
