package client

import (
	"context"
	"time"

	"suncly/internal/a2a"
	"suncly/runnerworker/internal/spool"
)

const (
	firstPollGap = 10 * time.Millisecond
	// maxPollGap grows for a long timeout, so that a turn has about pollsPerTimeout polls at most.
	maxPollGap      = time.Second
	pollsPerTimeout = 1000
	// minLead is the shortest time before the latency limit at which a poll is sent.
	minLead = 25 * time.Millisecond
	// lastPollGrace lets the poll that is sent at the timeout come back.
	lastPollGrace = 2 * time.Second
	pollTimeout   = 30 * time.Second
	// maxFailedPolls in a row end the turn, so that a dead agent does not hold a slot for the whole timeout.
	maxFailedPolls = 8
	cancelTimeout  = 2 * time.Second
)

// turn is one message and the following of its task.
type turn struct {
	*conversation
	reader    *a2a.Reader
	exchanges []*exchange
	// start is when the message had a connection to go out on.
	start time.Time
	// timeout is the conversation's, and any time for which the runner made this turn wait.
	timeout time.Duration
	// paused is that wait since the last payload came.
	paused time.Duration
	// headerBytes are not in the account yet.
	headerBytes int
	// deferring is set once a payload is deferred.
	deferring bool
	// eventOverhead is what the deferred events will take beyond their bytes, once they are read.
	eventOverhead int
	file          spool.File
}

func (c *conversation) turn(ctx context.Context, message a2a.Request, limit time.Duration) (a2a.Turn, a2a.Outcome) {
	t := &turn{conversation: c, reader: a2a.NewReader(c.spec.Target), timeout: c.timeout}
	defer t.file.Close()
	sent := t.call(ctx, message, c.timeout)
	timedOut := sent.Fault != nil && sent.Fault.Kind == a2a.FaultTimeout
	if !t.reader.Settled() && !timedOut {
		timedOut = t.follow(ctx, limit)
	}
	t.cancelUnfinished(ctx)
	t.readDeferred(ctx)
	if t.reader.MayLackChunks() {
		poll := a2a.Request{Call: a2a.CallGet, TaskID: t.reader.Outcome(false).Task.ID}
		t.call(ctx, poll, t.elapsed()+lastPollGrace)
		t.readDeferred(ctx)
	}
	record := a2a.Turn{Exchanges: make([]a2a.Exchange, len(t.exchanges)), TimedOut: timedOut}
	for i, x := range t.exchanges {
		record.Exchanges[i] = x.wire
	}
	return record, t.reader.Outcome(timedOut)
}

func (t *turn) cancelUnfinished(ctx context.Context) {
	outcome := t.reader.Outcome(false)
	if outcome.Ending != a2a.Answered && outcome.Task != nil && !outcome.Task.Status.State.Terminal() {
		brief, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer stop()
		t.call(brief, a2a.Request{Call: a2a.CallCancel, TaskID: outcome.Task.ID}, t.elapsed()+cancelTimeout)
	}
}

func (t *turn) elapsed() time.Duration {
	if t.start.IsZero() {
		return 0
	}
	return time.Since(t.start)
}

func (t *turn) nowMS() float64 { return inMS(t.elapsed()) }

func inMS(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func duration(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

// follow polls the task until it ends, the time is up or the agent stays out of reach.
func (t *turn) follow(ctx context.Context, limit time.Duration) (timedOut bool) {
	plan := schedule{limit: limit}
	for !t.reader.Settled() && plan.failures < maxFailedPolls {
		if plan.timeout = t.timeout; plan.lastSent >= t.timeout {
			return true
		}
		outcome := t.reader.Outcome(false)
		due := plan.next(t.elapsed())
		if plan.failures > 0 && outcome.RetryAfter > 0 {
			if due = max(due, t.elapsed()+outcome.RetryAfter); due > t.timeout {
				return false
			}
		}
		if !sleep(ctx, due-t.elapsed()) {
			return false
		}
		now := t.elapsed()
		deadline := min(now+pollTimeout, max(now, t.timeout)+lastPollGrace)
		poll := t.call(ctx, a2a.Request{Call: a2a.CallGet, TaskID: outcome.Task.ID}, deadline)
		plan.lastSent, plan.roundTrip = now, duration(poll.DoneMS-poll.SentMS)
		if plan.failures++; !t.reader.Lapsed() {
			plan.failures = 0
			t.forgetRepeatedPoll()
		}
	}
	return false
}

func sleep(ctx context.Context, wait time.Duration) (woke bool) {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err() == nil
}

// schedule times the polls of a turn. All its times count from the turn's start.
type schedule struct {
	limit, timeout      time.Duration
	lastSent, roundTrip time.Duration
	failures            int
}

// next backs off, but lets no mark pass without a poll: twice just before the limit, so that an answer in time is seen
// in time even on a busy machine; at the limit, so that a late one is proven late; and at the timeout.
func (s *schedule) next(now time.Duration) time.Duration {
	gap := max(now/4, firstPollGap<<s.failures)
	due := now + min(gap, max(maxPollGap, s.timeout/pollsPerTimeout))
	lead := max(2*s.roundTrip, minLead)
	for _, mark := range [...]time.Duration{s.limit - 4*lead, s.limit - lead, s.limit, s.timeout} {
		if s.lastSent < mark {
			due = min(due, mark)
		}
	}
	return due
}
