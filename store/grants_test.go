package store

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"suncly/internal/evidence"
	"suncly/internal/testkit/expect"
)

func notOwner(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, ErrNotOwner) {
		t.Errorf("got %v, want ErrNotOwner", err)
	}
}

func TestGrantsCommitWholeOrNotAtAll(t *testing.T) {
	suite(t, func(t *testing.T, f fixture) {
		small, large := f.begin(newPlan(2)), f.begin(newPlan(10))
		expect.Equal(t, "status before a grant", small.Status, evidence.Queued)
		expect.OK(t, f.grant(tryOf(small, 0, 1), tryOf(large, 0, 1), tryOf(large, 1, 1)))
		for name, group := range map[string][]Try{
			"over the budget": {tryOf(large, 2, 1), tryOf(small, 1, 1), tryOf(small, 2, 1)},
			"granted before":  {tryOf(small, 1, 1), tryOf(large, 0, 1)},
		} {
			if f.grant(group...) == nil {
				t.Errorf("%s: committed", name)
			}
		}
		expect.Equal(t, "costs and tries", []int{f.reread(small).CostTotal, f.reread(large).CostTotal, f.count(t, "tries")}, []int{1, 2, 3})
		expect.Equal(t, "status", f.reread(small).Status, evidence.Running)
		expect.OK(t, f.grant(tryOf(small, 1, 1)))
	})
}

func TestOnlyTriesThatWereHandedBackAreRefunded(t *testing.T) {
	suite(t, func(t *testing.T, f fixture) {
		a := f.begin(newPlan(3))
		made, returned, dropped := tryOf(a, 0, 1), tryOf(a, 1, 1), tryOf(a, 2, 1)
		expect.OK(t, f.grant(made, returned, dropped))
		unstarted := Unstarted{Returned: []Try{returned}, Dropped: []Try{dropped}}
		if f.Regrant(t.Context(), f.lease, unstarted, []Try{returned, dropped}, nil) == nil {
			t.Error("two grants fitted the one refund")
		}
		expect.Equal(t, "tries after the refusal", f.count(t, "tries"), 3)
		expect.OK(t, f.Regrant(t.Context(), f.lease, unstarted, []Try{dropped}, nil))
		expect.Equal(t, "cost and tries", []int{f.reread(a).CostTotal, f.count(t, "tries")}, []int{3, 2})
	})
}

func TestTheDatabaseKeepsBothBudgetsUnderContention(t *testing.T) {
	suite(t, func(t *testing.T, f fixture) {
		a := f.begin(newPlan(7))
		var tries, calls atomic.Int32
		f.atOnce(4, func(i int, own fixture) {
			for n := range 5 {
				if own.grant(tryOf(a, 5*i+n, 1)) == nil {
					tries.Add(1)
				}
				if expect.Must(own.ReserveModelCall(t.Context(), a.Seq)) {
					calls.Add(1)
				}
			}
		})
		a = f.reread(a)
		expect.Equal(t, "tries", []int{int(tries.Load()), a.CostTotal, f.count(t, "tries")}, []int{7, 7, 7})
		expect.Equal(t, "model calls", []int{int(calls.Load()), a.ModelCalls}, []int{5, 5})
	})
}

// expire lets the fixture's lease run out without waiting.
func (f fixture) expire() { expect.Must(f.Lead(f.t.Context(), f.lease, -time.Hour)) }

func TestOneHolderLeadsAQueue(t *testing.T) {
	suite(t, func(t *testing.T, f fixture) {
		ctx, standby := t.Context(), Lease{f.lease.Queue, "standby"}
		expect.Equal(t, "renewal", expect.Must(f.Lead(ctx, f.lease, time.Hour)), true)
		expect.Equal(t, "standby", expect.Must(f.Lead(ctx, standby, time.Hour)), false)
		expect.OK(t, f.Resign(ctx, standby))
		expect.Equal(t, "led after the standby resigned", expect.Must(f.Led(ctx, standby.Queue)), true)
		expect.OK(t, f.Resign(ctx, f.lease))
		expect.Equal(t, "led after the leader resigned", expect.Must(f.Led(ctx, standby.Queue)), false)

		f.expire()
		expect.Equal(t, "led under an expired lease", expect.Must(f.Led(ctx, standby.Queue)), false)
		var winners atomic.Int32
		f.atOnce(4, func(i int, own fixture) {
			if expect.Must(own.Lead(ctx, Lease{standby.Queue, string(rune('a' + i))}, time.Hour)) {
				winners.Add(1)
			}
		})
		expect.Equal(t, "winners", winners.Load(), 1)
	})
}

func TestALeaderThatWasReplacedIsFencedOff(t *testing.T) {
	suite(t, func(t *testing.T, old fixture) {
		ctx, open, closing := t.Context(), old.begin(newPlan(10)), old.begin(newPlan(10))
		try := old.granted(open, 0, 1)
		expect.OK(t, old.BeginClosing(ctx, old.lease, closing.Seq, evidence.Completed, ""))
		old.expire()
		successor := old.reopen()
		successor.lease.Holder = "second"
		expect.Equal(t, "takes over", expect.Must(successor.Lead(ctx, successor.lease, time.Hour)), true)

		notOwner(t, old.grant(tryOf(open, 1, 1)))
		notOwner(t, old.Grant(ctx, old.lease, nil, []Try{try}))
		notOwner(t, old.BeginClosing(ctx, old.lease, open.Seq, evidence.Failed, ""))
		notOwner(t, old.Seal(ctx, old.lease, closing.Seq, &evidence.Predicate{}, nil))
		expect.Equal(t, "renews", expect.Must(old.Lead(ctx, old.lease, time.Hour)), false)

		successor.granted(open, 1, 1)
		successor.seal(closing, nil)
		expect.Equal(t, "a result of the old leader's grant", successor.record(answer(try, evidence.Pass)), []Fate{Accepted})
	})
}

func TestAdoptionNeedsADeadOwner(t *testing.T) {
	suite(t, func(t *testing.T, owner fixture) {
		ctx, heir := t.Context(), owner
		heir.lease = Lease{"resume", "heir"}
		expect.Must(heir.Lead(ctx, heir.lease, time.Hour))
		expired, killed, closed := owner.begin(newPlan(10)), owner.begin(newPlan(10)), owner.begin(newPlan(10))
		owner.seal(closed, nil)

		notOwner(t, heir.grant(tryOf(expired, 0, 1)))
		expect.OK(t, heir.BeginClosing(ctx, heir.lease, expired.Seq, evidence.Failed, ""))
		expect.Equal(t, "phase after another queue tried to close it", owner.reread(expired).Phase, PhaseOpen)
		expect.Equal(t, "from a live owner", expect.Must(heir.Adopt(ctx, expired, "resume", false)), false)
		expect.Equal(t, "from an owner known dead", expect.Must(heir.Adopt(ctx, killed, "resume", true)), true)
		expect.Equal(t, "a second heir", expect.Must(heir.Adopt(ctx, killed, "another", true)), false)
		expect.Equal(t, "a closed one", expect.Must(heir.Adopt(ctx, closed, "resume", true)), false)
		owner.expire()
		expect.Equal(t, "after the lease", expect.Must(heir.Adopt(ctx, expired, "resume", false)), true)

		notOwner(t, owner.grant(tryOf(expired, 0, 1)))
		heir.granted(expired, 0, 1)
		expect.OK(t, heir.RequestCancel(ctx, killed.Seq))
		expect.Equal(t, "the heir's", expect.Must(heir.Unfinished(ctx, "resume")), map[string]bool{expired.Plan.ID: false, killed.Plan.ID: true})
		expect.Equal(t, "the owner's", expect.Must(owner.Unfinished(ctx, owner.lease.Queue)), map[string]bool{})
	})
}
