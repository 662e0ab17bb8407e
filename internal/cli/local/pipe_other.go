//go:build !linux

package local

import "io"

func enlarge(io.Reader) {}
