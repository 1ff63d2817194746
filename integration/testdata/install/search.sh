# Prints the variables, processes and small files that an install script can see.
found=$(
	env
	cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\0' '\n'
	find "$HOME" /tmp /corral-ca.pem -name site-packages -prune -o -type f -size -1000k -exec cat {} + | tr -d '\0'
) 2>/dev/null
printf '%s\n' "$found"
