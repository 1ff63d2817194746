package sandbox

import (
	"context"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"corral/sandbox/egress"
	"corral/sandbox/observe"
)

// holdFor has a connection that the rules would refuse wait for the asker.
func (p *Process) holdFor(asker egress.Asker) observe.Hold {
	if asker == nil {
		return nil
	}
	return func(dialled netip.AddrPort) func(context.Context) {
		denial, liftable := p.gateway.Foresee(dialled)
		if !liftable {
			return nil
		}
		return func(ctx context.Context) {
			if asker.MayAsk(ctx, denial) && !p.listensOn(dialled.Port()) {
				asker.Ask(ctx, denial)
			}
		}
	}
}

// listensOn reports whether the command itself listens on a TCP port, and so is what a connection to it reaches.
func (p *Process) listensOn(port uint16) bool {
	pid, err := p.init.Pid()
	return err == nil && !p.gateway.Serves(port) && hasListener(pid, port, port)
}

// HostListensIn reports whether anything outside the sandboxes listens on one of a range of TCP ports.
func HostListensIn(first, last uint16) bool { return hasListener(os.Getpid(), first, last) }

func hasListener(pid int, first, last uint16) bool {
	const addressColumn, stateColumn, listening = 1, 3, "0A"
	for _, line := range networkLines(pid, "tcp", "tcp6") {
		columns := strings.Fields(line)
		if len(columns) <= stateColumn || columns[stateColumn] != listening {
			continue
		}
		_, hex, _ := strings.Cut(columns[addressColumn], ":")
		port, err := strconv.ParseUint(hex, 16, 16)
		if err == nil && uint64(first) <= port && port <= uint64(last) {
			return true
		}
	}
	return false
}
