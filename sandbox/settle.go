package sandbox

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Settle has this process let go, a second from now, of the binary's pages.
// Most were for its start; the others come back from the page cache as they are used.
func Settle() {
	time.AfterFunc(time.Second, func() {
		table, _ := os.ReadFile("/proc/self/smaps") // or nothing is let go
		var start, end uintptr
		var readOnlyFile bool
		var unmap [][2]uintptr
		for line := range strings.Lines(string(table)) {
			switch fields := strings.Fields(line); {
			case !strings.HasSuffix(fields[0], ":"):
				_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
				readOnlyFile = err == nil && fields[1][1] != 'w' && fields[4] != "0"
			case fields[0] == "Anonymous:" && fields[1] == "0" && readOnlyFile: // a page that the loader changed must stay
				unmap = append(unmap, [2]uintptr{start, end - start})
			}
		}
		for _, pages := range unmap {
			for _, advice := range [...]uintptr{unix.MADV_NOHUGEPAGE, unix.MADV_DONTNEED} { // or each touch brings back 2 MiB
				_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, pages[0], pages[1], advice)
			}
		}
	})
}
