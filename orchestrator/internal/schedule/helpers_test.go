package schedule

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

var epoch = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

type settings = evidence.Settings

// planned describes an attestation of one test case against the agent "orders". Zero settings get roomy values.
func planned(id string, with settings) Stored {
	if with.Budget == 0 {
		with.Budget = with.Runs * (1 + with.Retries)
	}
	if with.Pool == "" {
		with.Pool = "a"
	}
	with.Concurrency = max(with.Concurrency, 1)
	return Stored{
		Planned: with.Runs, Plan: evidence.Plan{
			ID: id, Deadline: epoch.Add(24 * time.Hour), Agent: evidence.Agent{Name: "orders"}, Settings: with,
		},
		Specs: []jsontext.Value{[]byte(`"case"`), []byte(`"other"`)},
		Cases: evidence.Cases{{ID: "case", TestCase: contract.TestCase{Kind: contract.KindSkill}}},
	}
}

// bench drives a schedule by hand.
type bench struct {
	*Schedule
	t      *testing.T
	now    time.Time
	pools  map[string]Pool
	commit Commit
	asked  int
}

var runner1, runner2 = message.Worker{ID: "r1", Pool: "a"}, message.Worker{ID: "r2", Pool: "a"}

func newBench(t *testing.T, attestations ...Stored) *bench {
	b := &bench{Schedule: New("session"), t: t, now: epoch, pools: map[string]Pool{"a": {Slots: 1000}}}
	for _, stored := range attestations {
		b.Add(stored, b.now, b.now.Add(message.TryLease))
	}
	return b
}

func (b *bench) wait(d time.Duration) { b.now = b.now.Add(d) }

func (b *bench) offers(want int) []Offer {
	b.t.Helper()
	offers := b.Offers(b.now, b.pools)
	if len(offers) != want {
		b.t.Fatalf("got %d offers, want %d: %v", len(offers), want, offers)
	}
	return offers
}

func (b *bench) sync(news message.Sync) message.SyncReply { return b.Sync(news, b.now, &b.commit) }

// call is an ask and its answer.
type call struct {
	message.Ticket
	message.Grant
}

func (b *bench) ask(worker message.Worker, run message.RunRef) call {
	b.asked++
	ticket := message.Ticket{RunRef: run, Token: fmt.Sprint("token", b.asked)}
	return call{ticket, b.sync(message.Sync{Worker: worker, Asks: []message.Ticket{ticket}}).Grants[0]}
}

// start takes the only job on offer.
func (b *bench) start() call {
	b.t.Helper()
	granted := b.ask(runner1, b.offers(1)[0].RunRef)
	if granted.Number == 0 {
		b.t.Fatal("the only job on offer was refused")
	}
	return granted
}

func (b *bench) finish(finished message.Finished) {
	b.sync(message.Sync{Worker: runner1, Finished: []message.Finished{finished}})
}

// next finishes a try, and asks for another in its place.
func (b *bench) next(c call) call {
	for _, next := range b.nextSeries(c, 0) {
		return next
	}
	return call{}
}

// nextSeries finishes a try, or the series that it ends, and asks for so many in its place.
func (b *bench) nextSeries(c call, want int) (calls []call) {
	finished := message.Finished{Token: c.Token, Next: c.Token + "+", Want: want}
	for _, series := range b.sync(message.Sync{Worker: runner1, Finished: []message.Finished{finished}}).Next {
		calls = callsOf(series)
	}
	return calls
}

func callsOf(series message.Series) (calls []call) {
	for i, job := range series.Jobs {
		ticket := message.Ticket{RunRef: job.RunRef, Token: message.SeriesToken(series.Token, len(series.Jobs)-1-i)}
		calls = append(calls, call{ticket, message.Grant{Number: series.Number}})
	}
	return calls
}

func (b *bench) judge(c call, verdict evidence.Verdict, retryAfter time.Duration) {
	b.finish(message.Finished{Token: c.Token})
	b.Judged(message.Judged{RunRef: c.RunRef, Number: c.Number, Verdict: verdict, RetryAfterMS: retryAfter.Milliseconds()}, b.now)
}

func (b *bench) goesOn() {
	b.t.Helper()
	equal(b.t, "endings", b.Endings(b.now), nil)
}

func (b *bench) ends(status evidence.Status, reason string) {
	b.t.Helper()
	endings := b.Endings(b.now)
	if len(endings) != 1 || endings[0].Status != status || endings[0].Reason != reason || b.Has(endings[0].ID) {
		b.t.Errorf("got %v, want one that is %s: %s", endings, status, reason)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
