package audit

import (
	"os"
	"time"
)

// A Query reads the events that a user asks for from the logs of one server or of all.
type Query struct {
	Logs         string // the folder of all logs
	Server       string // "" for all, those that start later included
	Since        time.Time
	OnlyEvidence bool
	Skipped      func(server string, lines int) // is told of lines that cannot be read

	readers map[string]*Reader
}

// Next returns the events that it has not returned yet.
func (q *Query) Next() (events []Event, err error) {
	servers := []string{q.Server}
	if q.Server == "" {
		servers = Logged(q.Logs)
	}
	if q.readers == nil {
		q.readers = map[string]*Reader{}
	}
	for _, server := range servers {
		if q.readers[server] == nil {
			q.readers[server] = NewReader(q.Logs, server)
		}
		reader := q.readers[server]
		more, err := reader.Next()
		if err != nil {
			return nil, err
		}
		if reader.Torn > 0 {
			q.Skipped(server, reader.Torn)
			reader.Torn = 0
		}
		for _, e := range more {
			rightKind := e.Evidence() || !q.OnlyEvidence
			if rightKind && !e.Time.Before(q.Since) {
				events = append(events, e)
			}
		}
	}
	return events, nil
}

// Logged returns the servers that have a log in the folder.
func Logged(logs string) (servers []string) {
	entries, _ := os.ReadDir(logs) // no folder, no logs
	for _, entry := range entries {
		if entry.IsDir() {
			servers = append(servers, entry.Name())
		}
	}
	return servers
}
