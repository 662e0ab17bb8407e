package fleet

import (
	"testing"

	"suncly/e2e/rig"
	"suncly/internal/base/fault"
	"suncly/internal/evidence"
)

func TestRepliesBeyondTheMemoryBudgetCostNoTryAndNoVerdict(t *testing.T) {
	t.Parallel()
	for name, polled := range map[string]bool{"answered at once": false, "polled": true} {
		t.Run(name, func(t *testing.T) { beyondTheBudget(t, polled) })
	}
}

func beyondTheBudget(t *testing.T, polled bool) {
	// Together the first replies are more than the runner's tries may hold.
	const runs, atOnce, bytes = 24, 20, 2 << 20
	f, neighbour, bulky := newFleet(t, rig.Options{}), newAgent(t, "honest", 0), rig.StartBulkyAgent(bytes, atOnce)
	defer bulky.Close()
	bulky.Polled.Store(polled)
	f.ready(f.Orchestrator("--memory", "64MiB"))
	f.ready(f.Judge(nil, "--memory", "128MiB"))
	runner := f.ready(f.Runner(rig.DefaultPool, nil, "--memory", "64MiB"))
	id := f.outcome(fault.ExitOK, approver, "submit", bulky.URL, "--sandbox", "--approve-as", "tester", "--retries", "0",
		"--latency-limit", "1h", "--runs", "24", "--concurrency", "20").Attestation.ID
	f.passes(f.submit(neighbour, 10, "--retries", "0"), neighbour, 10)

	outcome := f.wait(fault.ExitOK, id)
	f.audit(outcome, runs, bulky.Calls())
	delays, err := runner.Metric("suncly_jobs_delayed_total")
	must(t, err)
	if outcome.Total() != (evidence.Counts{Pass: runs}) || delays == 0 {
		t.Errorf("%+v, and %v jobs were delayed", outcome.Total(), delays)
	}
}
