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
	keep      time.Duration

	file *os.File
	end  int64 // the file's size after our last write
}

func (s *stream) path(generation int) string {
	if generation == 0 {
		return filepath.Join(s.dir, s.name+".jsonl")
	}
	return filepath.Join(s.dir, fmt.Sprintf("%s.%d.jsonl", s.name, generation))
}

// append writes one line under the file's lock. A file is rotated only when it
// is full, so a process that holds an old one always notices.
func (s *stream) append(line []byte) error {
	for {
		if s.file == nil {
			file, err := os.OpenFile(s.path(0), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
			if err != nil {
				return err
			}
			s.file, s.end = file, 0
		}
		fd := int(s.file.Fd())
		var stat unix.Stat_t
		if err := errors.Join(unix.Flock(fd, unix.LOCK_EX), unix.Fstat(fd, &stat)); err != nil {
			s.close()
			return err
		}
		if stat.Size < maxFileSize && stat.Nlink > 0 {
			return errors.Join(s.write(line, stat.Size), unix.Flock(fd, unix.LOCK_UN))
		}
		err := s.rotate(stat)
		s.close()
		if err != nil {
			return err
		}
	}
}

func (s *stream) write(line []byte, size int64) error {
	if last := []byte{'\n'}; size != s.end && size > 0 {
		if _, _ = s.file.ReadAt(last, size-1); last[0] != '\n' {
			line = append([]byte{'\n'}, line...) // a torn line must not swallow this one
		}
	}
	_, err := s.file.Write(line)
	s.end = size + int64(len(line))
	return err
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
