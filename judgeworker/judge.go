package judgeworker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
	"suncly/judgeworker/checks"
	"suncly/store"
)

const retryAfter = time.Second

var (
	errUngranted = fmt.Errorf("%w: no such try was granted", message.ErrMalformed)
	// errEarlierWaits holds back a result while an earlier try's is in the stream, since the earlier answer counts.
	errEarlierWaits = errors.New("an earlier try's result waits")
	errForwarded    = errors.New("the result waits for a model")
	errRecorded     = errors.New("the run is recorded")
	errOtherRules   = errors.New("the attestation pins other judging rules")
	errEnded        = errors.New("the attestation has ended")
)

// handle judges a result. One in chunks waits for memory in the background, so that small ones pass it.
func (w *Worker) handle(ctx context.Context, delivery *queue.Delivery, stage subject.Stage, judges *sync.WaitGroup) {
	w.busy.Add(1)
	item := pending{delivery: delivery}
	var err error
	if item.message, err = delivery.Result(stage); err != nil {
		w.conclude(ctx, item, err)
		return
	}
	judge := func() {
		err := w.prepare(ctx, &item, stage)
		w.conclude(ctx, item, err)
	}
	if item.message.Chunks == nil {
		judge()
	} else {
		judges.Go(judge)
	}
}

// conclude is the one place where an outcome becomes an ack, a retry or a message set aside.
func (w *Worker) conclude(ctx context.Context, item pending, err error) {
	delivery := item.delivery
	if err == nil {
		w.commits <- item
		return
	}
	w.release(item)
	switch {
	case errors.Is(err, errForwarded), errors.Is(err, errRecorded), errors.Is(err, errEnded):
		delivery.Done()
	case errors.Is(err, message.ErrMalformed), fault.Is(err, "not_found"), fault.Is(err, "ambiguous_id"):
		delivery.SetAside(err)
	default:
		if !errors.Is(err, errEarlierWaits) && !errors.Is(err, errOtherRules) && ctx.Err() == nil {
			// SQLite does not say why it cannot open its file.
			w.log.Warn("cannot judge a result yet", "error", cmp.Or(health.Descriptors(), err))
		}
		delivery.Later(retryAfter)
	}
}

func (w *Worker) release(item pending) {
	if item.releaseMemory != nil {
		item.releaseMemory()
	}
	w.busy.Add(-1)
}

func (w *Worker) prepare(ctx context.Context, item *pending, stage subject.Stage) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: judging it panicked: %v", message.ErrMalformed, cause)
		}
	}()
	delivery := item.delivery
	plan, err := w.planOf(ctx, item.message.Attestation, delivery.Pool)
	if err != nil {
		return err
	}
	if plan.Plan.ID != item.message.Attestation || item.message.Ordinal >= plan.Planned || item.message.Number < 1 {
		return errUngranted
	}
	grant := store.Try{
		RunKey: store.RunKey{Attestation: plan.Seq, Ordinal: item.message.Ordinal},
		Number: item.message.Number, Token: item.message.Token,
	}
	tries, err := w.earlierTries(ctx, item, grant, stage)
	if err != nil {
		return err
	}
	try, err := w.load(ctx, item, stage)
	if err != nil {
		return err
	}
	item.judged = message.Judged{RunRef: item.message.RunRef, Number: grant.Number}
	if try.StalledMS > 0 {
		if try, err = plan.withoutSpoiltAnswer(grant.Ordinal, try); err != nil {
			return err
		}
	}
	if try.Unanswered != "" {
		item.judged.RetryAfterMS = min(max(item.message.RetryAfterMS, 0), (24 * time.Hour).Milliseconds())
		notBefore := time.Now().Add(time.Duration(item.judged.RetryAfterMS) * time.Millisecond)
		item.result, err = store.UnansweredResult(grant, try, notBefore)
		return err
	}
	judgement, err := w.judge(ctx, plan, item, try, stage)
	if err != nil {
		return err
	}
	item.judged.Verdict, item.latencyMS = judgement.Verdict, judgement.LatencyMS
	transcript := plan.cases.Transcript(plan.Plan.ID, grant.Ordinal, append(tries, try), judgement)
	item.result, err = store.RunResult(grant, transcript)
	return err
}

// load joins a large result, once there is memory for it.
func (w *Worker) load(ctx context.Context, item *pending, stage subject.Stage) (try evidence.Try, err error) {
	if size := item.message.Bytes(); size > 0 {
		memory := w.modelMemory
		if stage == subject.Layer1 {
			memory = w.layer1Memory
		}
		if item.releaseMemory, err = memory.chunks.Reserve(ctx, size); err != nil {
			return evidence.Try{}, err
		}
	}
	whole, err := w.conn.Join(ctx, item.delivery.Pool, item.message)
	if err != nil {
		return evidence.Try{}, err
	}
	item.message.Try = nil
	whole.Try.Number = item.message.Number
	return *whole.Try, nil
}

// earlierTries returns the tries before this one. The usual result is a first try, small and bound for no model, and
// needs no look at the store before its commit checks the token.
func (w *Worker) earlierTries(
	ctx context.Context, item *pending, grant store.Try, stage subject.Stage,
) ([]evidence.Try, error) {
	if grant.Number == 1 && stage == subject.Layer1 && item.message.Chunks == nil {
		return nil, nil
	}
	tries, err := w.store.Tries(ctx, grant.RunKey)
	if err != nil {
		return nil, err
	}
	if len(tries) < grant.Number || tries[grant.Number-1].Token != grant.Token {
		// A closed attestation's grants are gone, and its late results are no forgeries.
		if record, err := w.store.Find(ctx, item.message.Attestation, ""); err != nil || record.Phase == store.PhaseClosed {
			return nil, cmp.Or(err, errEnded)
		}
		return nil, errUngranted
	}
	if recorded, err := w.store.Verdicts(ctx, grant.Attestation, []int{grant.Ordinal}); err != nil {
		return nil, err
	} else if len(recorded) > 0 {
		return nil, errRecorded
	}
	earlier := tries[:grant.Number-1]
	if slices.ContainsFunc(earlier, func(try store.Try) bool { return try.Outcome == "" }) {
		first, err := w.conn.EarliestWaiting(ctx, item.delivery.Pool, item.message.RunRef)
		if err != nil {
			return nil, err
		} else if first > 0 && first < grant.Number {
			return nil, errEarlierWaits
		}
	}
	return store.Evidence(earlier)
}

func (w *Worker) judge(
	ctx context.Context, plan *plan, item *pending, try evidence.Try, stage subject.Stage,
) (evidence.Judgement, error) {
	index, _ := plan.cases.Locate(item.message.Ordinal)
	judge, err := plan.judges.For(index)
	if err != nil {
		return evidence.Judgement{}, err
	}
	layer1 := judge.Judge(try)
	pin := plan.Plan.Settings.Model
	if pin == nil || len(layer1.Questions) == 0 {
		return layer1.Judgement, nil
	}
	if pinned := subject.ModelStage(*pin); stage != pinned {
		if err := item.delivery.Forward(ctx, item.message, pinned); err != nil {
			return evidence.Judgement{}, err
		}
		return evidence.Judgement{}, errForwarded
	}
	calls, err := w.askModel(ctx, plan.Seq, layer1.Questions)
	if err != nil {
		return evidence.Judgement{}, err
	}
	return checks.ApplyModel(layer1, calls), nil
}
