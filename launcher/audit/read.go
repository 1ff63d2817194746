package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
)

// Read returns a server's events, oldest first, and how many lines were torn.
func Read(logs, server string) (events []Event, torn int, err error) {
	for _, name := range []string{activityStream, evidenceStream} {
		s := stream{dir: filepath.Join(logs, server), name: name}
		for generation := generations - 1; generation >= 0; generation-- {
			text, err := os.ReadFile(s.path(generation))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, 0, err
			}
			for line := range bytes.Lines(text) {
				var e Event
				switch err := json.Unmarshal(line, &e); {
				case e.Format > format:
					return nil, 0, fmt.Errorf("%q has lines of format %d, and this corral reads %d\nhint: upgrade corral", s.path(generation), e.Format, format)
				case err != nil:
					torn++
				default:
					events = append(events, e.plain())
				}
			}
		}
	}
	return events, torn, nil
}

// Merge sorts events by time, and adds each run's repeats to the first of their like.
func Merge(events []Event) (merged []Event) {
	slices.SortStableFunc(events, func(a, b Event) int { return a.Time.Compare(b.Time) })
	first := map[identity]int{}
	for _, e := range events {
		if i, ok := first[e.identity()]; ok && e.Evidence() {
			merged[i].Count += e.Count
			continue
		}
		first[e.identity()] = len(merged)
		merged = append(merged, e)
	}
	return merged
}

// WriteJSON writes the event as a line of the log.
func (e Event) WriteJSON(w io.Writer) error {
	line, err := json.Marshal(&e)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
