// Package desktop asks the user through a notification with buttons, as org.freedesktop.Notifications shows them.
//
// It knows nothing of what is asked. It starts neither a bus nor a service, and trusts whoever owns the service's name.
package desktop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

// ErrUnavailable says that there is no bus, or no service on it that shows buttons.
var ErrUnavailable = errors.New("no desktop notifications with buttons")

// Ask shows a notification, and returns the button that was pressed, or "" if it was dismissed.
// All three texts are shown as they are. When ctx ends, the notification is withdrawn and the error is that of ctx.
func Ask(ctx context.Context, summary, body string, buttons []string) (pressed string, err error) {
	s, err := findService(ctx)
	if err != nil {
		return "", unavailable(ctx, err)
	}
	defer s.hangUp()
	n, err := s.show(summary, body, buttons)
	if err != nil {
		return "", unavailable(ctx, err)
	}
	defer s.withdraw(n)
	return s.await(ctx, n)
}

func unavailable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// A notification is one that is being shown.
type notification struct {
	id      uint32
	buttons map[string]string // by key
}

func (s *service) show(summary, body string, buttons []string) (notification, error) {
	n := notification{buttons: map[string]string{}}
	var actions []string
	for _, label := range buttons {
		// A key is never "default", which a click anywhere would press, nor that of another notification.
		key := rand.Text()
		n.buttons[key] = label
		actions = append(actions, key, sendable(label))
	}
	if slices.Contains(s.capabilities, "body-markup") { // a summary has no markup
		body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(body)
	}
	const (
		replacesNone = uint32(0)
		icon         = "dialog-question"
		neverExpires = int32(0)
		critical     = byte(2) // GNOME takes any other off the screen after a few seconds
	)
	hints := map[string]dbus.Variant{"urgency": dbus.MakeVariant(critical)}
	err := s.call("Notify", "corral", replacesNone, icon, sendable(summary), sendable(body), actions, hints, neverExpires).Store(&n.id)
	return n, err
}

// sendable replaces what a D-Bus string cannot hold.
func sendable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func (s *service) withdraw(n notification) {
	s.call("CloseNotification", n.id) // fails if it is closed already
}

func (s *service) await(ctx context.Context, n notification) (pressed string, err error) {
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case signal, open := <-s.signals:
			if !open || s.hasLeft(signal) {
				return "", unavailable(ctx, errors.New("the service has gone"))
			}
			if pressed, ok := s.answer(signal, n); ok {
				return pressed, nil
			}
		}
	}
}

// answer reads a signal as the user's answer to n, if it is one. Anyone on the bus can
// send us a signal, whatever we have subscribed to, but only the bus writes its sender.
func (s *service) answer(signal *dbus.Signal, n notification) (pressed string, ok bool) {
	if signal.Sender != s.owner || len(signal.Body) != 2 || signal.Body[0] != n.id {
		return "", false
	}
	switch signal.Name {
	case serviceName + ".NotificationClosed":
		return "", true
	case serviceName + ".ActionInvoked":
		key, _ := signal.Body[1].(string)
		pressed, ok = n.buttons[key]
	}
	return pressed, ok
}
