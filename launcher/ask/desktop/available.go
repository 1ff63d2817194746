package desktop

import "context"

// Available reports whether Ask could show a notification now.
func Available(ctx context.Context) bool {
	s, err := findService(ctx)
	if err != nil {
		return false
	}
	s.hangUp()
	return true
}
