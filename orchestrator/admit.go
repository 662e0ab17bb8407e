package orchestrator

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/evidence"
	"suncly/internal/job"
	"suncly/internal/queue"
	"suncly/orchestrator/internal/schedule"
	"suncly/store"
)

// readStore brings the schedule in line with the store: new, cancelled, half-closed and adopted attestations.
func (t *term) readStore(ctx context.Context, firstLook bool) error {
	unfinished, err := t.store.Unfinished(ctx, t.lease.Queue)
	if err != nil {
		return err
	}
	var unknown []string
	t.locked(func(now time.Time) {
		for _, id := range t.schedule.IDs() {
			if _, ours := unfinished[id]; !ours {
				t.schedule.Remove(id)
				delete(t.specs, id)
			}
		}
		for id, cancelRequested := range unfinished {
			if !t.schedule.Has(id) && !t.closing[id] {
				unknown = append(unknown, id)
			} else if cancelRequested {
				t.schedule.Cancel(id, now)
			}
		}
	})
	for _, id := range unknown {
		if err := t.noteTrouble(ctx, id, t.admit(ctx, id, firstLook)); err != nil {
			return err
		}
		t.scheduleChanged.Ring()
	}
	t.scheduleChanged.Ring()
	return nil
}

// noteTrouble keeps one bad attestation from stopping a fleet; it is tried again at each look at the store. An error
// that is not the attestation's own ends the term.
func (t *term) noteTrouble(ctx context.Context, id string, err error) error {
	var known bool
	t.locked(func(time.Time) {
		_, known = t.trouble[id]
		if t.trouble[id] = err; err == nil {
			delete(t.trouble, id)
		}
	})
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	if t.config.Solo || t.store.Ping(ctx) != nil {
		return fmt.Errorf("attestation %s: %w", id, err)
	}
	if !known {
		t.log.Error("cannot go on with an attestation", "attestation", id, "error", err)
	}
	return nil
}

func (t *term) admit(ctx context.Context, id string, firstLook bool) error {
	record, err := t.store.Find(ctx, id, "")
	if err != nil || record.Phase == store.PhaseClosed {
		return err
	}
	if record.Phase == store.PhaseClosing {
		t.locked(func(time.Time) {
			t.startClosing(ctx, schedule.Ending{ID: id, Status: record.Status, Reason: record.Reason})
		})
		return nil
	}
	stored := schedule.Stored{Attestation: record, Inherited: (firstLook && !t.config.Solo) || record.CostTotal > 0}
	layout, err := t.layoutOf(ctx, record)
	if err != nil {
		return err
	}
	stored.Cases = layout.cases
	if record.CostTotal > 0 {
		// In this order, a run that is recorded between the reads is in both, never in neither.
		if stored.OpenTries, err = t.store.OpenTries(ctx, record.Seq); err != nil {
			return err
		}
		if stored.Runs, err = t.store.Runs(ctx, record.Seq); err != nil {
			return err
		}
	}
	specs, err := encodeSpecs(record.Plan, layout.cases)
	if err != nil {
		return err
	}
	t.ensurePool(ctx, record.Plan.Settings.Pool, busyPoolAge)
	t.locked(func(now time.Time) {
		leasesUntil := now.Add(queue.TryLease)
		if t.adopted.CompareAndDelete(id, true) {
			// Its runners died with its queue.
			leasesUntil = now
		}
		t.specs[id] = specs
		t.schedule.Add(stored, now, leasesUntil)
	})
	t.log.Info("attestation scheduled", "attestation", id, "agent", record.Plan.Agent.Name, "pool", record.Plan.Settings.Pool, "runs", record.Planned)
	return nil
}

// ensurePool creates a pool's streams unless that was done within maxAge. A failure is left to the sweep.
func (t *term) ensurePool(ctx context.Context, pool string, maxAge time.Duration) {
	var due bool
	t.locked(func(now time.Time) {
		if due = now.Sub(t.ensured[pool]) >= maxAge; due {
			t.ensured[pool] = now
		}
	})
	if !due {
		return
	}
	if err := t.conn.EnsurePool(ctx, pool); err != nil && ctx.Err() == nil {
		t.log.Warn("cannot set up a pool yet", "pool", pool, "error", err)
	}
}

func encodeSpecs(plan evidence.Plan, cases evidence.Cases) ([]jsontext.Value, error) {
	specs := make([]jsontext.Value, len(cases))
	for i, row := range cases {
		spec := job.Spec{
			Target: row.Target, SandboxDeclared: plan.SandboxDeclared, Streaming: row.TestCase.Streaming, Extensions: plan.Settings.Extensions,
			TimeoutMS: plan.Settings.TimeoutMS, Anonymous: row.TestCase.Probe != nil && row.TestCase.Probe.WithoutCredential,
		}
		for _, turn := range row.TestCase.AllTurns() {
			spec.Turns = append(spec.Turns, job.Turn{
				Parts: turn.Input.AsParts(), OutputModes: turn.Criteria.OutputModes, LatencyLimitMS: turn.Criteria.LatencyLimitMS,
				TaskID: turn.Input.TaskID, NewContext: turn.NewContext,
			})
		}
		var err error
		if specs[i], err = json.Marshal(spec); err != nil {
			return nil, err
		}
	}
	return specs, nil
}
