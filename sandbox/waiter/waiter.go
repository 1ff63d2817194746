// Package waiter gives the command a parent other than pid 1, which many servers take for a sign that their client has died.
//
// A process that pid 1 starts with Variable set forks before Go starts (waiter.c). The child goes on as the
// program. The parent stays in C, where it costs one thread and a few pages, reads nothing, and only waits.
package waiter

// extern int corral_forked;
import "C"

// Variable asks for the fork. The process must have two descriptors, which waiter.c knows by number.
const Variable = "_CORRAL_WAITER=1"

const (
	FdRuleset = 3 // a Landlock ruleset, for both parent and child
	FdPid     = 4 // a pipe, to which the child writes its pid
)

// Forked reports whether this process is such a child.
func Forked() bool { return C.corral_forked != 0 }
