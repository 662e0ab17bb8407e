package memory

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Pool is a number of bytes that callers get in the order of asking.
type Pool struct {
	free  *semaphore.Weighted
	bytes int64
}

// NewPool makes a pool with nothing in use.
func NewPool(bytes int64) Pool { return Pool{semaphore.NewWeighted(bytes), bytes} }

// Reserve waits for room. Whoever needs more than the whole pool has it alone.
func (p Pool) Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	bytes = min(bytes, p.bytes)
	if err := p.free.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return func() { p.free.Release(bytes) }, nil
}
