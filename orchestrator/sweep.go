package orchestrator

import (
	"context"
	"errors"
	"time"

	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/orchestrator/internal/schedule"
	"suncly/store"
)

const (
	sweepEvery = 500 * time.Millisecond
	// deafAfter is a gap between sweeps so long that this process, not the runners, must have stood still.
	deafAfter = 3 * time.Second
	// A pool's streams are checked this often. Nothing else would notice a wipe while its last runs are calling.
	busyPoolAge = 5 * time.Second
	idlePoolAge = time.Minute
)

// sweep finds what was lost: jobs, results, runners, reports of judges, and whole streams.
func (t *term) sweep(ctx context.Context) error {
	for {
		paused := time.Now()
		if !queue.Pause(ctx, sweepEvery) {
			return nil
		}
		var jobs, leases map[string][]schedule.Overdue
		pools := map[string]time.Duration{}
		t.locked(func(now time.Time) {
			if now.Sub(paused) > deafAfter || t.conn.Ready() != nil {
				t.schedule.ExtendLeases(now)
			}
			jobs, leases = t.schedule.Overdue(now)
			for pool := range t.roster.pools(now) {
				pools[pool] = idlePoolAge
			}
			for _, id := range t.schedule.IDs() {
				progress, _ := t.schedule.Progress(id)
				pools[progress.Pool] = busyPoolAge
			}
		})
		for pool, maxAge := range pools {
			t.ensurePool(ctx, pool, maxAge)
		}
		for pool, overdue := range jobs {
			t.findJobs(ctx, pool, overdue)
		}
		for pool, overdue := range leases {
			if err := t.findResults(ctx, pool, overdue); err != nil {
				return err
			}
		}
		if len(jobs)+len(leases) > 0 {
			t.scheduleChanged.Ring()
		}
	}
}

// answered reports whether a look at a pool's stream can be trusted. A stream that is gone is known to be empty.
func (t *term) answered(ctx context.Context, pool string, err error) bool {
	if errors.Is(err, queue.ErrPoolMissing) {
		t.log.Warn("rebuilding a pool's streams from the store", "pool", pool)
		t.ensurePool(ctx, pool, 0)
		return true
	}
	if err != nil && ctx.Err() == nil {
		t.log.Warn("cannot look at a pool's streams", "pool", pool, "error", err)
	}
	return err == nil
}

func (t *term) findJobs(ctx context.Context, pool string, overdue []schedule.Overdue) {
	queued, err := t.conn.QueuedJobs(ctx, pool)
	if !t.answered(ctx, pool, err) {
		return
	}
	t.locked(func(now time.Time) {
		for _, run := range overdue {
			t.schedule.JobChecked(run, queued[run.RunRef], now)
		}
	})
}

// findResults looks in the stream before the store, because a result leaves the first only once it is in the second.
func (t *term) findResults(ctx context.Context, pool string, overdue []schedule.Overdue) error {
	waiting, err := t.conn.WaitingResults(ctx, pool)
	if !t.answered(ctx, pool, err) {
		return nil
	}
	for _, run := range overdue {
		earliest := waiting[run.RunRef]
		if earliest == 0 && len(waiting) > queue.ExactListing {
			if earliest, err = t.conn.EarliestWaiting(ctx, pool, run.RunRef); !t.answered(ctx, pool, err) {
				return nil
			}
		}
		if earliest > 0 {
			t.locked(func(now time.Time) { t.schedule.ResultWaiting(run, now) })
			continue
		}
		recorded, err := t.learnVerdicts(ctx, run.Attestation, run.Key.Attestation, []int{run.Key.Ordinal})
		if err != nil {
			return err
		} else if recorded > 0 {
			continue
		}
		tries, err := t.store.Tries(ctx, run.Key)
		if err != nil {
			return err
		} else if len(tries) > 0 {
			t.locked(func(now time.Time) { t.schedule.ResultMissing(run, tries[len(tries)-1], now) })
		}
	}
	return nil
}

// learnVerdicts settles those of the runs that the store has recorded, and returns how many those are.
func (t *term) learnVerdicts(ctx context.Context, id string, seq int64, ordinals []int) (int, error) {
	verdicts, err := t.store.Verdicts(ctx, seq, ordinals)
	if err != nil {
		return 0, err
	}
	t.locked(func(now time.Time) {
		for ordinal, verdict := range verdicts {
			t.schedule.Judged(queue.Judged{RunRef: queue.RunRef{Attestation: id, Ordinal: ordinal}, Verdict: verdict}, now)
		}
	})
	t.scheduleChanged.Ring()
	return len(verdicts), nil
}

// recordExhausted records as inconclusive the runs that are out of tries.
func (t *term) recordExhausted(ctx context.Context) error {
	for t.runsExhausted.Wait(ctx, time.Hour) {
		var exhausted map[string][]int
		t.locked(func(time.Time) { exhausted = t.schedule.Exhausted() })
		for id, ordinals := range exhausted {
			record, err := t.store.Find(ctx, id, "")
			if err == nil {
				err = t.recordUnanswered(ctx, record, ordinals)
			}
			if err == nil {
				_, err = t.learnVerdicts(ctx, id, record.Seq, ordinals)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *term) recordUnanswered(ctx context.Context, record store.Attestation, ordinals []int) error {
	layout, err := t.layoutOf(ctx, record)
	if err != nil {
		return err
	}
	var results []store.Result
	for _, ordinal := range ordinals {
		tries, err := t.store.Tries(ctx, store.RunKey{Attestation: record.Seq, Ordinal: ordinal})
		if err != nil {
			return err
		} else if len(tries) == 0 {
			continue // its grant is still being committed
		}
		history, err := store.Evidence(tries)
		if err != nil {
			return err
		}
		transcript := layout.cases.Transcript(record.Plan.ID, ordinal, history, evidence.Unanswered(history[len(history)-1]))
		result, err := store.RunResult(tries[len(tries)-1], transcript)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return nil
	}
	fates, err := t.store.Record(ctx, results)
	for _, fate := range fates {
		if err == nil && fate == store.Accepted {
			t.metrics.unanswered.Inc()
		}
	}
	return err
}
