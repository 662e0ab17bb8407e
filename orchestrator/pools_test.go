package orchestrator_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"suncly/internal/api"
	"suncly/internal/evidence"
	"suncly/internal/limits"
	"suncly/internal/queue"
	"suncly/store"
)

func TestASubmitterSeesOnlyItsOwnPool(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	f.startRunner("a")
	ctx, id := t.Context(), must(f.as("approver").Submit(t.Context(), f.submission("a"))).ID
	agent := f.awaitEnd(id).Attestation.Agent

	for name, own := range map[string]bool{"submitter-a": true, "submitter-b": false} {
		submitter := f.as(name)
		for _, err := range []error{
			errorOf(submitter.Status(ctx, id)), errorOf(submitter.Cancel(ctx, id)), errorOf(submitter.Documents(ctx, id)),
			errorOf(submitter.Transcripts(ctx, api.PageRequest{ID: id})), errorOf(submitter.Snapshot(ctx, id)), errorOf(submitter.History(ctx, agent)),
		} {
			if own {
				check(t, err)
			} else {
				refused(t, err, "not_found")
			}
		}
		equal(t, name+" lists it", len(must(submitter.List(ctx, api.Filter{}))) == 1, own)
		equal(t, name+" watches it", len(must(submitter.Watch(ctx, []string{id}))) == 1, own)
		equal(t, name+" sees its runner", slices.ContainsFunc(must(submitter.Workers(ctx, "a")), func(w queue.Worker) bool { return w.Pool == "a" }), own)
	}
}

func TestASubmitterCannotDoAnApproversWork(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	f.startRunner("a")
	ctx, submitter, approver := t.Context(), f.as("submitter-a"), f.as("approver")
	refused(t, errorOf(submitter.Submit(ctx, f.submission("a"))), "not_permitted")
	id := must(approver.Submit(ctx, f.submission("a"))).ID
	agent := f.awaitEnd(id).Attestation.Agent
	equal(t, "an approved contract is reused", must(submitter.Submit(ctx, f.submission("a"))).Reused, true)

	copied := f.relay(func(*http.Request) bool { return false })
	for _, c := range []struct {
		code   string
		change func(*api.Submission)
	}{
		{"not_permitted", func(s *api.Submission) { s.Pool = "b" }},
		{"not_permitted", func(s *api.Submission) { s.Endpoint = copied.URL }},
		{"not_permitted", func(s *api.Submission) { s.Agent, s.CardURL = agent, copied.URL }},
		{"not_permitted", func(s *api.Submission) { s.Draft.LatencyLimitMS = 600_000 }},
		{"not_permitted", func(s *api.Submission) { s.BaselineID = id }},
		{"risk_lowered", func(s *api.Submission) { s.RiskLevel = evidence.RiskLow }},
	} {
		submission := f.submission("a")
		c.change(&submission)
		refused(t, errorOf(submitter.Submit(ctx, submission)), c.code)
	}
	equal(t, "attestations", len(must(approver.List(ctx, api.Filter{}))), 2)

	ruling := api.Ruling{ID: id, Outcome: evidence.Approve, Name: "reviewer", Reason: "It passed."}
	risk := api.AgentRecord{Agent: evidence.Agent{Name: agent, RiskLevel: evidence.RiskLow}, SetBy: "reviewer"}
	refused(t, errorOf(submitter.Decide(ctx, ruling)), "not_permitted")
	refused(t, errorOf(submitter.SetRisk(ctx, risk)), "not_permitted")
	equal(t, "the approver's decision", must(approver.Decide(ctx, ruling)).Decision.Outcome, evidence.Approve)
	equal(t, "the approver's risk level", must(approver.SetRisk(ctx, risk)).RiskLevel, evidence.RiskLow)
}

func TestAnotherPoolsResultsAreNeverTheBaseline(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	f.startRunner("a")
	f.startRunner("b")
	compared := func(pool string) bool {
		return f.awaitEnd(must(f.as("approver").Submit(t.Context(), f.submission(pool))).ID).Baseline != nil
	}
	equal(t, "compared with a baseline", []bool{compared("b"), compared("a"), compared("a")}, []bool{false, false, true})
}

func TestARequestSentSeveralTimesAtOnceStartsOneAttestation(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	approver, submission := f.as("approver"), f.submission("a")
	ids := make([]string, 4)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() { ids[i] = must(approver.Submit(t.Context(), submission)).ID })
	}
	group.Wait()
	stored := must(f.store.List(t.Context(), store.Filter{}))
	equal(t, "ids", slices.Compact(ids), []string{stored[0].Plan.ID})
	equal(t, "attestations and contract version", []int{len(stored), stored[0].Plan.Contract.Version}, []int{1, 1})
}

func TestACardURLTooLongForANameAsksForOne(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	submission := f.submission("a")
	submission.CardURL += "?" + strings.Repeat("a", limits.NameBytes)
	refused(t, errorOf(f.as("approver").Submit(t.Context(), submission)), "agent_unnamed")
	submission.Agent = "orders"
	check(t, errorOf(f.as("approver").Submit(t.Context(), submission)))
}
