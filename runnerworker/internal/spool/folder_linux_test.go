package spool

import (
	"fmt"
	"testing"

	"suncly/internal/testkit/expect"
)

func TestAFolderInMemoryIsRefused(t *testing.T) {
	t.Setenv("TMPDIR", "/dev/shm")
	expect.Equal(t, "the cause", fmt.Sprint(Check()), "/dev/shm is in memory")
}
