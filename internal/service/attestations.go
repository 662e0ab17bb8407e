package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"suncly/internal/base/fault"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/store"
)

const (
	// WatchBatch is the most ids in one Watch.
	WatchBatch = 500
	watchWait  = 200 * time.Millisecond
	// EarlyExportFrom is the number of runs from which transcripts are written while the attestation still runs.
	EarlyExportFrom = 2000
)

// The values that a Filter takes.
var (
	Statuses = []evidence.Status{
		evidence.Queued, evidence.Running, evidence.Completed,
		evidence.Failed, evidence.Cancelled, evidence.Invalidated,
	}
	Outcomes = []evidence.Outcome{evidence.Approve, evidence.Flag, evidence.Block}
)

// Row is an attestation at a glance.
type Row struct {
	evidence.Header
	CardHash     string             `json:"card_hash"`
	Planned      int                `json:"planned"`
	Pass         int                `json:"pass"`
	Fail         int                `json:"fail"`
	Inconclusive int                `json:"inconclusive"`
	Decision     *evidence.Decision `json:"decision"`
	// Waiting says what holds up an unfinished attestation.
	Waiting string `json:"waiting,omitzero"`
	// Warnings are what whoever has just decided should know.
	Warnings []string `json:"warnings,omitempty"`
}

// Recorded is the number of runs with a verdict.
func (r Row) Recorded() int { return r.Pass + r.Fail + r.Inconclusive }

// Status is an attestation in full. While it is unfinished, the results hold counts only.
type Status struct {
	evidence.Summary
	Waiting string `json:"waiting,omitzero"`
}

// Filter narrows a list of attestations. Empty fields match everything.
type Filter struct {
	Paging
	Agent    string           `json:"agent,omitzero"`
	Status   evidence.Status  `json:"status,omitzero"`
	Decision evidence.Outcome `json:"decision,omitzero"`
}

func (c caller) Attestations(ctx context.Context, filter Filter) (List[Row], error) {
	paging, err := filter.checked()
	if err = cmp.Or(c.principal.mayRead(), err,
		oneOf("status", &filter.Status, Statuses), oneOf("decision", &filter.Decision, Outcomes)); err != nil {
		return List[Row]{}, err
	}
	return c.rows(ctx, paging.Cursor, store.Filter{
		Agent: AgentName(filter.Agent), Status: filter.Status, Outcome: filter.Decision, Limit: paging.Limit,
	})
}

func (c caller) List(ctx context.Context, filter Filter) ([]Row, error) {
	if filter.Limit <= 0 || filter.Limit > MaxLimit {
		filter.Limit = MaxLimit
	}
	list, err := c.Attestations(ctx, filter)
	return list.Items, err
}

func (c caller) Watch(ctx context.Context, ids []string) ([]Row, error) {
	if err := c.principal.mayRead(); err != nil {
		return nil, err
	} else if len(ids) == 0 || len(ids) > WatchBatch {
		return nil, fault.Usage("watch takes 1 to %d ids", WatchBatch)
	}
	sealed := c.Engine.NextSeal()
	list, err := c.rows(ctx, "", store.Filter{IDs: ids})
	if err != nil || slices.ContainsFunc(list.Items, func(row Row) bool { return row.Status.Closed() }) {
		return list.Items, err
	}
	select {
	case <-sealed:
		list, err = c.rows(ctx, "", store.Filter{IDs: ids})
	case <-time.After(watchWait):
	case <-ctx.Done():
		err = ctx.Err()
	}
	return list.Items, err
}

func (c caller) rows(ctx context.Context, cursor string, filter store.Filter) (List[Row], error) {
	page, err := c.Store.Attestations(ctx, filter, c.principal.visiblePools(), cursor)
	list := List[Row]{Items: make([]Row, len(page.Items)), NextCursor: page.Next}
	for i := 0; i < len(list.Items) && err == nil; i++ {
		list.Items[i], err = c.row(ctx, page.Items[i])
	}
	return list, err
}

func (c caller) row(ctx context.Context, record store.Attestation) (row Row, err error) {
	row = Row{
		Header: record.Plan.Header(record.Status, record.CostTotal), CardHash: record.Plan.Card.Hash,
		Planned: record.Planned, Decision: record.Decision,
	}
	counts := record.Counts
	if record.Phase == store.PhaseClosed {
		row.Reason, row.FinishedAt = record.Reason, record.FinishedAt
	} else {
		if record.EndedUnsigned() {
			row.Reason, row.FinishedAt = record.Reason, record.FinishedAt
		} else if record.Phase == store.PhaseClosing {
			row.Status = evidence.Running
		}
		counts, row.Waiting, err = c.progress(ctx, record)
	}
	row.Pass, row.Fail, row.Inconclusive = counts.Pass, counts.Fail, counts.Inconclusive
	return row, err
}

// progress counts an unfinished attestation's verdicts, and says what holds it up.
func (c caller) progress(ctx context.Context, record store.Attestation) (evidence.Counts, string, error) {
	live := c.Engine.Progress(record.Plan)
	if live.Counts != nil {
		return *live.Counts, live.Waiting, nil
	}
	byCase, err := c.Store.CountsByCase(ctx, record.Seq, 1)
	if err != nil {
		return evidence.Counts{}, "", err
	}
	led, err := c.Store.Led(ctx, record.Queue)
	if !led && record.Queue != c.Queue {
		live.Waiting = fmt.Sprintf("the process that ran it is gone; `suncly resume %.8s` finishes it", record.Plan.ID)
	}
	return byCase[0], live.Waiting, err
}

// find returns an attestation that the principal may read.
func (c caller) find(ctx context.Context, id string) (store.Attestation, error) {
	if err := c.principal.mayRead(); err != nil {
		return store.Attestation{}, err
	}
	return c.Store.FindIn(ctx, id, c.principal.visiblePools())
}

func (c caller) Status(ctx context.Context, id string) (Status, error) {
	record, err := c.find(ctx, id)
	if err != nil {
		return Status{}, err
	}
	if record.Phase == store.PhaseClosed {
		snapshot, err := c.Store.Snapshot(ctx, record.Seq)
		if err != nil {
			return Status{}, err
		}
		return Status{Summary: snapshot.Predicate.Summary(record.Decision)}, nil
	}
	row, err := c.row(ctx, record)
	if err != nil {
		return Status{}, err
	}
	results, err := c.resultsSoFar(ctx, record)
	summary := evidence.Summary{Attestation: row.Header, CardHash: row.CardHash, Results: results}
	return Status{Summary: summary, Waiting: row.Waiting}, err
}

func (c caller) resultsSoFar(ctx context.Context, record store.Attestation) ([]evidence.CaseResult, error) {
	layout, err := c.Store.Layout(ctx, record)
	if err != nil {
		return nil, err
	}
	counts, err := c.Store.CountsByCase(ctx, record.Seq, len(layout.Cases))
	var results []evidence.CaseResult
	for _, test := range layout.Cases.Tests() {
		result := evidence.CaseResult{
			TestCaseID: test.ID, SkillID: test.TestCase.SkillID, Kind: test.TestCase.Kind, Name: test.TestCase.Name,
			Input: plain.Clip(test.TestCase.Input.Text, 200), Tags: test.TestCase.Tags,
		}
		for _, row := range counts[test.First:test.End] {
			result.Counts = result.Plus(row)
		}
		result.NotExecuted = record.Plan.Settings.Runs*test.TestCase.Size() - result.Recorded()
		results = append(results, result)
	}
	return results, err
}

func (c caller) Cancel(ctx context.Context, id string) (Row, error) {
	if err := c.principal.require(Submitter, "cancel an attestation"); err != nil {
		return Row{}, err
	}
	record, err := c.find(ctx, id)
	if err == nil {
		err = c.Store.RequestCancelAs(ctx, record.Seq, c.principal.Name)
	}
	if err != nil {
		return Row{}, err
	}
	c.Engine.StopTries(ctx, record.Plan.ID)
	return c.row(ctx, record)
}

// Workers lists the runners of one pool, or of all, and every judge and orchestrator.
func (c caller) Workers(_ context.Context, pool string) ([]message.Worker, error) {
	if err := c.principal.mayRead(); err != nil {
		return nil, err
	}
	workers := slices.DeleteFunc(c.Engine.Workers(), func(worker message.Worker) bool {
		otherPool := c.principal.sees(pool) && pool != "" && worker.Pool != pool
		return worker.Role == message.RoleRunner && (otherPool || !c.principal.sees(worker.Pool))
	})
	slices.SortFunc(workers, func(a, b message.Worker) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.ID, b.ID))
	})
	return workers, nil
}
