package execute

import (
	"sync"
	"time"
)

const (
	beatInterval = 100 * time.Millisecond
	// shortestStall is above the pauses of a process that is merely busy.
	shortestStall = time.Second
)

// stallDetector adds up the time for which the process stood still, as under SIGSTOP, while tries were in flight.
// The zero value is ready, and no goroutine runs while there are no tries.
type stallDetector struct {
	mu       sync.Mutex
	inFlight int
	beating  bool
	lastBeat time.Time
	stalled  time.Duration
}

// enter and leave bracket a try. Each returns the total so far.
func (d *stallDetector) enter() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.beating {
		d.beating, d.lastBeat = true, time.Now()
		go d.keepBeating()
	}
	d.inFlight++
	return d.beat(time.Now())
}

func (d *stallDetector) leave() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight--
	// After a stall the try may wake before the ticker does.
	return d.beat(time.Now())
}

func (d *stallDetector) beat(now time.Time) time.Duration {
	if gap := now.Sub(d.lastBeat); gap > shortestStall {
		d.stalled += gap
	}
	d.lastBeat = now
	return d.stalled
}

func (d *stallDetector) keepBeating() {
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	for beating := true; beating; {
		<-ticker.C
		d.mu.Lock()
		d.beat(time.Now())
		d.beating = d.inFlight > 0
		beating = d.beating
		d.mu.Unlock()
	}
}
