package audit

import "slices"

// Merge sorts events by time, and adds each run's repeats to the first of their like.
func Merge(events []Event) []Event { return merge(events, false) }

// Group is Merge across runs. Each group takes the time of its last event.
func Group(events []Event) []Event { return merge(events, true) }

func merge(events []Event, acrossRuns bool) []Event {
	slices.SortStableFunc(events, byTime)
	merged := make([]Event, 0, len(events))
	first := map[identity]int{} // into merged
	for _, e := range events {
		id := e.identity()
		if acrossRuns {
			id.run = ""
		}
		if i, isRepeat := first[id]; isRepeat {
			merged[i].Count += e.Count
			if e.Fix != "" {
				merged[i].Allow = e.Allow
				merged[i].Fix = e.Fix
			}
			if acrossRuns {
				merged[i].Time = e.Time
			}
			continue
		}
		if e.Evidence() { // each call keeps a line of its own
			first[id] = len(merged)
		}
		merged = append(merged, e)
	}
	slices.SortStableFunc(merged, byTime)
	return merged
}

func byTime(a, b Event) int { return a.Time.Compare(b.Time) }
