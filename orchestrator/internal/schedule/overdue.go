package schedule

import (
	"slices"
	"time"

	"suncly/internal/queue/message"
)

// judgeTimeout is how long a result that waits in the stream is left before it is looked for again.
const judgeTimeout = 4 * time.Second

// Overdue is a run that has been quiet for too long, as it stood when that was noticed.
type Overdue struct {
	message.RunRef
	Key           RunKey
	offers, tries int
	followers     int
}

// Overdue returns, by pool, the runs whose job nobody has asked about and those whose lease has run out. The tries
// of a series come in the order in which they start.
func (s *Schedule) Overdue(now time.Time) (jobs, leases map[string][]Overdue) {
	jobs, leases = map[string][]Overdue{}, map[string][]Overdue{}
	for _, a := range s.attestations {
		for _, r := range a.open {
			switch {
			case now.Before(r.until):
			case r.state == offered:
				jobs[a.pool()] = append(jobs[a.pool()], r.overdue())
			case r.leased():
				leases[a.pool()] = append(leases[a.pool()], r.overdue())
			}
		}
	}
	for _, overdue := range leases {
		slices.SortFunc(overdue, func(a, b Overdue) int { return b.followers - a.followers })
	}
	return jobs, leases
}

func (r *run) overdue() Overdue {
	return Overdue{RunRef: r.ref(), Key: r.key(), offers: r.offers, tries: len(r.tokens), followers: r.followers}
}

// still returns the run unless it has moved on since it was found overdue.
func (s *Schedule) still(overdue Overdue, now time.Time) *run {
	if r := s.find(overdue.RunRef); r != nil && r.offers == overdue.offers && len(r.tokens) == overdue.tries &&
		!now.Before(r.until) {
		return r
	}
	return nil
}

// JobChecked offers the run again if its job is no longer in the stream.
func (s *Schedule) JobChecked(overdue Overdue, inStream bool, now time.Time) {
	switch r := s.still(overdue, now); {
	case r == nil || r.state != offered:
	case inStream:
		r.until = now.Add(jobTimeout)
	default:
		r.waitUntil(now)
	}
}

// ResultWaiting notes that a run's result is in the stream, so that the run is not tried again however long it waits.
func (s *Schedule) ResultWaiting(overdue Overdue, now time.Time) {
	if r := s.still(overdue, now); r != nil && r.leased() {
		r.enter(answered)
		r.until = now.Add(judgeTimeout)
	}
}

// ResultMissing follows up a try whose result is neither in the stream nor recorded as a run.
func (s *Schedule) ResultMissing(overdue Overdue, last Try, now time.Time) {
	r := s.still(overdue, now)
	if r == nil || !r.leased() || s.learn(r, last, now) {
		return
	}
	s.blockFollower(r)
	if r.state == calling && r.blocked {
		s.dropped = append(s.dropped, s.withdraw(r, now))
	} else {
		r.retry(now, now)
	}
}

// ExtendLeases gives every runner a full lease, after a time in which this side could not have heard from them.
func (s *Schedule) ExtendLeases(now time.Time) {
	for _, r := range s.tokens {
		if r.leased() {
			r.until = latest(r.until, now.Add(message.TryLease))
		}
	}
}

// Exhausted returns, by attestation, the ordinals of runs that have no answer and no try left.
func (s *Schedule) Exhausted() map[string][]int {
	var all map[string][]int
	for id, a := range s.attestations {
		if a.inState[exhausted] == 0 {
			continue
		}
		if all == nil {
			all = map[string][]int{}
		}
		for ordinal, r := range a.open {
			if r.state == exhausted {
				all[id] = append(all[id], ordinal)
			}
		}
	}
	return all
}
