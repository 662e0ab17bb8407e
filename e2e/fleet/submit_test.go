package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"suncly/e2e/rig"
	"suncly/internal/base/fault"
	"suncly/internal/evidence"
)

func (f fleet) awaitReason(id, reason string) {
	f.t.Helper()
	must(f.t, rig.Until(func() error {
		if shown := f.run(fault.ExitOK, approver, "status", id).Stdout(); !strings.Contains(shown, reason) {
			return fmt.Errorf("status does not say %q:\n%s", reason, shown)
		}
		return nil
	}))
}

func TestWorkWaitsForWorkersAndSaysWhy(t *testing.T) {
	t.Parallel()
	f, a := newFleet(t, rig.Options{}), newAgent(t, "honest", 0)
	f.ready(f.Orchestrator())
	id := strings.TrimSpace(f.run(fault.ExitOK, approver, submission(a, 2)...).Stdout())
	f.awaitReason(id[:8], "no runner is up for pool default")
	if status := f.status(id); status.Attestation.CostTotal != 0 || a.calls() != 0 {
		t.Errorf("with no runner: %+v after %d calls", status.Attestation, a.calls())
	}
	f.ready(f.Runner(rig.DefaultPool, nil))
	f.awaitReason(id, "no judge is up")
	f.ready(f.Judge(nil))
	f.passes(id, a, 2)
}

func TestALargeReportArrivesWithOnlyNATSAccess(t *testing.T) {
	t.Parallel()
	f, a := newFleet(t, rig.Options{Broker: rig.Server}), newAgent(t, "honest", 0)
	var padding strings.Builder
	for i := 0; padding.Len() < 3<<20; i++ {
		fmt.Fprintf(&padding, "item %d, ", i)
	}
	a.locked(func() { a.padding = padding.String() })
	f.roles(1)
	outcome := f.passes(f.submit(a, 1), a, 1)
	transcript, err := os.ReadFile(filepath.Join(outcome.ReportDir, "transcripts", outcome.Results[0].TestCaseID+"-1.json"))
	must(t, err)
	if !strings.Contains(string(transcript), padding.String()) {
		t.Errorf("the transcript of %d bytes lacks the reply of %d", len(transcript), padding.Len())
	}
	key, err := f.Local("keys", "show")
	must(t, err)
	f.run(fault.ExitOK, approver, "verify", outcome.ReportDir, "--public-key", strings.TrimSpace(key))
}

func TestARepeatedRequestStartsOneAttestation(t *testing.T) {
	t.Parallel()
	f, a := newFleet(t, rig.Options{}), newAgent(t, "honest", 0)
	f.roles(1)
	var requests []*rig.Process
	for range 4 {
		requests = append(requests, f.start(approver, submission(a, 2, "--request-id", "build-17")...))
	}
	id := strings.TrimSpace(ended(t, fault.ExitOK, requests[0]).Stdout())
	for _, request := range requests[1:] {
		if other := strings.TrimSpace(ended(t, fault.ExitOK, request).Stdout()); other != id {
			t.Errorf("simultaneous requests started %s and %s", id, other)
		}
	}
	f.passes(id, a, 2)
	if again := f.submit(a, 2, "--request-id", "build-17"); again != id || a.calls() != 2*cases {
		t.Errorf("after the end, the request gave %s for %s, with %d calls in all", again, id, a.calls())
	}
	if f.submit(a, 2, "--request-id", "build-18") == id {
		t.Error("another request id started nothing")
	}
}

func TestAnInterruptEndsTheWaitAndNotTheWork(t *testing.T) {
	t.Parallel()
	const runs = 2
	f, a := newFleet(t, rig.Options{}), newAgent(t, "honest", 0).holdAfter(0)
	f.roles(1)
	waiting := f.start(approver, submission(a, runs, "--wait", "--request-id", "once")...)
	a.awaitCalls(1)
	_, err := waiting.AwaitOutput(regexp.MustCompile(`Attestation \S+`))
	must(t, err)
	must(t, waiting.Signal(syscall.SIGINT))
	ended(t, fault.ExitCancelled, waiting)
	id := f.submit(a, runs, "--request-id", "once")
	if status := f.status(id); status.Attestation.Status != evidence.Running || status.Waiting != "" {
		t.Errorf("after the wait was interrupted: %s, %q", status.Attestation.Status, status.Waiting)
	}
	a.release()
	f.passes(id, a, runs)
}

// The held calls belong to series, whose later tries are granted already.
func TestNoTryStartsOnceCancelHasReturned(t *testing.T) {
	t.Parallel()
	const runs, answered, concurrency = 100, 6, 2
	f, a := newFleet(t, rig.Options{}), newAgent(t, "honest", 0).holdAfter(answered)
	f.roles(1)
	id := f.submit(a, runs, "--concurrency", fmt.Sprint(concurrency))
	a.awaitCalls(answered + concurrency)
	f.run(fault.ExitOK, approver, "cancel", id)
	a.release()
	outcome := f.wait(fault.ExitCancelled, id)
	f.audit(outcome, runs*cases, a.calls())
	if outcome.Decision != nil || a.calls() != answered+concurrency || outcome.Total().NotExecuted != runs*cases-a.calls() {
		t.Errorf("after %d calls: decision %v, counts %+v", a.calls(), outcome.Decision, outcome.Total())
	}
}

func TestOneBadAgentDoesNotStopAFleetFile(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Options{})
	good, lying, changing := newAgent(t, "honest", 0), newAgent(t, "lying", 0), newAgent(t, "card-changer", 0)
	f.roles(2)
	header := "suncly_fleet_file: 1\ndefaults: {sandbox: true, approve_as: tester, runs: 2, latency_limit: 1h}\nagents:\n"
	entry := func(name, url string) string { return fmt.Sprintf("  - {agent: %s, card_url: %q}\n", name, url) }
	sound := header + entry("agent-good", good.cardURL()) + entry("agent-lying", lying.cardURL())
	submit := func(want fault.Exit, text string, more ...string) rig.Outcomes {
		args := append([]string{"submit", "--fleet", f.write("fleet.yaml", text), "--wait", "--json", "--reports-dir", f.reportsDir()}, more...)
		return decode[rig.Outcomes](t, f.run(want, approver, args...))
	}

	all := submit(fault.ExitRefused, sound+entry("agent-absent", good.server.URL+"/absent.json")+entry("agent-changing", changing.cardURL()))
	for i, want := range []fault.Exit{fault.ExitOK, fault.ExitOK, fault.ExitRefused, fault.ExitInvalidated} {
		if got := all.Attestations[i]; got.Exit != want {
			t.Errorf("agent %d: exit code %d, error %v; want %d", i, got.Exit, got.Error, want)
		}
	}
	index, err := os.ReadFile(all.Index)
	must(t, err)
	for i, a := range map[int]*agent{0: good, 1: lying, 3: changing} {
		f.audit(all.Attestations[i], 2*cases, a.calls())
		if link := all.Attestations[i].Attestation.ID + "/report.html"; !strings.Contains(string(index), link) {
			t.Errorf("the index has no link to %s", link)
		}
	}
	for _, worse := range []string{"agent-lying", "agent-absent", "agent-changing"} {
		if before, _, _ := strings.Cut(string(index), "agent-good"); !strings.Contains(before, worse) {
			t.Errorf("the index does not list %s before the good agent", worse)
		}
	}

	submit(fault.ExitOK, sound)
	submit(fault.ExitUnmet, sound, "--require", "pass")
}
