package audit

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"corral/sandbox/hint"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"
)

// A Reader follows one server's log, through rotations.
type Reader struct {
	// Torn counts the lines that could not be read.
	Torn int

	dir  string
	read map[uint64]int64 // how much of each file, by inode
}

// NewReader starts at the oldest event.
func NewReader(logs, server string) *Reader {
	return &Reader{dir: filepath.Join(logs, server), read: map[uint64]int64{}}
}

// Next returns the events that it has not returned yet.
func (r *Reader) Next() (events []Event, err error) {
	read := map[uint64]int64{}
	for _, name := range []string{activityStream, evidenceStream} {
		// Newest first: that is the way a rotation moves files, so none slips past.
		for generation := range generations {
			file, err := os.Open((&stream{dir: r.dir, name: name}).path(generation))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err == nil {
				events, err = r.readFile(file, read, events)
				_ = file.Close()
			}
			if err != nil {
				return nil, err
			}
		}
	}
	r.read = read
	return events, nil
}

func (r *Reader) readFile(file *os.File, read map[uint64]int64, events []Event) ([]Event, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	if _, again := read[inode]; !again && r.read[inode] <= info.Size() { // or the number is a new file's
		read[inode] = r.read[inode]
	}
	lines := bufio.NewReader(io.NewSectionReader(file, read[inode], info.Size()))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return events, nil // what has no line end is still being written, or torn
		} else if err != nil {
			return nil, err
		}
		read[inode] += int64(len(line))
		var e Event
		switch err := json.Unmarshal(line, &e, jsontext.AllowDuplicateNames(true)); {
		case e.Format > format:
			return nil, hint.Errorf("%q has lines of format %d, and this corral reads %d", file.Name(), e.Format, format).
				Hint("upgrade corral")
		case err != nil:
			r.Torn++
		default:
			events = append(events, e.plain())
		}
	}
}

func byTime(a, b Event) int { return a.Time.Compare(b.Time) }

// Merge sorts events by time, and adds each run's repeats to the first of their like.
func Merge(events []Event) []Event { return merge(events, false) }

// Group is Merge across runs. Each group takes the time of its last event.
func Group(events []Event) []Event { return merge(events, true) }

func merge(events []Event, acrossRuns bool) []Event {
	slices.SortStableFunc(events, byTime)
	merged, first := make([]Event, 0, len(events)), map[identity]int{}
	for _, e := range events {
		id := e.identity()
		if acrossRuns {
			id.run = ""
		}
		i, repeat := first[id]
		if !repeat {
			if i = len(merged); e.Evidence() {
				first[id] = i
			}
			merged = append(merged, e)
			continue
		}
		if merged[i].Count += e.Count; acrossRuns {
			merged[i].Time = e.Time
		}
	}
	slices.SortStableFunc(merged, byTime)
	return merged
}

// WriteJSON writes the event as a line of the log.
func (e Event) WriteJSON(w io.Writer) error {
	line, err := e.line()
	if err == nil {
		_, err = w.Write(line)
	}
	return err
}
