package desktop

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startBus runs a dbus-daemon and makes it the user's. If that is asked to start the service, it makes the file.
func startBus(t *testing.T) (started string) {
	dir := t.TempDir()
	started = filepath.Join(dir, "started")
	activation := fmt.Sprintf("[D-BUS Service]\nName=%s\nExec=/bin/sh -c 'touch %s; exit 1'\n", serviceName, started)
	noError(t, os.WriteFile(filepath.Join(dir, serviceName+".service"), []byte(activation), 0o600))
	config := fmt.Sprintf(`<busconfig><listen>unix:path=%s/bus</listen><servicedir>%[1]s</servicedir><policy context="default">
		<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`, dir)
	noError(t, os.WriteFile(dir+"/config", []byte(config), 0o600))
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--nofork", "--print-address", "--config-file", dir+"/config")
	output, err := daemon.StdoutPipe()
	noError(t, err)
	noError(t, daemon.Start())
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(output).ReadString('\n')
	noError(t, err)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", strings.TrimSpace(address))
	t.Setenv("XDG_RUNTIME_DIR", dir)
	return started
}

func join(t *testing.T) *dbus.Conn {
	conn, err := dbus.Connect(busAddress(), dbus.WithContext(t.Context()))
	noError(t, err)
	return conn
}

const shownID = uint32(7)

type shown struct {
	asker, summary, body string
	actions              []string
}

// A screen is a notification service that the test works.
type screen struct {
	conn         *dbus.Conn
	capabilities []string
	shown        chan shown
	closed       chan uint32
}

func startScreen(t *testing.T, capabilities ...string) *screen {
	s := &screen{join(t), capabilities, make(chan shown, 1), make(chan uint32, 1)}
	noError(t, s.conn.Export(s, servicePath, serviceName))
	_, err := s.conn.RequestName(serviceName, 0)
	noError(t, err)
	return s
}

func (s *screen) GetCapabilities() ([]string, *dbus.Error) { return s.capabilities, nil }

func (s *screen) Notify(
	asker dbus.Sender, _ string, _ uint32, _, summary, body string, actions []string, _ map[string]dbus.Variant, _ int32,
) (uint32, *dbus.Error) {
	s.shown <- shown{string(asker), summary, body, actions}
	return shownID, nil
}

func (s *screen) CloseNotification(id uint32) *dbus.Error {
	s.closed <- id
	return nil
}

// tell sends a signal straight to one connection, and returns once the bus has passed it on.
func tell(t *testing.T, from *dbus.Conn, to, member string, body ...any) {
	headers := map[dbus.HeaderField]dbus.Variant{
		dbus.FieldPath:        dbus.MakeVariant(dbus.ObjectPath(servicePath)),
		dbus.FieldInterface:   dbus.MakeVariant(serviceName),
		dbus.FieldMember:      dbus.MakeVariant(member),
		dbus.FieldDestination: dbus.MakeVariant(to),
		dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(body...)),
	}
	noError(t, from.Send(&dbus.Message{Type: dbus.TypeSignal, Headers: headers, Body: body}, nil).Err)
	noError(t, from.BusObject().Call(busName+".GetId", 0).Err)
}

// ask puts a question, and returns what is shown and a wait for the outcome.
func (s *screen) ask(ctx context.Context, t *testing.T, body string) (shown, func() (string, error)) {
	var pressed string
	failure := make(chan error, 1)
	go func() {
		var err error
		pressed, err = Ask(ctx, "May it?", body, []string{"Always", "No"})
		failure <- err
	}()
	select {
	case err := <-failure:
		t.Fatalf("nothing was shown: %v", err)
		return shown{}, nil
	case n := <-s.shown:
		return n, func() (string, error) {
			err := <-failure
			return pressed, err
		}
	}
}

func TestOnlyTheServiceAnswers(t *testing.T) {
	startBus(t)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "") // it is found in the runtime folder too
	s := startScreen(t, "actions", "body")
	n, outcome := s.ask(t.Context(), t, "")
	always, no := n.actions[0], n.actions[2]

	stranger := join(t)
	tell(t, stranger, n.asker, "ActionInvoked", shownID, always)
	tell(t, stranger, n.asker, "NotificationClosed", shownID, uint32(2))
	tell(t, s.conn, n.asker, "ActionInvoked", shownID+1, always)
	tell(t, s.conn, n.asker, "ActionInvoked", shownID, "default")
	tell(t, s.conn, n.asker, "ActivationToken", shownID, always)
	noError(t, s.conn.Emit(servicePath, serviceName+".ActionInvoked", shownID, no))
	noError(t, s.conn.Emit(servicePath, serviceName+".NotificationClosed", shownID, uint32(2)))
	if pressed, err := outcome(); pressed != "No" || err != nil {
		t.Errorf("got %q, %v", pressed, err)
	}
}

func TestTextStaysText(t *testing.T) {
	for capability, want := range map[string]string{
		"body-markup": "&lt;b&gt;a&amp;amp;\uFFFD\uFFFD",
		"sound":       "<b>a&amp;\uFFFD\uFFFD",
	} {
		t.Run(capability, func(t *testing.T) {
			startBus(t)
			s := startScreen(t, "actions", "body", capability)
			n, outcome := s.ask(t.Context(), t, "<b>a&amp;\x00\xff")
			if n.body != want || n.summary != "May it?" {
				t.Errorf("shown: %+v", n)
			}
			tell(t, s.conn, n.asker, "NotificationClosed", shownID, uint32(2))
			if pressed, err := outcome(); pressed != "" || err != nil {
				t.Errorf("a dismissal gave %q, %v", pressed, err)
			}
		})
	}
}

func TestACancelWithdrawsIt(t *testing.T) {
	startBus(t)
	s := startScreen(t, "actions", "body")
	ctx, cancel := context.WithCancel(t.Context())
	_, outcome := s.ask(ctx, t, "")
	cancel()
	if _, err := outcome(); !errors.Is(err, context.Canceled) || len(s.closed) != 1 {
		t.Errorf("got %v, and %d were withdrawn", err, len(s.closed))
	}
}

func TestAServiceThatLeavesEndsTheWait(t *testing.T) {
	startBus(t)
	s := startScreen(t, "actions", "body")
	_, outcome := s.ask(t.Context(), t, "")
	noError(t, s.conn.Close())
	if _, err := outcome(); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func TestUnavailable(t *testing.T) {
	check := func(what string) {
		if _, err := Ask(t.Context(), "", "", []string{"No"}); !errors.Is(err, ErrUnavailable) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	started := startBus(t)
	check("no service")
	if _, err := os.Stat(started); err == nil {
		t.Error("the service was started")
	}
	_ = join(t).BusObject().Call(busName+".StartServiceByName", 0, serviceName, uint32(0))
	_, err := os.Stat(started) // as it could have been
	noError(t, err)

	startScreen(t, "body")
	check("no buttons")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+t.TempDir()+"/absent")
	check("no bus")
}
