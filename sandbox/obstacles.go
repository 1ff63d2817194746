package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"corral/sandbox/hint"
)

// An obstacle is something on this machine that keeps a sandbox from being made.
type obstacle struct{ cause, cure string }

// explain adds to a failed launch what it is on this machine that stands in the way.
func explain(failure error) error {
	found := namespacesTurnedOff()
	if found == nil {
		found = userNamespacesRefused()
	}
	if found == nil && strings.Contains(failure.Error(), `"proc"`) {
		found = procMasked()
	}
	if found == nil {
		return hint.For(failure).Hint("run `corral doctor`")
	}
	return &hint.Error{Problem: fmt.Errorf("%s (%w)", found.cause, failure), Hint: found.cure}
}

func namespacesTurnedOff() *obstacle {
	for _, kind := range []string{"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"} {
		setting := "max_" + kind + "_namespaces"
		if kernelText("/proc/sys/user/"+setting) == "0" {
			return &obstacle{kind + " namespaces are turned off", setSysctl("user." + setting + "=1000")}
		}
	}
	if kernelText("/proc/sys/kernel/unprivileged_userns_clone") == "0" && os.Geteuid() != 0 {
		return &obstacle{"user namespaces are turned off for ordinary users", setSysctl("kernel.unprivileged_userns_clone=1")}
	}
	return nil
}

func setSysctl(assignment string) string {
	return "as root, run `sysctl " + assignment + "`, and put the same in /etc/sysctl.d to keep it"
}

func userNamespacesRefused() *obstacle {
	refusal := tryUserNamespace()
	filtered := strings.Contains(kernelText("/proc/self/status"), "Seccomp:\t2")
	profile, enforced := strings.CutSuffix(kernelText("/proc/self/attr/apparmor/current"), " (enforce)")
	restricted := kernelText("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1"
	switch {
	case errors.Is(refusal, unix.ENOSPC):
		return &obstacle{
			cause: "no more user namespaces may be made",
			cure:  "as root, outside any container, raise user.max_user_namespaces with sysctl",
		}
	case errors.Is(refusal, unix.EPERM) && filtered:
		return &obstacle{
			cause: "a seccomp filter, such as Docker's default profile, forbids user namespaces",
			cure: "start the container with `--security-opt seccomp=FILE`, a copy of Docker's profile that allows " +
				"clone, unshare, setns, sethostname, pivot_root and the mount calls; --privileged is not needed",
		}
	case errors.Is(refusal, unix.EACCES) && enforced:
		return &obstacle{
			cause: fmt.Sprintf("the AppArmor profile %q, under which corral was started, forbids user namespaces", profile),
			cure:  "start it outside that profile, or let it change to a profile of its own; `corral doctor` prints one",
		}
	case restricted && !strings.HasPrefix(profile, "corral"):
		return &obstacle{
			cause: "AppArmor restricts user namespaces, as it does on Ubuntu",
			cure:  "`corral doctor` prints a profile that allows them to corral alone, and the commands that load it",
		}
	case refusal != nil:
		return &obstacle{
			cause: "user namespaces are refused: " + refusal.Error(),
			cure:  "they cannot be made in a chroot, or where a security module forbids them",
		}
	}
	return nil
}

// tryUserNamespace returns why none can be made, or nil. A child that gets as far as its exec has one.
func tryUserNamespace() error {
	cmd := exec.Command("/proc/self/no such program")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	if errno, _ := errors.AsType[syscall.Errno](cmd.Start()); errno != unix.ENOENT {
		return errno
	}
	return nil
}

func procMasked() *obstacle {
	const mountPoint = 4 // the field of mountinfo
	for line := range strings.Lines(kernelText("/proc/self/mountinfo")) {
		fields := strings.Fields(line)
		if len(fields) <= mountPoint {
			continue
		}
		// The kernel does not count binfmt_misc, whose folder is always empty.
		if path := fields[mountPoint]; strings.HasPrefix(path, "/proc/") && path != "/proc/sys/fs/binfmt_misc" {
			return &obstacle{
				cause: path + " is masked, as it is in Docker, and the kernel then mounts no new /proc",
				cure:  "start the container with `--security-opt systempaths=unconfined` (Podman: `--security-opt unmask=/proc/*`)",
			}
		}
	}
	return nil
}

// kernelText returns a file of /proc or /sys, or "" if this kernel lacks it.
func kernelText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}
