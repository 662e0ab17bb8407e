package runnerworker

import (
	"context"
	"slices"
	"time"

	"suncly/internal/queue/message"
)

const (
	maxSyncWait = 500 * time.Millisecond
	// busySyncEvery bounds how long a runner goes on with granted tries after a cancel, of which only a reply can tell it.
	busySyncEvery = 100 * time.Millisecond
)

// report is a finished series that the orchestrator has yet to hear of.
type report struct {
	message.Finished
	slot slot
	// next gets the series that Finished.Next asks for, or nil. It is nil itself once nothing waits for that.
	next chan *series
	sent bool
}

// report queues the end of a series for the orchestrator. It returns nil unless finished asks for a next one.
func (w *Worker) report(s *series, finished message.Finished) <-chan *series {
	finished.Token, finished.CallMicros = s.token, message.SlowCall
	done := &report{Finished: finished, slot: s.slot}
	if finished.Next != "" {
		done.next = make(chan *series, 1)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finished = append(w.finished, done)
	w.news.Notify()
	return done.next
}

// syncUntil keeps one request to the orchestrator under way at a time; whatever happens meanwhile goes in the next.
func (w *Worker) syncUntil(drained <-chan struct{}) {
	heartbeat := time.NewTicker(message.Heartbeat)
	defer heartbeat.Stop()
	renew, wait := true, time.Duration(0)
	for {
		err := w.sync(w.alive, renew, false)
		news := w.news
		var again <-chan time.Time
		if err == nil {
			renew, wait = false, 0
			if w.isBusy() {
				again = time.After(busySyncEvery)
			}
		} else {
			if wait < maxSyncWait && 2*wait >= maxSyncWait && w.alive.Err() == nil {
				w.log.Warn("no orchestrator answers yet", "error", err)
			}
			wait = min(max(2*wait, 5*time.Millisecond), maxSyncWait)
			renew, news, again = true, nil, time.After(wait)
		}
		select {
		case <-news:
		case <-again:
		case <-heartbeat.C:
			renew = true
		case <-drained:
			ctx, cancel := context.WithTimeout(w.alive, time.Second)
			defer cancel()
			// Unheard, the orchestrator notices within a lease.
			for more := true; more; {
				more = w.sync(ctx, false, true) == nil && len(w.finished) > 0
			}
			return
		}
	}
}

func (w *Worker) isBusy() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.held) > 0
}

func (w *Worker) sync(ctx context.Context, renew, leaving bool) error {
	sent := time.Now()
	news, asked, reported := w.gather(renew)
	news.Worker.Leaving = leaving
	reply, err := w.conn.Sync(ctx, news)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asking, w.finished, w.halted = w.asking[len(asked):], w.finished[len(reported):], reply.Halted
	for _, token := range news.Held {
		if s := w.held[token]; s != nil {
			s.confirmed = sent
		}
	}
	for _, token := range reply.Revoked {
		if s := w.held[token]; s != nil {
			s.revoked = true
		}
	}
	for _, token := range reply.Abandoned {
		if s := w.held[token]; s != nil {
			s.abandon()
		}
	}
	for i, s := range asked {
		if reply.Grants[i].Number > 0 {
			w.hold(s, reply.Grants[i], sent)
			go w.work(s)
		} else {
			s.slot.free()
		}
	}
	for _, done := range reported {
		if done.next != nil {
			done.next <- w.holdNext(done, reply.Next, sent)
		}
	}
	if len(w.asking)+len(w.finished) > 0 {
		w.news.Notify()
	}
	return nil
}

// hold begins a lease. It is called with the lock held.
func (w *Worker) hold(s *series, grant message.Grant, asked time.Time) {
	s.grant, s.confirmed = grant, asked
	s.ctx, s.abandon = context.WithCancel(s.slot.account.Attach(w.alive))
	w.held[s.token] = s
}

// holdNext is hold for the series that follows a finished one. It returns nil if none was granted.
func (w *Worker) holdNext(done *report, granted []message.Series, asked time.Time) *series {
	i := slices.IndexFunc(granted, func(next message.Series) bool { return next.Token == done.Next })
	if i < 0 || len(granted[i].Jobs) == 0 {
		return nil
	}
	s := &series{token: done.Next, jobs: granted[i].Jobs, slot: done.slot}
	w.hold(s, message.Grant{Number: granted[i].Number}, asked)
	return s
}

func (w *Worker) gather(renew bool) (news message.Sync, asked []*series, reported []*report) {
	w.mu.Lock()
	defer w.mu.Unlock()
	news.Worker = w.self
	news.Worker.Busy, news.Worker.Draining = len(w.held), !w.draining.IsZero()
	if news.Worker.Draining {
		w.handBack()
	}
	asked = w.asking[:min(len(w.asking), message.SyncBatch)]
	for _, s := range asked {
		s.sent = true
		news.Asks = append(news.Asks, s.ticket(0))
	}
	reported = w.finished[:min(len(w.finished), message.SyncBatch)]
	for _, done := range reported {
		done.sent = true
		news.Finished = append(news.Finished, done.Finished)
	}
	if renew {
		for token := range w.held {
			news.Held = append(news.Held, token)
		}
	}
	return news, asked, reported
}

// handBack takes back the asks that cost nothing yet. One that may have been granted is kept until the orchestrator
// answers, or its lease would have ended.
func (w *Worker) handBack() {
	expired := time.Since(w.draining) > message.TryLease || w.alive.Err() != nil
	w.asking = slices.DeleteFunc(w.asking, func(s *series) bool {
		if s.sent && !expired {
			return false
		}
		s.slot.handBack()
		return true
	})
	for _, done := range w.finished {
		if done.next != nil && (!done.sent || expired) {
			close(done.next)
			done.Next, done.next = "", nil
		}
	}
}
