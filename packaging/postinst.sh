#!/bin/sh
# Only where it is needed: a parser older than 4.0 rejects the profile, and would fail at every boot.
if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ] && [ ! -e /etc/apparmor.d/corral ] &&
	apparmor_parser -r /usr/share/corral/corral.apparmor; then
	ln -s /usr/share/corral/corral.apparmor /etc/apparmor.d/corral
fi
exit 0
