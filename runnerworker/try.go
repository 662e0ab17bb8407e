package runnerworker

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"suncly/internal/job"
	"suncly/internal/queue"
)

// publishPatience is how long a result waits for JetStream. The try is spent, so it is worth a long wait.
const publishPatience = 5 * time.Minute

// try is a job from its delivery to its ack. The fields from sent on are guarded by the worker's lock.
type try struct {
	ticket   queue.Ticket
	spec     job.Spec
	delivery *queue.Delivery

	// sent says that the ask may have reached the orchestrator.
	sent bool
	// confirmed is when the orchestrator was last known to honour the lease.
	confirmed time.Time
	revoked   bool
	abandon   context.CancelFunc
}

func (w *Worker) take(delivery *queue.Delivery) {
	run, spec, err := delivery.Job()
	ticket := queue.Ticket{RunRef: run, Token: rand.Text()}
	if err == nil && !ticket.Valid() {
		err = queue.ErrMalformed
	}
	if err != nil {
		delivery.SetAside(err)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asking = append(w.asking, &try{ticket: ticket, spec: spec, delivery: delivery})
	w.announce()
}

// start is called with the lock held.
func (w *Worker) start(t *try, grant queue.Grant) {
	ctx, abandon := context.WithCancel(w.alive)
	t.abandon = abandon
	w.held[t.ticket.Token] = t
	// The place in the line is taken here, so that tries start in the order of their grants.
	turn := w.gates.enter(grant.Agent, grant.Concurrency)
	w.crew.run(func() {
		defer abandon()
		w.perform(ctx, t, grant, turn)
		w.mu.Lock()
		delete(w.held, t.ticket.Token)
		w.mu.Unlock()
		t.delivery.Done()
	})
}

func (w *Worker) perform(ctx context.Context, t *try, grant queue.Grant, turn <-chan struct{}) {
	finished := queue.Finished{Token: t.ticket.Token, Lost: true}
	if grant.DelayMS > 0 {
		queue.Pause(ctx, time.Duration(grant.DelayMS)*time.Millisecond)
	}
	<-turn
	if ctx.Err() != nil || !w.mayStart(t) {
		w.gates.leave(grant.Agent)
		w.report(finished)
		return
	}
	began := time.Now()
	result := w.executor.Try(ctx, t.spec)
	took := time.Since(began)
	w.gates.leave(grant.Agent)
	w.calls.Observe(took.Seconds())

	// A try that this side cut short says nothing about the agent.
	finished.Lost, finished.Withheld, finished.CallMicros = result.Lost || ctx.Err() != nil, result.Withheld, took.Microseconds()
	w.report(finished)
	if finished.Withheld {
		w.log.Error("a transcript could not be redacted and was withheld", "attestation", t.ticket.Attestation, "run", t.ticket.Ordinal)
	}
	if finished.Lost || finished.Withheld {
		return
	}
	w.bunch()
	ctx, cancel := context.WithTimeout(ctx, publishPatience)
	defer cancel()
	err := w.conn.PublishResult(ctx, w.config.Pool, queue.Result{Ticket: t.ticket, Number: grant.Number, RetryAfterMS: result.RetryAfterMS, Try: &result.Try})
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		w.log.Error("a result was lost", "attestation", t.ticket.Attestation, "run", t.ticket.Ordinal, "error", err)
	}
}

// mayStart refuses a grant that may since have gone to another runner, as after this process was frozen.
func (w *Worker) mayStart(t *try) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !t.revoked && time.Since(t.confirmed) < queue.TryLease && !slices.Contains(w.halted, t.ticket.Attestation)
}

func (w *Worker) report(finished queue.Finished) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finished = append(w.finished, finished)
	w.announce()
}
