package runnerworker

import (
	"bytes"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/base/wake"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/runnerworker/internal/execute"
)

const (
	// A slot asks for as many tries as should take seriesTime, and hands back those that have not begun after
	// longestSeries. So a pause soon takes hold, and a slow agent gets one try at a time.
	seriesTime    = 400 * time.Millisecond
	longestSeries = 2 * seriesTime
)

// series is the tries that a slot makes under one lease, from the ask to the last result. A job from the stream is a
// series of one. The fields from sent on are guarded by the worker's lock.
type series struct {
	token string
	jobs  []message.Job
	slot  slot
	// spec was read last, from specText.
	spec     message.Spec
	specText jsontext.Value

	// sent says that the ask may have reached the orchestrator.
	sent  bool
	grant message.Grant
	// confirmed is when the orchestrator was last known to honour the lease.
	confirmed time.Time
	revoked   bool
	ctx       context.Context
	abandon   context.CancelFunc
}

func (s *series) followers(i int) int { return len(s.jobs) - 1 - i }

func (s *series) ticket(i int) message.Ticket {
	return message.Ticket{RunRef: s.jobs[i].RunRef, Token: message.SeriesToken(s.token, s.followers(i))}
}

// read makes spec that of a job.
func (s *series) read(i int) (err error) {
	if job := s.jobs[i]; !s.ticket(i).Valid() {
		err = message.ErrMalformed
	} else if s.specText == nil || !bytes.Equal(job.Spec, s.specText) {
		s.spec, err = job.ReadSpec()
		s.specText = job.Spec
	}
	return err
}

func (w *Worker) take(delivery *queue.Delivery) {
	job, err := delivery.Job()
	s := &series{token: rand.Text(), jobs: []message.Job{job}}
	if err == nil {
		err = s.read(0)
	}
	if err != nil {
		delivery.SetAside(err)
		return
	}
	var admitted bool
	if s.slot, admitted = w.admit(delivery, job.Attestation); !admitted {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.asking = append(w.asking, s)
	w.news.Notify()
}

// work makes a job's try and the series that follow it in its slot.
func (w *Worker) work(s *series) {
	defer s.slot.free()
	if s.grant.DelayMS > 0 {
		wake.After(s.ctx, time.Duration(s.grant.DelayMS)*time.Millisecond)
	}
	for s != nil {
		next := w.perform(s)
		w.release(s)
		if next == nil {
			return
		}
		s = <-next
	}
}

// perform starts a try only once the queue holds the result before it, and sends the last result before it gives up
// the agent's place. So a crash loses at most one try of the series.
func (w *Worker) perform(s *series) (next <-chan *series) {
	if !w.mayStart(s) {
		// An orchestrator of the first release reads only Lost.
		return w.report(s, message.Finished{Lost: true, Unstarted: len(s.jobs)})
	}
	began := time.Now()
	for i := 0; ; i++ {
		result := w.try(s, i)
		finished := message.Finished{Lost: result.Lost, Withheld: result.Withheld, Unstarted: s.followers(i)}
		if result.Lost || result.Withheld {
			return w.report(s, finished)
		}
		stored := w.send(s, i, result)
		// An agent that gave no answer may have asked for a pause, which the orchestrator learns from the judge.
		goesOn := result.Try.Unanswered == "" && s.slot.account.Reuse()
		if finished.Unstarted == 0 {
			if goesOn && s.slot.keep() {
				pace := time.Since(began)/time.Duration(len(s.jobs)) + 1
				finished.Next, finished.Want = rand.Text(), int(min(seriesTime/pace, message.MaxSeries))
			}
			next = w.report(s, finished)
			stored()
			return next
		}
		if !stored() || !goesOn || time.Since(began) > longestSeries || !w.mayStart(s) || w.isDraining() {
			return w.report(s, finished)
		}
	}
}

func (w *Worker) try(s *series, i int) execute.Outcome {
	if err := s.read(i); err != nil {
		w.log.Error("the orchestrator granted a job that cannot be read")
		return execute.Outcome{Lost: true}
	}
	began := time.Now()
	result := w.call(s)
	w.calls.Observe(time.Since(began).Seconds())
	if result.Withheld {
		w.log.Error("a transcript could not be redacted and was withheld",
			"attestation", s.jobs[i].Attestation, "run", s.jobs[i].Ordinal)
	}
	// A try that this side cut short says nothing about the agent.
	result.Lost = result.Lost || s.ctx.Err() != nil
	return result
}

// send publishes a result. stored waits for the queue, and reports whether it holds the result.
func (w *Worker) send(s *series, i int, result execute.Outcome) (stored func() bool) {
	ticket := s.ticket(i)
	wait := w.conn.SendResult(w.alive, w.config.Pool, message.TryResult{
		Ticket: ticket, Number: s.grant.Number, RetryAfterMS: result.RetryAfterMS, Try: &result.Try, TryText: result.TryText,
	})
	return func() bool {
		err := wait()
		if err != nil && w.alive.Err() == nil {
			w.log.Error("a result was lost", "attestation", ticket.Attestation, "run", ticket.Ordinal, "error", err)
		}
		return err == nil
	}
}

// mayStart refuses a grant that may since have gone to another runner, as after this process was frozen.
func (w *Worker) mayStart(s *series) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return s.ctx.Err() == nil && !s.revoked && time.Since(s.confirmed) < message.TryLease &&
		!slices.Contains(w.halted, s.jobs[0].Attestation)
}

// release ends the lease.
func (w *Worker) release(s *series) {
	w.mu.Lock()
	delete(w.held, s.token)
	w.mu.Unlock()
	s.abandon()
}
