package client

import (
	"time"

	"suncly/runnerworker/internal/spool"
)

const (
	// parsedFactor is how many times its size a payload takes once the reader has its content too.
	parsedFactor = 2
	// eventBytes is what an event takes beside its text.
	eventBytes = 256
	// uncountedHeaderBytes is more than the replies to all polls of a turn usually have.
	uncountedHeaderBytes = 1 << 20
)

func (x *exchange) newBuffer() *spool.Buffer {
	return spool.NewBuffer(x.try, &x.file, x.pause)
}

// countHeaders charges bytes of a reply's headers, which are never spooled.
func (x *exchange) countHeaders(bytes int) error {
	x.room, x.headerBytes = x.room-bytes, x.headerBytes+bytes
	if x.headerBytes <= uncountedHeaderBytes {
		return nil
	}
	bytes, x.headerBytes = x.headerBytes, 0
	defer x.pause()()
	return x.account.Grow(x.try, bytes)
}

// pause is for a wait for memory or the disk in the middle of a turn. It adds to the timeout.
func (x *exchange) pause() (resume func()) {
	began, running := time.Now(), x.timer.Stop()
	return func() {
		waited := time.Since(began)
		x.paused, x.timeout, x.deadline = x.paused+waited, x.timeout+waited, x.deadline+waited
		if running {
			x.timer.Reset(x.deadline - x.elapsed())
		}
	}
}

// arrivalMS times what has just come. Only here does a pause become a stall: one after the turn's end delays nothing.
func (x *exchange) arrivalMS() float64 {
	if !x.reader.Settled() {
		x.account.Stall(x.paused)
	}
	x.paused = 0
	return x.nowMS()
}

// stopClock notes the end of the reply, once.
func (x *exchange) stopClock() {
	if x.wire.DoneMS == 0 {
		x.wire.DoneMS = x.arrivalMS()
	}
}
