package sandbox

import (
	"fmt"
	"os"
	"strings"

	"github.com/opencontainers/cgroups"
	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"
)

// pid1Capabilities hold only in the sandbox's user namespace. The command runs
// in a namespace nested below it, with none.
var pid1Capabilities = [...]string{
	"CAP_SETFCAP",          // to map uid 0 in the nested namespace
	"CAP_SETGID",           // to map its gid
	"CAP_SYS_ADMIN",        // to make /proc read-only once that map is written
	"CAP_NET_ADMIN",        // routes
	"CAP_NET_RAW",          // the sockets that report refusals
	"CAP_NET_BIND_SERVICE", // DNS and low ports
}

func containerConfig(id string, root string) (*configs.Config, error) {
	umask, err := currentUmask()
	if err != nil {
		return nil, err
	}
	capabilities := pid1Capabilities[:]
	return &configs.Config{
		Rootfs:     root,
		Readonlyfs: true,
		Mounts: []*configs.Mount{
			{Device: "proc", Source: "proc", Destination: "/proc", Flags: unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC},
			{
				Device: "devpts", Source: "devpts", Destination: "/dev/pts", Flags: unix.MS_NOSUID | unix.MS_NOEXEC,
				Data: "newinstance,ptmxmode=0666,mode=0620,max=256",
			},
		},
		MaskPaths: maskedProc[:],
		Hostname:  hostname,
		Umask:     &umask,
		Namespaces: configs.Namespaces{
			{Type: configs.NEWUSER}, {Type: configs.NEWNS}, {Type: configs.NEWPID}, {Type: configs.NEWNET},
			{Type: configs.NEWIPC}, {Type: configs.NEWUTS}, {Type: configs.NEWCGROUP},
		},
		// libcontainer insists on uid 0; the nested namespace restores the user's.
		UIDMappings:     []configs.IDMap{{HostID: int64(os.Geteuid()), Size: 1}},
		GIDMappings:     []configs.IDMap{{HostID: int64(os.Getegid()), Size: 1}},
		RootlessEUID:    true,
		RootlessCgroups: true,
		NoNewPrivileges: true,
		// A new keyring would count against the user's quota of 200; the filter refuses keyring calls.
		NoNewKeyring: true,
		// Left nil, this would keep every capability.
		Capabilities: &configs.Capabilities{Bounding: capabilities, Permitted: capabilities, Effective: capabilities},
		Cgroups:      cgroup(id),
	}, nil
}

// currentUmask asks /proc. The syscall reads the mask only by changing it, for every thread of the launcher.
func currentUmask() (uint32, error) {
	_, rest, _ := strings.Cut(kernelText("/proc/self/status"), "\nUmask:")
	var umask uint32
	if _, err := fmt.Sscanf(rest, "%o", &umask); err != nil {
		return 0, fmt.Errorf("cannot read the umask in /proc/self/status: %w", err)
	}
	return umask, nil
}

// cgroup keeps the sandbox in the client's cgroup where it can. libcontainer
// always tries to make one and, rootless, goes on without; the kernel refuses a
// name with a newline. Under cgroup v1 only a lack of permission is forgiven.
func cgroup(id string) *cgroups.Cgroup {
	c := &cgroups.Cgroup{Name: "corral-" + id, Rootless: true, Resources: &cgroups.Resources{}}
	if cgroups.IsCgroup2UnifiedMode() {
		c.Parent = "/"
		c.Name = "none\n"
	}
	return c
}
