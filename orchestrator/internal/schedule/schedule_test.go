package schedule

import (
	"strings"
	"testing"
	"time"

	"suncly/internal/base/limits"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

func TestRuleBudgetCapsLiveInTheOrchestrator(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 10, Retries: 5, Budget: 3, Concurrency: 10}))
	b.offers(3)

	// This runner asks for every run, offered or not, and claims that each try was lost.
	for range 20 {
		for ordinal := range 12 {
			b.finish(message.Finished{Token: b.ask(runner1, message.RunRef{Attestation: "x", Ordinal: ordinal}).Token, Lost: true})
		}
		b.wait(time.Minute)
		b.offers(0)
	}
	equal(t, "tries", len(b.commit.Granted), 3)
	b.ends(evidence.Failed, "the budget of 3 tries was spent while 10 runs still needed one")
}

func TestABudgetThatJustSufficesCompletes(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 1, Retries: 2, Budget: 1}))
	only := b.start()
	b.goesOn()
	b.finish(message.Finished{Token: only.Token})
	b.goesOn()
	b.judge(only, evidence.Fail, 0)
	b.offers(0)
	b.ends(evidence.Completed, "")
	equal(t, "idle", b.Idle(), true)
}

func TestAskingAgainCostsNothingAndADoubledJobGetsNothing(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 2, Concurrency: 2}))
	offers := b.offers(2)
	first := b.ask(runner1, offers[0].RunRef)
	again := func(worker message.Worker, run message.RunRef) message.Grant {
		return b.sync(message.Sync{Worker: worker, Asks: []message.Ticket{{RunRef: run, Token: first.Token}}}).Grants[0]
	}
	equal(t, "the same ask", again(runner1, first.RunRef), first.Grant)
	equal(t, "the token from another runner", again(runner2, first.RunRef).Number, 0)
	equal(t, "the token for another run", again(runner1, offers[1].RunRef).Number, 0)
	equal(t, "a doubled job", b.ask(runner2, first.RunRef).Number, 0)
	equal(t, "tries", b.commit.Granted, []Try{{Number: 1, Token: first.Token, Worker: "r1"}})
}

func TestAnotherPoolCanTouchNothing(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 2, Concurrency: 2}))
	stranger, offers := message.Worker{ID: runner1.ID, Pool: "b"}, b.offers(2)
	own := b.ask(runner1, offers[0].RunRef)
	equal(t, "grant", b.ask(stranger, offers[1].RunRef).Number, 0)
	b.Cancel("x", b.now)
	reply := b.sync(message.Sync{Worker: stranger, Held: []string{own.Token}, Finished: []message.Finished{{Token: own.Token, Withheld: true}}})
	equal(t, "reply", reply, message.SyncReply{Abandoned: []string{own.Token}})
	progress, _ := b.Progress("x")
	equal(t, "progress", progress, Progress{Pool: "a", Unsettled: 2, Offered: 1, Calling: 1, Cancelled: true})
}

func TestOnlyAMissingAnswerIsTriedAgain(t *testing.T) {
	probe := planned("x", settings{Runs: 1, Retries: 2})
	probe.Cases[0].TestCase.Kind = contract.KindFailure
	for tries, stored := range map[int]Stored{1: probe, 3: planned("x", settings{Runs: 1, Retries: 2, Budget: 9})} {
		b := newBench(t, stored)
		for number := 1; number <= tries; number++ {
			try := b.start()
			equal(t, "number", try.Number, number)
			b.judge(try, "", 0)
			b.offers(0)
			b.wait(longestRetryWait)
		}
		b.offers(0)
		equal(t, "exhausted", b.Exhausted(), map[string][]int{"x": {0}})
		b.goesOn()
		b.Judged(message.Judged{RunRef: message.RunRef{Attestation: "x"}, Verdict: evidence.Inconclusive}, b.now)
		b.ends(evidence.Completed, "")
	}
}

func TestRetryAfterPausesTheWholeAgent(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 1, Retries: 1, Concurrency: 2}), planned("y", settings{Runs: 1, Concurrency: 2}))
	offers := b.offers(2)
	b.judge(b.ask(runner1, offers[0].RunRef), "", time.Minute)
	equal(t, "a job that was already out", b.ask(runner1, offers[1].RunRef).Number, 0)
	b.wait(time.Minute - time.Millisecond)
	b.offers(0)
	b.wait(time.Millisecond)
	b.offers(2)

	b = newBench(t, planned("x", settings{Runs: 2, Retries: 1}))
	b.judge(b.start(), "", longestRetryAfter+time.Second)
	equal(t, "after too long a wait was asked for", b.Exhausted(), map[string][]int{"x": {0}})
	b.offers(1)
}

func TestASilentRunnersTryIsGivenUpButItsAnswerStillCounts(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 1, Retries: 1}))
	first := b.start()
	overdue := func() []Overdue {
		_, leases := b.Overdue(b.now)
		return leases["a"]
	}
	held := message.Sync{Worker: runner1, Held: []string{first.Token}}
	b.wait(message.TryLease)
	stale := overdue()[0]
	b.sync(held)
	b.ResultMissing(stale, Try{}, b.now)
	b.wait(message.TryLease - 1)
	b.offers(0)
	b.ExtendLeases(b.now)
	b.wait(message.TryLease - 1)
	equal(t, "overdue within the lease", overdue(), nil)

	b.wait(1)
	b.ResultMissing(overdue()[0], Try{}, b.now)
	b.wait(firstRetryWait)
	second := b.ask(runner2, b.offers(1)[0].RunRef)
	equal(t, "the first runner hears", b.sync(held), message.SyncReply{Revoked: []string{first.Token}})
	b.judge(first, "", 0)
	equal(t, "exhausted by the old try's news", b.Exhausted(), nil)
	b.judge(first, evidence.Fail, 0)
	equal(t, "the second runner hears", b.sync(message.Sync{Worker: runner2, Held: []string{second.Token}}).Abandoned, []string{second.Token})
	b.ends(evidence.Completed, "")
}

func TestALostJobIsOfferedUnderANewID(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 1}))
	equal(t, "first id", b.offers(1)[0].DedupID, "x/case/1")
	for _, inStream := range []bool{true, false} {
		b.offers(0)
		b.wait(jobTimeout)
		jobs, _ := b.Overdue(b.now)
		b.JobChecked(jobs["a"][0], inStream, b.now)
	}
	equal(t, "second id", b.offers(1)[0].DedupID, "x/case/1#session.1")
}

func TestASmallAttestationBehindAHugeOneGetsItsTurn(t *testing.T) {
	b := newBench(t, planned("H", settings{Runs: limits.PlannedRuns}))
	var order strings.Builder
	for i := range 8 {
		if i == 2 {
			b.Add(planned("s", settings{Runs: 2}), b.now, b.now)
		}
		try := b.start()
		order.WriteString(try.Attestation)
		b.judge(try, evidence.Pass, 0)
	}
	if got := order.String(); !strings.Contains(got[:6], "sHs") {
		t.Errorf("order: %s", got)
	}
}

func TestNothingHogsAPoolOrAnAgent(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 100, Concurrency: 100}))
	b.pools["a"] = Pool{Slots: 16}
	b.offers(14)

	b = newBench(t, planned("x", settings{Runs: 5, Pool: "empty"}))
	b.offers(1)
	b.Add(planned("y", settings{Runs: 5}), b.now, b.now)
	equal(t, "beside a pool with no runner", b.start().Attestation, "y")
}

func TestAnAbsentJudgeBoundsWhatIsOpen(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: limits.PlannedRuns}))
	for range 1 + maxUnsettled {
		b.finish(message.Finished{Token: b.start().Token})
	}
	b.offers(0)
}

func TestNoMoreIsGrantedThanTheAgentHasPlaces(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 1000}))
	for range 100 {
		try := b.start()
		b.offers(0)
		b.judge(try, evidence.Pass, 0)
	}
}

func TestAFinishedTrysPlaceGoesToTheNextRunOnce(t *testing.T) {
	b := newBench(t, planned("x", settings{Runs: 5, Budget: 3}))
	first := b.start()
	second := b.next(first)
	equal(t, "run and try", []int{second.Ordinal, second.Number}, []int{1, 1})
	equal(t, "the same ask", b.next(first), second)
	b.offers(0)
	for next, worker := range map[string]message.Worker{"another": runner1, second.Token: runner2} {
		again := message.Sync{Worker: worker, Finished: []message.Finished{{Token: first.Token, Next: next}}}
		equal(t, "for a place that is taken", b.sync(again).Next, nil)
	}
	equal(t, "beyond the budget", b.next(b.next(second)), call{})
	equal(t, "tries", len(b.commit.Granted), 3)
}

func TestAPlaceIsNotKeptAgainstALimitOrAnotherAttestation(t *testing.T) {
	large := planned("x", settings{Runs: 5})
	large.Specs[1] = make([]byte, message.SeriesSpecBytes+1)
	for why, stored := range map[string][]Stored{
		"a rate":       {planned("x", settings{Runs: 5, Rate: 1000})},
		"a large spec": {large},
		"turns":        {planned("x", settings{Runs: 5}), planned("y", settings{Runs: 5})},
	} {
		b := newBench(t, stored...)
		equal(t, why, b.next(b.start()), call{})
		b.offers(1)
	}

	b := newBench(t, planned("x", settings{Runs: 5, Concurrency: 2}))
	offers := b.offers(2)
	b.judge(b.ask(runner1, offers[0].RunRef), "", 0)
	other := b.ask(runner1, offers[1].RunRef)
	b.agents["orders"].pausedUntil = b.now.Add(time.Second)
	equal(t, "a pause", b.next(other), call{})
}

func TestARateEndsWithItsAttestation(t *testing.T) {
	b := newBench(t, planned("slow", settings{Runs: 2, Rate: 0.001}))
	b.judge(b.start(), evidence.Pass, 0)
	b.Add(planned("y", settings{Runs: 1}), b.now, b.now)
	b.wait(time.Minute)
	b.offers(0)
	b.Remove("slow")
	equal(t, "delay", b.start().DelayMS, 0)
}

func TestCancellingAndTheDeadlineStopGrantedTriesToo(t *testing.T) {
	for status, reason := range map[evidence.Status]string{
		evidence.Cancelled: "it was cancelled before every run was recorded", evidence.Failed: "the deadline passed before every run was recorded",
	} {
		b := newBench(t, planned("x", settings{Runs: 5, Concurrency: 2}))
		offers := b.offers(2)
		b.ask(runner1, offers[0].RunRef)
		if status == evidence.Cancelled {
			b.Cancel("x", b.now)
			b.goesOn()
			b.wait(cancelGrace + 1)
		} else {
			b.wait(24 * time.Hour)
		}
		equal(t, "grant", b.ask(runner1, offers[1].RunRef).Number, 0)
		b.offers(0)
		b.ends(status, reason)
		equal(t, "halted", b.sync(message.Sync{Worker: runner1}).Halted, []string{"x"})
	}
}

func TestACancelIsUnheardUntilEachRunnerWithTriesHasAppliedIt(t *testing.T) {
	for name, c := range map[string]struct {
		then    func(b *bench, second call)
		unheard bool
	}{
		"the second is silent":     {func(*bench, call) {}, true},
		"its reply is on the way":  {func(b *bench, _ call) { b.sync(message.Sync{Worker: runner2}) }, true},
		"it has been silent long":  {func(b *bench, _ call) { b.wait(cancelGrace + 1) }, false},
		"the attestation has gone": {func(b *bench, _ call) { b.Remove("x") }, false},
		"it has synced again": {func(b *bench, _ call) {
			b.sync(message.Sync{Worker: runner2})
			b.sync(message.Sync{Worker: runner2})
		}, false},
		"it holds no try any more": {func(b *bench, second call) {
			b.sync(message.Sync{Worker: runner2, Finished: []message.Finished{{Token: second.Token}}})
		}, false},
	} {
		b := newBench(t, planned("x", settings{Runs: 5, Concurrency: 2}))
		offers := b.offers(2)
		b.ask(runner1, offers[0].RunRef)
		second := b.ask(runner2, offers[1].RunRef)
		b.Cancel("x", b.now)
		b.sync(message.Sync{Worker: runner1})
		b.sync(message.Sync{Worker: runner1})
		c.then(b, second)
		equal(t, name, b.CancelUnheard("x", b.now), c.unheard)
	}
}

func TestAWithheldTranscriptIsFinalInEveryTerm(t *testing.T) {
	const reason = "the transcript of 1 run could not be redacted and was withheld"
	stored := planned("x", settings{Runs: 1, Retries: 3})
	b := newBench(t, stored)
	b.finish(message.Finished{Token: b.start().Token, Withheld: true})
	equal(t, "committed", b.commit.Withheld, []Try{{Number: 1}})
	b.wait(time.Minute)
	b.offers(0)
	b.ends(evidence.Failed, reason)

	stored.OpenTries = map[int][]Try{0: {{Token: "1", Outcome: Withheld}, {Token: "2", Outcome: Unanswered}}}
	newBench(t, stored).ends(evidence.Failed, reason)
}
