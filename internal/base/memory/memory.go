// Package memory sets the budget in bytes that a process keeps to.
package memory

import (
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"suncly/internal/base/fault"
)

// Budget is a number of bytes. The zero value stands for Usual. It is a flag's value.
type Budget int64

const (
	// Usual is the budget outside a container.
	Usual Budget = 1 << 30
	least Budget = 64 << 20
	most  Budget = 1 << 46
)

// Set reads a size such as 512MiB or 2GB.
func (b *Budget) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < uint64(least) || size > uint64(most) {
		return fault.Usage("give a size from %s to %s, such as 512MiB or 2GiB", least, most)
	}
	*b = Budget(size)
	return nil
}

func (b Budget) String() string {
	if b == 0 {
		return ""
	}
	return humanize.IBytes(uint64(b))
}

// Type names the value in a flag's help.
func (Budget) Type() string { return "size" }

// OrDefault fills in a budget that was not given, for one of so many processes in a container.
func (b Budget) OrDefault(processes int) Budget { return b.within(memlimit.FromCgroup, processes) }

// within leaves one share of the container to what no budget counts: the program, the page cache and one oversized
// answer.
func (b Budget) within(container func() (uint64, error), processes int) Budget {
	if b != 0 {
		return b
	}
	limit, err := container()
	if err != nil {
		return Usual
	}
	return max(Budget(min(limit, uint64(most)))/Budget(processes+1), least)
}

// Share returns so many sixteenths of the budget.
func (b Budget) Share(sixteenths int64) int64 {
	if b == 0 {
		b = Usual
	}
	return int64(b) / 16 * sixteenths
}

// Enforce has the garbage collector keep this process within the budget, unless GOMEMLIMIT has set a limit.
func (b Budget) Enforce() {
	if debug.SetMemoryLimit(-1) == math.MaxInt64 {
		debug.SetMemoryLimit(b.Share(13) + int64(len(ballast))*pieceBytes)
	}
}
