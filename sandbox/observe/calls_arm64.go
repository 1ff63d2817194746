package observe

import "golang.org/x/sys/unix"

const sysFstatat = unix.SYS_FSTATAT

func olderCalls() map[uint32]call { return nil }
