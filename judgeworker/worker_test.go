package judgeworker

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"suncly/internal/a2a"
	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
	"suncly/internal/testkit/expect"
	"suncly/store"
)

const setAside = "suncly_messages_set_aside_total"

type verdicts = []evidence.Verdict

func TestOfTwoAnswersTheEarlierTryCounts(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0)
	first, second := c.answer(a, 0, 1, "wrong"), c.answer(a, 0, 2, "right")
	c.publish(pool, first)
	// A slow judge holds the first result, while another gets the second.
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c.conn.PullResults(ctx, pool, subject.Layer1, 1, nil, func(held *queue.Delivery) {
		stop()
		c.publish(pool, second)
		c.startJudge(nil)
		expect.Eventually(t, "the second was handed back or recorded", func() bool { return c.counted("suncly_redeliveries_total")+len(c.verdicts(a)) > 0 })
		held.Later(0)
	})
	c.awaitEmptyStreams()
	expect.Equal(t, "verdicts", c.verdicts(a), verdicts{evidence.Fail})
	expect.Equal(t, "tries", len(c.transcript(a, 0).Tries), 1)
}

func TestATranscriptKeepsTheTriesThatGotNoAnswer(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0)
	reports := make(chan message.Judged, 4)
	expect.OK(t, c.conn.ListenToJudges(t.Context(), func(report message.JudgeReport) {
		for _, judged := range report.Judged {
			reports <- judged
		}
	}))
	c.startJudge(nil)

	busy := c.answer(a, 0, 1, "")
	busy.Try, busy.RetryAfterMS = &evidence.Try{Unanswered: "HTTP 429"}, 1<<62
	c.publish(pool, busy)
	expect.Equal(t, "first report", <-reports, message.Judged{RunRef: busy.RunRef, Number: 1, RetryAfterMS: (24 * time.Hour).Milliseconds()})
	expect.Equal(t, "verdicts", c.verdicts(a), nil)

	c.answer(a, 0, 2, "never published")
	c.publish(pool, c.answer(a, 0, 3, "right"))
	expect.Equal(t, "second report", <-reports, message.Judged{RunRef: busy.RunRef, Number: 3, Verdict: evidence.Pass})
	tries := c.transcript(a, 0).Tries
	if len(tries) != 3 || tries[0].Unanswered != "HTTP 429" || !strings.Contains(tries[1].Unanswered, "lost") || tries[2].Number != 3 {
		t.Errorf("tries: %+v", tries)
	}
}

func TestAnAnswerThatOnlyAStallMadeLateIsTriedAgain(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0, func(plan *evidence.Plan) { plan.Settings.Retries = 1 })
	c.startJudge(nil)
	stalled := func(ordinal, number int, words string, tookMS float64) {
		result := c.answer(a, ordinal, number, words)
		result.Try.StalledMS, result.Try.Turns[0].Exchanges[0].DoneMS = 500, tookMS
		c.publish(pool, result)
		c.awaitEmptyStreams()
	}
	stalled(0, 1, "right", 1200)
	expect.Equal(t, "verdicts before the retry", c.verdicts(a), nil)
	stalled(0, 2, "right", 900)
	stalled(1, 1, "wrong", 1200)
	stalled(2, 1, "right", 1600)
	stalled(3, 1, "right", 1200)
	stalled(3, 2, "right", 1200)
	expect.Equal(t, "retried, wrong, late anyway, and out of tries", c.verdicts(a),
		verdicts{evidence.Pass, evidence.Fail, evidence.Fail, evidence.Inconclusive})
	expect.Equal(t, "first try", c.transcript(a, 0).Tries[0].Unanswered,
		"the runner stood still for 500 ms, so the answer could not be timed")
}

func TestAPollThatAStallMadeLateIsTriedAgain(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0, func(plan *evidence.Plan) { plan.Settings.Retries = 1 })
	c.startJudge(nil)
	for ordinal, stalledMS := range []float64{0, 1500} {
		result := c.answer(a, ordinal, 1, "right")
		sent := result.Try.Turns[0].Exchanges[0]
		poll := sent
		sent.Reply = a2a.NewBody([]byte(`{"jsonrpc":"2.0","id":"1","result":{"task":{"id":"t","contextId":"c",` +
			`"status":{"state":"TASK_STATE_WORKING"}}}}`))
		poll.Reply = a2a.NewBody([]byte(`{"jsonrpc":"2.0","id":"1","result":{"id":"t","contextId":"c",` +
			`"status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[{"artifactId":"a","parts":[{"text":"right"}]}]}}`))
		poll.Call, poll.SentMS, poll.DoneMS = a2a.CallGet, 1520, 1530
		result.Try.StalledMS, result.Try.Turns[0].Exchanges = stalledMS, []a2a.Exchange{sent, poll}
		c.publish(pool, result)
		c.awaitEmptyStreams()
	}
	c.publish(pool, c.answer(a, 1, 2, "right"))
	c.awaitEmptyStreams()
	expect.Equal(t, "with no stall, and tried again", c.verdicts(a), verdicts{evidence.Inconclusive, evidence.Pass})
}

func TestForgedResultsAreSetAside(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0)
	genuine := c.answer(a, 0, 1, "right")
	forgeries := []func(*message.TryResult){
		func(r *message.TryResult) { r.Token = "guess" },
		func(r *message.TryResult) { r.Token, r.Try = "guess", &evidence.Try{Unanswered: "try me again"} },
		func(r *message.TryResult) { r.Number = 2 },
		func(r *message.TryResult) { r.Number = 0 },
		func(r *message.TryResult) { r.Ordinal = 1 },
		func(r *message.TryResult) { r.Ordinal = a.Planned },
		func(r *message.TryResult) { r.Attestation = a.Plan.ID[:8] },
		func(r *message.TryResult) { r.Attestation = uuid.NewString() },
		func(r *message.TryResult) { r.Try, r.Chunks = nil, &message.Chunks{Count: 2} },
	}
	c.startJudge(nil)
	for _, forge := range forgeries {
		forged := genuine
		forge(&forged)
		c.publish(pool, forged)
	}
	c.publish("other", genuine)
	c.awaitEmptyStreams()
	expect.Equal(t, "set aside", c.counted(setAside), len(forgeries)+1)
	expect.Equal(t, "verdicts", c.verdicts(a), nil)
	expect.Equal(t, "outcome of the try", expect.Must(c.store.Tries(t.Context(), store.RunKey{Attestation: a.Seq}))[0].Outcome, "")

	c.publish(pool, genuine)
	c.awaitEmptyStreams()
	expect.Equal(t, "verdicts", c.verdicts(a), verdicts{evidence.Pass})
}

func TestARedeliveredResultIsRecordedOnce(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0)
	padding := strings.Repeat("so ", 500_000)
	small, large := c.answer(a, 0, 1, "wrong"), c.answer(a, 1, 1, padding+"right")
	c.startJudge(nil)
	c.startJudge(nil)
	for range 2 {
		c.publish(pool, small, small, small, large)
		c.awaitEmptyStreams()
	}
	expect.Equal(t, "verdicts", c.verdicts(a), verdicts{evidence.Fail, evidence.Pass})
	expect.Equal(t, "counted and set aside", []int{c.counted("suncly_runs_total"), c.counted(setAside)}, []int{2, 0})
	expect.Equal(t, "the large reply is whole", evidence.Same(c.transcript(a, 1).Tries[0].Turns, large.Try.Turns), true)
}

func TestALateResultIsDropped(t *testing.T) {
	c := newCourt(t)
	a := c.begin(nil, 0)
	c.publish(pool, c.answer(a, 0, 1, "right"))
	expect.OK(t, c.store.BeginClosing(t.Context(), lease, a.Seq, evidence.Cancelled, ""))
	c.startJudge(nil)
	c.awaitEmptyStreams()
	expect.Equal(t, "verdicts", c.verdicts(a), nil)
}

func TestAResultPinnedToOtherRulesIsLeftForAnotherJudge(t *testing.T) {
	c := newCourt(t)
	pin := func(rules int) func(*evidence.Plan) {
		return func(plan *evidence.Plan) { plan.Settings.RulesVersion = rules }
	}
	other, own := c.begin(nil, 0, pin(evidence.RulesVersion+1)), c.begin(nil, 0, pin(evidence.RulesVersion))
	c.publish(pool, c.answer(other, 0, 1, "right"), c.answer(own, 0, 1, "right"))
	c.startJudge(nil)
	expect.Eventually(t, "one is judged, and the other handed back", func() bool {
		return len(c.verdicts(own)) == 1 && c.counted("suncly_redeliveries_total") > 0 && c.waiting(pool) == 1
	})
	expect.OK(t, c.store.BeginClosing(t.Context(), lease, other.Seq, evidence.Failed, "the deadline passed"))
	c.awaitEmptyStreams()
	expect.Equal(t, "verdicts", c.verdicts(other), nil)
	expect.Equal(t, "set aside", c.counted(setAside), 0)
}
