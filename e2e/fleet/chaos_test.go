package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"suncly/e2e/rig"
	"suncly/internal/base/fault"
	"suncly/internal/evidence"
	"suncly/internal/testkit/pgtest"
)

// long adds every fault to every layout, pairs of faults, and a fresh seed.
var long = os.Getenv("SUNCLY_CHAOS") == "long"

const (
	chaosRuns    = 40
	chaosPlanned = chaosRuns * cases
	// pairsPerLayout is how many rounds of the long test strike twice.
	pairsPerLayout = 16
)

type layout struct {
	name          string
	broker        rig.Broker
	postgres      bool
	orchestrators int
	// short holds its share of the short test, in which each kind of fault strikes once.
	short []mishap
}

var layouts = []layout{
	{"embedded server, SQLite", rig.EmbeddedWithLogins, false, 1, []mishap{killOrchestrator, killRunner}},
	{"one server, SQLite", rig.Server, false, 1, []mishap{wipeJetStream, freezeRunner}},
	{"one server, Postgres, two orchestrators", rig.Server, true, 2, []mishap{restartPostgres, freezeOrchestrator, freezeJudge}},
	{"cluster, Postgres", rig.Cluster, true, 1, []mishap{loseNode, killJudge}},
}

// The seed fixes which faults strike whom, after how many calls and for how long. It cannot fix how the processes
// are scheduled.
func chaosSeed(t *testing.T) uint64 {
	fresh := "1"
	if long {
		fresh = fmt.Sprint(rand.Uint32())
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("SUNCLY_CHAOS_SEED"), fresh), 10, 64)
	must(t, err)
	t.Logf("SUNCLY_CHAOS_SEED=%d", seed)
	return seed
}

func TestChaos(t *testing.T) {
	t.Parallel()
	seed := chaosSeed(t)
	for i, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			t.Parallel()
			v := layout.start(t, rand.New(rand.NewPCG(seed, uint64(i))))
			for _, mishaps := range layout.rounds(v.random) {
				if v.round(mishaps); t.Failed() {
					return
				}
			}
		})
	}
}

func (l layout) rounds(random *rand.Rand) (rounds [][]mishap) {
	if !long {
		return slices.Collect(slices.Chunk(l.short, 1))
	}
	all := []mishap{killRunner, killJudge, killOrchestrator, freezeRunner, freezeJudge, freezeOrchestrator, wipeJetStream}
	if l.broker == rig.Cluster {
		all = append(all, loseNode)
	}
	if l.postgres {
		all = append(all, restartPostgres)
	}
	rounds = slices.Collect(slices.Chunk(all, 1))
	for range pairsPerLayout {
		order := random.Perm(len(all))
		rounds = append(rounds, []mishap{all[order[0]], all[order[1]]})
	}
	random.Shuffle(len(rounds), func(i, j int) { rounds[i], rounds[j] = rounds[j], rounds[i] })
	return rounds
}

func (l layout) start(t *testing.T, random *rand.Rand) *victims {
	v, options := &victims{random: random}, rig.Options{Broker: l.broker}
	if l.postgres {
		var err error
		v.postgres = pgtest.Start(t)
		options.DatabaseURL, err = v.postgres.NewDatabase()
		must(t, err)
	}
	v.fleet = newFleet(t, options)
	for range l.orchestrators {
		v.orchestrators = append(v.orchestrators, v.ready(v.Orchestrator()))
	}
	for range 2 {
		v.judges, v.runners = append(v.judges, v.ready(v.Judge(nil))), append(v.runners, v.ready(v.Runner(rig.DefaultPool, nil)))
	}
	return v
}

// trial is one agent of a round, with what its attestation must come to beyond the audit.
type trial struct {
	mock     string
	settings rig.Entry
	holds    func(evidence.Status, evidence.Counts) bool
}

// A fault may cost a try, but never turns into a failed run, and with tries to spare it leaves no gap.
var trials = []trial{
	{"honest", rig.Entry{Retries: new(5)}, func(status evidence.Status, runs evidence.Counts) bool {
		return status == evidence.Completed && runs.Pass == chaosPlanned
	}},
	{"lying", rig.Entry{Retries: new(5)}, func(status evidence.Status, runs evidence.Counts) bool {
		return status == evidence.Completed && runs.Fail == chaosPlanned
	}},
	{"honest", rig.Entry{Retries: new(0)}, func(status evidence.Status, runs evidence.Counts) bool {
		return status == evidence.Completed && runs.Pass+runs.Inconclusive == chaosPlanned
	}},
	{"honest", rig.Entry{Retries: new(5), Budget: chaosPlanned - 2}, func(status evidence.Status, runs evidence.Counts) bool {
		return status == evidence.Failed && runs.Fail == 0 && runs.NotExecuted+runs.NotRecorded >= 2
	}},
}

// submitTrials starts agents that hold their last calls, so that on any machine a fault finds work unfinished.
func (v *victims) submitTrials() (agents []*agent, waiting *rig.Process) {
	var entries []rig.Entry
	for _, trial := range trials {
		a := newAgent(v.t, trial.mock, time.Millisecond+v.upTo(40*time.Millisecond)).holdAfter(chaosPlanned - 10)
		trial.settings.CardURL = a.cardURL()
		// A later agent may get the same port, and must not pass for this one.
		trial.settings.Agent = fmt.Sprintf("%s-%x", trial.mock, v.random.Uint64())
		agents, entries = append(agents, a), append(entries, trial.settings)
	}
	file := filepath.Join(v.Dir, "fleet.json")
	must(v.t, rig.WriteFleetFile(file, rig.Entry{Sandbox: true, ApproveAs: "tester", Runs: chaosRuns, LatencyLimit: "1h"}, entries))
	return agents, v.start(approver, "submit", "--fleet", file, "--wait", "--json", "--reports-dir", v.reportsDir())
}

func (v *victims) round(mishaps []mishap) {
	agents, waiting := v.submitTrials()
	for _, a := range agents {
		a.awaitCalls(1)
	}
	calls, whileClosing, delay := 1+v.random.IntN(chaosPlanned-10), long && v.random.IntN(4) == 0, v.upTo(50*time.Millisecond)
	if whileClosing {
		calls = chaosPlanned
		agents[0].release()
	}
	agents[0].awaitCalls(calls)
	time.Sleep(delay)

	began := time.Now()
	var names []string
	var repairs []repair
	for _, mishap := range mishaps {
		lasts, mend := mishap.strike(v)
		names, repairs = append(names, mishap.name), append(repairs, repair{lasts, mend})
	}
	v.t.Logf("after %d calls: %q", calls, names)
	v.mend(append(repairs, v.releaseOf(agents, repairs)), began, waiting)
	_, err := waiting.WaitAtMost(rig.HangTimeout)
	must(v.t, err)
	v.t.Logf("all had ended %s later", time.Since(began).Round(100*time.Millisecond))
	v.judgeTrials(decode[rig.Outcomes](v.t, waiting), agents)
	v.awaitHealth()
}

func (v *victims) awaitHealth() {
	if v.Broker == rig.Cluster {
		for _, node := range v.Nodes {
			must(v.t, node.AwaitCaughtUp())
		}
	}
	for _, role := range slices.Concat(v.orchestrators, v.judges, v.runners) {
		must(v.t, role.AwaitReady())
	}
	must(v.t, rig.Until(func() error {
		if !v.leader().Leads() {
			return errors.New("no orchestrator leads")
		}
		return nil
	}))
}

type repair struct {
	after time.Duration
	mend  func() error
}

// releaseOf lets the last calls through at once, or only after the repairs, so that what wakes finds the work still open.
func (v *victims) releaseOf(agents []*agent, repairs []repair) repair {
	release := repair{mend: func() error {
		for _, a := range agents {
			a.release()
		}
		return nil
	}}
	if late := !long || v.random.IntN(2) == 0; late {
		for _, other := range repairs {
			if other.after != untilTheEnd {
				release.after = max(release.after, other.after+time.Second/2)
			}
		}
	}
	return release
}

// mend makes each repair when it is due, or when the work is done.
func (v *victims) mend(repairs []repair, struck time.Time, waiting *rig.Process) {
	slices.SortFunc(repairs, func(a, b repair) int { return cmp.Compare(a.after, b.after) })
	for _, repair := range repairs {
		select {
		case <-time.After(time.Until(struck.Add(repair.after))):
		case <-waiting.Done():
		}
		if repair.after == untilTheEnd && waiting.Running() {
			v.t.Error("the work did not end while the fault lasted")
		}
		must(v.t, repair.mend())
	}
}

func (v *victims) judgeTrials(outcomes rig.Outcomes, agents []*agent) {
	if len(outcomes.Attestations) != len(trials) {
		v.t.Fatalf("%d of %d attestations came back", len(outcomes.Attestations), len(trials))
	}
	for i, outcome := range outcomes.Attestations {
		v.audit(outcome, chaosPlanned, agents[i].calls())
		if about := outcome.Attestation; !trials[i].holds(about.Status, outcome.Total()) {
			v.t.Errorf("trial %d ended %s (%s) with %+v at a cost of %d", i, about.Status, about.Reason, outcome.Total(), about.CostTotal)
		}
	}
}

func TestChaosADeadRunnersWorkDoesNotWaitForItsTimeout(t *testing.T) {
	t.Parallel()
	f, a := newFleet(t, rig.Options{}), newAgent(t, "honest", 0).holdAfter(0)
	doomed := f.roles(1).Runners[0]
	id := f.submit(a, 1, "--timeout", "1h")
	a.awaitCalls(cases)
	f.ready(f.Runner(rig.DefaultPool, nil))
	doomed.Kill()
	died := time.Now()
	a.awaitCalls(2 * cases)
	t.Logf("all of the dead runner's work had resumed after %s", time.Since(died).Round(100*time.Millisecond))
	a.release()
	outcome := f.wait(fault.ExitOK, id)
	f.audit(outcome, cases, a.calls())
	if outcome.Total().Pass != cases || outcome.Attestation.CostTotal != 2*cases {
		t.Errorf("counts %+v at a cost of %d", outcome.Total(), outcome.Attestation.CostTotal)
	}
}

func TestChaosAKilledRunnerSpoilsOnlyItsCallsUnderWay(t *testing.T) {
	t.Parallel()
	const runs, concurrency, answered = 100, 3, 200
	f, a := newFleet(t, rig.Options{}), newAgent(t, "honest", 0).holdAfter(answered)
	doomed := f.roles(1).Runners[0]
	id := f.submit(a, runs, "--retries", "0", "--concurrency", strconv.Itoa(concurrency))
	a.awaitCalls(answered + concurrency)
	doomed.Kill()
	a.release()
	f.ready(f.Runner(rig.DefaultPool, nil))
	f.ready(f.Runner(rig.DefaultPool, nil))
	outcome, planned := f.wait(fault.ExitOK, id), runs*cases
	f.audit(outcome, planned, a.calls())
	want := evidence.Counts{Pass: planned - concurrency, Inconclusive: concurrency}
	if outcome.Total() != want || a.calls() != planned || a.mock.MaxInFlight() > concurrency {
		t.Errorf("%+v after %d calls, up to %d at once", outcome.Total(), a.calls(), a.mock.MaxInFlight())
	}
}
