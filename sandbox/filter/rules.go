package filter

import "golang.org/x/sys/unix"

// A Rule decides a group of calls. A call that no rule names gives ENOSYS, as
// on an older kernel, and so does every call of a foreign ABI (i386, x32, arm).
type Rule struct {
	Why   string
	Calls string     // names, separated by white space; some exist only on amd64
	Errno unix.Errno // the result; 0 lets the call through
	// With When, only arguments that match one of its patterns get Errno. The
	// rest get Else.
	When []Pattern
	Else unix.Errno
}

// A Pattern matches a call if each of its first four arguments has the given bits.
type Pattern [4]Bits

// Bits matches an argument if argument&Mask == Value. It covers the low 32
// bits alone: the kernel ignores or rejects the others in every argument tested
// here, so comparing them would offer a way round a rule.
type Bits struct{ Mask, Value uint32 }

func is(value uint32) Bits { return Bits{^uint32(0), value} }
func has(bit uint32) Bits  { return Bits{bit, bit} }

// Rules returns the policy. No call is in two rules.
func Rules() []Rule { return append(append(plain(), inspected()...), refused()...) }

func plain() []Rule {
	return []Rule{
		{Why: "works on descriptors that the process already holds", Calls: `
			read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek
			close close_range dup dup2 dup3 fcntl flock pipe pipe2 tee vmsplice
			copy_file_range fsync fdatasync sync syncfs sync_file_range fallocate ftruncate
			fadvise64 readahead cachestat getdents getdents64
			io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents`},
		{Why: "the mounts and Landlock decide which files these reach", Calls: `
			stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
			readlink readlinkat getcwd chdir fchdir umask truncate rmdir unlink unlinkat
			rename renameat renameat2 link linkat symlink symlinkat
			chown fchown lchown fchownat utime utimes futimesat utimensat
			getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
			setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr
			inotify_init inotify_init1 inotify_add_watch inotify_rm_watch`},
		{Why: "the kernel drops setuid and setgid from a new folder's mode", Calls: `mkdir mkdirat`},
		{Why: "waits for events", Calls: `
			poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
			epoll_pwait2 eventfd eventfd2 signalfd signalfd4 pause restart_syscall
			futex futex_waitv futex_wait futex_wake futex_requeue`},
		{Why: "manages the process's own memory", Calls: `
			brk mmap munmap mremap mprotect madvise msync mincore remap_file_pages membarrier
			mlock mlock2 munlock mlockall munlockall memfd_create map_shadow_stack
			pkey_alloc pkey_free pkey_mprotect mbind get_mempolicy set_mempolicy set_mempolicy_home_node`},
		{Why: "starts, sets up and ends its own processes and threads", Calls: `
			fork vfork execve execveat exit exit_group wait4 waitid prctl arch_prctl personality
			set_tid_address set_robust_list rseq getpid getppid gettid
			getpgid setpgid getpgrp getsid setsid getrlimit setrlimit prlimit64 getrusage times`},
		{Why: "the pid namespace hides every other process", Calls: `
			kill tkill tgkill pidfd_open pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo
			getpriority setpriority ioprio_get ioprio_set sched_yield sched_getaffinity sched_setaffinity
			sched_getparam sched_setparam sched_getscheduler sched_setscheduler sched_getattr sched_setattr
			sched_get_priority_min sched_get_priority_max sched_rr_get_interval`},
		{Why: "handles its own signals", Calls: `
			rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack`},
		{Why: "one uid is mapped and no capability held, so there is nothing to gain", Calls: `
			getuid geteuid getresuid getgid getegid getresgid getgroups capget
			setuid setreuid setresuid setfsuid setgid setregid setresgid setfsgid setgroups capset`},
		{Why: "reads clocks and sets its own timers", Calls: `
			time gettimeofday clock_gettime clock_getres clock_nanosleep nanosleep alarm getitimer setitimer
			timer_create timer_delete timer_settime timer_gettime timer_getoverrun
			timerfd_create timerfd_settime timerfd_gettime`},
		{Why: "runtimes size and seed themselves with these", Calls: `uname sysinfo getcpu getrandom`},
		{Why: "the network namespace decides what a socket reaches", Calls: `
			bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt
			sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg`},
		{Why: "the IPC namespace is the sandbox's own", Calls: `
			shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
			mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr`},
		{Why: "a server may confine itself further, which lifts nothing", Calls: `
			landlock_create_ruleset landlock_add_rule landlock_restrict_self`},
	}
}

func inspected() []Rule {
	// A folder's setgid bit is harmless, but a filter cannot tell a folder from
	// a file, so a chmod that only keeps an inherited bit is refused too.
	const setID = "a setuid or setgid file would lend the user's rights to others on the host"
	return []Rule{
		{Why: "a new user namespace gives back capabilities", Calls: `clone unshare`, Errno: unix.EPERM, When: []Pattern{
			{has(unix.CLONE_NEWUSER)}, {has(unix.CLONE_NEWNS)}, {has(unix.CLONE_NEWPID)}, {has(unix.CLONE_NEWNET)},
			{has(unix.CLONE_NEWIPC)}, {has(unix.CLONE_NEWUTS)}, {has(unix.CLONE_NEWCGROUP)}, {has(unix.CLONE_NEWTIME)},
		}},
		{Why: "a listener of the server's own could answer for the observer; other filters lift nothing",
			Calls: `seccomp`, Errno: unix.EPERM, When: []Pattern{{1: has(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)}}},
		{Why: "these requests type into a terminal", Calls: `ioctl`, Errno: unix.EPERM, When: []Pattern{
			{1: is(unix.TIOCSTI)}, {1: is(unix.TIOCLINUX)},
		}},
		{Why: "vsock ignores network namespaces, and rare families are little-tested kernel code",
			Calls: `socket socketpair`, Else: unix.EPERM, When: []Pattern{
				{is(unix.AF_UNIX)}, {is(unix.AF_INET)}, {is(unix.AF_INET6)},
				{0: is(unix.AF_NETLINK), 2: is(unix.NETLINK_ROUTE)}, // libc lists interfaces with it
			}},
		{Why: setID, Calls: `chmod fchmod creat mknod`, Errno: unix.EPERM, When: setIDMode(1)},
		{Why: setID, Calls: `fchmodat fchmodat2 mknodat`, Errno: unix.EPERM, When: setIDMode(2)},
		{Why: setID, Calls: `open`, Errno: unix.EPERM, When: createsSetID(1)},
		{Why: setID, Calls: `openat`, Errno: unix.EPERM, When: createsSetID(2)},
	}
}

func setIDMode(mode int) []Pattern {
	patterns := make([]Pattern, 2)
	patterns[0][mode], patterns[1][mode] = has(unix.S_ISUID), has(unix.S_ISGID)
	return patterns
}

// createsSetID tests the mode, which follows the flags, only when a file is
// created: callers may leave anything in that register otherwise.
func createsSetID(flags int) []Pattern {
	var patterns []Pattern
	// O_DIRECTORY is part of O_TMPFILE, and differs between architectures.
	for _, creates := range []uint32{unix.O_CREAT, unix.O_TMPFILE &^ unix.O_DIRECTORY} {
		for _, p := range setIDMode(flags + 1) {
			p[flags] = has(creates)
			patterns = append(patterns, p)
		}
	}
	return patterns
}

func refused() []Rule {
	return []Rule{
		{Why: "a filter cannot read arguments in memory; callers fall back to clone and openat",
			Errno: unix.ENOSYS, Calls: `clone3 openat2`},
		{Why: "its operations bypass this filter; callers fall back to plain calls",
			Errno: unix.ENOSYS, Calls: `io_uring_setup io_uring_enter io_uring_register`},
		{Why: "waits with a pipe locked, which would hold the launcher past its SIGKILL; on EINVAL callers fall back to read and write",
			Errno: unix.EINVAL, Calls: `splice sendfile`},
		{Why: "changes the namespaces or mounts that the sandbox rests on", Errno: unix.EPERM, Calls: `
			setns chroot pivot_root mount umount2 mount_setattr open_tree move_mount fsopen fsconfig fsmount fspick`},
		{Why: "reaches into another process", Errno: unix.EPERM, Calls: `
			ptrace process_vm_readv process_vm_writev process_madvise process_mrelease pidfd_getfd kcmp
			get_robust_list move_pages migrate_pages`},
		{Why: "the user's keyrings are inherited across namespaces", Errno: unix.EPERM, Calls: `add_key request_key keyctl`},
		{Why: "a common step in kernel exploits", Errno: unix.EPERM, Calls: `bpf userfaultfd perf_event_open modify_ldt`},
		{Why: "reaches or watches files without going through a path", Errno: unix.EPERM, Calls: `
			open_by_handle_at name_to_handle_at fanotify_init fanotify_mark`},
		{Why: "administers the machine", Errno: unix.EPERM, Calls: `
			init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff
			acct syslog quotactl quotactl_fd iopl ioperm vhangup sethostname setdomainname
			settimeofday clock_settime clock_adjtime adjtimex`},
	}
}
