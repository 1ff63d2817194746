package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"corral/launcher/clients"
	"corral/profiles"
)

// longestBase leaves room in a profile's name for a number.
const longestBase = 56

// nameFor returns the profile for an entry: one that has its command and all
// that it needs, or else a free name close to the entry's.
func (a Adopter) nameFor(entry string, d *draft, busy []string) string {
	words := strings.FieldsFunc(entry, func(r rune) bool { return profiles.CheckName("a"+string(r)) != nil })
	base := strings.TrimLeft(strings.Join(words, "-"), ".-")
	base = cmp.Or(base[:min(len(base), longestBase)], "server")
	for n := 1; ; n++ {
		name := base
		if n > 1 {
			name = fmt.Sprint(base, "-", n)
		}
		if !slices.Contains(busy, name) && a.suits(name, d) {
			return name
		}
	}
}

func (a Adopter) suits(name string, d *draft) bool {
	if _, err := os.Lstat(a.Dirs.Profile(name)); err != nil {
		return !a.stillRun(name)
	}
	existing, err := profiles.Load(a.Dirs.Profiles(), name)
	return err == nil && serves(existing, d.Profile)
}

// stillRun reports whether an entry on record runs the name, and so would run a new profile that took it.
func (a Adopter) stillRun(name string) bool {
	list, _ := a.wrappings(name) // reported where the record is needed
	return slices.ContainsFunc(list, func(w wrapping) bool {
		config, err := clients.Open(a.named(w.File))
		return err == nil && slices.ContainsFunc(config.Entries(), func(e clients.Entry) bool { return profileOf(e) == name })
	})
}

// claimName is nameFor, and keeps other corrals from the name until release is
// called. A profile is written only after its question, which may wait for long.
func (a Adopter) claimName(entry string, d *draft) (name string, release func(), err error) {
	var busy []string
	for {
		name = a.nameFor(entry, d, busy)
		release, err = a.claim(name)
		switch {
		case errors.Is(err, unix.EWOULDBLOCK):
		case err != nil:
			return "", nil, err
		case a.suits(name, d): // again, now that nobody else can write it
			return name, release, nil
		default:
			release()
		}
		busy = append(busy, name)
	}
}

func (a Adopter) claim(name string) (release func(), err error) {
	path := filepath.Join(a.Dirs.State, "claims", name)
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = folder.Close()
		return nil, err
	}
	return func() { _ = folder.Close() }, nil
}

func serves(have, want profiles.Profile) bool {
	covers := func(have, want []string) bool {
		return !slices.ContainsFunc(want, func(item string) bool { return !slices.Contains(have, item) })
	}
	for name, value := range want.Env.Set {
		if have.Env.Set[name] != value {
			return false
		}
	}
	return slices.Equal(have.Command, want.Command) && cmp.Or(want.Cwd, have.Cwd) == have.Cwd &&
		covers(append(have.SecretNames(), have.Env.Pass...), append(want.SecretNames(), want.Env.Pass...)) &&
		covers(slices.Concat(have.Files.Read, have.Files.Write), want.Files.Read) && covers(have.Files.Write, want.Files.Write) &&
		covers(have.Files.Sockets, want.Files.Sockets) && covers(have.Files.Workspace.Under, want.Files.Workspace.Under) &&
		covers(have.Network.Allow, want.Network.Allow) && covers(have.Network.AllowPrivate, want.Network.AllowPrivate)
}
