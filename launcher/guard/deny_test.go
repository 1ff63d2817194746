package guard

import "testing"

func TestDenySpellings(t *testing.T) {
	globs := withHomes([]string{"~/private/*", "/srv/private/*", "drop *", "rm -rf *", "https://evil.example/*"}, "/home/ann")
	for _, text := range []string{
		"/home/ann/private/x", "$HOME/private/x", "${HOME}/private", "~ann/private/x", "private/x", "./private/x", "--file=/srv/private/x",
		"file:///srv/private/x", "file://localhost/srv/private/x", "FILE:/srv//private/%78", `\srv\private\x`, "sqlite:////srv/private/x",
		"DROP\nTABLE x", "select 1; drop table x", "/* a */drop/**/table x", "-- a\n\tdrop table x", `drop"x"`, "ｄｒｏｐ table x",
		"cd /; rm  -rf x", "true && 'rm' -rf x", "echo $(rm -rf x)", "https://a@EVIL.example.:443/x", "http://evil.example",
	} {
		if denies(globs, text) == "" {
			t.Errorf("%q passes", text)
		}
	}
	for _, text := range []string{
		"/home/ann/privateer/x", "/home/bob/private/x", "a private word", "select backdrop from x", "please drop by", "https://good.example/",
	} {
		if why := denies(globs, text); why != "" {
			t.Errorf("%q: %s", text, why)
		}
	}
}
