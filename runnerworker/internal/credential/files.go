package credential

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/base/limits"
	"suncly/internal/base/userfile"
)

const (
	// settleTime is how long a file must have been left alone before it is read, so that a writer can finish.
	settleTime = 100 * time.Millisecond
	// settleRounds bounds the wait for a file that keeps changing.
	settleRounds = 20
)

// unreadableError is a file that is gone or closed to us, as opposed to one with bad content.
// It leaves out the path, where a secret may have been written by mistake.
type unreadableError string

func (e unreadableError) Error() string { return string(e) }

// version is a file as it was when it was read.
type version struct {
	path string
	// info is nil for a file that was not there.
	info fs.FileInfo
	data []byte
	err  error
}

func stat(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return info
}

// isCurrent is false of a read that lacked a descriptor, which says nothing about the file.
func (v *version) isCurrent() bool {
	return !errors.Is(v.err, health.FileDescriptors) && v.isUnchanged()
}

// isUnchanged follows links, so it notices a swapped Kubernetes secret. A pipe can be read only once.
func (v *version) isUnchanged() bool {
	if v.info != nil && v.info.Mode()&fs.ModeNamedPipe != 0 {
		return true
	}
	now := stat(v.path)
	if now == nil || v.info == nil {
		return now == nil && v.info == nil
	}
	return os.SameFile(now, v.info) && now.Size() == v.info.Size() && now.ModTime().Equal(v.info.ModTime()) &&
		now.Mode() == v.info.Mode()
}

// files reads a file again only when it has changed. It is not safe for concurrent use.
type files struct{ byPath map[string]*version }

func newFiles() *files { return &files{byPath: map[string]*version{}} }

func (f *files) read(path string) ([]byte, error) {
	current := f.version(path)
	return current.data, current.err
}

func (f *files) version(path string) *version {
	if known := f.byPath[path]; known != nil && known.isCurrent() {
		return known
	}
	for round := 1; ; round++ {
		next := &version{path: path, info: stat(path)}
		if next.info != nil {
			if age := time.Since(next.info.ModTime()); age > -settleTime && age < settleTime {
				time.Sleep(settleTime - max(age, 0))
			}
		}
		next.data, next.err = readFile(path, next.info)
		if next.isUnchanged() || round == settleRounds {
			f.byPath[path] = next
			return next
		}
	}
}

func readFile(path string, info fs.FileInfo) ([]byte, error) {
	data, err := userfile.Read(path)
	switch {
	case err == nil, errors.Is(err, health.FileDescriptors):
		return data, err
	case info == nil:
		return nil, unreadableError("was not found")
	case info.IsDir():
		return nil, unreadableError("is a folder")
	case fault.Is(err, "file_unreadable"):
		return nil, unreadableError("cannot be read")
	}
	return nil, fmt.Errorf("is not UTF-8 text of at most %d MiB", limits.UserFileBytes>>20)
}
