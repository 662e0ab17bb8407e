// Package meter keeps a runner's tries within its memory budget.
//
// A try is admitted with room for what its attestation's last replies took. Large replies are held as they come, and
// only a few at a time are parsed, redacted and encoded. When replies that nothing foretold fill the budget, large ones
// go to disk and wait for room once their turn is over. Small ones never wait.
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
	// workFactor is how many times their size replies take beyond it while they are parsed, redacted and encoded.
	workFactor       = 8
	attestationsKept = 16384
)

// Meter is safe for concurrent use.
type Meter struct {
	// limit bounds what the tries hold. Small ones may always have up to forSmall.
	limit, forSmall int64
	work            memory.Pool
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
		work: memory.NewPool(budget.Share(3)),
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
	// working gives back its share of the meter's work. It is nil while it has none.
	working func()
	stalled time.Duration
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

// TryGrow counts bytes if there is room for them now.
func (a *Account) TryGrow(bytes int) bool { return a.reserve(bytes, false) == nil }

// Grow counts bytes, and waits for room for them.
func (a *Account) Grow(ctx context.Context, bytes int) error {
	for freed := a.reserve(bytes, true); freed != nil; freed = a.reserve(bytes, true) {
		select {
		case <-freed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// reserve returns what to wait for if the bytes have no room.
func (a *Account) reserve(bytes int, mayOverdraw bool) (freed <-chan struct{}) {
	if a == nil {
		return nil
	}
	used := a.used + int64(bytes)
	if bytes > 0 && used > max(a.reserved, smallBytes) {
		m := a.meter
		m.mu.Lock()
		defer m.mu.Unlock()
		// One that others may be waiting for must not wait for them.
		if m.bases+m.replies+used-a.reserved > m.limit && a.working == nil && m.overdrawn != a {
			if m.overdrawn != nil || !mayOverdraw {
				return m.freed
			}
			m.overdrawn = a
		}
		m.replies, a.reserved = m.replies+used-a.reserved, used
	}
	a.used, a.peak = used, max(a.peak, used)
	return nil
}

// Shrink leaves the room of bytes that were dropped to the try's next ones.
func (a *Account) Shrink(bytes int) {
	if a != nil {
		a.used -= int64(bytes)
	}
}

// Stall notes a wait for memory or the disk during which the agent's time ran.
func (a *Account) Stall(waited time.Duration) {
	if a != nil {
		a.stalled += waited
	}
}

// Work waits for the memory to parse, redact and encode what has come.
func (a *Account) Work(ctx context.Context) {
	if a != nil && a.used > smallBytes && a.working == nil {
		a.working, _ = a.meter.work.Reserve(ctx, workFactor*a.used) // an abandoned try goes on without
	}
}

// Resume gives that memory back, before the try waits for the agent again.
func (a *Account) Resume() {
	if a != nil && a.working != nil {
		a.working()
		a.working = nil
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
	a.Resume()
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
