package orchestrator

import (
	"context"
	"time"

	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/orchestrator/internal/schedule"
	"suncly/store"
)

// tick is how finely rates, retries and deadlines are kept while anything is scheduled.
const tick = 25 * time.Millisecond

// grant answers runners. All requests that came during one commit share the next.
func (s *leaderSession) grant(ctx context.Context, requests <-chan queue.SyncRequest) error {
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
		if err := s.answer(ctx, batch); err != nil {
			return err
		}
	}
}

func (s *leaderSession) answer(ctx context.Context, batch []queue.SyncRequest) error {
	s.granting.Lock()
	defer s.granting.Unlock()
	if !s.leads() {
		return errLeaseEnded
	}
	var commit schedule.Commit
	replies := make([]message.SyncReply, len(batch))
	s.locked(func(now time.Time) {
		for i, request := range batch {
			s.workers.see(request.Worker, now)
			replies[i] = s.schedule.Sync(request.Sync, now, &commit)
			if len(request.Asks)+len(request.Finished) > len(replies[i].Next) {
				s.scheduleChanged.Notify()
			}
		}
	})
	if !commit.Empty() {
		unstarted := store.Unstarted{Returned: storedTries(commit.Returned), Dropped: storedTries(commit.Dropped)}
		err := s.store.Regrant(ctx, s.lease, unstarted, storedTries(commit.Granted), storedTries(commit.Withheld))
		if err != nil {
			return err
		}
		s.metrics.tries.Add(float64(len(commit.Granted)))
	}
	for i, request := range batch {
		request.Answer(replies[i])
	}
	return nil
}

// awaitGrants returns once every grant that the schedule has made so far is committed.
func (s *leaderSession) awaitGrants() {
	s.granting.Lock()
	defer s.granting.Unlock()
}

func (s *leaderSession) onJudgeReport(report message.JudgeReport) {
	s.locked(func(now time.Time) {
		s.workers.see(report.Worker, now)
		for _, judged := range report.Judged {
			s.schedule.Judged(judged, now)
		}
	})
	if len(report.Judged) > 0 {
		s.scheduleChanged.Notify()
	}
}

// dispatch publishes the jobs that are due, and starts closing the attestations that have ended.
func (s *leaderSession) dispatch(ctx context.Context) error {
	for wait := time.Duration(0); s.scheduleChanged.Wait(ctx, wait); {
		var offers []schedule.Offer
		s.locked(func(now time.Time) {
			for _, ending := range s.schedule.Endings(now) {
				s.startClosing(ctx, ending)
			}
			offers = s.schedule.Offers(now, s.workers.pools(now))
			if len(s.schedule.Exhausted()) > 0 {
				s.runsExhausted.Notify()
			}
			if wait = tick; s.schedule.Idle() {
				wait = time.Hour
			}
		})
		for _, offer := range offers {
			if err := s.conn.PublishJob(offer.Pool, offer.DedupID, offer.Job); err != nil {
				s.log.Debug("a job is left to the sweep", "error", err)
			}
		}
	}
	return nil
}

func storedTries(tries []schedule.Try) []store.Try {
	stored := make([]store.Try, len(tries))
	for i, try := range tries {
		stored[i] = store.Try{RunKey: store.RunKey(try.RunKey), Number: try.Number, Token: try.Token, Worker: try.Worker}
	}
	return stored
}

func scheduledTry(try store.Try) schedule.Try {
	return schedule.Try{
		RunKey: schedule.RunKey(try.RunKey), Number: try.Number, Token: try.Token, Worker: try.Worker,
		Outcome: schedule.Outcome(try.Outcome), RetryAt: try.RetryAt,
	}
}
