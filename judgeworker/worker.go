// Package judgeworker turns redacted tries into recorded runs. It alone holds the model key, and it never sees an
// agent's credential or the signing key.
package judgeworker

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"suncly/internal/base/memory"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
	"suncly/judgeworker/internal/model"
	"suncly/store"
)

const (
	// layer1Slots is how many results of one pool's stream a judge holds.
	layer1Slots = 512
	// largestGroup is the most results in one commit.
	largestGroup = 1024
)

// Config sets up a judge.
type Config struct {
	Store *store.Store
	Conn  *queue.Conn
	// Model is nil for a judge that does Layer 1 only.
	Model   *Model
	Memory  memory.Budget
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Worker judges the results of every pool.
type Worker struct {
	store *store.Store
	conn  *queue.Conn
	log   *slog.Logger
	self  message.Worker

	model      *model.Client
	modelSlots int

	plans *lru.Cache[string, *plan]
	// otherRules holds the attestations that the log has named as pinned to other rules.
	otherRules *lru.Cache[string, struct{}]

	incoming chan *queue.Delivery
	commits  chan pending
	busy     atomic.Int64

	layer1Memory, modelMemory *stageMemory

	runs    *prometheus.CounterVec
	latency prometheus.Histogram
}

// New makes a judge that does nothing until Run.
func New(config Config) *Worker {
	metrics := promauto.With(config.Metrics)
	w := &Worker{
		store: config.Store, conn: config.Conn, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		self: message.NewWorker(message.RoleJudge), plans: newCache[*plan](), otherRules: newCache[struct{}](),
		incoming: make(chan *queue.Delivery, layer1Slots), commits: make(chan pending, largestGroup),
		layer1Memory: newStageMemory(config.Memory, 6), modelMemory: newStageMemory(config.Memory, 4),
		runs: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "suncly_runs_total", Help: "Runs that this process recorded.",
		}, []string{"verdict"}),
		latency: metrics.NewHistogram(prometheus.HistogramOpts{
			Name: "suncly_agent_latency_seconds", Help: "Agents' time to answer, in recorded runs.",
			Buckets: prometheus.ExponentialBuckets(0.005, 3, 11),
		}),
	}
	w.self.Slots = layer1Slots
	if config.Model != nil {
		pin := config.Model.client.Pin()
		w.model, w.modelSlots, w.self.Model = config.Model.client, config.Model.slots, &pin
	}
	return w
}

// Run judges until the context ends, and then commits what it holds. Once abort ends, it hands that back instead.
func (w *Worker) Run(ctx, abort context.Context) error {
	if w.model != nil {
		if err := queue.Serve(ctx, w.conn, queue.DraftRoute(w.self.ID), w.draft); err != nil {
			return err
		}
	}
	ctx, finish := w.conn.GuardDomain(ctx)
	var pullers, judges, committer sync.WaitGroup
	committer.Go(func() { w.commit(abort) })
	for range runtime.GOMAXPROCS(0) {
		judges.Go(func() {
			for delivery := range w.incoming {
				w.handle(abort, delivery, subject.Layer1, &judges)
			}
		})
	}
	w.log.Info("judge started", "id", w.self.ID)
	err := w.conn.WatchPools(ctx, func(pool string) {
		pullers.Go(func() {
			w.conn.PullResults(ctx, pool, subject.Layer1, layer1Slots, w.layer1Memory.messages,
				func(delivery *queue.Delivery) { w.incoming <- delivery })
		})
		if w.model == nil {
			return
		}
		// Model work has slots of its own, so that a slow model holds up no Layer 1 work.
		stage := subject.ModelStage(*w.self.Model)
		pullers.Go(func() {
			w.conn.PullResults(ctx, pool, stage, w.modelSlots, w.modelMemory.messages, func(delivery *queue.Delivery) {
				judges.Go(func() { w.handle(abort, delivery, stage, &judges) })
			})
		})
	})
	pullers.Wait()
	close(w.incoming)
	judges.Wait()
	close(w.commits)
	committer.Wait()
	return cmp.Or(finish(), err)
}
