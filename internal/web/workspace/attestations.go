package workspace

import (
	"slices"

	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/report"
	"suncly/internal/rules/compare"
	"suncly/internal/rules/standing"
	"suncly/internal/service"
)

// causesShown is how many of a page's tests show why they did not pass.
const causesShown = 20

func showAttestations(r *request) error {
	list, err := r.service.Attestations(r.Context(), service.Filter{
		Paging: r.paging(), Agent: r.Query("agent"), Status: evidence.Status(r.Query("status")),
		Decision: evidence.Outcome(r.Query("decision")),
	})
	if err != nil {
		return err
	}
	unfinished := slices.ContainsFunc(list.Items, func(row service.Row) bool { return !row.Status.Closed() })
	return render(r, "attestations", "Attestations", struct {
		service.List[service.Row]
		Unfinished bool
	}{list, unfinished})
}

// evidencePage is an attestation, for its own page and for the review queue.
type evidencePage struct {
	report.View
	ID      string
	Summary evidence.Summary
	Waiting string
	Total   evidence.Counts
	// Shown is one page of the tests, and Failing those of them that show their causes.
	Shown      pageOf[report.TestView]
	Failing    []report.TestView
	Baseline   *report.ComparisonView
	Signatures signatureCheck
	Agent      standing.Row
	// SeenEvent goes with a decision.
	SeenEvent int64

	// snapshot is nil while the attestation is unfinished.
	snapshot *compare.Snapshot
}

func (r *request) evidenceOf(id string) (shown evidencePage, err error) {
	status, err := r.service.Status(r.Context(), id)
	if err != nil {
		return shown, err
	}
	shown = evidencePage{
		ID: status.Attestation.ID, Summary: status.Summary, Waiting: status.Waiting,
		Total:    evidence.Total(status.Results),
		Baseline: report.NewComparisonView(status.Baseline),
	}
	var signed *evidence.Predicate
	if status.Attestation.Status.Closed() {
		if shown.snapshot, err = r.service.Snapshot(r.Context(), shown.ID); err != nil {
			return shown, err
		}
		signed = &shown.snapshot.Predicate
		if shown.Signatures, err = r.checkSignatures(shown.Summary); err != nil {
			return shown, err
		}
	}
	shown.View = report.NewView(&shown.Summary, signed, shown.Signatures.decisions)
	tests := shown.Tests
	if r.Query("show") == "failing" {
		tests = slices.DeleteFunc(slices.Clone(tests),
			func(test report.TestView) bool { return test.Pass == test.Planned() })
	}
	shown.Shown = pageFrom(r, tests)
	for _, test := range shown.Shown.Items {
		if len(test.Causes) > 0 && len(shown.Failing) < causesShown {
			shown.Failing = append(shown.Failing, test)
		}
	}
	return shown, nil
}

func showAttestation(r *request) error {
	// The agent comes first, so that a decision cannot rest on a page older than the event that it names.
	first, err := r.service.Status(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	seen, agent, err := r.lookAt(first.Attestation.Agent)
	if err != nil {
		return err
	}
	shown, err := r.evidenceOf(first.Attestation.ID)
	if other := r.Query("baseline"); err == nil && other != "" && shown.snapshot != nil {
		if shown.Baseline, err = r.compareWith(other, shown.snapshot); err != nil {
			r.Problem, err = r.faultOf(err), nil
		}
	}
	if err != nil {
		return err
	}
	shown.Agent, shown.SeenEvent = agent, seen
	return render(r, "attestation", "Attestation "+plain.ShortID(shown.ID)+" of "+agent.Agent, shown)
}

func cancel(r *request) error {
	row, err := r.service.Cancel(r.Context(), r.PathValue("id"))
	if err != nil {
		return r.refuse(err, showAttestation)
	} else if row.Status.Closed() {
		return r.done(attestationPath(row.ID), "It had already ended.")
	}
	return r.redirect(attestationPath(row.ID))
}
