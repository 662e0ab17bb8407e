package health

import (
	"errors"
	"io/fs"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"suncly/internal/base/fault"
)

const (
	// spareDescriptors are kept for name lookups, credential files and new connections to NATS.
	spareDescriptors = 8
	// shortageLasts steadies what is reported, since descriptors come and go all the time.
	shortageLasts = 3 * time.Second
)

var lastShortage atomic.Pointer[time.Time]

// OutOfDescriptors reports whether this process has next to no file descriptors left.
func OutOfDescriptors() bool {
	short := fewerFreeThan(spareDescriptors)
	if short {
		lastShortage.Store(new(time.Now()))
	}
	return short
}

// ForWantOfDescriptors reports whether that is why a file, a socket or a process could not be opened. It needs the
// system's own error, since descriptors may be free again by the time that anyone asks.
func ForWantOfDescriptors(err error) bool {
	if showsShortage(err) {
		lastShortage.Store(new(time.Now()))
		return true
	}
	// A resolver that could not read its own files says nothing of it.
	if errors.As(err, new(*net.DNSError)) {
		return Descriptors() != nil
	}
	// A dial to several addresses reports only the first failure.
	return errors.As(err, new(*net.OpError)) && OutOfDescriptors()
}

func showsShortage(err error) bool {
	// A lookup keeps its cause only as text.
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return strings.Contains(lookup.Err, syscall.EMFILE.Error())
	}
	// Go starts a process with a descriptor above the highest that it hands on, and past the limit that is EBADF.
	if step, ok := errors.AsType[*fs.PathError](err); ok && step.Op == "fork/exec" && errors.Is(err, syscall.EBADF) {
		return true
	}
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// Descriptors fails while they are short, and for a moment after.
func Descriptors() error {
	OutOfDescriptors()
	if last := lastShortage.Load(); last == nil || time.Since(*last) > shortageLasts {
		return nil
	}
	return ErrDescriptors()
}

// ErrDescriptors is the refusal of a process that is out of them.
func ErrDescriptors() error {
	return FileDescriptors.Failed(fault.Refused("too_few_descriptors", "Suncly has run out of file descriptors").
		WithHint("raise its limit, with `ulimit -n` or LimitNOFILE"))
}
