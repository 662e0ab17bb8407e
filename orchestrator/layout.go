package orchestrator

import (
	"context"
	"sync"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/store"
)

const layoutsKept = 256

// layout is an attestation's contract, laid out over its targets.
type layout struct {
	contract contract.Contract
	cases    evidence.Cases
}

// layoutCache spares each page of transcripts and each look at the status from parsing the contract.
type layoutCache struct {
	mu    sync.Mutex
	bySeq map[int64]layout
}

func (o *Orchestrator) layoutOf(ctx context.Context, record store.Attestation) (layout, error) {
	cache := &o.layouts
	cache.mu.Lock()
	known, ok := cache.bySeq[record.Seq]
	cache.mu.Unlock()
	if ok {
		return known, nil
	}
	approved, err := o.store.Contract(ctx, record.Plan.Agent.Name, record.Plan.Contract)
	if err != nil {
		return layout{}, err
	}
	known = layout{approved, evidence.CasesOf(record.Plan, approved)}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.bySeq == nil || len(cache.bySeq) >= layoutsKept {
		cache.bySeq = map[int64]layout{}
	}
	cache.bySeq[record.Seq] = known
	return known, nil
}
