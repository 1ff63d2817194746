#!/bin/sh
if [ "$1" = remove ] && [ -L /etc/apparmor.d/corral ]; then
	rm /etc/apparmor.d/corral
	printf corral >/sys/kernel/security/apparmor/.remove
fi
exit 0
