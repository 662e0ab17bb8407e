package schedule

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

var poolNames = []string{"a", "b"}

func TestEveryPromiseHoldsThroughFaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{
			t: t, dice: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "dice"), 0)), now: epoch,
			jobs: map[string][]message.RunRef{}, dedupIDs: map[string]bool{},
			begun: map[string]bool{}, stored: map[string]bool{}, leaders: map[string]string{},
			grantLimits: map[string]int{},
		}
		w.newTerm()
		w.addRunner("a", 64)
		w.submit(t)
		t.Repeat(map[string]func(*rapid.T){
			"": func(*rapid.T) {
				length := []time.Duration{5 * time.Millisecond, 100 * time.Millisecond, time.Second}[w.dice.IntN(3)]
				for range w.dice.IntN(25) {
					w.step(length)
				}
			},
			"submit": w.submit,
			"add a runner": func(t *rapid.T) {
				w.addRunner(pick(t, "pool", poolNames...), pick(t, "slots", 1, 3, 64))
			},
			"kill a runner": func(*rapid.T) {
				if len(w.runners) > 0 {
					i := w.dice.IntN(len(w.runners))
					w.runners = slices.Delete(w.runners, i, i+1)
				}
			},
			"cancel": func(*rapid.T) {
				if r := w.records[w.dice.IntN(len(w.records))]; w.chance(30) {
					r.CancelRequested = true
					w.schedule.Cancel(r.Plan.ID, w.now)
				}
			},
			"lose messages":  func(t *rapid.T) { w.lossy = pick(t, "percent", 0, 10, 40) },
			"toggle judges":  func(*rapid.T) { w.judgesAway = !w.judgesAway },
			"wipe the queue": func(*rapid.T) { w.jobs, w.results, w.wiped = map[string][]message.RunRef{}, nil, true },
			"change leader":  func(*rapid.T) { w.newTerm() },
		})
		w.heal()
	})
}

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func (w *world) submit(t *rapid.T) {
	runs := pick(t, "runs", 1, 4, 20, 80)
	stored := planned(w.unique("attestation"), settings{
		Runs: runs, Retries: pick(t, "retries", 0, 1, 3), Budget: pick(t, "budget", 0, 3*runs, runs, runs/2+1), Pool: pick(t, "pool", poolNames...),
		Concurrency: pick(t, "concurrency", 1, 2, 8), Rate: pick(t, "rate", 0, 0, 0, 0.7, 30),
	})
	stored.Seq, stored.Plan.Agent.Name = int64(len(w.records)), pick(t, "agent", "orders", "billing")
	stored.Plan.Deadline = w.now.Add(pick(t, "deadline", 24*time.Hour, 24*time.Hour, 20*time.Second))
	stored.Cases = append(stored.Cases, evidence.Case{ID: "other", TestCase: contract.TestCase{Kind: pick(t, "kind", contract.KindSkill, contract.KindFailure)}})
	r := &record{Stored: stored, verdicts: map[int]evidence.Verdict{}, tries: map[int][]Try{}, withheld: map[int]bool{}}
	w.records = append(w.records, r)
	w.admit(r, false)
}

// heal ends the faults. Every attestation must then end, long before a distant deadline would end it.
func (w *world) heal() {
	w.lossy, w.judgesAway = 0, false
	for _, pool := range poolNames {
		w.addRunner(pool, 16)
	}
	for began := w.now; len(w.open()) > 0; w.step(500 * time.Millisecond) {
		w.require(w.now.Sub(began) < 2*time.Hour, "%s never ends", w.open()[0].Plan.ID)
	}
	w.require(w.schedule.Idle() && len(w.schedule.agents)+len(w.schedule.tokens) == 0, "the schedule still holds something")
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.t.Fatalf("after %s: "+format, append([]any{w.now.Sub(epoch)}, args...)...)
	}
}

func (r *record) allowance(ordinal int) int {
	if r.Cases[ordinal%len(r.Cases)].TestCase.Kind == contract.KindFailure {
		return 1
	}
	return 1 + r.Plan.Settings.Retries
}

// underWay reports whether a live runner or the stream has a try of the run that may yet be its answer.
func (w *world) underWay(run message.RunRef) bool {
	return w.waiting(run) || slices.ContainsFunc(w.runners, func(runner *simRunner) bool {
		return slices.ContainsFunc(runner.held, func(c *simCall) bool { return c.RunRef == run })
	})
}

func (w *world) checkGrant(r *record, try Try, to *simRunner) {
	run := message.RunRef{Attestation: r.Plan.ID, Ordinal: try.Ordinal}
	w.require(r.CostTotal < r.Plan.Settings.Budget, "%v overspends the budget", run)
	w.require(try.Number == len(r.tries[try.Ordinal])+1 && try.Number <= r.allowance(try.Ordinal), "%v gets try %d", run, try.Number)
	w.require(r.verdicts[try.Ordinal] == "" && !r.withheld[try.Ordinal], "%v is settled, and tried again", run)
	w.require(!w.underWay(run), "%v is tried again while its answer is on the way", run)
	w.require(!r.ended && !r.CancelRequested && w.now.Before(r.Plan.Deadline), "%v is tried after its attestation stopped", run)
	w.require(to.Pool == r.Plan.Settings.Pool, "%v is granted to another pool", run)
	if !slices.ContainsFunc(to.asking, func(ask message.Ticket) bool { return ask.Token == try.Token }) {
		_, interval := w.limits(r.Plan.Agent.Name)
		w.require(interval == 0, "%v is in a series, though its agent has a rate", run)
	}
	w.grantLimits[try.Token], _ = w.limits(r.Plan.Agent.Name)
	if try.Number > 1 {
		w.checkSpent(r.tries[try.Ordinal][try.Number-2])
		w.require(!w.now.Add(longestDelay).Before(r.tries[try.Ordinal][try.Number-2].RetryAt), "%v is tried before its Retry-After", run)
	}
}

func (w *world) checkExhausted(run message.RunRef) {
	r := w.record(run.Attestation)
	tries := r.tries[run.Ordinal]
	w.checkSpent(tries[len(tries)-1])
	w.require(r.verdicts[run.Ordinal] == "" && !w.underWay(run), "%v is given up although it has an answer", run)
	w.require(len(tries) == r.allowance(run.Ordinal) || tries[len(tries)-1].RetryAt.Sub(w.now) > longestRetryAfter, "%v is given up with tries left", run)
}

// checkSpent holds a try that counts against its run to be one that could have begun. A new leader may count one more,
// if the last could not commit what it dropped.
func (w *world) checkSpent(try Try) {
	leader := w.leaders[try.Token]
	w.require(leader == "" || w.stored[leader] || w.terms > 1, "%v is spent, and cannot have begun", try)
}

func (w *world) checkCall(c *simCall) {
	w.begun[c.Token] = true
	c.of.calls++
	w.require(c.of.calls <= c.of.CostTotal, "%v is a call that is not charged", c.RunRef)
}

// start is when a try was told to begin, and how long the agent was then to be left alone.
type start struct {
	at       time.Time
	interval time.Duration
}

// limits returns the agent's concurrency and time between starts, by the model.
func (w *world) limits(agent string) (concurrency int, interval time.Duration) {
	concurrency = math.MaxInt
	for _, r := range w.open() {
		if with := r.Plan.Settings; r.Plan.Agent.Name == agent {
			if concurrency = min(concurrency, with.Concurrency); with.Rate > 0 {
				interval = max(interval, time.Duration(float64(time.Second)/with.Rate))
			}
		}
	}
	return concurrency, interval
}

func (w *world) checkRate(c *simCall) {
	agent, this := c.of.Plan.Agent.Name, start{at: c.start}
	_, this.interval = w.limits(agent)
	// Delays are rounded up to a millisecond.
	last := w.lastStart[agent]
	w.require(this.at.Sub(last.at) >= last.interval-time.Millisecond,
		"%s is called %s after the last time, not %s", agent, this.at.Sub(last.at), last.interval)
	w.lastStart[agent] = this
}

// checkConcurrency counts series, begun or not, since a crash spoils a try of each. It leaves out the tries of ended
// attestations, which their runners are about to abandon.
func (w *world) checkConcurrency(agent string) {
	calls, limit := 0, 0
	for _, runner := range w.runners {
		for _, c := range runner.held {
			_, followers := message.SplitToken(c.Token)
			if c.of.Plan.Agent.Name == agent && followers == 0 && !c.ended && !c.of.ended {
				calls, limit = calls+1, max(limit, w.grantLimits[c.Token])
			}
		}
	}
	w.require(calls <= limit, "%s has %d calls at once, and allows %d", agent, calls, limit)
}

func (w *world) checkEnding(r *record, ending Ending) {
	answerWaits := false
	for ordinal := range r.tries {
		answerWaits = answerWaits || (r.verdicts[ordinal] == "" && w.underWay(message.RunRef{Attestation: r.Plan.ID, Ordinal: ordinal}))
	}
	starved := r.CostTotal == r.Plan.Settings.Budget && len(r.verdicts) < r.Planned && !answerWaits
	w.require(map[evidence.Status]bool{
		evidence.Completed: len(r.verdicts) == r.Planned && len(r.withheld) == 0,
		evidence.Cancelled: r.CancelRequested,
		evidence.Failed:    !w.now.Before(r.Plan.Deadline) || starved || (len(r.withheld) > 0 && len(r.verdicts)+len(r.withheld) == r.Planned),
	}[ending.Status], "%v, with %d of %d runs recorded at a cost of %d", ending, len(r.verdicts), r.Planned, r.CostTotal)
}
