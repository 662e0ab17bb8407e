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
	// budget lets tries hold 36 MiB, of which small ones always get 4, and leaves 4 MiB to parse and 12 for work.
	budget = 64 * mib
	base   = 100 << 10
)

// teach lets the meter see one try of the attestation.
func teach(m *Meter, attestation string, bytes int) {
	account := m.Admit(attestation, base)
	account.TryGrow(bytes)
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
	large[0].TryGrow(40 * mib)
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
					if time.Sleep(time.Millisecond); !account.TryGrow(mib) {
						paused += account.AwaitRoom(t.Context())
					}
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

func TestAWaitToParseIsAStallOnlyIfTheTurnGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for sameTurn, want := range map[bool]time.Duration{false: 0, true: time.Minute} {
			m := New(budget)
			first, second := m.Admit("x", base), m.Admit("x", base)
			first.TryGrow(2 * mib)
			second.TryGrow(2 * mib)
			first.Parse(t.Context(), 2*mib)
			time.AfterFunc(time.Minute, first.Parsed)
			second.Parse(t.Context(), 2*mib)
			expect.Equal(t, "stalled before a further request", second.Stalled(), 0)
			expect.Equal(t, "stalls", [2]time.Duration{second.Resume(2*mib, sameTurn), second.Stalled()},
				[2]time.Duration{want, want})
		}
	})
}

func TestAWaitForRoomIsAStallOnlyIfNothingReceivesOrAPollFollows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(budget)
		first, second := m.Admit("x", base), m.Admit("x", base)
		first.TryGrow(budget)
		time.AfterFunc(time.Minute, first.Close)
		second.TryGrow(mib)
		second.AwaitRoom(t.Context())
		expect.Equal(t, "while the reply is spooled", second.Stalled(), 0)
		second.Stall(time.Second)
		expect.Equal(t, "once the spool was full", second.Stalled(), time.Second)
		second.Resume(mib, true)
		expect.Equal(t, "before a poll", second.Stalled(), time.Minute)
	})
}

func TestAPollNeverWaitsForARedaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(budget)
		polled, other := m.Admit("x", base), m.Admit("other", base)
		other.TryGrow(8 * mib)
		other.Work(t.Context())
		time.AfterFunc(time.Minute, other.Close)
		polled.TryGrow(mib)
		polled.Parse(t.Context(), mib)
		polled.Parsed()
		expect.Equal(t, "the wait before a poll", polled.Resume(mib, true), 0)
	})
}

func TestAnAbandonedTryStopsWaiting(t *testing.T) {
	m := New(budget)
	first, second := m.Admit("x", base), m.Admit("x", base)
	first.TryGrow(budget)
	first.Work(t.Context())
	expect.Equal(t, "room", second.TryGrow(mib), false)
	abandoned, cancel := context.WithCancel(t.Context())
	cancel()
	second.AwaitRoom(abandoned)
	second.Work(abandoned)
	second.Close()
	expect.Equal(t, "held", m.Held(), budget+base)
}
