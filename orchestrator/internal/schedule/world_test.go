package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"pgregory.net/rapid"

	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

// world models all that surrounds a schedule: the store, the streams, runners, judges and the orchestrator's loops.
type world struct {
	t    *rapid.T
	dice *rand.Rand
	now  time.Time

	schedule *Schedule
	terms    int
	records  []*record
	runners  []*simRunner
	jobs     map[string][]message.RunRef
	results  []message.Judged

	// lossy is the percentage of replies, jobs and reports that get lost.
	lossy      int
	judgesAway bool

	serial    int
	dedupIDs  map[string]bool
	lastStart map[string]start
	// begun and stored hold the tokens of the tries that reached the agent, and of those that left a result.
	begun, stored map[string]bool
	// leaders holds for each try of a series the token of the one before it.
	leaders map[string]string
	// grantLimits holds the agent's concurrency when each try was granted.
	grantLimits map[string]int
	wiped       bool
}

// record is an attestation in the model store.
type record struct {
	Stored
	verdicts map[int]evidence.Verdict
	tries    map[int][]Try
	withheld map[int]bool
	calls    int
	ended    bool
}

type simRunner struct {
	message.Worker
	asking   []message.Ticket
	held     []*simCall
	finished []message.Finished
	halted   []string
}

type simCall struct {
	call
	of           *record
	start, end   time.Time
	began, ended bool
}

func (w *world) chance(percent int) bool { return w.dice.IntN(100) < percent }

func (w *world) unique(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) record(id string) *record {
	return w.records[slices.IndexFunc(w.records, func(r *record) bool { return r.Plan.ID == id })]
}

func (w *world) open() []*record {
	return slices.DeleteFunc(slices.Clone(w.records), func(r *record) bool { return r.ended })
}

func (w *world) addRunner(pool string, slots int) {
	w.runners = append(w.runners, &simRunner{Worker: message.Worker{ID: w.unique("runner"), Pool: pool, Slots: slots}})
}

func (w *world) admit(r *record, inherited bool) {
	stored := r.Stored
	stored.Inherited, stored.OpenTries = inherited, map[int][]Try{}
	for ordinal, tries := range r.tries {
		if verdict, recorded := r.verdicts[ordinal]; recorded {
			stored.Runs = append(stored.Runs, evidence.Run{Ordinal: ordinal, Verdict: verdict})
		} else {
			stored.OpenTries[ordinal] = slices.Clone(tries)
		}
	}
	w.schedule.Add(stored, w.now, w.now.Add(message.TryLease))
}

// newTerm starts afresh from the store. The time of the next start is not stored, so the rate counts from here.
func (w *world) newTerm() {
	w.terms++
	w.schedule, w.lastStart = New(fmt.Sprint(w.terms)), map[string]start{}
	for _, r := range w.open() {
		w.admit(r, true)
	}
}

func (w *world) step(length time.Duration) {
	w.now = w.now.Add(length)
	for _, runner := range w.runners {
		w.work(runner)
		w.sync(runner)
	}
	w.judge()
	w.sweep()
	w.dispatch()
}

func (w *world) work(runner *simRunner) {
	for len(w.jobs[runner.Pool]) > 0 && len(runner.asking)+len(runner.held) < runner.Slots {
		runner.asking = append(runner.asking, message.Ticket{RunRef: w.jobs[runner.Pool][0], Token: w.unique("token")})
		w.jobs[runner.Pool] = w.jobs[runner.Pool][1:]
	}
	// A result is published a step after its try is reported, so that a runner can die in between.
	for _, c := range slices.Clone(runner.held) {
		var done message.Finished
		done.Token, done.Unstarted = message.SplitToken(c.Token)
		switch leader := w.leaders[c.Token]; {
		case !slices.Contains(runner.held, c), leader != "" && !w.stored[leader]:
		case c.ended:
			w.results, w.stored[c.Token] = append(w.results, w.outcome(c)), true
			runner.release(c.Token)
		case c.began && !w.now.Before(c.end):
			c.ended, done.Withheld = true, w.dice.IntN(400) == 0
			if done.Unstarted > 0 && !done.Withheld && w.chance(95) {
				continue
			} else if done.Unstarted == 0 && w.chance(70) {
				done.Next, done.Want = w.unique("token"), w.dice.IntN(8)
			}
			if runner.finish(done); done.Withheld {
				runner.release(c.Token)
			}
		case c.began || w.now.Before(c.start):
		case slices.Contains(runner.halted, c.Attestation):
			done.Lost, done.Unstarted = leader == "", done.Unstarted+1
			runner.finish(done)
		default:
			c.began, c.end = true, w.now
			w.checkCall(c)
			if w.chance(3) {
				c.end = w.now.Add(2 * message.TryLease)
			}
		}
	}
}

func (r *simRunner) finish(done message.Finished) {
	r.finished = append(r.finished, done)
	r.releaseLast(done.Token, done.Unstarted)
}

func (r *simRunner) releaseLast(series string, tries int) {
	for followers := range tries {
		r.release(message.SeriesToken(series, followers))
	}
}

func (r *simRunner) release(token string) {
	r.held = slices.DeleteFunc(r.held, func(c *simCall) bool { return c.Token == token })
}

func (w *world) outcome(c *simCall) message.Judged {
	result := message.Judged{RunRef: c.RunRef, Number: c.Number}
	switch {
	case w.chance(80):
		result.Verdict = []evidence.Verdict{evidence.Pass, evidence.Fail}[w.dice.IntN(2)]
	case w.chance(30):
		result.RetryAfterMS = []int64{500, 5000, time.Hour.Milliseconds()}[w.dice.IntN(3)]
	}
	return result
}

func (w *world) sync(runner *simRunner) {
	news := message.Sync{Worker: runner.Worker, Asks: runner.asking, Finished: runner.finished}
	for _, c := range runner.held {
		series, _ := message.SplitToken(c.Token)
		news.Held = append(news.Held, series)
	}
	var commit Commit
	reply := w.schedule.Sync(news, w.now, &commit)
	for _, try := range commit.Returned {
		w.remove(try, true)
	}
	for _, try := range commit.Dropped {
		w.remove(try, false)
	}
	for _, try := range commit.Withheld {
		r := w.records[try.Attestation]
		r.tries[try.Ordinal][try.Number-1].Outcome, r.withheld[try.Ordinal] = Withheld, true
	}
	for _, try := range commit.Granted {
		r := w.records[try.Attestation]
		w.checkGrant(r, try, runner)
		r.CostTotal++
		r.tries[try.Ordinal] = append(r.tries[try.Ordinal], try)
	}
	for _, series := range reply.Next {
		for i, calls := 1, callsOf(series); i < len(calls); i++ {
			w.leaders[calls[i].Token] = calls[i-1].Token
		}
	}
	if w.chance(w.lossy) {
		return
	}
	for _, token := range reply.Abandoned {
		runner.releaseLast(token, message.MaxSeries)
	}
	for i, grant := range reply.Grants {
		if grant.Number > 0 {
			w.checkRate(w.hold(runner, call{runner.asking[i], grant}))
		}
	}
	for _, series := range reply.Next {
		for _, granted := range callsOf(series) {
			w.hold(runner, granted)
		}
	}
	runner.asking, runner.finished, runner.halted = nil, nil, reply.Halted
}

func (w *world) remove(try Try, refund bool) {
	// Only a wiped stream can hide that a try has begun, and such a try stays charged.
	w.require(!w.begun[try.Token] || (w.wiped && !refund), "%v has begun, and is taken back", try)
	r := w.records[try.Attestation]
	if r.tries[try.Ordinal] = r.tries[try.Ordinal][:try.Number-1]; try.Number == 1 {
		delete(r.tries, try.Ordinal)
	}
	if refund {
		r.CostTotal--
	}
}

func (w *world) hold(runner *simRunner, granted call) *simCall {
	c := &simCall{call: granted, of: w.record(granted.Attestation)}
	c.start = w.now.Add(time.Duration(granted.DelayMS) * time.Millisecond)
	w.require(c.of.tries[c.Ordinal][c.Number-1].Token == c.Token, "%v has a grant that was not committed", c.RunRef)
	runner.held = append(runner.held, c)
	w.checkConcurrency(c.of.Plan.Agent.Name)
	return c
}

func (w *world) judge() {
	if w.judgesAway {
		return
	}
	for _, result := range w.results {
		r := w.record(result.Attestation)
		if _, recorded := r.verdicts[result.Ordinal]; recorded || r.ended {
			continue
		}
		if try := &r.tries[result.Ordinal][result.Number-1]; result.Verdict == "" {
			try.Outcome, try.RetryAt = Unanswered, w.now.Add(time.Duration(result.RetryAfterMS)*time.Millisecond)
		} else {
			r.verdicts[result.Ordinal] = result.Verdict
		}
		if !w.chance(w.lossy) {
			w.schedule.Judged(result, w.now)
		}
	}
	w.results = nil
}

func (w *world) waiting(run message.RunRef) bool {
	return slices.ContainsFunc(w.results, func(result message.Judged) bool { return result.RunRef == run })
}

// inOrder keeps the order of maps out of the simulation, so that a seed repeats as far as it can.
func inOrder(byPool map[string][]Overdue) []Overdue {
	return slices.SortedFunc(slices.Values(slices.Concat(slices.Collect(maps.Values(byPool))...)), func(a, b Overdue) int {
		return cmp.Or(b.followers-a.followers, cmp.Compare(a.Attestation, b.Attestation), cmp.Compare(a.Ordinal, b.Ordinal))
	})
}

func (w *world) sweep() {
	jobs, leases := w.schedule.Overdue(w.now)
	for _, run := range inOrder(jobs) {
		w.schedule.JobChecked(run, slices.Contains(w.jobs[w.record(run.Attestation).Plan.Settings.Pool], run.RunRef), w.now)
	}
	for _, run := range inOrder(leases) {
		switch r := w.record(run.Attestation); {
		case w.waiting(run.RunRef):
			w.schedule.ResultWaiting(run, w.now)
		case r.verdicts[run.Ordinal] != "":
			w.schedule.Judged(message.Judged{RunRef: run.RunRef, Verdict: r.verdicts[run.Ordinal]}, w.now)
		default:
			w.schedule.ResultMissing(run, r.tries[run.Ordinal][len(r.tries[run.Ordinal])-1], w.now)
		}
	}
	for id, ordinals := range w.schedule.Exhausted() {
		for _, ordinal := range ordinals {
			run := message.RunRef{Attestation: id, Ordinal: ordinal}
			w.checkExhausted(run)
			w.record(id).verdicts[ordinal] = evidence.Inconclusive
			w.schedule.Judged(message.Judged{RunRef: run, Verdict: evidence.Inconclusive}, w.now)
		}
	}
}

func (w *world) dispatch() {
	for _, ending := range w.schedule.Endings(w.now) {
		r := w.record(ending.ID)
		w.checkEnding(r, ending)
		r.ended = true
		delete(w.lastStart, r.Plan.Agent.Name)
	}
	pools := map[string]Pool{}
	for _, runner := range w.runners {
		pools[runner.Pool] = Pool{Slots: pools[runner.Pool].Slots + runner.Slots}
	}
	offers := w.schedule.Offers(w.now, pools)
	slices.SortFunc(offers, func(a, b Offer) int { return cmp.Compare(a.DedupID, b.DedupID) })
	for _, offer := range offers {
		w.require(!w.dedupIDs[offer.DedupID], "the dedup id %s is used again", offer.DedupID)
		w.dedupIDs[offer.DedupID] = true
		for range 2 {
			// A job may be lost, or delivered twice.
			if !w.chance(w.lossy) {
				w.jobs[offer.Pool] = append(w.jobs[offer.Pool], offer.RunRef)
			}
			if !w.chance(w.lossy) {
				break
			}
		}
	}
}
