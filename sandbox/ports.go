package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// Listens reports whether the command has opened a TCP port: more sockets listen in its network than the gateway has there.
func (p *Process) Listens() bool {
	const stateColumn, listening = 3, "0A"
	pid, err := p.init.Pid()
	if err != nil {
		return false
	}
	count := 0
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table)) // it has ended, or has no IPv6
		for line := range strings.Lines(string(text)) {
			if columns := strings.Fields(line); len(columns) > stateColumn && columns[stateColumn] == listening {
				count++
			}
		}
	}
	return count > p.gateway.Ports()
}
