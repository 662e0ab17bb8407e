package local

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeBytes lets the runner go on while the judge waits for a core. A user's pipes share 64 MiB, so it is no larger.
const pipeBytes = 256 << 10

// enlarge leaves the pipe as it is if the system refuses.
func enlarge(pipe io.Reader) {
	if file, ok := pipe.(syscall.Conn); ok {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeBytes) })
		}
	}
}
