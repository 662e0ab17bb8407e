package schedule

import (
	"slices"
	"sort"
	"time"

	"suncly/internal/queue/message"
)

const (
	firstRetryWait   = 200 * time.Millisecond
	longestRetryWait = 10 * time.Second
	// longestRetryAfter is the longest wait that an agent can ask for and still be tried again.
	longestRetryAfter = 10 * time.Minute
)

type state int

const (
	// none is a run outside the counts: just begun, or settled.
	none state = iota
	// waiting needs a job.
	waiting
	// offered has a job in the stream.
	offered
	// calling has a grant. It holds one of the agent's places, unless others follow it in a series.
	calling
	// answered has finished calling; its result is on the way to the store.
	answered
	// exhausted has no try left and no answer, and is to be recorded as inconclusive.
	exhausted
	states
)

type run struct {
	of      *attestation
	ordinal int
	state   state
	// until is when a waiting run may be offered, when an offered one's job is looked for, or when a lease ends.
	until  time.Time
	offers int
	// tokens has one entry for each try; worker made the last.
	tokens []string
	worker string
	// position is that of the last try.
	position
}

func (r *run) ref() message.RunRef {
	return message.RunRef{Attestation: r.of.plan.ID, Ordinal: r.ordinal}
}

func (r *run) job() message.Job {
	index, _ := r.of.cases.Locate(r.ordinal)
	return message.Job{RunRef: r.ref(), Spec: r.of.specs[index], Format: r.of.format}
}

func (r *run) key() RunKey { return RunKey{Attestation: r.of.seq, Ordinal: r.ordinal} }

func (r *run) leased() bool { return r.state == calling || r.state == answered }

// leasedTo reports whether the token is that of the try under way.
func (r *run) leasedTo(token string) bool { return r.leased() && r.tokens[len(r.tokens)-1] == token }

// awaitedBy reports whether the worker has the run's live grant under this token, and may not have heard so.
func (r *run) awaitedBy(worker message.Worker, token string) bool {
	return r.state == calling && r.leasedTo(token) && r.worker == worker.ID
}

func (a *attestation) begin(ordinal int) *run {
	r := &run{of: a, ordinal: ordinal}
	a.open[ordinal], a.begun[ordinal] = r, true
	return r
}

// enter moves a run to a state and keeps every count in step.
func (r *run) enter(next state) {
	a := r.of
	switch r.state {
	case waiting:
		i := slices.Index(a.backlog, r)
		a.backlog = slices.Delete(a.backlog, i, i+1)
	case calling:
		r.countCall(-1)
	}
	a.inState[r.state]--
	r.state = next
	a.inState[next]++
	switch next {
	case waiting:
		place := sort.Search(len(a.backlog), func(i int) bool { return a.backlog[i].until.After(r.until) })
		a.backlog = slices.Insert(a.backlog, place, r)
	case calling:
		r.countCall(1)
	}
}

func (r *run) countCall(change int) {
	if r.followers > 0 {
		r.of.ahead += change
	} else {
		r.of.agent.calling += change
	}
}

func (r *run) waitUntil(when time.Time) {
	r.until = when
	r.enter(waiting)
}

func (s *Schedule) granted(r *run, token, worker string, at position) {
	r.enter(none)
	r.tokens, r.worker, r.position = append(r.tokens, token), worker, at
	s.tokens[poolToken{r.of.pool(), token}] = r
	r.enter(calling)
}

func (s *Schedule) settle(r *run) {
	r.enter(none)
	delete(r.of.open, r.ordinal)
	for _, token := range r.tokens {
		delete(s.tokens, poolToken{r.of.pool(), token})
	}
}

// learn applies what the store knows of a run's last try, and reports whether it knew anything.
func (s *Schedule) learn(r *run, last Try, now time.Time) bool {
	switch last.Outcome {
	case Unanswered:
		r.retry(now, last.RetryAt)
	case Withheld:
		s.withhold(r)
	default:
		return false
	}
	return true
}

func (s *Schedule) withhold(r *run) {
	r.of.withheld++
	s.settle(r)
}

// retry follows a try that got no answer. An agent that asks for a wait is left alone for that long by all its runs.
func (r *run) retry(now, notBefore time.Time) {
	a := r.of
	tooLong := notBefore.Sub(now) > longestRetryAfter
	if !tooLong {
		a.agent.pausedUntil = latest(a.agent.pausedUntil, notBefore)
	}
	if (tooLong || len(r.tokens) >= a.triesAllowed(r.ordinal)) && !a.halted(now) {
		r.enter(exhausted)
		return
	}
	r.waitUntil(now.Add(min(firstRetryWait<<(len(r.tokens)-1), longestRetryWait)))
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
