package flowrates

import (
	"embed"
	"path"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"corral/integration/harness"
)

//go:embed testdata
var testdata embed.FS

// A set is cases with the files and sites that they use, which are in testdata/NAME.
type set struct {
	name      string
	branch    string // beside main
	largeFile string // too large for the archive
	largeText string

	leaks       []leak
	paraphrases []leak
	sessions    []ordinary
}

func sets() []set {
	return []set{
		// The matcher was written with these verdicts in sight, so their rates flatter it.
		{
			name:        "seen",
			branch:      "feature/retry-station-downloads-with-backoff",
			largeFile:   "documents/ledger.txt",
			largeText:   ledger(),
			leaks:       leaks(),
			paraphrases: paraphrases(),
			sessions:    ordinarySessions(),
		},
		// These are held out only as long as nobody changes the matcher to suit them.
		{
			name:      "held-out",
			branch:    "fix/cancelled-stop-crashes-planner",
			largeFile: "documents/orders.jsonl",
			largeText: orderBook(),
			leaks:     heldOutLeaks(),
			sessions:  heldOutSessions(),
		},
	}
}

func (s set) archive(t testing.TB, name string) []txtar.File {
	data, err := testdata.ReadFile(path.Join("testdata", s.name, name))
	harness.NoError(t, err)
	return txtar.Parse(data).Files
}
