package audit

import "testing"

// Chromium asks for a name's HTTPS record, for which nothing is suggested, before its address.
func TestARepeatBringsItsSuggestion(t *testing.T) {
	logs := t.TempDir()
	log := Open(logs, "s", func(err error) { t.Error(err) })
	lookup := Event{Event: Denied, Kind: Network, Action: "resolve", Target: "a.example"}
	log.Add(lookup)
	lookup.Allow = Allowance{AllowHost, "a.example"}
	log.Add(lookup)
	log.Add(lookup)
	log.Close()
	events, err := NewReader(logs, "s").Next()
	merged := Merge(events)
	if err != nil || len(merged) != 1 || merged[0].Count != 3 || merged[0].Allow != lookup.Allow {
		t.Errorf("got %+v, %v", merged, err)
	}
}
