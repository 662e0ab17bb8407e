package meter

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// stage is the memory for one kind of work on replies, which tries get in the order of asking.
type stage struct {
	free  *semaphore.Weighted
	bytes int64
}

func newStage(bytes int64) stage { return stage{semaphore.NewWeighted(bytes), bytes} }

// enter returns the share that it took: all of the stage at most, and none if the context ends first.
func (s stage) enter(ctx context.Context, bytes int64) (share int64) {
	if share = min(bytes, s.bytes); s.free.Acquire(ctx, share) != nil {
		return 0
	}
	return share
}

func (s stage) leave(share *int64) {
	if *share > 0 {
		s.free.Release(*share)
		*share = 0
	}
}
