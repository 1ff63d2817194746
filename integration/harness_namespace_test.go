package integration

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// The addresses of the test network. A mock can listen anywhere in the three ranges, yet none of
// them is assigned to an interface, so to corral they are other machines.
var (
	publicV4  = netip.MustParsePrefix("203.0.113.0/24")
	publicV6  = netip.MustParsePrefix("2001:db8::/64")
	privateV4 = netip.MustParsePrefix("10.77.0.0/24")

	// ownAddress looks public, but is assigned to this host.
	ownAddress = netip.MustParseAddr("198.51.100.1")
)

const nameserver = "127.0.0.53"

func layOutNetwork() error {
	lo, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	errs := []error{
		netlink.LinkSetUp(lo),
		netlink.AddrAdd(lo, &netlink.Addr{IPNet: netlink.NewIPNet(ownAddress.AsSlice())}),
		// Both settings belong to this network namespace alone.
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0),
		os.WriteFile("/proc/sys/net/ipv6/ip_nonlocal_bind", []byte("1"), 0), // for IPv6, a local route is not enough to bind
	}
	for _, p := range []netip.Prefix{publicV4, publicV6, privateV4} {
		errs = append(errs, netlink.RouteAdd(&netlink.Route{
			Dst:       &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())},
			LinkIndex: lo.Attrs().Index,
			Table:     unix.RT_TABLE_LOCAL,
			Type:      unix.RTN_LOCAL,
			Scope:     netlink.SCOPE_HOST,
		}))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("laying out the test network: %w", err)
	}
	return nil
}

// coverEtc sends every name lookup to the mock DNS, and gives the unprivileged user a name.
func coverEtc() error {
	// Without this, the mounts below would show on the host.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	passwd, err := os.ReadFile("/etc/passwd")
	if err != nil {
		return err
	}
	scratch := func(name string) string { return filepath.Join(suite.Scratch, name) }
	return errors.Join(
		// A link, as it is under systemd-resolved.
		os.WriteFile(scratch("stub-resolv.conf"), []byte("nameserver "+nameserver+"\n"), 0o644),
		os.Symlink(scratch("stub-resolv.conf"), scratch("resolv.conf")),
		mountOver(scratch("resolv.conf"), "/etc/resolv.conf"),

		os.WriteFile(scratch("nsswitch.conf"), []byte("passwd: files\ngroup: files\nhosts: files dns\n"), 0o644),
		mountOver(scratch("nsswitch.conf"), "/etc/nsswitch.conf"),

		os.WriteFile(scratch("hosts"), []byte("127.0.0.1 localhost\n::1 localhost\n"), 0o644),
		mountOver(scratch("hosts"), "/etc/hosts"),

		os.WriteFile(scratch("passwd"), fmt.Appendf(passwd, "tester:x:%d:%[1]d::/nonexistent:/bin/sh\n", testerID), 0o644),
		mountOver(scratch("passwd"), "/etc/passwd"),
	)
}

// mountOver is a bind mount that, unlike mount(2), follows a link at neither end.
func mountOver(source, target string) error {
	fd, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
	if err == nil {
		defer unix.Close(fd)
		err = unix.MoveMount(fd, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err != nil {
		return fmt.Errorf("covering %s: %w", target, err)
	}
	return nil
}
