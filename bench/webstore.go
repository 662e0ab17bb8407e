package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/service"
	"suncly/store"
)

const (
	runsPerAgent = 100
	copyPools    = 10
	webPolicy    = `{"suncly_policy_file": 1, "risk_levels": {"low": {"approve_at": 0.9, "valid_for": "30d"}}}`
)

// realAttestation is one that ran and was signed, for the pages that show one.
type realAttestation struct{ agent, id, cardHash string }

func (a *agent) attestAs(home, name string, runs int) (realAttestation, error) {
	policy := a.fresh()
	if err := os.WriteFile(policy, []byte(webPolicy), 0o600); err != nil {
		return realAttestation{}, err
	}
	result, err := a.command(home, "attest", a.cardURL, "--agent", name, "--sandbox", "--approve-as", "bench",
		"--contract", a.contractFile, "--runs", fmt.Sprint(runs), "--concurrency", "32", "--risk-level", "low",
		"--policy", policy, "--reports-dir", a.fresh())
	return realAttestation{name, result.Attestation.ID, result.CardHash}, err
}

// copier files one real attestation again under other agents' names, through the store's own methods. A copy has its
// runs, its events and its standing, but no transcripts and no signature of its own.
type copier struct {
	*store.Store
	lease    store.Lease
	signed   evidence.Predicate
	content  contract.Contract
	snapshot map[string][]byte
}

func copyName(i int) string { return fmt.Sprintf("agent-%05d", i) }

func copyPool(i int) string { return fmt.Sprintf("pool-%d", i%copyPools) }

func copyAttestation(ctx context.Context, home, id string, copies int) error {
	opened, err := store.Open(ctx, store.Location{Home: home})
	if err != nil {
		return err
	}
	defer opened.Close()
	c := copier{Store: opened, lease: store.Lease{Queue: "bench", Holder: "bench"}}
	original, err := c.load(ctx, id)
	for i := 0; i < copies && err == nil; i++ {
		err = c.add(ctx, i)
	}
	return cmp.Or(err, copyRuns(ctx, home, original))
}

func (c *copier) load(ctx context.Context, id string) (seq int64, err error) {
	record, err := c.Find(ctx, id, "")
	if err != nil {
		return 0, err
	}
	snapshot, err := c.Snapshot(ctx, record.Seq)
	if err != nil {
		return 0, err
	}
	c.signed = snapshot.Predicate
	if c.content, err = c.Contract(ctx, record.Plan.Agent.Name, record.Plan.Contract); err != nil {
		return 0, err
	}
	if c.snapshot, err = c.Documents(ctx, record.Seq, store.SnapshotDocument); err == nil {
		_, err = c.Lead(ctx, c.lease, time.Hour)
	}
	return record.Seq, err
}

// add makes about four in five agents approved, and watches one in nine.
func (c *copier) add(ctx context.Context, i int) error {
	signed, decision, name := c.signed, *c.signed.Decision, copyName(i)
	plan := &signed.Plan
	plan.ID, plan.Agent.Name, plan.Settings.Pool = uuid.NewString(), name, copyPool(i)
	plan.Card.URL, plan.Targets = "https://"+name+".example.com/card.json", append(plan.Targets[:0:0], plan.Targets[0])
	plan.Targets[0].URL, signed.Decision = "https://"+name+".example.com/a2a", &decision
	decision.Outcome = cmp.Or(map[int]evidence.Outcome{
		3: evidence.Flag, 7: evidence.Flag, 11: evidence.Flag, 15: evidence.Block,
	}[i%19], evidence.Approve)
	if err := c.RecordCard(ctx, name, "bench", store.CardVersion{
		CardURL: plan.Card.URL, CardHash: plan.Card.Hash, RawHash: plan.Card.RawHash, SeenAt: plan.CreatedAt,
	}, store.CardChange{}); err != nil {
		return err
	}
	_, err := c.Approve(ctx, name, c.content, store.Approval{ContractRef: plan.Contract, CardURL: plan.Card.URL})
	if err = cmp.Or(err, c.RecordAgent(ctx, store.AgentRecord{
		Agent: plan.Agent, SetBy: "bench", RecordedAt: plan.CreatedAt,
	})); err != nil {
		return err
	}
	begun, err := c.Begin(ctx, plan.ID, c.lease.Queue, *plan, runsPerAgent, store.Terms{})
	if err != nil {
		return err
	}
	if err := cmp.Or(c.BeginClosing(ctx, c.lease, begun.Seq, evidence.Completed, ""),
		c.Seal(ctx, c.lease, begun.Seq, &signed, c.snapshot)); err != nil || i%9 != 0 {
		return err
	}
	return c.watch(ctx, *plan)
}

// watch is not due while the benchmark runs.
func (c *copier) watch(ctx context.Context, plan evidence.Plan) error {
	submission, tomorrow := service.NewSubmission(), time.Now().Add(24*time.Hour)
	submission.CardURL, submission.Cadence.EveryMS = plan.Card.URL, (24 * time.Hour).Milliseconds()
	text, err := json.Marshal(submission)
	return cmp.Or(err, c.PutWatch(ctx, store.Watch{
		Agent: plan.Agent.Name, Pool: plan.Settings.Pool, AttestAt: tomorrow, FetchAt: tomorrow,
		Definition: fmt.Appendf(nil, `{"suncly_watch": 1, "submission": %s}`, text),
	}, "bench", "It is watched.", plan.CreatedAt))
}

// copyRuns takes one statement, since granting and recording a million runs would take minutes.
func copyRuns(ctx context.Context, home string, original int64) error {
	db, err := sql.Open("sqlite", filepath.Join(home, "store", "suncly.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	const columns = `verdict, latency_ms, first_event_ms, tries, cause, findings, sha256, rules_version`
	_, err = db.ExecContext(ctx, `CREATE TEMP TABLE original AS
			SELECT id - ($1 << 20) AS ordinal, `+columns+` FROM runs WHERE id >> 20 = $1;
		INSERT INTO runs (id, `+columns+`) SELECT (a.seq << 20) + o.ordinal, `+columns+`
			FROM (SELECT seq FROM attestations WHERE queue = 'bench') a CROSS JOIN original o`, original)
	return err
}
