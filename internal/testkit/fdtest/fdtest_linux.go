// Package fdtest makes the test's own process short of file descriptors. A test that uses it cannot be parallel.
package fdtest

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"suncly/internal/base/health"
)

// Exhaust lets the process open nothing more, until lift is called or the test ends.
func Exhaust(t testing.TB) (lift func()) { return limit(t, 0) }

// Leave lets the process open about that many more, until the test ends.
func Leave(t testing.TB, free int) {
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		t.Fatal(err)
	}
	limit(t, len(open)+free)
}

func limit(t testing.TB, descriptors int) (lift func()) {
	var before unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &before); err != nil {
		t.Fatal(err)
	}
	set := func(to uint64) {
		if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: to, Max: before.Max}); err != nil {
			t.Error(err)
		}
	}
	lift = func() { set(before.Cur) }
	t.Cleanup(func() {
		lift()
		// The process remembers a shortage for a moment, and the next test must not meet it.
		for health.Descriptors() != nil {
			time.Sleep(50 * time.Millisecond)
		}
	})
	set(uint64(descriptors))
	return lift
}
