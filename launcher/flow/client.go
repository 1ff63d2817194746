package flow

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// clientName names the process that this launcher serves: its nearest ancestor that has not just passed its own
// stdin or stdout on, as a shell or a wrapper script does. A pid is used again, so the name has the start time too.
func clientName() (string, error) {
	pid := os.Getppid()
	if pid == 0 { // the parent is outside this container
		return "outside", nil
	}
	for {
		parent, started, err := lineageOf(pid)
		if err != nil {
			return "", fmt.Errorf("finding the client's process: %w", err)
		}
		isWrapper := sharesFile(pid, os.Stdin, 0) || sharesFile(pid, os.Stdout, 1)
		if !isWrapper || parent == 0 {
			return fmt.Sprintf("%d-%s", pid, started), nil
		}
		pid = parent
	}
}

// sharesFile reports whether another process has our file under that number. One that hides its files has not.
func sharesFile(pid int, ours *os.File, number int) bool {
	mine, err := ours.Stat()
	if err != nil {
		return false
	}
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, number))
	return err == nil && os.SameFile(mine, theirs)
}

func lineageOf(pid int) (parent int, started string, err error) {
	const parentField, startField = 1, 19 // counted from after the name, which may hold anything
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, "", err
	}
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField {
		return 0, "", fmt.Errorf("/proc/%d/stat is too short", pid)
	}
	parent, err = strconv.Atoi(fields[parentField])
	return parent, fields[startField], err
}
