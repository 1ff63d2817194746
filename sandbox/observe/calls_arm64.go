package observe

import "golang.org/x/sys/unix"

const (
	sysFstatat  = unix.SYS_FSTATAT
	sysReadlink = ^uint32(0) // there is none
)

func olderCalls() map[uint32]call { return nil }
