package meter

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"suncly/internal/testkit/expect"
)

const (
	mib = 1 << 20
	// budget lets tries hold 36 MiB, of which small ones always get 4, and leaves 12 MiB for work.
	budget = 64 * mib
	base   = 100 << 10
)

// teach lets the meter see one try of the attestation.
func teach(m *Meter, attestation string, bytes int) {
	account := m.Admit(attestation, base)
	_ = account.Grow(context.Background(), bytes) // it is alone
	account.Close()
}

func admitAll(m *Meter, attestation string) (accounts []*Account) {
	for account := m.Admit(attestation, base); account != nil; account = m.Admit(attestation, base) {
		accounts = append(accounts, account)
	}
	return accounts
}

func TestLargeRepliesDelayOnlyTheirOwnKind(t *testing.T) {
	m := New(budget)
	teach(m, "large", 8*mib)
	large := admitAll(m, "large")
	expect.Equal(t, "large tries at once", len(large), 4)
	for _, account := range large {
		expect.Equal(t, "room for what was expected", account.TryGrow(8*mib), true)
		expect.Equal(t, "kept for a next try", account.Reuse(), false)
	}
	expect.OK(t, large[0].Grow(t.Context(), 40*mib))
	small := admitAll(m, "small")
	expect.Equal(t, "tries beyond the limit", len(large)+len(small), 4*mib/base)
	expect.Equal(t, "room for a small reply, and another", small[0].TryGrow(smallBytes) && small[0].Reuse(), true)
	for _, account := range append(large, small...) {
		account.Close()
	}
	expect.Equal(t, "held", m.Held(), 0)
}

func TestWhatIsLargerThanTheBudgetRunsAloneAndIsForgotten(t *testing.T) {
	m := New(budget)
	teach(m, "x", 2*budget)
	alone := admitAll(m, "x")
	expect.Equal(t, "tries at once", len(alone), 1)
	alone[0].Close()
	for range 200 {
		teach(m, "x", 1000)
	}
	expect.Equal(t, "tries at once after small replies", len(admitAll(m, "x")), 36*mib/base)
}

func TestUnforetoldRepliesPassTheLimitByOneAndAllEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const tries, reply = 40, 6 * mib
		m := New(budget)
		var all sync.WaitGroup
		var mu sync.Mutex
		var most int64
		var waited time.Duration
		for range tries {
			account := m.Admit("x", base)
			all.Go(func() {
				defer account.Close()
				var paused time.Duration
				for range reply / mib {
					time.Sleep(time.Millisecond)
					began := time.Now()
					expect.OK(t, account.Grow(t.Context(), mib))
					paused += time.Since(began)
				}
				account.Work(t.Context())
				time.Sleep(time.Second)
				mu.Lock()
				defer mu.Unlock()
				most, waited = max(most, m.Held()), waited+paused
			})
		}
		all.Wait()
		if most < 30*mib || most > 36*mib+reply || waited == 0 || m.Held() != 0 {
			t.Errorf("held up to %d MiB and at last %d bytes, and waited for %s", most/mib, m.Held(), waited)
		}
	})
}

func TestOnlyATryThatWaitsMayPassTheLimit(t *testing.T) {
	m := New(budget)
	account := m.Admit("x", base)
	expect.Equal(t, "room for all that came", account.TryGrow(budget), false)
	expect.Equal(t, "held after that", m.Held(), base)
	expect.OK(t, account.Grow(t.Context(), budget))
	account.Shrink(mib)
	expect.Equal(t, "room for more", account.TryGrow(2*mib), true)
	expect.Equal(t, "held", m.Held(), base+budget+mib)
}

func TestAnAbandonedTryStopsWaiting(t *testing.T) {
	m := New(budget)
	first, second := m.Admit("x", base), m.Admit("x", base)
	expect.OK(t, first.Grow(t.Context(), budget))
	first.Work(t.Context())
	expect.Equal(t, "room", second.TryGrow(mib), false)
	abandoned, cancel := context.WithCancel(t.Context())
	cancel()
	expect.Equal(t, "the wait", second.Grow(abandoned, mib), context.Canceled)
	second.Work(abandoned)
	second.Close()
	expect.Equal(t, "held", m.Held(), budget+base)
}
