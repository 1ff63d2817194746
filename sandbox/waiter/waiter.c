#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { fd_ruleset = 3, fd_pid = 4, failed = 125 };

int corral_forked;

static void must(int worked)
{
	if (!worked)
		_exit(failed);
}

/* The child is left unreaped, so that pid 1 gets its status, as it does if the command kills us. */
static void wait_for(pid_t child)
{
	siginfo_t info;

	must(prctl(PR_SET_DUMPABLE, 0) == 0);
	must(syscall(SYS_close_range, 0, ~0U, 0) == 0);
	while (waitid(P_PID, child, &info, WEXITED | WNOWAIT) != 0)
		must(errno == EINTR);
	_exit(0);
}

__attribute__((constructor)) static void fork_for_pid1(void)
{
	if (getenv("_CORRAL_WAITER") == NULL || getppid() != 1)
		return;
	must(syscall(SYS_landlock_restrict_self, fd_ruleset, 0) == 0);
	pid_t child = fork();
	must(child >= 0);
	if (child > 0)
		wait_for(child);

	must(setsid() >= 0);
	must(dprintf(fd_pid, "%d\n", getpid()) > 0);
	close(fd_ruleset);
	close(fd_pid);
	corral_forked = 1;
}
