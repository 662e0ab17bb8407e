package service

import (
	"context"
	"time"

	"suncly/internal/a2a/card"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/store"
)

// Backend carries out the operations on a store.
type Backend struct {
	Store  *store.Store
	Engine Engine
	// Queue takes the attestations that are submitted. It is empty where none can be.
	Queue string
	// Policy is the policy as JSON, and empty if there is none.
	Policy string
	// Pinned are the settings that every plan gets from the process and not from its submission.
	Pinned evidence.Settings
	// HasProvider says that people sign in through an identity provider.
	HasProvider bool
	// Reach limits the cards and endpoints that a submission may name.
	Reach Reach
	Now   func() time.Time
}

// Engine is what the operations need beyond the store: the network, the signing key and the leader's memory.
type Engine interface {
	// FetchCard returns a card and where it was found.
	FetchCard(ctx context.Context, address, pool string) (*card.Card, string, error)
	DraftByModel(ctx context.Context, request DraftRequest) (contract.Contract, error)
	// PrepareKey makes sure that evidence can be signed.
	PrepareKey(ctx context.Context) error
	// PublicKeys returns them as PEM, the current one first.
	PublicKeys() ([]string, error)
	SignDecision(ctx context.Context, record store.Attestation, decision evidence.Decision, seenEvent int64) error
	// StoreChanged tells the leader to look at the store now.
	StoreChanged()
	// StopTries returns once the runners that hold tries of the attestation have heard, or have stayed silent too long.
	StopTries(ctx context.Context, id string)
	// NextSeal returns a channel that is closed when this process next signs an attestation, or starts on one of
	// EarlyExportFrom runs or more.
	NextSeal() <-chan struct{}
	Progress(plan evidence.Plan) Progress
	Workers() []message.Worker
}

// Progress is what the leader knows of an unfinished attestation.
type Progress struct {
	// Counts is nil if the attestation is not in this process's schedule.
	Counts  *evidence.Counts `json:"counts,omitzero"`
	Waiting string           `json:"waiting,omitzero"`
}

// As returns the service for one principal.
func (b *Backend) As(principal Principal) Service { return caller{b, principal} }

// caller is the one implementation of the operations. Each starts by checking the principal's role.
type caller struct {
	*Backend
	principal Principal
}

// Timestamp is the time as evidence holds it.
func (b *Backend) Timestamp() time.Time { return b.Now().UTC().Truncate(time.Millisecond) }
