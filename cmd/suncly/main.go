// Command suncly tests what an A2A agent's card claims, and signs the evidence.
package main

import (
	"os"
	"runtime"

	"suncly/internal/cli"
)

func main() {
	// Never touched, this takes no memory itself. It makes the collector run less often while the heap is small and,
	// unlike a higher GOGC, does not multiply a large one.
	heapFloor := make([]byte, 24<<20)
	code := cli.Main(os.Args[1:])
	runtime.KeepAlive(heapFloor)
	os.Exit(code)
}
