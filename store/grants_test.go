package store

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"suncly/internal/evidence"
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
		equal(t, "status before a grant", small.Status, evidence.Queued)
		check(t, f.grant(tryOf(small, 0, 1), tryOf(large, 0, 1), tryOf(large, 1, 1)))
		for name, group := range map[string][]Try{
			"over the budget": {tryOf(large, 2, 1), tryOf(small, 1, 1), tryOf(small, 2, 1)},
			"granted before":  {tryOf(small, 1, 1), tryOf(large, 0, 1)},
		} {
			if f.grant(group...) == nil {
				t.Errorf("%s: committed", name)
			}
		}
		equal(t, "costs and tries", []int{f.reread(small).CostTotal, f.reread(large).CostTotal, f.count(t, "tries")}, []int{1, 2, 3})
		equal(t, "status", f.reread(small).Status, evidence.Running)
		check(t, f.grant(tryOf(small, 1, 1)))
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
				if must(own.ReserveModelCall(t.Context(), a.Seq)) {
					calls.Add(1)
				}
			}
		})
		a = f.reread(a)
		equal(t, "tries", []int{int(tries.Load()), a.CostTotal, f.count(t, "tries")}, []int{7, 7, 7})
		equal(t, "model calls", []int{int(calls.Load()), a.ModelCalls}, []int{5, 5})
	})
}

// expire lets the fixture's lease run out without waiting.
func (f fixture) expire() { must(f.Lead(f.t.Context(), f.lease, -time.Hour)) }

func TestOneHolderLeadsAQueue(t *testing.T) {
	suite(t, func(t *testing.T, f fixture) {
		ctx, standby := t.Context(), Lease{f.lease.Queue, "standby"}
		equal(t, "renewal", must(f.Lead(ctx, f.lease, time.Hour)), true)
		equal(t, "standby", must(f.Lead(ctx, standby, time.Hour)), false)
		check(t, f.Resign(ctx, standby))
		equal(t, "led after the standby resigned", must(f.Led(ctx, standby.Queue)), true)
		check(t, f.Resign(ctx, f.lease))
		equal(t, "led after the leader resigned", must(f.Led(ctx, standby.Queue)), false)

		f.expire()
		equal(t, "led under an expired lease", must(f.Led(ctx, standby.Queue)), false)
		var winners atomic.Int32
		f.atOnce(4, func(i int, own fixture) {
			if must(own.Lead(ctx, Lease{standby.Queue, string(rune('a' + i))}, time.Hour)) {
				winners.Add(1)
			}
		})
		equal(t, "winners", winners.Load(), 1)
	})
}

func TestALeaderThatWasReplacedIsFencedOff(t *testing.T) {
	suite(t, func(t *testing.T, old fixture) {
		ctx, open, closing := t.Context(), old.begin(newPlan(10)), old.begin(newPlan(10))
		try := old.granted(open, 0, 1)
		check(t, old.BeginClosing(ctx, old.lease, closing.Seq, evidence.Completed, ""))
		old.expire()
		successor := old.reopen()
		successor.lease.Holder = "second"
		equal(t, "takes over", must(successor.Lead(ctx, successor.lease, time.Hour)), true)

		notOwner(t, old.grant(tryOf(open, 1, 1)))
		notOwner(t, old.Grant(ctx, old.lease, nil, []Try{try}))
		notOwner(t, old.BeginClosing(ctx, old.lease, open.Seq, evidence.Failed, ""))
		notOwner(t, old.Seal(ctx, old.lease, closing.Seq, &evidence.Predicate{}, nil))
		equal(t, "renews", must(old.Lead(ctx, old.lease, time.Hour)), false)

		successor.granted(open, 1, 1)
		successor.seal(closing, nil)
		equal(t, "a result of the old leader's grant", successor.record(answer(try, evidence.Pass)), []Fate{Accepted})
	})
}

func TestAdoptionNeedsADeadOwner(t *testing.T) {
	suite(t, func(t *testing.T, owner fixture) {
		ctx, heir := t.Context(), owner
		heir.lease = Lease{"resume", "heir"}
		must(heir.Lead(ctx, heir.lease, time.Hour))
		expired, killed, closed := owner.begin(newPlan(10)), owner.begin(newPlan(10)), owner.begin(newPlan(10))
		owner.seal(closed, nil)

		notOwner(t, heir.grant(tryOf(expired, 0, 1)))
		check(t, heir.BeginClosing(ctx, heir.lease, expired.Seq, evidence.Failed, ""))
		equal(t, "phase after another queue tried to close it", owner.reread(expired).Phase, PhaseOpen)
		equal(t, "from a live owner", must(heir.Adopt(ctx, expired, "resume", false)), false)
		equal(t, "from an owner known dead", must(heir.Adopt(ctx, killed, "resume", true)), true)
		equal(t, "a second heir", must(heir.Adopt(ctx, killed, "another", true)), false)
		equal(t, "a closed one", must(heir.Adopt(ctx, closed, "resume", true)), false)
		owner.expire()
		equal(t, "after the lease", must(heir.Adopt(ctx, expired, "resume", false)), true)

		notOwner(t, owner.grant(tryOf(expired, 0, 1)))
		heir.granted(expired, 0, 1)
		check(t, heir.RequestCancel(ctx, killed.Seq))
		equal(t, "the heir's", must(heir.Unfinished(ctx, "resume")), map[string]bool{expired.Plan.ID: false, killed.Plan.ID: true})
		equal(t, "the owner's", must(owner.Unfinished(ctx, owner.lease.Queue)), map[string]bool{})
	})
}
