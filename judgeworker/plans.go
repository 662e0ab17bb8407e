package judgeworker

import (
	"context"
	"sync"

	"suncly/internal/evidence"
	"suncly/judgeworker/checks"
	"suncly/store"
)

const plansKept = 2048

// plan is an attestation with its checks, each compiled when it is first needed.
type plan struct {
	store.Attestation
	cases  evidence.Cases
	judges []func() (*checks.Judge, error)
}

type planCache struct {
	mu   sync.Mutex
	byID map[string]*plan
}

func (w *Worker) planOf(ctx context.Context, id, pool string) (*plan, error) {
	cache, key := &w.plans, pool+"."+id
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if known := cache.byID[key]; known != nil {
		return known, nil
	}
	// Looking in the result's own pool keeps one pool from reporting on another's attestation.
	record, err := w.store.Find(ctx, id, pool)
	if err != nil {
		return nil, err
	}
	approved, err := w.store.Contract(ctx, record.Plan.Agent.Name, record.Plan.Contract)
	if err != nil {
		return nil, err
	}
	loaded := &plan{Attestation: record, cases: evidence.CasesOf(record.Plan, approved)}
	for _, row := range loaded.cases {
		loaded.judges = append(loaded.judges, sync.OnceValues(func() (*checks.Judge, error) { return checks.Compile(row) }))
	}
	if cache.byID == nil || len(cache.byID) >= plansKept {
		cache.byID = map[string]*plan{}
	}
	cache.byID[key] = loaded
	return loaded, nil
}
