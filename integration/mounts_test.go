package integration

import (
	"testing"
)

func TestPinnedFoldersAreNoBoundary(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("p/a/b/private/key", "secret")
	u.write("p/c/vendor/x", "")
	u.write("p/a/b/file", "text")
	u.mkdir("p/free")
	u.confine("s", "[files]", `write = ["~/p"]`, `deny = ["~/p/a/b/private"]`, `read = ["~/p/c/vendor"]`)
	u.can("s", "rename", "~/p/a/b/file", "~/p/c/file")
	u.can("s", "rename", "~/p/c/file", "~/p/file")
	u.can("s", "link", "~/p/file", "~/p/a/file")
	u.can("s", "rename", "~/p/free", "~/p/a/b/free")
	same(t, u.read("p/a/file"), "text")
	for _, dir := range []string{"~/p/a", "~/p/a/b", "~/p/c"} {
		holds(t, u.cannot("s", "rename", dir, "~/p/moved"), "busy")
		holds(t, u.cannot("s", "remove", dir), "busy")
	}
	u.cannot("s", "read", "~/p/a/b/private/key")
	u.cannot("s", "read", "~/p/../p/a/b/private/key")
	u.can("", "rename", "~/p/a", "~/p/moved")
}
