package schedule

import (
	"slices"
	"time"

	"suncly/internal/queue/message"
)

// cancelGrace lets the tries under way at a cancellation bring their answers.
const cancelGrace = 2 * time.Second

// syncsToHear is two because a runner sends a Sync only once it has applied the reply to the one before.
const syncsToHear = 2

// cutShort is an attestation that ended while runners still held its tries.
type cutShort struct {
	id, pool string
	until    time.Time
}

// Cancel stops new tries of an attestation.
func (s *Schedule) Cancel(id string, now time.Time) {
	if a := s.attestations[id]; a != nil && a.cancelledAt.IsZero() {
		a.cancelledAt, a.syncsSinceCancel = now, map[string]int{}
	}
}

// CancelUnheard reports whether a runner that holds tries of a cancelled attestation may not know of it yet. A silent
// runner counts only for cancelGrace.
func (s *Schedule) CancelUnheard(id string, now time.Time) bool {
	a := s.attestations[id]
	if a == nil || a.cancelledAt.IsZero() || now.Sub(a.cancelledAt) > cancelGrace {
		return false
	}
	for _, r := range a.open {
		if r.state == calling && a.syncsSinceCancel[r.worker] < syncsToHear {
			return true
		}
	}
	return false
}

// halted reports whether no try may start any more, even one that was granted.
func (a *attestation) halted(now time.Time) bool {
	return !a.cancelledAt.IsZero() || !now.Before(a.plan.Deadline)
}

// tellHalted lists, for a runner's reply, its pool's attestations of which no try may start any more.
func (s *Schedule) tellHalted(worker message.Worker, now time.Time) []string {
	var ids []string
	for id, a := range s.attestations {
		if a.halted(now) && a.pool() == worker.Pool {
			ids = append(ids, id)
			if !a.cancelledAt.IsZero() {
				a.syncsSinceCancel[worker.ID]++
			}
		}
	}
	s.cutShort = slices.DeleteFunc(s.cutShort, func(ended cutShort) bool { return now.After(ended.until) })
	for _, ended := range s.cutShort {
		if ended.pool == worker.Pool {
			ids = append(ids, ended.id)
		}
	}
	return ids
}
