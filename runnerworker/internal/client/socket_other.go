//go:build !linux

package client

import "syscall"

// unacknowledged is zero where the system does not tell, which proves nothing and so allows no resending.
func unacknowledged(syscall.Conn) int { return 0 }
