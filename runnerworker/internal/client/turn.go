package client

import (
	"bytes"
	"context"
	"slices"
	"time"

	"suncly/internal/a2a"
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
	reader *a2a.Reader
	record a2a.Turn
	// start is when the message had a connection to go out on.
	start time.Time
	// timeout is the conversation's, and any time for which the runner made this turn wait.
	timeout time.Duration
}

func (c *conversation) turn(ctx context.Context, message a2a.Request, limit time.Duration) (a2a.Turn, a2a.Outcome) {
	t := &turn{conversation: c, reader: a2a.NewReader(c.spec.Target), timeout: c.timeout}
	t.resume(ctx)
	sent := t.call(ctx, message, c.timeout)
	t.record.TimedOut = sent.Fault != nil && sent.Fault.Kind == a2a.FaultTimeout
	if !t.reader.Settled() && !t.record.TimedOut {
		t.follow(ctx, limit)
	}
	if t.reader.MayLackChunks() {
		poll := a2a.Request{Call: a2a.CallGet, TaskID: t.reader.Outcome(false).Task.ID}
		t.call(ctx, poll, t.elapsed()+lastPollGrace)
	}
	outcome := t.reader.Outcome(t.record.TimedOut)
	if outcome.Ending != a2a.Answered && outcome.Task != nil && !outcome.Task.Status.State.Terminal() {
		brief, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer stop()
		t.call(brief, a2a.Request{Call: a2a.CallCancel, TaskID: outcome.Task.ID}, t.elapsed()+cancelTimeout)
	}
	return t.record, outcome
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
func (t *turn) follow(ctx context.Context, limit time.Duration) {
	plan := schedule{limit: limit}
	for !t.reader.Settled() && plan.failures < maxFailedPolls {
		t.resume(ctx)
		if plan.timeout = t.timeout; plan.lastSent >= t.timeout {
			t.record.TimedOut = true
			return
		}
		outcome := t.reader.Outcome(false)
		due := plan.next(t.elapsed())
		if plan.failures > 0 && outcome.RetryAfter > 0 {
			if due = max(due, t.elapsed()+outcome.RetryAfter); due > t.timeout {
				return
			}
		}
		if !sleep(ctx, due-t.elapsed()) {
			return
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
}

// forgetRepeatedPoll keeps only the first and the last of a row of polls that had the same reply.
func (t *turn) forgetRepeatedPoll() {
	exchanges := t.record.Exchanges
	n := len(exchanges)
	if n >= 3 && sameReply(&exchanges[n-3], &exchanges[n-2]) && sameReply(&exchanges[n-2], &exchanges[n-1]) {
		t.room += exchanges[n-2].Reply.Size()
		t.record.Exchanges = slices.Delete(exchanges, n-2, n-1)
	}
}

func sameReply(a, b *a2a.Exchange) bool {
	return a.Call == b.Call && a.Status == b.Status && a.Fault == nil && b.Fault == nil && len(a.Reply.JSON) > 0 &&
		bytes.Equal(bytes.Replace(a.Reply.JSON, []byte(a.RequestID), []byte(b.RequestID), 1), b.Reply.JSON)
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
