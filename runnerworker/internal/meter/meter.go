// Package meter keeps a runner's tries within its memory budget.
//
// A try is admitted with room for what its attestation's last replies took. Large replies are then held as they come.
// Only a few at a time are parsed and, apart from that, redacted and encoded, so that no poll waits for a redaction.
// Only when replies that nothing foretold fill the budget do large ones wait for room. Small ones never wait.
package meter

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"suncly/internal/base/memory"
)

const (
	// smallBytes of replies are part of what any try takes.
	smallBytes = 128 << 10
	// Replies take so many times their size beyond it while they are parsed, and while they are redacted and encoded.
	parseFactor      = 4
	workFactor       = 8
	attestationsKept = 16384
)

// Meter is safe for concurrent use.
type Meter struct {
	// limit bounds what the tries hold. Small ones may always have up to forSmall.
	limit, forSmall int64
	parsing, work   memory.Pool
	// expected holds the size of recent replies, for the attestations whose replies are large.
	expected *lru.Cache[string, int64]

	mu sync.Mutex
	// bases is what the tries take whatever their replies, and replies what the large ones hold or have reserved.
	bases, replies int64
	// overdrawn may pass the limit, so that some try always gets to its end.
	overdrawn *Account
	// freed is closed and replaced when a large try gives memory back.
	freed chan struct{}
}

// New makes a meter with nothing in use.
func New(budget memory.Budget) *Meter {
	expected, _ := lru.New[string, int64](attestationsKept) // it fails only for a size under 1
	return &Meter{
		limit: budget.Share(9), forSmall: budget.Share(1), expected: expected, freed: make(chan struct{}),
		parsing: memory.NewPool(budget.Share(1)), work: memory.NewPool(budget.Share(3)),
	}
}

// Held is the memory that tries hold or have reserved.
func (m *Meter) Held() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.bases + m.replies
}

// Admit opens the account of a try that takes base bytes before any reply. It returns nil if there is no room now.
func (m *Meter) Admit(attestation string, base int64) *Account {
	expected, _ := m.expected.Get(attestation)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.bases+m.replies+base+expected <= m.limit:
	case expected > 0 && m.replies > 0, m.bases > 0 && m.bases+base > m.forSmall:
		// Beyond the limit there is room only for a few small tries, and for one large one at a time.
		return nil
	}
	m.bases, m.replies = m.bases+base, m.replies+expected
	return &Account{meter: m, attestation: attestation, base: base, reserved: expected}
}

// Account is the memory of one try at a time, and is used by one goroutine. A nil Account counts nothing.
type Account struct {
	meter       *Meter
	attestation string
	base        int64
	// used is what the try's replies take, and peak the most that they took. reserved is the meter's side of it.
	used, peak, reserved int64
	// parsing and working give back its shares of the meter's pools. They are nil while it has none.
	parsing, working func()
	// The waits since the last request hold the agent up only if a poll follows.
	forRoom, forParsing time.Duration
	stalled             time.Duration
}

type contextKey struct{}

// Attach returns a context from which From gets the account.
func (a *Account) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, a)
}

// From returns the context's account, if it has one.
func From(ctx context.Context) *Account {
	account, _ := ctx.Value(contextKey{}).(*Account)
	return account
}

// TryGrow counts bytes that have come, and reports whether there is room for them. If not, call AwaitRoom.
func (a *Account) TryGrow(bytes int) bool {
	if a == nil {
		return true
	}
	a.used += int64(bytes)
	a.peak = max(a.peak, a.used)
	return a.reserve() == nil
}

// reserve returns what to wait for if the used bytes have no room.
func (a *Account) reserve() (freed <-chan struct{}) {
	if a.used <= max(a.reserved, smallBytes) {
		return nil
	}
	m := a.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	// One that others may be waiting for must not wait for them.
	if m.bases+m.replies+a.used-a.reserved > m.limit && a.working == nil {
		if m.overdrawn != nil && m.overdrawn != a {
			return m.freed
		}
		m.overdrawn = a
	}
	m.replies, a.reserved = m.replies+a.used-a.reserved, a.used
	return nil
}

// AwaitRoom pauses the try until the bytes that have come have room, and returns for how long.
func (a *Account) AwaitRoom(ctx context.Context) time.Duration {
	began := time.Now()
	for freed := a.reserve(); freed != nil && ctx.Err() == nil; freed = a.reserve() {
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	paused := time.Since(began)
	a.forRoom += paused
	return paused
}

// Stall notes that nothing received the reply during so much of the waits for room.
func (a *Account) Stall(heldUp time.Duration) {
	if a != nil {
		a.stalled, a.forRoom = a.stalled+heldUp, max(a.forRoom-heldUp, 0)
	}
}

// Parse waits for the memory to parse a reply that is whole, unless the try has it. Call Parsed after that.
func (a *Account) Parse(ctx context.Context, replyBytes int) {
	if a != nil && replyBytes > smallBytes && a.parsing == nil {
		began := time.Now()
		a.parsing, _ = a.meter.parsing.Reserve(ctx, parseFactor*int64(replyBytes)) // an abandoned try goes on without
		a.forParsing += time.Since(began)
	}
}

// Parsed gives that memory back.
func (a *Account) Parsed() {
	if a != nil {
		release(&a.parsing)
	}
}

// Work waits for the memory to redact and encode what has come. Call it while none of the agent's time runs.
func (a *Account) Work(ctx context.Context) {
	if a != nil && a.used > smallBytes && a.working == nil {
		a.working, _ = a.meter.work.Reserve(ctx, workFactor*a.used) // an abandoned try goes on without
	}
}

// Resume gives that memory back before a further request, and counts afresh from the bytes that the try keeps. It
// returns how long Parse waited while the turn's time ran on.
func (a *Account) Resume(kept int, sameTurn bool) (waited time.Duration) {
	if a == nil {
		return 0
	}
	release(&a.working)
	if sameTurn {
		waited, a.stalled = a.forParsing, a.stalled+a.forRoom+a.forParsing
	}
	a.used, a.forRoom, a.forParsing = int64(kept), 0, 0
	return waited
}

func release(share *func()) {
	if *share != nil {
		(*share)()
		*share = nil
	}
}

// Spent notes the size of replies that a child process has worked on, for the attestation's next tries.
func (a *Account) Spent(bytes int64) {
	if a != nil && bytes > smallBytes {
		a.peak = (1 + workFactor) * bytes
	}
}

// Stalled is how long the try waited for memory while the agent's time ran.
func (a *Account) Stalled() time.Duration {
	if a == nil {
		return 0
	}
	return a.stalled
}

// Reuse clears the account for a next try. It refuses unless this one was small, and small ones are expected.
func (a *Account) Reuse() bool {
	if a.peak > smallBytes || a.reserved > 0 || a.meter.expected.Contains(a.attestation) {
		return false
	}
	a.used, a.peak = 0, 0
	return true
}

// Close gives everything back, and notes what the attestation's next tries will need.
func (a *Account) Close() {
	release(&a.parsing)
	release(&a.working)
	m := a.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if a.peak > 0 {
		// One large reply among small ones is forgotten slowly.
		before, _ := m.expected.Get(a.attestation)
		if expected := max(a.peak, before-before/16); expected > smallBytes {
			m.expected.Add(a.attestation, expected)
		} else {
			m.expected.Remove(a.attestation)
		}
	}
	m.bases, m.replies = m.bases-a.base, m.replies-a.reserved
	if m.overdrawn == a {
		m.overdrawn = nil
	}
	if a.reserved > 0 {
		close(m.freed)
		m.freed = make(chan struct{})
	}
}
