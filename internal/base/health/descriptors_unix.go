//go:build unix

package health

import (
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

// DescriptorLimit is how many files and sockets this process may have open.
func DescriptorLimit() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32))
}

// fewerFreeThan finds the free numbers one by one, so that it never holds more than one of them.
func fewerFreeThan(spare int) bool {
	from := 0
	for range spare {
		free, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, from)
		if err != nil {
			return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.EINVAL)
		}
		_ = unix.Close(free) // nothing was written to it
		from = free + 1
	}
	return false
}
