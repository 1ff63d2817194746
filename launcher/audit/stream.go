package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxFileSize = 4 << 20
	generations = 4 // the file being written, and three older ones
	// keepEvidence is how long denials are safe from being rotated out.
	keepEvidence = 30 * 24 * time.Hour
)

// The two streams of a server. Calls are many, and must not push denials out.
const (
	activityStream = "activity"
	evidenceStream = "denials"
)

var errFull = errors.New("the log is full of recent evidence")

// A stream is a set of rotated files that several processes append to.
type stream struct {
	dir, name string
	maxSize   int64         // a file this large is rotated,
	keep      time.Duration // unless that would drop lines younger than this

	file *os.File
	end  int64 // the file's size after our last write
}

func streamPath(dir, name string, generation int) string {
	if generation == 0 {
		return filepath.Join(dir, name+".jsonl")
	}
	return filepath.Join(dir, fmt.Sprintf("%s.%d.jsonl", name, generation))
}

func (s *stream) path(generation int) string { return streamPath(s.dir, s.name, generation) }

// Write appends one line under the file's lock.
func (s *stream) Write(line []byte) (int, error) {
	size, err := s.lock()
	if err != nil {
		return 0, err
	}
	if s.isTorn(size) { // a torn line must not swallow this one
		n, _ := s.file.WriteString("\n") // the next write reports it
		size += int64(n)
	}
	n, err := s.file.Write(line)
	s.end = size + int64(len(line))
	return n, errors.Join(err, unix.Flock(int(s.file.Fd()), unix.LOCK_UN))
}

// lock opens and locks the file that has room, and returns its size. A file is
// rotated only when it is full, so a process that holds an old one always notices.
func (s *stream) lock() (size int64, err error) {
	for {
		if s.file == nil {
			file, err := os.OpenFile(s.path(0), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
			if err != nil {
				return 0, err
			}
			s.file = file
			s.end = 0
		}
		fd := int(s.file.Fd())
		var stat unix.Stat_t
		if err := errors.Join(unix.Flock(fd, unix.LOCK_EX), unix.Fstat(fd, &stat)); err != nil {
			s.close()
			return 0, err
		}
		deleted := stat.Nlink == 0
		if stat.Size < s.maxSize && !deleted {
			return stat.Size, nil
		}
		err := s.rotate(stat)
		s.close()
		if err != nil {
			return 0, err
		}
	}
}

// isTorn reports whether the file ends within a line, as after a crash or a full disk.
func (s *stream) isTorn(size int64) bool {
	if size == 0 || size == s.end {
		return false
	}
	var last [1]byte
	_, err := s.file.ReadAt(last[:], size-1)
	return err == nil && last[0] != '\n'
}

func (s *stream) rotate(held unix.Stat_t) error {
	var current unix.Stat_t
	if unix.Stat(s.path(0), &current) != nil || current.Ino != held.Ino {
		return nil // another process did
	}
	if oldest, err := os.Stat(s.path(generations - 1)); err == nil && time.Since(oldest.ModTime()) < s.keep {
		return errFull
	}
	for generation := generations - 1; generation > 0; generation-- {
		if err := os.Rename(s.path(generation-1), s.path(generation)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *stream) close() {
	_ = s.file.Close()
	s.file = nil
}
