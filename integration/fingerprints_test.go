package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"corral/integration/harness"
)

// rosters returns the names in the folder by which launchers find their fingerprints.
func rosters(u *harness.User) []string {
	names, err := filepath.Glob(u.Path(".local/state/corral/flows/*"))
	harness.NoError(u.T, err)
	return names
}

// segmentOf returns the kernel's line on the shared memory that a roster names, as its fields, or nil.
func segmentOf(t *testing.T, roster string) []string {
	segments, err := os.ReadFile("/proc/sysvipc/shm")
	harness.NoError(t, err)
	for line := range strings.Lines(string(segments)) {
		if fields := strings.Fields(line); "."+fields[1] == filepath.Ext(roster) {
			return fields
		}
	}
	return nil
}

func TestFingerprintsArePrivateAndGoWithTheLastLauncher(t *testing.T) {
	u := flowUser(t, anyHost)
	s := u.Connect("s", harness.Legacy)
	notes := readMemo(u)
	harness.Same(t, len(rosters(u)), 1)
	roster := rosters(u)[0]
	const modeField, idField = 2, 1
	harness.Same(t, segmentOf(t, roster)[modeField], "1600") // the user's alone, and marked for removal

	looking := "ipcs -m -i " + segmentOf(t, roster)[idField] + " | grep cuid"
	u.MustRun("sh", "-c", looking)
	u.Cannot("s", "run", "sh", "-c", looking)
	harness.Same(t, u.Run("grep", "-rl", "Halvorsen", u.Path(".local")).Stdout, "")

	harness.NoError(t, notes.Cmd.Process.Kill())
	s.Refuses("echo", leakingMemo)
	harness.NoError(t, s.Cmd.Process.Kill())
	harness.Eventually(t, "the fingerprints are gone", func() bool { return segmentOf(t, roster) == nil })

	s = u.Connect("s", harness.Legacy)
	s.Accepts("echo", leakingMemo)
	s.Close()
	harness.Same(t, len(rosters(u)), 0)
}

func TestFingerprintsAreSharedWithinOneClient(t *testing.T) {
	u := flowUser(t, anyHost)
	readMemo(u)
	u.ConnectTo(harness.Legacy, "sh", "-c", "sh -c 'corral run s; true'; true").Refuses("echo", leakingMemo)
	// This shell talks to the launcher through pipes of its own, as a client does.
	u.ConnectTo(harness.Legacy, "sh", "-c", "cat | corral run s | cat").Accepts("echo", leakingMemo)
}

func TestLaunchersThatStartTogetherShare(t *testing.T) {
	u := flowUser(t, anyHost)
	var sessions []*harness.RawSession
	for range 12 {
		sessions = append(sessions, u.Start("s"))
	}
	for _, s := range sessions {
		s.Send(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		s.Receive()
	}
	harness.Same(t, len(rosters(u)), 1)
}

func TestALargeResultIsCoveredOnceItHasCome(t *testing.T) {
	u := flowUser(t, anyHost)
	s := u.Connect("s", harness.Legacy)
	s.Accepts("echo", saying("awake"))
	confineNotes(u)
	notes := u.Start("notes")
	notes.Send(harness.CallLine(1, "try", doing("run", "sh", "-c", "seq 1000000; cat "+u.Path("notes/memo.txt"))))
	harness.Holds(t, notes.Receive(), memo)
	s.Refuses("echo", leakingMemo)
}

func TestAFloodPushesOutNoOtherServersText(t *testing.T) {
	harness.Slow(t)
	u := flowUser(t, anyHost)
	readMemo(u)
	u.Confine("flood", `files.read = ["~/notes"]`)
	flood := u.Start("flood")
	for i := range 8 {
		flood.Send(harness.CallLine(i, "try", doing("run", "seq", fmt.Sprint(i+1, "000000"), fmt.Sprint(i+1, "500000"))))
		flood.Receive()
	}
	s := u.Connect("s", harness.Legacy)
	s.Refuses("echo", leakingMemo, `"notes"`)
	s.Refuses("echo", saying("8000001 8000002 8000003 8000004"), `"flood"`)
	s.Accepts("echo", saying("1000001 1000002 1000003 1000004"))
	flood.CloseStdin()
	flood.Wait()
	harness.Holds(t, u.Corral("logs", "flood").Stdout, "fingerprints not kept", "oldest results")
}

func TestTheLogSaysIfFingerprintsCannotBeKept(t *testing.T) {
	u := flowUser(t, anyHost)
	u.Write(".local/state/corral/flows", "in the way")
	readMemo(u).Close()
	harness.Holds(t, u.Corral("logs", "notes", "--denied").Stdout, "fingerprints not kept", "not noticed")
}
