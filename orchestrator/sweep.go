package orchestrator

import (
	"context"
	"errors"
	"time"

	"suncly/internal/base/wake"
	"suncly/internal/egress/bucket"
	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/orchestrator/internal/schedule"
	"suncly/store"
)

const (
	sweepEvery = 500 * time.Millisecond
	// stalledAfter is a gap between sweeps so long that this process, not the runners, must have stood still.
	stalledAfter = 3 * time.Second
	// A pool's streams are checked this often. Nothing else would notice a wipe while its last runs are calling.
	busyPoolAge = 5 * time.Second
	idlePoolAge = time.Minute
)

// sweep finds what was lost: jobs, results, runners, reports of judges, and whole streams.
func (s *leaderSession) sweep(ctx context.Context) error {
	for {
		paused := time.Now()
		if !wake.After(ctx, sweepEvery) {
			return nil
		}
		var jobs, leases map[string][]schedule.Overdue
		pools := map[string]time.Duration{}
		s.locked(func(now time.Time) {
			if now.Sub(paused) > stalledAfter || s.conn.Reachable() != nil || s.conn.PipeHeldUp() {
				s.schedule.ExtendLeases(now)
			}
			jobs, leases = s.schedule.Overdue(now)
			for pool := range s.workers.pools(now) {
				pools[pool] = idlePoolAge
			}
			for _, id := range s.schedule.IDs() {
				progress, _ := s.schedule.Progress(id)
				pools[progress.Pool] = busyPoolAge
			}
		})
		for pool, maxAge := range pools {
			s.ensurePool(ctx, pool, maxAge)
		}
		for pool, overdue := range jobs {
			s.findJobs(ctx, pool, overdue)
		}
		for pool, overdue := range leases {
			if err := s.findResults(ctx, pool, overdue); err != nil {
				return err
			}
		}
		if len(jobs)+len(leases) > 0 {
			s.scheduleChanged.Notify()
		}
	}
}

// answered reports whether a look at a pool's stream can be trusted. A stream that is gone is known to be empty.
func (s *leaderSession) answered(ctx context.Context, pool string, err error) bool {
	if errors.Is(err, queue.ErrPoolMissing) {
		s.log.Warn("rebuilding a pool's streams from the store", "pool", pool)
		s.ensurePool(ctx, pool, 0)
		return true
	}
	if err != nil && ctx.Err() == nil {
		s.log.Warn("cannot look at a pool's streams", "pool", pool, "error", err)
	}
	return err == nil
}

func (s *leaderSession) findJobs(ctx context.Context, pool string, overdue []schedule.Overdue) {
	queued, err := s.conn.QueuedJobs(ctx, pool)
	if !s.answered(ctx, pool, err) {
		return
	}
	s.locked(func(now time.Time) {
		for _, run := range overdue {
			s.schedule.JobChecked(run, queued[run.RunRef], now)
		}
	})
}

// findResults looks in the stream before the store, because a result leaves the first only once it is in the second.
func (s *leaderSession) findResults(ctx context.Context, pool string, overdue []schedule.Overdue) error {
	waiting, err := s.conn.WaitingResults(ctx, pool)
	if !s.answered(ctx, pool, err) {
		return nil
	}
	for _, run := range overdue {
		earliest := waiting[run.RunRef]
		if earliest == 0 && len(waiting) > queue.ExactListing {
			if earliest, err = s.conn.EarliestWaiting(ctx, pool, run.RunRef); !s.answered(ctx, pool, err) {
				return nil
			}
		}
		if earliest > 0 {
			s.locked(func(now time.Time) { s.schedule.ResultWaiting(run, now) })
			continue
		}
		recorded, err := s.learnVerdicts(ctx, run.Attestation, run.Key.Attestation, []int{run.Key.Ordinal})
		if err != nil {
			return err
		} else if recorded > 0 {
			continue
		}
		tries, err := s.store.Tries(ctx, store.RunKey(run.Key))
		if err != nil {
			return err
		} else if len(tries) > 0 {
			s.locked(func(now time.Time) { s.schedule.ResultMissing(run, scheduledTry(tries[len(tries)-1]), now) })
		}
	}
	return nil
}

// learnVerdicts settles those of the runs that the store has recorded, and returns how many those are.
func (s *leaderSession) learnVerdicts(ctx context.Context, id string, seq int64, ordinals []int) (int, error) {
	verdicts, err := s.store.Verdicts(ctx, seq, ordinals)
	if err != nil {
		return 0, err
	}
	s.locked(func(now time.Time) {
		for ordinal, verdict := range verdicts {
			s.schedule.Judged(message.Judged{RunRef: message.RunRef{Attestation: id, Ordinal: ordinal}, Verdict: verdict}, now)
		}
	})
	s.scheduleChanged.Notify()
	return len(verdicts), nil
}

// recordExhausted records as inconclusive the runs that are out of tries.
func (s *leaderSession) recordExhausted(ctx context.Context) error {
	for s.runsExhausted.Wait(ctx, time.Hour) {
		var exhausted map[string][]int
		s.locked(func(time.Time) { exhausted = s.schedule.Exhausted() })
		for id, ordinals := range exhausted {
			record, err := s.store.Find(ctx, id, "")
			if err == nil {
				err = s.recordUnanswered(ctx, record, ordinals)
			}
			if err == nil {
				_, err = s.learnVerdicts(ctx, id, record.Seq, ordinals)
			}
			if bucket.IsUnavailable(err) {
				wake.After(ctx, sweepEvery) // they stay exhausted, and so come again
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *leaderSession) recordUnanswered(ctx context.Context, record store.Attestation, ordinals []int) error {
	layout, err := s.store.Layout(ctx, record)
	if err != nil {
		return err
	}
	var results []store.Result
	for _, ordinal := range ordinals {
		tries, err := s.store.Tries(ctx, store.RunKey{Attestation: record.Seq, Ordinal: ordinal})
		if err != nil {
			return err
		} else if len(tries) == 0 {
			continue // its grant is still being committed
		}
		history, err := store.Evidence(tries)
		if err != nil {
			return err
		}
		transcript := layout.Cases.Transcript(record.Plan.ID, ordinal, history, evidence.Unanswered(history[len(history)-1]))
		result, err := store.RunResult(tries[len(tries)-1], transcript)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return nil
	}
	fates, err := s.store.Record(ctx, results)
	for _, fate := range fates {
		if err == nil && fate == store.Accepted {
			s.metrics.unanswered.Inc()
		}
	}
	return err
}
