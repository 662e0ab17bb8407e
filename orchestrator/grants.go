package orchestrator

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/queue"
	"suncly/orchestrator/internal/schedule"
)

// tick is how finely rates, retries and deadlines are kept while anything is scheduled.
const tick = 25 * time.Millisecond

// grant answers runners. All requests that came during one commit share the next.
func (t *term) grant(ctx context.Context, requests <-chan queue.SyncRequest) error {
	for {
		var batch []queue.SyncRequest
		select {
		case <-ctx.Done():
			return nil
		case first := <-requests:
			batch = append(batch, first)
		}
		for len(requests) > 0 {
			batch = append(batch, <-requests)
		}
		if err := t.answer(ctx, batch); err != nil {
			return err
		}
	}
}

func (t *term) answer(ctx context.Context, batch []queue.SyncRequest) error {
	t.granting.Lock()
	defer t.granting.Unlock()
	if !t.leads() {
		return errLeaseEnded
	}
	var commit schedule.Commit
	replies := make([]queue.SyncReply, len(batch))
	t.locked(func(now time.Time) {
		for i, request := range batch {
			t.roster.see(request.Worker, now)
			replies[i] = t.schedule.Sync(request.Sync, now, &commit)
		}
	})
	t.scheduleChanged.Ring()
	if len(commit.Granted)+len(commit.Withheld) > 0 {
		if err := t.store.Grant(ctx, t.lease, commit.Granted, commit.Withheld); err != nil {
			return err
		}
		t.metrics.tries.Add(float64(len(commit.Granted)))
	}
	for i, request := range batch {
		request.Answer(replies[i])
	}
	return nil
}

// awaitGrants returns once every grant that the schedule has made so far is committed.
func (t *term) awaitGrants() {
	t.granting.Lock()
	defer t.granting.Unlock()
}

func (t *term) hearJudge(report queue.JudgeReport) {
	t.locked(func(now time.Time) {
		t.roster.see(report.Worker, now)
		for _, judged := range report.Judged {
			t.schedule.Judged(judged, now)
		}
	})
	if len(report.Judged) > 0 {
		t.scheduleChanged.Ring()
	}
}

// dispatch publishes the jobs that are due, and starts closing the attestations that have ended.
func (t *term) dispatch(ctx context.Context) error {
	for wait := time.Duration(0); t.scheduleChanged.Wait(ctx, wait); {
		var offers []schedule.Offer
		var specs []jsontext.Value
		t.locked(func(now time.Time) {
			for _, ending := range t.schedule.Endings(now) {
				t.startClosing(ctx, ending)
			}
			offers = t.schedule.Offers(now, t.roster.pools(now))
			for _, offer := range offers {
				specs = append(specs, t.specs[offer.Attestation][offer.Case])
			}
			if len(t.schedule.Exhausted()) > 0 {
				t.runsExhausted.Ring()
			}
			if wait = tick; t.schedule.Idle() {
				wait = time.Hour
			}
		})
		for i, offer := range offers {
			if err := t.conn.PublishJob(offer.Pool, offer.DedupID, queue.Job{RunRef: offer.RunRef, Spec: specs[i]}); err != nil {
				t.log.Debug("a job is left to the sweep", "error", err)
			}
		}
	}
	return nil
}
