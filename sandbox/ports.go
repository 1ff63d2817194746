package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// Listens reports whether the command has opened a TCP port: more sockets listen in its network than the gateway has there.
func (p *Process) Listens() bool {
	pid, err := p.init.Pid()
	if err != nil {
		return false
	}
	// The count is at hand. For a listing the kernel walks the whole host's table, which takes milliseconds.
	ours := p.gateway.Ports()
	return tcpSockets(pid) > ours && tcpListeners(pid) > ours
}

// networkLines returns the lines of some files about a process's network.
func networkLines(pid int, files ...string) (lines []string) {
	for _, file := range files {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, file)) // it has ended, or has no IPv6
		lines = append(lines, strings.Split(string(text), "\n")...)
	}
	return lines
}

// tcpSockets counts those that listen and those that are connected.
func tcpSockets(pid int) (count int) {
	for _, line := range networkLines(pid, "sockstat", "sockstat6") {
		var protocol string
		var inUse int
		if _, err := fmt.Sscanf(line, "%s inuse %d", &protocol, &inUse); err == nil && strings.HasPrefix(protocol, "TCP") {
			count += inUse
		}
	}
	return count
}

func tcpListeners(pid int) (count int) {
	const stateColumn, listening = 3, "0A"
	for _, line := range networkLines(pid, "tcp", "tcp6") {
		if columns := strings.Fields(line); len(columns) > stateColumn && columns[stateColumn] == listening {
			count++
		}
	}
	return count
}
