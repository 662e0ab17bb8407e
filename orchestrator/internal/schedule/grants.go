package schedule

import (
	"slices"
	"time"

	"suncly/internal/queue/message"
)

// longestDelay is the longest that a grant makes its runner wait; a later start is refused and offered again.
const longestDelay = 2 * time.Second

// Commit is what must be in the store before a runner hears its reply.
type Commit struct {
	Granted, Withheld []Try
	// Returned tries were handed back unstarted, and are refunded. Dropped ones stay charged: that they never started
	// is only inferred. Both are removed before the others are applied.
	Returned, Dropped []Try
}

// Empty reports whether there is nothing to commit.
func (c Commit) Empty() bool {
	return len(c.Granted)+len(c.Withheld)+len(c.Returned)+len(c.Dropped) == 0
}

// Sync applies a runner's news and answers its asks. If the commit fails, the schedule must be thrown away.
func (s *Schedule) Sync(news message.Sync, now time.Time, commit *Commit) message.SyncReply {
	pool := news.Worker.Pool
	commit.Dropped, s.dropped = append(commit.Dropped, s.dropped...), nil
	var reply message.SyncReply
	room := message.SeriesBytes
	for _, finished := range news.Finished {
		freed := s.finishSeries(pool, finished, now, commit)
		if finished.Next == "" {
			continue
		}
		if runs := s.grantNext(news.Worker, finished, freed, room, now, commit); len(runs) > 0 {
			reply.Next = append(reply.Next, seriesOf(finished.Next, runs))
			for _, r := range runs {
				room -= r.of.jobBytes(r.ordinal)
			}
		}
	}
	for _, token := range news.Held {
		switch r := s.tokens[poolToken{pool, token}]; {
		case r == nil:
			reply.Abandoned = append(reply.Abandoned, token)
		case !r.leasedTo(token):
			// A try that was given up for lost may still bring the answer that counts.
			reply.Revoked = append(reply.Revoked, token)
		default:
			s.renew(r, now)
		}
	}
	for _, ask := range news.Asks {
		reply.Grants = append(reply.Grants, s.grant(news.Worker, ask, now, commit))
	}
	reply.Halted = s.tellHalted(news.Worker, now)
	return reply
}

// finish ends a try's call.
func (s *Schedule) finish(pool string, finished message.Finished, now time.Time, commit *Commit) {
	switch r := s.tokens[poolToken{pool, finished.Token}]; {
	case r == nil:
	case finished.Withheld:
		number := slices.Index(r.tokens, finished.Token) + 1
		commit.Withheld = append(commit.Withheld, Try{RunKey: r.key(), Number: number})
		s.withhold(r)
	case !r.leasedTo(finished.Token):
	case finished.Lost:
		r.retry(now, now)
	case r.state == calling:
		r.enter(answered)
		r.until = now.Add(message.TryLease)
	}
}

func (s *Schedule) grant(worker message.Worker, ask message.Ticket, now time.Time, commit *Commit) message.Grant {
	r := s.find(ask.RunRef)
	if r == nil || r.of.pool() != worker.Pool {
		return message.Grant{}
	}
	a, g := r.of, r.of.agent
	concurrency, interval := g.limits()
	start := latest(now, latest(g.nextStart, g.pausedUntil))
	switch {
	case r.awaitedBy(worker, ask.Token):
		// The reply to an earlier ask with this token was lost: answer the same again, at no cost.
		r.until = now.Add(message.TryLease)
	case r.state != offered || s.tokens[poolToken{worker.Pool, ask.Token}] != nil:
		return message.Grant{}
	case a.halted(now) || a.cost >= a.plan.Settings.Budget || g.calling >= concurrency || start.Sub(now) > longestDelay:
		r.waitUntil(latest(now, start.Add(-offerLead)))
		return message.Grant{}
	default:
		s.charge(r, ask.Token, position{}, worker, now, commit)
	}
	g.nextStart = start.Add(interval)
	delay := (start.Sub(now) + time.Millisecond - 1).Milliseconds()
	return message.Grant{Number: len(r.tokens), DelayMS: delay, Concurrency: message.MaxSlots}
}

// charge begins a try at the cost of its attestation's budget.
func (s *Schedule) charge(r *run, token string, at position, worker message.Worker, now time.Time, commit *Commit) {
	r.of.cost++
	s.granted(r, token, worker.ID, at)
	r.until = now.Add(message.TryLease)
	try := Try{RunKey: r.key(), Number: len(r.tokens), Token: token, Worker: worker.ID}
	commit.Granted = append(commit.Granted, try)
}

// Judged applies what a judge has committed.
func (s *Schedule) Judged(judged message.Judged, now time.Time) {
	switch r := s.find(judged.RunRef); {
	case r == nil:
	case judged.Verdict != "":
		r.of.counts.Add(judged.Verdict, 1)
		s.settle(r)
	case r.leased() && judged.Number == len(r.tokens):
		r.retry(now, now.Add(time.Duration(judged.RetryAfterMS)*time.Millisecond))
	}
}
