package memory

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"testing"

	"suncly/internal/testkit/expect"
)

func TestTheBallastTakesNoMemoryAfterOtherMemoryWasFreed(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	runtime.KeepAlive(bytes.Repeat([]byte("used"), 4<<20))
	runtime.GC()
	resident := func() int64 {
		var pages struct{ all, resident int64 }
		_, err := fmt.Sscan(string(expect.Must(os.ReadFile("/proc/self/statm"))), &pages.all, &pages.resident)
		expect.OK(t, err)
		return pages.resident * int64(os.Getpagesize())
	}
	before := resident()
	TuneCollector()
	if grown := resident() - before; len(ballast) == 0 || grown > ballastBytes/2 {
		t.Errorf("%d pieces took %d bytes", len(ballast), grown)
	}
}
