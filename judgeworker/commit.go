package judgeworker

import (
	"context"
	"time"

	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/store"
)

const (
	// A commit costs far more than a row, so a group gathers for leastSteps, and for further steps while each brings
	// fastStep results. A judge that has fallen behind does without, since agents then wait for it.
	gatherStep = 5 * time.Millisecond
	leastSteps = 3
	mostSteps  = 30
	fastStep   = 3
	// lull is the time without a commit after which a result is not expected to have company.
	lull = 250 * time.Millisecond
)

// pending is a judged result on its way into the store.
type pending struct {
	delivery  *queue.Delivery
	message   message.TryResult
	result    store.Result
	judged    message.Judged
	latencyMS float64
	// releaseMemory is set for a result that came in chunks.
	releaseMemory func()
}

// commit writes groups of results until the channel is closed. It also sends the judge's heartbeat.
func (w *Worker) commit(ctx context.Context) {
	heartbeat := time.NewTicker(message.Heartbeat)
	defer heartbeat.Stop()
	w.report(nil, false)
	for committed := (time.Time{}); ; {
		select {
		case first, open := <-w.commits:
			if !open {
				w.report(nil, true)
				return
			}
			if time.Since(committed) < lull && first.delivery.Behind() < layer1Slots {
				w.awaitGroup()
			}
			w.commitGroup(ctx, w.gather(first))
			committed = time.Now()
		case <-heartbeat.C:
			w.report(nil, false)
		}
	}
}

func (w *Worker) awaitGroup() {
	for step := 1; step <= mostSteps; step++ {
		before := len(w.commits)
		if before > largestGroup*3/4 {
			return
		}
		if time.Sleep(gatherStep); step >= leastSteps && len(w.commits) < before+fastStep {
			return
		}
	}
}

func (w *Worker) gather(first pending) []pending {
	group := []pending{first}
	for range len(w.commits) {
		group = append(group, <-w.commits)
	}
	return group
}

func (w *Worker) commitGroup(ctx context.Context, group []pending) {
	results := make([]store.Result, len(group))
	for i, item := range group {
		results[i] = item.result
	}
	fates, err := w.store.Record(ctx, results)
	if err != nil && ctx.Err() == nil {
		w.log.Warn("cannot record results yet", "error", err)
	}
	var judged []message.Judged
	for i, item := range group {
		w.release(item)
		switch {
		case err != nil:
			item.delivery.Later(retryAfter)
			continue
		case fates[i] == store.Ungranted:
			item.delivery.SetAside(errUngranted)
			continue
		case fates[i] == store.Accepted:
			judged = append(judged, item.judged)
			w.count(item)
		}
		w.conn.DropChunks(ctx, item.delivery.Pool, item.message)
		item.delivery.Done()
	}
	w.report(judged, false)
}

func (w *Worker) count(item pending) {
	if item.judged.Verdict != "" {
		w.runs.WithLabelValues(string(item.judged.Verdict)).Inc()
	}
	if item.latencyMS > 0 {
		w.latency.Observe(item.latencyMS / 1000)
	}
}

func (w *Worker) report(judged []message.Judged, leaving bool) {
	self := w.self
	self.Busy, self.Leaving = int(w.busy.Load()), leaving
	w.conn.Report(message.JudgeReport{Worker: self, Judged: judged})
}
