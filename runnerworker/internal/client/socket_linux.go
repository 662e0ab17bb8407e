package client

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// unacknowledged counts the bytes written to a socket that its peer has not confirmed, and is zero when unknown.
func unacknowledged(socket syscall.Conn) (count int) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { count, _ = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ) })
	}
	return count
}
