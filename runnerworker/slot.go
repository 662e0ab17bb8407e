package runnerworker

import (
	"time"

	"suncly/internal/base/health"
	"suncly/internal/queue"
	"suncly/runnerworker/internal/meter"
)

const (
	// keepSlotFor is how long one job's slot goes on to further runs. Work then returns to the stream, which spreads it
	// over the runners.
	keepSlotFor = 2 * time.Second
	// A try takes tryBytes for its connection and goroutines, and jobFactor times its job for the request.
	tryBytes   = 96 << 10
	jobFactor  = 8
	childBytes = 12 << 20
	// memoryWait is how long a job that found no room stays in the stream.
	memoryWait = 250 * time.Millisecond
)

// slot is a job and the memory that was reserved for it. They serve its own try, and any that follow.
type slot struct {
	delivery *queue.Delivery
	account  *meter.Account
}

// admit hands back a job for which there is no memory or descriptor. That costs no try, and another runner may take it.
func (w *Worker) admit(delivery *queue.Delivery, attestation string) (admitted slot, ok bool) {
	if health.OutOfDescriptors() {
		delivery.Later(descriptorWait)
		return admitted, false
	}
	base := int64(tryBytes + jobFactor*delivery.Bytes())
	if len(w.config.IsolateWith) > 0 {
		base += childBytes
	}
	account := w.meter.Admit(attestation, base)
	if account == nil {
		w.delays.Inc()
		delivery.Later(memoryWait)
	}
	return slot{delivery, account}, account != nil
}

// keep reports whether the slot may go on to another series.
func (s slot) keep() bool {
	return s.delivery.Age() < keepSlotFor && !s.delivery.OthersMayWait()
}

// free is the end of a job that was tried or refused.
func (s slot) free() {
	s.account.Close()
	s.delivery.Done()
}

// handBack leaves the job to another runner.
func (s slot) handBack() {
	s.account.Close()
	s.delivery.Later(0)
}
