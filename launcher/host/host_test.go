package host

import (
	"errors"
	"os"
	"testing"

	"corral/launcher/access"
)

func TestRunsNothingThatAServerCanChange(t *testing.T) {
	home := t.TempDir()
	err := errors.Join(
		os.Mkdir(home+"/project", 0o700),
		os.Mkdir(home+"/tools", 0o700),
		os.WriteFile(home+"/project/tool", []byte("#!/bin/sh\necho planted"), 0o700),
		os.WriteFile(home+"/tools/tool", []byte("#!/bin/sh\necho $PATH"), 0o700),
		os.Symlink("../project/tool", home+"/tools/linked"),
	)
	if err != nil {
		t.Fatal(err)
	}
	path := []string{home + "/project", home + "/tools"}
	trusting := Host{Home: home}
	wary := Host{Home: home, Writers: access.Writers{Places: []access.Writer{{Who: "a server", Path: home + "/project"}}}}
	for _, c := range []struct {
		host          Host
		program, want string
	}{
		{trusting, "tool", "planted\n"},
		{trusting, "linked", "planted\n"},
		{wary, "tool", home + "/tools\n"},
		{wary, "linked", ""},
		{wary, home + "/project/tool", ""},
	} {
		out, err := c.host.Run(Program{Words: []string{c.program}, Path: path})
		if string(out.Stdout) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %q and %v, want %q", c.program, out.Stdout, err, c.want)
		}
	}
}
