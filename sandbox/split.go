package sandbox

/*
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

// In pid 1, the child's pid or minus an errno. In the child, 0.
static int split_result = -EINVAL;

// Runs before Go, which cannot fork. The two runtimes then start side by side,
// where a second exec would make one wait for the other.
__attribute__((constructor)) static void split(int argc, char **argv) {
	if (argc != 2 || strcmp(argv[1], "sandbox") != 0 || getpid() != 1)
		return;
	int outcome[2], error = ECHILD;
	if (pipe(outcome) < 0 || (split_result = fork()) < 0) {
		split_result = -errno;
		return;
	}
	if (split_result == 0) {
		error = setsid() < 0 || unshare(CLONE_NEWUSER) < 0 ? errno : 0;
		if (write(outcome[1], &error, sizeof error) < 0 || error)
			_exit(125);
	}
	close(outcome[1]);
	if (split_result > 0 && (read(outcome[0], &error, sizeof error) < 0 || error))
		split_result = -error;
	close(outcome[0]);
}

static int get_split_result(void) { return split_result; }
*/
import "C"

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// split returns what fork did, as pid 1 began: the child's pid in pid 1, and 0
// in the child, which is in a session and a user namespace of its own.
func split() (child int, err error) {
	if child = int(C.get_split_result()); child < 0 {
		return child, fmt.Errorf("nested user namespace: %w", unix.Errno(-child))
	}
	return child, nil
}

// restoreIDs gives the child the uid and gid that pid 1's zeros stand for outside.
func restoreIDs(child int) error {
	for _, file := range []string{"uid_map", "gid_map"} {
		ours, err := os.ReadFile("/proc/self/" + file)
		if err != nil {
			return err
		}
		var inside, outside uint32
		if _, err := fmt.Sscan(string(ours), &inside, &outside); err != nil {
			return err
		}
		if err := os.WriteFile(fmt.Sprintf("/proc/%d/%s", child, file), fmt.Append(nil, outside, inside, 1), 0); err != nil {
			return err
		}
	}
	return nil
}
