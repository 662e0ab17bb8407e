// Package disktest gives tests a folder that a runner can spool to.
package disktest

import (
	"os"
	"testing"

	"suncly/internal/testkit/expect"
)

// Folder makes an empty folder in the user's cache, since the one for temporary files may be in memory.
func Folder(t testing.TB) string {
	cache := expect.Must(os.UserCacheDir())
	expect.OK(t, os.MkdirAll(cache, 0o700))
	folder := expect.Must(os.MkdirTemp(cache, "suncly-test-"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}
