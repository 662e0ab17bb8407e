package schedule

import (
	"slices"
	"time"

	"suncly/internal/queue/message"
)

// maxAhead bounds an attestation's tries that are granted and wait for their turn in a series.
const maxAhead = 2048

// position is where a try stands in its series. A try on its own has the zero value.
type position struct {
	// followers start after it, and at most leaders before it.
	leaders, followers int
	// blocked says that the try before it left no result, without which this one cannot have started.
	blocked bool
}

// inheritedPosition reads a token that an earlier schedule granted.
func inheritedPosition(token string) position {
	_, followers := message.SplitToken(token)
	return position{leaders: message.MaxSeries - 1 - followers, followers: followers}
}

func (a *attestation) jobBytes(ordinal int) int {
	index, _ := a.cases.Locate(ordinal)
	return len(a.specs[index]) + message.JobOverhead
}

func seriesOf(token string, runs []*run) message.Series {
	series := message.Series{Token: token, Number: len(runs[0].tokens), Jobs: make([]message.Job, len(runs))}
	for i, r := range runs {
		series.Jobs[i] = r.job()
	}
	return series
}

// calling returns the run of a series' try, unless that try has ended.
func (s *Schedule) calling(pool, series string, followers int) *run {
	token := message.SeriesToken(series, followers)
	if r := s.tokens[poolToken{pool, token}]; r != nil && r.state == calling && r.leasedTo(token) {
		return r
	}
	return nil
}

// series returns, in order, a leased try and those before it that have not ended.
func (s *Schedule) series(last *run) []*run {
	var runs []*run
	for followers := last.leaders; followers > 0; followers-- {
		if r := s.calling(last.of.pool(), last.tokens[len(last.tokens)-1], followers); r != nil {
			runs = append(runs, r)
		}
	}
	return append(runs, last)
}

// renew extends the lease of a try, and of its series.
func (s *Schedule) renew(last *run, now time.Time) []*run {
	runs := s.series(last)
	for _, r := range runs {
		r.until, r.blocked = now.Add(message.TryLease), false
	}
	return runs
}

// finishSeries ends every try under the token. It returns their attestation if the last brought a result, and so has
// just freed one of the agent's places.
func (s *Schedule) finishSeries(pool string, finished message.Finished, now time.Time, commit *Commit) *attestation {
	last := s.calling(pool, finished.Token, 0)
	if last != nil {
		for _, r := range s.series(last) {
			switch {
			case r.followers > finished.Unstarted:
				s.finish(pool, message.Finished{Token: r.tokens[len(r.tokens)-1]}, now, commit)
			case r.followers < finished.Unstarted && !commit.grants(r):
				commit.Returned = append(commit.Returned, s.withdraw(r, now))
				r.of.cost--
			}
		}
	}
	finished.Token = message.SeriesToken(finished.Token, finished.Unstarted)
	if s.finish(pool, finished, now, commit); last == nil || last.state != answered {
		return nil
	}
	return last.of
}

// grants reports whether the run's try is in this very commit, and so is not yet there to be removed.
func (c Commit) grants(r *run) bool {
	return slices.ContainsFunc(c.Granted, func(try Try) bool { return try.RunKey == r.key() })
}

// withdraw takes back a try that never started, so that it uses up no retry.
func (s *Schedule) withdraw(r *run, now time.Time) Try {
	try := Try{RunKey: r.key(), Number: len(r.tokens), Token: r.tokens[len(r.tokens)-1]}
	r.waitUntil(now)
	delete(s.tokens, poolToken{r.of.pool(), try.Token})
	r.tokens = r.tokens[:try.Number-1]
	return try
}

// blockFollower notes that a try, of which its runner said nothing, left no result.
func (s *Schedule) blockFollower(r *run) {
	if r.state != calling || r.followers == 0 {
		return
	}
	series, _ := message.SplitToken(r.tokens[len(r.tokens)-1])
	if follower := s.calling(r.of.pool(), series, r.followers-1); follower != nil {
		follower.blocked = true
	}
}

// grantNext gives a freed place straight back to its runner, which saves a job's way through the stream. A rate, and
// turns among an agent's attestations, are left to Offers.
func (s *Schedule) grantNext(
	worker message.Worker, ask message.Finished, freed *attestation, room int, now time.Time, commit *Commit,
) []*run {
	if last := s.tokens[poolToken{worker.Pool, ask.Next}]; last != nil {
		if !last.awaitedBy(worker, ask.Next) {
			return nil
		}
		// The reply was lost: answer the same again, at no cost.
		return s.renew(last, now)
	}
	if freed == nil || !freed.smallSpecs || room < message.SeriesSpecBytes+message.JobOverhead {
		return nil
	}
	g := freed.agent
	concurrency, interval := g.limits()
	full := g.calling+freed.inState[offered] >= concurrency
	if full || interval > 0 || len(g.attestations) > 1 || now.Before(g.pausedUntil) {
		return nil
	}
	runs := freed.takeSeries(ask.Want, room, now)
	for i, r := range runs {
		at := position{leaders: i, followers: len(runs) - 1 - i}
		s.charge(r, message.SeriesToken(ask.Next, at.followers), at, worker, now, commit)
	}
	return runs
}

// takeSeries picks up to so many runs for one place. A retry or a failure probe goes alone.
func (a *attestation) takeSeries(want, room int, now time.Time) []*run {
	first := a.take(now)
	if first == nil {
		return nil
	}
	runs := []*run{first}
	if len(first.tokens) > 0 || a.isFailureProbe(first.ordinal) {
		return runs
	}
	room -= a.jobBytes(first.ordinal)
	for most := min(want, a.longestSeries()); len(runs) < most && a.hasNew() && !a.isFailureProbe(a.next); {
		if room -= a.jobBytes(a.next); room < 0 {
			break
		}
		runs = append(runs, a.begin(a.next))
	}
	return runs
}

// longestSeries keeps the tries that are granted ahead to half of what the budget can spare, since a crash leaves them
// charged. Each place has an equal part of maxAhead, and series shorten toward the end, so that all finish together.
func (a *attestation) longestSeries() int {
	untried := a.unsettled() - a.inState[calling] - a.inState[answered] - a.inState[exhausted]
	spare := a.plan.Settings.Budget - a.cost - untried
	return min(message.MaxSeries, 1+spare/2-a.ahead, min(maxAhead, untried/2)/a.plan.Settings.Concurrency)
}
