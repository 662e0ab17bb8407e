package runnerworker

import (
	"time"

	"suncly/internal/base/health"
	"suncly/internal/base/wake"
	"suncly/runnerworker/internal/execute"
)

const (
	// ownDescriptors are those of the runtime, NATS and the metrics, with some to spare.
	ownDescriptors = 24
	// childDescriptors are the pipes to a try's process, and its handle.
	childDescriptors = 4
	descriptorWait   = 250 * time.Millisecond
)

// affordableSlots is as many of the slots as the limit on file descriptors has room for.
func affordableSlots(config Config) int {
	each := 1
	if len(config.IsolateWith) > 0 {
		each = childDescriptors
	}
	return min(config.Slots, max((health.DescriptorLimit()-ownDescriptors)/each, 1))
}

// call makes a try. One that reached nobody for want of a descriptor is made again, since its grant is still unused.
func (w *Worker) call(s *series) execute.Outcome {
	for {
		outcome := w.executor.Try(s.ctx, s.spec)
		if !outcome.NotMade || !wake.After(s.ctx, descriptorWait) || !w.mayStart(s) || w.isDraining() {
			return outcome
		}
	}
}

func (w *Worker) isDraining() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.draining.IsZero()
}
