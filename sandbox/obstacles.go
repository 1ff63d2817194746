package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"corral/sandbox/hint"

	"golang.org/x/sys/unix"
)

// explain adds to a failed launch what it is on this machine that stands in the way.
func explain(failure error) error {
	read := func(path string) string {
		text, _ := os.ReadFile(path) // many kernels lack any one of them
		return strings.TrimSpace(string(text))
	}
	because := func(cause, cure string) error {
		return hint.Errorf("%s (%w)", cause, failure).
			Hint("%s", cure)
	}
	for _, kind := range strings.Fields("user mnt pid net ipc uts cgroup") {
		if setting := "max_" + kind + "_namespaces"; read("/proc/sys/user/"+setting) == "0" {
			return because(kind+" namespaces are turned off", "as root, run `sysctl user."+setting+"=1000`, and put the same in /etc/sysctl.d to keep it")
		}
	}
	label := read("/proc/self/attr/apparmor/current")
	switch refusal := tryUserNamespace(); {
	case read("/proc/sys/kernel/unprivileged_userns_clone") == "0" && os.Geteuid() != 0:
		return because("user namespaces are turned off for ordinary users", "as root, run `sysctl kernel.unprivileged_userns_clone=1`, and put the same in /etc/sysctl.d to keep it")
	case errors.Is(refusal, unix.ENOSPC):
		return because("no more user namespaces may be made", "as root, outside any container, raise user.max_user_namespaces with sysctl")
	case errors.Is(refusal, unix.EPERM) && strings.Contains(read("/proc/self/status"), "Seccomp:\t2"):
		return because("a seccomp filter, such as Docker's default profile, forbids user namespaces",
			"start the container with `--security-opt seccomp=FILE`, a copy of Docker's profile that allows clone, unshare, setns, sethostname, pivot_root and the mount calls; --privileged is not needed")
	case errors.Is(refusal, unix.EACCES) && strings.HasSuffix(label, "(enforce)"):
		return because(fmt.Sprintf("the AppArmor profile %q, under which corral was started, forbids user namespaces", strings.TrimSuffix(label, " (enforce)")),
			"start it outside that profile, or let it change to a profile of its own; `corral doctor` prints one")
	case read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1" && !strings.HasPrefix(label, "corral"):
		return because("AppArmor restricts user namespaces, as it does on Ubuntu", "`corral doctor` prints a profile that allows them to corral alone, and the commands that load it")
	case refusal != nil:
		return because("user namespaces are refused: "+refusal.Error(), "they cannot be made in a chroot, or where a security module forbids them")
	}
	for line := range strings.Lines(read("/proc/self/mountinfo")) {
		if fields := strings.Fields(line); len(fields) > 4 && strings.Contains(failure.Error(), `"proc"`) && strings.HasPrefix(fields[4], "/proc/") && fields[4] != "/proc/sys/fs/binfmt_misc" {
			return because(fields[4]+" is masked, as it is in Docker, and the kernel then mounts no new /proc",
				"start the container with `--security-opt systempaths=unconfined` (Podman: `--security-opt unmask=/proc/*`)")
		}
	}
	return hint.For(failure).Hint("run `corral doctor`")
}

// tryUserNamespace returns why none can be made, or nil.
func tryUserNamespace() error {
	cmd := exec.Command("/proc/self/no such program")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	if errno, _ := errors.AsType[syscall.Errno](cmd.Start()); errno != unix.ENOENT {
		return errno
	}
	return nil
}
