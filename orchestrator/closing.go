package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"suncly/internal/a2a/card"
	"suncly/internal/base/health"
	"suncly/internal/contract/draft"
	"suncly/internal/contract/revise"
	"suncly/internal/evidence"
	"suncly/internal/service"
	"suncly/orchestrator/internal/schedule"
	"suncly/orchestrator/internal/seal"
	"suncly/store"
)

// refetches keeps one hiccup of the card's server from failing a whole attestation.
const (
	refetches   = 3
	refetchWait = 300 * time.Millisecond
)

// startClosing is called with the lock held. If closing fails, the next look at the store starts it again.
func (s *leaderSession) startClosing(ctx context.Context, ending schedule.Ending) {
	s.closing[ending.ID] = true
	s.group.Go(func() error {
		defer s.locked(func(time.Time) { delete(s.closing, ending.ID) })
		err := s.close(ctx, ending)
		if errors.Is(err, store.ErrNotOwner) {
			err = nil
		}
		return s.noteFailure(ctx, ending.ID, err)
	})
}

func (s *leaderSession) close(ctx context.Context, ending schedule.Ending) error {
	record, err := s.stopResults(ctx, ending)
	if err != nil || record.Phase != store.PhaseClosing {
		return err
	}
	if record.Planned >= service.EarlyExportFrom {
		// Whoever exports it as it runs can copy the last transcripts while it is signed.
		s.announceSeal()
	}
	// Without a key, each attempt would fetch the card for nothing.
	if _, err := s.keys.current(ctx); err != nil {
		return health.SigningKey.Failed(err)
	}
	facts := seal.Facts{
		Plan: record.Plan, Status: record.Status, Reason: record.Reason, CostTotal: record.CostTotal,
		ModelCalls: record.ModelCalls,
	}
	if facts.RawCard, err = s.store.Card(ctx, record.Plan.Card.RawHash); err != nil {
		return err
	}
	var newDraft *service.Draft
	if facts.Status != evidence.Cancelled && !record.EndedUnsigned() {
		if newDraft, err = s.recheckCard(ctx, record, &facts); err != nil {
			return err
		}
	}
	if err := s.sign(ctx, record, facts, newDraft); err != nil {
		return err
	}
	s.announceSeal()
	if !s.config.Solo {
		if err := s.conn.Forget(ctx, record.Plan.Settings.Pool, record.Plan.ID); err != nil {
			s.log.Debug("left-over messages will be dropped as they are delivered", "error", err)
		}
	}
	return nil
}

// stopResults first records the runs whose last try got no answer, so that those tries stay in the evidence.
func (s *leaderSession) stopResults(ctx context.Context, ending schedule.Ending) (store.Attestation, error) {
	s.awaitGrants()
	record, err := s.store.Find(ctx, ending.ID, "")
	if err != nil || record.Phase != store.PhaseOpen {
		return record, err
	}
	if ending.Status != evidence.Completed {
		open, err := s.store.OpenTries(ctx, record.Seq)
		if err != nil {
			return record, err
		}
		var unanswered []int
		for ordinal, tries := range open {
			if tries[len(tries)-1].Outcome == store.Unanswered {
				unanswered = append(unanswered, ordinal)
			}
		}
		if err := s.recordUnanswered(ctx, record, unanswered); err != nil {
			return record, err
		}
	}
	if err := s.store.BeginClosing(ctx, s.lease, record.Seq, ending.Status, ending.Reason); err != nil {
		return record, err
	}
	return s.store.Find(ctx, ending.ID, "")
}

// recheckCard fetches the card again, and changes the status if it is gone or no longer the same. For a changed card it
// returns the contract, carried over.
func (s *leaderSession) recheckCard(
	ctx context.Context, record store.Attestation, facts *seal.Facts,
) (*service.Draft, error) {
	before, err := card.Parse(facts.RawCard)
	if err != nil {
		return nil, err
	}
	after, err := backoff.Retry(ctx, func() (*card.Card, error) {
		fetched, _, err := engine{s.Orchestrator}.FetchCard(ctx, facts.Plan.Card.URL, facts.Plan.Settings.Pool)
		return fetched, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(refetchWait)), backoff.WithMaxTries(refetches))
	endAs := func(status evidence.Status, reason string) {
		if facts.Reason != "" {
			reason += "; also, " + facts.Reason
		}
		facts.Status, facts.Reason = status, reason
	}
	if errors.Is(err, health.FileDescriptors) {
		return nil, err
	} else if err != nil {
		endAs(evidence.Failed, fmt.Sprintf("the card could not be read again at the end (%v)", err))
		return nil, ctx.Err()
	}
	if facts.CardChanges = card.Changes(before, after); len(facts.CardChanges) == 0 {
		return nil, nil
	}
	endAs(evidence.Invalidated, "the card changed while the attestation ran")
	layout, err := s.store.Layout(ctx, record)
	if err = cmp.Or(err, s.backend.SeeCard(ctx, record.Plan, after)); err != nil {
		return nil, err
	}
	carried, err := revise.Pinned{Contract: layout.Contract, Card: before}.CarryTo(after, draft.Options{})
	if err != nil {
		s.log.Warn("the changed card gives no draft", "attestation", facts.Plan.ID, "error", err)
		return nil, nil
	}
	return &service.Draft{RawCard: after.Raw, Contract: carried}, nil
}
