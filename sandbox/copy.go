package sandbox

/*
#include <string.h>
#include <sys/mman.h>

extern char __executable_start[], edata[];

// libcontainer's stage runs once from a copy of the binary. Told so, the kernel
// does not rank those pages for keeping as it unmaps them, which takes a millisecond.
__attribute__((constructor)) static void use_once(int argc, char **argv) {
	if (argc == 2 && strcmp(argv[1], "init") == 0)
		madvise(__executable_start, edata - __executable_start, MADV_SEQUENTIAL);
}
*/
import "C"
