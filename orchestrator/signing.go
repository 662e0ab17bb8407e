package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"runtime/debug"

	"github.com/go-json-experiment/json"

	"suncly/internal/base/canon"
	"suncly/internal/base/packed"
	"suncly/internal/contract/revise"
	"suncly/internal/evidence"
	"suncly/internal/evidence/folder"
	"suncly/internal/rules/compare"
	"suncly/internal/service"
	"suncly/orchestrator/internal/seal"
	"suncly/orchestrator/internal/signer"
	"suncly/orchestrator/policy"
	"suncly/store"
)

const (
	// largeAttestation is the number of runs from which signing takes tens of MiB.
	largeAttestation = 50_000
	// Signing holds a summary of every run, and reads one transcript at a time.
	bytesPerRun        = 1 << 10
	bytesForTranscript = 64 << 20
)

// signingBytes is the part of the memory budget for attestations that are being signed.
func (o *Orchestrator) signingBytes() int64 { return o.config.Memory.Share(8) }

// sign decides by what the store knows of the agent, and decides again if that changes before the commit.
func (s *leaderSession) sign(
	ctx context.Context, record store.Attestation, facts seal.Facts, newDraft *service.Draft,
) error {
	// One agent's attestations take turns, since each changes the history that the next is decided by.
	turn := &s.agentTurns[maphash.String(agentSeed, record.Plan.Agent.Name)%uint64(len(s.agentTurns))]
	turn.Lock()
	defer turn.Unlock()
	// A huge one leaves some room, so that it never keeps small ones waiting by itself.
	room := min(bytesForTranscript+bytesPerRun*int64(record.Planned), s.signingBytes()*7/8)
	if err := s.signing.Acquire(ctx, room); err != nil {
		return err
	}
	defer s.signing.Release(room)
	key, err := s.keys.current(ctx)
	if err = cmp.Or(err, s.gatherRuns(ctx, record, &facts)); err != nil {
		return err
	}
	for err = store.ErrAgentChanged; errors.Is(err, store.ErrAgentChanged); {
		err = s.signOnce(ctx, record, facts, newDraft, key)
	}
	return err
}

func (s *leaderSession) signOnce(
	ctx context.Context, record store.Attestation, facts seal.Facts, newDraft *service.Draft, key *signer.Key,
) error {
	revision, err := s.gatherHistory(ctx, record, &facts)
	if err = cmp.Or(err, s.gatherTerms(ctx, record, &facts)); err != nil {
		return err
	}
	facts.FinishedAt = s.backend.Timestamp()
	var documents packed.Set
	snapshot, err := seal.Attestation(facts, key, func(name string) io.Writer {
		if name == folder.Envelope {
			returnGarbage(record)
		}
		return documents.Writer(name)
	})
	if err == nil {
		err = json.MarshalWrite(documents.Writer(store.SnapshotDocument), snapshot, canon.Lenient)
	}
	if err == nil && newDraft != nil {
		err = json.MarshalWrite(documents.Writer(service.NewDraftDocument), newDraft)
	}
	if err != nil {
		return err
	}
	files, err := documents.Finish()
	if err != nil {
		return err
	}
	returnGarbage(record)
	signed := &snapshot.Predicate
	if err := s.store.SealAt(ctx, s.lease, record.Seq, revision, signed, files); err != nil {
		return err
	}
	s.keys.signed(key)
	s.metrics.attestations.WithLabelValues(string(signed.Status)).Inc()
	s.log.Info("attestation signed", "attestation", record.Plan.ID, "status", signed.Status, "cost", signed.CostTotal)
	return nil
}

// returnGarbage comes before a step that cannot reuse what signing has left behind: the envelope is made in one piece,
// and the store's driver allocates outside Go's heap.
func returnGarbage(record store.Attestation) {
	if record.Planned >= largeAttestation {
		debug.FreeOSMemory()
	}
}

// gatherHistory returns the revision of the agent that the history is true of.
func (s *leaderSession) gatherHistory(ctx context.Context, record store.Attestation, facts *seal.Facts) (int64, error) {
	plan := record.Plan
	background, err := s.store.BackgroundOf(ctx, plan)
	if err != nil {
		return 0, err
	}
	var weakened []string
	if approval := background.State.Approval; approval != nil &&
		approval.Contract.ContentHash != plan.Contract.ContentHash {
		approved, err := s.store.Contract(ctx, plan.Agent.Name, approval.Contract)
		if err != nil {
			return 0, err
		}
		weakened = revise.Weakened(approved, facts.Contract)
	}
	facts.History = func(counted *evidence.Predicate) *evidence.History {
		history := background.State.History(record.Seq, counted, background.Aliases)
		history.Weakened = weakened
		return history
	}
	return background.Revision, nil
}

func (o *Orchestrator) gatherRuns(ctx context.Context, record store.Attestation, facts *seal.Facts) error {
	layout, err := o.store.Layout(ctx, record)
	if err != nil {
		return err
	}
	facts.Contract = layout.Contract
	facts.Transcript = func(ordinal int) (*evidence.Transcript, error) {
		return o.store.Transcript(ctx, store.RunKey{Attestation: record.Seq, Ordinal: ordinal})
	}
	if facts.Runs, err = o.store.Runs(ctx, record.Seq); err != nil || len(facts.Runs) == record.Planned {
		return err
	}
	open, err := o.store.OpenTries(ctx, record.Seq)
	facts.Unrecorded = map[int]evidence.MissingReason{}
	for ordinal, tries := range open {
		facts.Unrecorded[ordinal] = evidence.NoResult
		for _, try := range tries {
			if try.Outcome == store.Withheld {
				facts.Unrecorded[ordinal] = evidence.Withheld
			}
		}
	}
	return err
}

// gatherTerms uses the policy that was in force at submission, whichever orchestrator closes the attestation.
func (s *leaderSession) gatherTerms(ctx context.Context, record store.Attestation, facts *seal.Facts) error {
	terms, err := s.store.Terms(ctx, record.Seq)
	if err == nil && len(terms.Policy) > 0 {
		facts.Policy, err = policy.Parse("the stored policy", terms.Policy)
	}
	if err != nil {
		return err
	}
	if len(terms.Baseline) > 0 {
		facts.Baseline = &compare.Snapshot{}
		return json.Unmarshal(terms.Baseline, facts.Baseline, canon.Lenient)
	}
	for _, filter := range []store.Filter{{Outcome: evidence.Approve}, {Status: evidence.Completed}} {
		// Another pool's runners must not be able to set the bar for this one.
		filter.Agent, filter.Pool, filter.Limit = record.Plan.Agent.Name, record.Plan.Settings.Pool, 1
		found, err := s.store.List(ctx, filter)
		if err == nil && len(found) > 0 {
			facts.Baseline, err = s.store.Snapshot(ctx, found[0].Seq)
		}
		if err != nil || len(found) > 0 {
			return err
		}
	}
	return nil
}
