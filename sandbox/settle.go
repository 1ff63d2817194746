package sandbox

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Settle has this process let go, a second from now, of the binary's pages.
// Most were for its start; the others come back from the page cache as they are used.
func Settle() {
	time.AfterFunc(time.Second, func() {
		table, err := os.Open("/proc/self/smaps")
		if err != nil {
			return
		}
		defer table.Close()
		var start, end uintptr
		var readOnly bool
		var unmap [][2]uintptr
		for lines := bufio.NewScanner(table); lines.Scan(); {
			switch line := lines.Bytes(); {
			case line[0] < 'A' || line[0] > 'Z': // a mapping's heading
				var mode string
				_, err := fmt.Sscanf(string(line), "%x-%x %s", &start, &end, &mode)
				readOnly = err == nil && mode[1] != 'w' && bytes.ContainsRune(line, '/')
			case readOnly && bytes.HasPrefix(line, []byte("Anonymous:")) && bytes.HasSuffix(line, []byte(" 0 kB")): // a page that the loader changed must stay
				unmap = append(unmap, [2]uintptr{start, end - start})
			}
		}
		for _, pages := range unmap {
			_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, pages[0], pages[1], unix.MADV_DONTNEED)
		}
	})
}
