package memory

import (
	"os"
	"runtime/debug"
)

const (
	ballastBytes = 72 << 20
	// The ballast comes in pieces, because Go clears, and so touches, the whole of one that begins in used memory.
	pieceBytes = 1 << 20
	// heapGrowth is GOGC: a large heap grows by half between collections, and a small one by half the ballast.
	heapGrowth = 50
)

// ballast is never touched, so it takes no memory itself. It makes the collector run less often while the heap is small
// and, unlike a higher GOGC, does not multiply a large one.
var ballast [][]byte

// TuneCollector is for the start of a process. It leaves alone a collector that the environment has tuned.
func TuneCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		// Otherwise the collector would run each time the ballast had doubled.
		debug.SetGCPercent(-1)
		for range ballastBytes / pieceBytes {
			ballast = append(ballast, make([]byte, pieceBytes))
		}
		debug.SetGCPercent(heapGrowth)
	}
}
