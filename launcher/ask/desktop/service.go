package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	serviceName = "org.freedesktop.Notifications"
	servicePath = "/org/freedesktop/Notifications"
	busName     = "org.freedesktop.DBus"

	// replyTime is how long the bus and the service may take over what needs no user.
	replyTime = 5 * time.Second
)

// A service is the program that shows notifications, on a connection of our own.
type service struct {
	bus          *dbus.Conn
	hangUp       context.CancelFunc
	owner        string // its unique name, which the bus gives to no other program and cannot start
	capabilities []string
	signals      chan *dbus.Signal
}

// busAddress falls back on systemd's place for the bus, since many clients pass few variables on.
func busAddress() string {
	runtimeDir := cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	return cmp.Or(os.Getenv("DBUS_SESSION_BUS_ADDRESS"), "unix:path="+dbus.EscapeBusAddressValue(runtimeDir+"/bus"))
}

func findService(ctx context.Context) (*service, error) {
	address, _, _ := strings.Cut(busAddress(), ";")
	if !strings.HasPrefix(address, "unix:") {
		return nil, errors.New("the bus is not on a Unix socket")
	}
	// The connection outlasts ctx, to withdraw the notification.
	connected, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, hangUp)()
	defer time.AfterFunc(replyTime, hangUp).Stop()

	// In order, since a press is followed by the notification's closing.
	bus, err := dbus.Connect(address, dbus.WithContext(connected), dbus.WithSignalHandler(dbus.NewSequentialSignalHandler()))
	if err != nil {
		hangUp()
		return nil, err
	}
	s := &service{bus: bus, hangUp: hangUp, signals: make(chan *dbus.Signal)}
	if err := s.meet(); err != nil {
		hangUp()
		return nil, err
	}
	return s, nil
}

// meet learns who the service is and what it can show, and subscribes to it.
func (s *service) meet() error {
	if err := s.bus.BusObject().Call(busName+".GetNameOwner", 0, serviceName).Store(&s.owner); err != nil {
		return err
	}
	s.bus.Signal(s.signals)
	err := errors.Join(
		s.bus.AddMatchSignal(dbus.WithMatchSender(s.owner), dbus.WithMatchInterface(serviceName)),
		s.bus.AddMatchSignal(dbus.WithMatchSender(busName), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, s.owner)),
		s.call("GetCapabilities").Store(&s.capabilities))
	if err != nil {
		return err
	}
	if !slices.Contains(s.capabilities, "actions") || !slices.Contains(s.capabilities, "body") {
		return errors.New("the service would not show the whole question")
	}
	return nil
}

func (s *service) call(method string, args ...any) *dbus.Call {
	ctx, cancel := context.WithTimeout(context.Background(), replyTime)
	defer cancel()
	return s.bus.Object(s.owner, servicePath).CallWithContext(ctx, serviceName+"."+method, dbus.FlagNoAutoStart, args...)
}

// hasLeft reports whether a signal is the bus's word that the service has gone.
func (s *service) hasLeft(signal *dbus.Signal) bool {
	fromBus := signal.Sender == busName && signal.Name == busName+".NameOwnerChanged"
	return fromBus && len(signal.Body) == 3 && signal.Body[0] == s.owner && signal.Body[2] == ""
}
