//go:build !linux

package rig

import "syscall"

// diesWithParent has no means here. The child stays in the caller's process group, so Ctrl-C reaches it.
func diesWithParent() *syscall.SysProcAttr { return nil }
