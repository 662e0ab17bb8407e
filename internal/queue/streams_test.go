package queue

import (
	"context"
	"errors"
	"strings"
	"testing"

	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
	"suncly/internal/testkit/expect"
)

func ordinalOf(t *testing.T, delivery *Delivery) int {
	t.Helper()
	job, err := delivery.Job()
	expect.OK(t, err)
	return job.Ordinal
}

func TestARunnerTakesOnlyWhatItHasSlotsFor(t *testing.T) {
	f := startFleet(t)
	offer(t, f.orchestrator, pool, jobOf("x", 0), jobOf("x", 1), jobOf("x", 2), jobOf("x", 3))
	busy := pullJobs(t, f.runner, pool, 2)
	first, second := next(t, busy), next(t, busy)

	// Had the full runner fetched ahead, the idle one would get later jobs, or redeliveries.
	idle := pullJobs(t, f.runner, pool, 1)
	expect.Equal(t, "jobs", []int{ordinalOf(t, first), ordinalOf(t, second), ordinalOf(t, next(t, idle))}, []int{0, 1, 2})
	first.Done()
	expect.Equal(t, "job for the freed slot", ordinalOf(t, next(t, busy)), 3)
	expect.Equal(t, "redeliveries", f.counted("suncly_redeliveries_total"), 0)

	second.Later(0)
	expect.Equal(t, "job that was handed back", ordinalOf(t, next(t, busy)), 1)
	expect.Equal(t, "redeliveries", f.counted("suncly_redeliveries_total"), 1)
}

func TestPullingEndsOnlyWhenItsDeliveriesAreFinished(t *testing.T) {
	f := startFleet(t)
	offer(t, f.orchestrator, pool, jobOf("x", 0))
	ctx, drain := context.WithCancel(t.Context())
	deliveries, stopped := make(chan *Delivery, 2), make(chan struct{})
	go func() {
		defer close(stopped)
		f.runner.PullJobs(ctx, pool, 1, func(delivery *Delivery) { deliveries <- delivery })
	}()
	held := next(t, deliveries)
	drain()
	offer(t, f.orchestrator, pool, jobOf("x", 1))
	expect.Equal(t, "stopped while it held a job", closed(stopped), false)
	held.Done()
	next(t, stopped)
	expect.Equal(t, "jobs taken while draining", len(deliveries), 0)
}

func TestALargeResultTravelsInChunks(t *testing.T) {
	f := startFleet(t)
	ctx, results := t.Context(), pullResults(t, f.judge, pool, subject.Layer1)
	overhead := len(expect.Must(message.Encode(resultOf("x", 0, 1, "."))))
	for size, chunks := range map[int]int{message.PieceBytes: 0, message.PieceBytes + 1: 2, 3 * chunkBytes: 3} {
		sent := resultOf("x", 0, 1, strings.Repeat("0123456789", size)[:size-overhead+1])
		expect.OK(t, send(ctx, f.runner, pool, sent))
		delivery := next(t, results)
		got := expect.Must(delivery.Result(subject.Layer1))
		expect.Equal(t, "bytes to reserve", got.Bytes(), int64(min(chunks, 1)*size))
		expect.Equal(t, "waiting", expect.Must(f.orchestrator.WaitingResults(ctx, pool)), map[message.RunRef]int{sent.RunRef: 1})
		expect.Equal(t, "record", expect.Must(f.judge.Join(ctx, pool, got)).Try.Unanswered, sent.Try.Unanswered)

		if chunks > 0 {
			other := got
			other.Chunks = &message.Chunks{Count: chunks, Digest: "sha256:other"}
			malformed(t, expect.ErrorOf(f.judge.Join(ctx, pool, other)))
			other.Chunks = &message.Chunks{Count: chunks, Digest: got.Chunks.Digest, Size: 1}
			malformed(t, expect.ErrorOf(f.judge.Join(ctx, pool, other)))
			other.Chunks.Size = 0
			expect.Equal(t, "bytes to reserve with no size", other.Bytes(), int64(chunks*message.PieceBytes))
			expect.OK(t, expect.ErrorOf(f.judge.Join(ctx, pool, other)))
			f.judge.DropChunks(ctx, pool, got)
			malformed(t, expect.ErrorOf(f.judge.Join(ctx, pool, got)))
		}
		delivery.Done()
		expect.Eventually(t, "the stream is empty", func() bool { return messagesIn(t, f.orchestrator, subject.ResultsStreamPrefix+pool) == 0 })
	}
}

func malformed(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, message.ErrMalformed) {
		t.Errorf("got %v, want ErrMalformed", err)
	}
}

func TestUnreadableMessagesAreSetAsideAndCounted(t *testing.T) {
	f := startFleet(t)
	run := message.RunRef{Attestation: "x", Ordinal: 0}
	text := func(result message.TryResult) string { return string(expect.Must(message.Encode(result))) }
	ticket := resultOf("x", 0, 1, "").Ticket
	badResults := []string{
		"", "secret, not JSON", strings.Repeat("[", 100_000), `{"body":{}}`,
		strings.Replace(text(resultOf("x", 0, 1, "a")), `"suncly_message":1`, `"suncly_message":2`, 1),
		text(resultOf("x", 1, 1, "another run")), text(resultOf("x", 0, 2, "another try")),
		text(message.TryResult{Ticket: ticket, Number: 1}),
		text(message.TryResult{Ticket: ticket, Number: 1, Chunks: &message.Chunks{Count: 1 << 62}}),
		text(message.TryResult{Ticket: message.Ticket{RunRef: run, Token: "a.>"}, Number: 1, Try: &evidence.Try{}}),
	}
	results := pullResults(t, f.judge, pool, subject.Layer1)
	for _, bad := range badResults {
		expect.OK(t, f.runner.publish(t.Context(), subject.Result(pool, subject.Layer1, run, 1), []byte(bad)))
		delivery := next(t, results)
		err := expect.ErrorOf(delivery.Result(subject.Layer1))
		if !errors.Is(err, message.ErrMalformed) || strings.Contains(err.Error(), "secret") {
			t.Fatalf("%.80q: %v", bad, err)
		}
		delivery.SetAside(err)
	}
	badJobs := [][]byte{[]byte("{"), expect.Must(message.Encode(jobOf("x", 1))), expect.Must(message.Encode(message.Job{RunRef: run, Spec: []byte("{}")}))}
	jobs := pullJobs(t, f.runner, pool, 1)
	for _, bad := range badJobs {
		expect.OK(t, f.orchestrator.publish(t.Context(), subject.Job(pool, run), bad))
		delivery := next(t, jobs)
		job, err := delivery.Job()
		if err == nil {
			_, err = job.ReadSpec()
		}
		malformed(t, err)
		delivery.SetAside(err)
	}

	total := len(badResults) + len(badJobs)
	expect.Equal(t, "counted", f.counted("suncly_messages_set_aside_total"), total)
	expect.Eventually(t, "all have moved to the other stream", func() bool {
		return messagesIn(t, f.orchestrator, subject.AsideStream) == total &&
			messagesIn(t, f.orchestrator, subject.ResultsStreamPrefix+pool)+messagesIn(t, f.orchestrator, subject.JobsStreamPrefix+pool) == 0
	})
}

func TestAForwardedResultKeepsWaitingForItsOwnModel(t *testing.T) {
	f := startFleet(t)
	ctx, stage := t.Context(), subject.ModelStage(evidence.ModelPin{ID: "model.1 >", RubricHash: "r"})
	for _, other := range []evidence.ModelPin{{ID: "model.2", RubricHash: "r"}, {ID: "model.1 >", RubricHash: "s"}} {
		expect.Equal(t, "same stage for another pin", subject.ModelStage(other) == stage, false)
	}
	sent := resultOf("x", 7, 2, "a")
	expect.OK(t, errors.Join(send(ctx, f.runner, pool, sent), send(ctx, f.runner, pool, resultOf("x", 7, 10, "b"))))
	delivery := next(t, pullResults(t, f.judge, pool, subject.Layer1))
	expect.OK(t, delivery.Forward(ctx, sent, stage))
	delivery.Done()

	forwarded := next(t, pullResults(t, f.judge, pool, stage))
	expect.Equal(t, "result", expect.Must(forwarded.Result(stage)).Ticket, sent.Ticket)
	expect.Equal(t, "earliest", expect.Must(f.judge.EarliestWaiting(ctx, pool, sent.RunRef)), 2)
	expect.Equal(t, "another run's", expect.Must(f.judge.EarliestWaiting(ctx, pool, message.RunRef{Attestation: "x", Ordinal: 70})), 0)
	forwarded.Done()
	expect.Eventually(t, "the later try is the earliest", func() bool { return expect.Must(f.judge.EarliestWaiting(ctx, pool, sent.RunRef)) == 10 })
}

func TestForgetRemovesOneAttestationOnly(t *testing.T) {
	f := startFleet(t)
	ctx := t.Context()
	offer(t, f.orchestrator, pool, jobOf("closed", 0), jobOf("open", 0))
	expect.OK(t, errors.Join(
		send(ctx, f.runner, pool, resultOf("closed", 0, 1, strings.Repeat("a", message.PieceBytes))),
		send(ctx, f.runner, pool, resultOf("open", 0, 1, "a")), f.orchestrator.Forget(ctx, pool, "closed")))
	expect.Equal(t, "jobs", expect.Must(f.orchestrator.QueuedJobs(ctx, pool)), map[message.RunRef]bool{{Attestation: "open", Ordinal: 0}: true})
	expect.Equal(t, "results", expect.Must(f.orchestrator.WaitingResults(ctx, pool)), map[message.RunRef]int{{Attestation: "open", Ordinal: 0}: 1})
	expect.Equal(t, "results and chunks", messagesIn(t, f.orchestrator, subject.ResultsStreamPrefix+pool), 1)
}

func TestWorkGoesOnOnceWipedStreamsAreRebuilt(t *testing.T) {
	f := startFleet(t)
	ctx, jobs, results := t.Context(), pullJobs(t, f.runner, pool, 2), pullResults(t, f.judge, pool, subject.Layer1)
	offer(t, f.orchestrator, pool, jobOf("x", 0))
	next(t, jobs)
	expect.OK(t, errors.Join(f.orchestrator.js.DeleteStream(ctx, subject.JobsStreamPrefix+pool), f.orchestrator.js.DeleteStream(ctx, subject.ResultsStreamPrefix+pool)))
	expect.Equal(t, "jobs", expect.ErrorOf(f.orchestrator.QueuedJobs(ctx, pool)), ErrPoolMissing)
	expect.Equal(t, "results", expect.ErrorOf(f.orchestrator.WaitingResults(ctx, pool)), ErrPoolMissing)

	published := make(chan error, 1)
	go func() { published <- send(ctx, f.runner, pool, resultOf("x", 0, 1, "spent")) }()
	expect.OK(t, f.orchestrator.EnsurePool(ctx, pool))
	offer(t, f.orchestrator, pool, jobOf("x", 1))
	expect.OK(t, next(t, published))
	expect.Equal(t, "result", expect.Must(next(t, results).Result(subject.Layer1)).Try.Unanswered, "spent")
	expect.Equal(t, "job", ordinalOf(t, next(t, jobs)), 1)
}

func TestJudgesLearnOfNewPools(t *testing.T) {
	f := startFleet(t)
	found := make(chan string, 4)
	go func() { _ = f.judge.WatchPools(t.Context(), func(pool string) { found <- pool }) }()
	expect.Equal(t, "first", next(t, found), pool)
	expect.OK(t, errors.Join(f.orchestrator.EnsurePool(t.Context(), pool), f.orchestrator.EnsurePool(t.Context(), "later")))
	expect.Equal(t, "second", next(t, found), "later")
}

func TestBothFormatsOfJobShareARunnersSlots(t *testing.T) {
	f, ctx := startFleet(t), t.Context()
	deliveries := pullJobs(t, f.runner, pool, 1)
	for _, format := range message.JobFormats {
		stream := subject.JobsOf(pool, format).Stream
		consumer := expect.Must(f.orchestrator.js.Consumer(ctx, stream, subject.RunnersConsumer))
		expect.Eventually(t, "the runner asks", func() bool { return expect.Must(consumer.Info(ctx)).NumWaiting > 0 })
	}
	stateful := jobOf("x", 1)
	stateful.Format = message.StatefulJobs
	offer(t, f.orchestrator, pool, jobOf("x", 0), stateful)
	first := <-deliveries
	expect.Eventually(t, "both have come", func() bool { return first.puller.free() < 0 })
	expect.Equal(t, "jobs beyond the slots", len(deliveries), 0)
	first.Done()
	for _, delivery := range []*Delivery{first, <-deliveries} {
		_, err := delivery.Job()
		expect.OK(t, err)
	}
}
