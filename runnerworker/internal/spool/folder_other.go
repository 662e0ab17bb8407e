//go:build !linux

package spool

import "os"

func folderOnDisk() (string, error) { return os.TempDir(), nil }
