package schedule

import (
	"slices"
	"testing"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

// withSeries has granted run 0 alone and judged it, and then runs 1 to 5 as a series.
func withSeries(t *testing.T) (*bench, []call) {
	b := newBench(t, planned("x", settings{Runs: 100, Budget: 200}))
	first := b.start()
	series := b.nextSeries(first, 5)
	b.Judged(message.Judged{RunRef: first.RunRef, Verdict: evidence.Pass}, b.now)
	equal(t, "tries in the series", len(series), 5)
	return b, series
}

func ordinals(tries []Try) (all []int) {
	for _, try := range tries {
		all = append(all, try.Ordinal)
	}
	return all
}

// sweep lets the leases run out. Only the given runs have a result in the stream.
func (b *bench) sweep(waiting ...int) {
	b.wait(message.TryLease)
	_, leases := b.Overdue(b.now)
	for _, run := range leases["a"] {
		if slices.Contains(waiting, run.Ordinal) {
			b.ResultWaiting(run, b.now)
		} else {
			b.ResultMissing(run, Try{}, b.now)
		}
	}
	b.sync(message.Sync{Worker: runner2})
}

func TestASeriesHoldsOnePlaceUntilItsLastTry(t *testing.T) {
	b, series := withSeries(t)
	for _, try := range series[:4] {
		b.Judged(message.Judged{RunRef: try.RunRef, Verdict: evidence.Pass}, b.now)
		b.offers(0)
	}
	next := b.nextSeries(series[4], 3)
	equal(t, "the same ask", b.nextSeries(series[4], 3), next)
	equal(t, "cost", b.attestations["x"].cost, 1+5+3)
}

func TestOneTokenRenewsAWholeSeries(t *testing.T) {
	b, series := withSeries(t)
	b.wait(message.TryLease - 1)
	b.sync(message.Sync{Worker: runner1, Held: []string{series[4].Token}})
	b.wait(message.TryLease - 1)
	_, leases := b.Overdue(b.now)
	equal(t, "overdue", len(leases), 0)
}

func TestACrashSpoilsOnlyTheFirstTryWithoutAResult(t *testing.T) {
	for _, newLeader := range []bool{false, true} {
		b, _ := withSeries(t)
		if newLeader {
			stored := planned("x", settings{Runs: 100, Budget: 200})
			stored.CostTotal, stored.OpenTries = 6, map[int][]Try{}
			for _, try := range b.commit.Granted[1:] {
				stored.OpenTries[try.Ordinal] = []Try{try}
			}
			b = newBench(t, stored)
			b.offers(0)
		}
		b.sweep(1)
		equal(t, "out of tries", b.Exhausted(), map[string][]int{"x": {2}})
		equal(t, "dropped", ordinals(b.commit.Dropped), []int{3, 4, 5})
		equal(t, "cost", b.attestations["x"].cost, 6)
		again := b.start()
		equal(t, "run and try", []int{again.Ordinal, again.Number}, []int{3, 1})
	}
}

func TestTriesThatWereReportedCountEvenIfTheirResultsAreLost(t *testing.T) {
	b, series := withSeries(t)
	b.finish(message.Finished{Token: series[4].Token})
	b.sweep()
	equal(t, "dropped", b.commit.Dropped, nil)
	equal(t, "out of tries", len(b.Exhausted()["x"]), 5)
}

func TestTriesThatAreHandedBackAreRefundedOnce(t *testing.T) {
	b, series := withSeries(t)
	for range 2 {
		b.commit.Granted = nil
		b.finish(message.Finished{Token: series[4].Token, Unstarted: 3, Lost: true})
	}
	equal(t, "returned", ordinals(b.commit.Returned), []int{3, 4, 5})
	equal(t, "cost", b.attestations["x"].cost, 3)
	equal(t, "out of tries", b.Exhausted(), map[string][]int{"x": {2}})
	equal(t, "the next try", b.start().Number, 1)
}

func TestATryIsNotHandedBackBeforeItsCommit(t *testing.T) {
	b, series := withSeries(t)
	b.finish(message.Finished{Token: series[4].Token, Unstarted: 5})
	equal(t, "returned", b.commit.Returned, nil)
}

func TestASeriesIsNoLongerThanIsSafe(t *testing.T) {
	probed := planned("x", settings{Runs: 1000, Retries: 1})
	probed.Cases = slices.Repeat(probed.Cases, 5)
	probed.Specs, probed.Cases[4].TestCase.Kind = slices.Repeat(probed.Specs, 3), contract.KindFailure
	large := planned("x", settings{Runs: 1000, Retries: 1})
	large.Specs[0] = make([]byte, message.SeriesSpecBytes)
	for why, c := range map[string]struct {
		stored Stored
		want   int
	}{
		"the most":          {planned("x", settings{Runs: 2000, Retries: 1}), message.MaxSeries},
		"no spare budget":   {planned("x", settings{Runs: 1000}), 1},
		"half of the spare": {planned("x", settings{Runs: 1000, Budget: 1010}), 6},
		"near the end":      {planned("x", settings{Runs: 9, Budget: 99}), 4},
		"a failure probe":   {probed, 3},
		"one message":       {large, message.SeriesBytes / (message.SeriesSpecBytes + message.JobOverhead)},
	} {
		b := newBench(t, c.stored)
		equal(t, why, len(b.nextSeries(b.start(), 1000)), c.want)
	}
}

func TestEveryPlaceGetsASeriesWhileAJudgeLags(t *testing.T) {
	const places = 256
	b := newBench(t, planned("x", settings{Runs: 100_000, Retries: 1, Concurrency: places}))
	b.pools["a"] = Pool{Slots: 2 * places}
	var lasts []call
	for _, offer := range b.offers(places) {
		lasts = append(lasts, b.ask(runner1, offer.RunRef))
	}
	for range 2 {
		for i, last := range lasts {
			series := b.nextSeries(last, message.MaxSeries)
			if len(series) != maxAhead/places {
				t.Fatalf("place %d got %d tries, want %d", i, len(series), maxAhead/places)
			}
			lasts[i] = series[len(series)-1]
		}
	}
	equal(t, "open", len(b.attestations["x"].open), places+2*maxAhead)
}
