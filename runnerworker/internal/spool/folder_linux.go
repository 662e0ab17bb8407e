package spool

import (
	"cmp"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// folderOnDisk refuses a file system in memory, as /tmp often is, since its files count against the memory limit.
func folderOnDisk() (string, error) {
	folder := cmp.Or(os.Getenv("TMPDIR"), "/var/tmp")
	var stat unix.Statfs_t
	if err := unix.Statfs(folder, &stat); err != nil {
		return "", fmt.Errorf("%s: %w", folder, err)
	}
	if kind := uint32(stat.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
		return "", fmt.Errorf("%s is in memory", folder)
	}
	return folder, nil
}
