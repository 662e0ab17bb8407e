// Package runnerworker calls agents. It alone holds their credentials, and nothing leaves it unredacted.
// It has no store and no signing key, and calls an agent only once for each grant.
package runnerworker

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"suncly/internal/base/memory"
	"suncly/internal/base/wake"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/runnerworker/internal/execute"
	"suncly/runnerworker/internal/meter"
	"suncly/runnerworker/internal/spool"
)

// CredentialHelp explains the ways to give a runner a credential.
const CredentialHelp = execute.Help

// Config sets up a runner. It holds no secret, so it can be handed to a child process.
type Config struct {
	Pool            string   `json:"pool"`
	Slots           int      `json:"slots"`
	AllowHosts      []string `json:"allow_hosts"`
	CredentialsFile string   `json:"credentials_file"`
	CAFile          string   `json:"ca_file"`
	UseProxy        bool     `json:"use_proxy"`
	// Memory bounds what the tries hold. The caller sees to the garbage collector.
	Memory memory.Budget `json:"memory"`
	// IsolateWith is a command that calls ServeOne. If it is set, each try runs in a process of its own.
	IsolateWith []string `json:"isolate_with"`
}

// Environment is all that a runner started as a child may inherit.
func Environment(credentialsFile string) []string { return execute.Environment(credentialsFile) }

// ServeOne makes the one try that stdin describes, for a runner that isolates its tries.
func ServeOne(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	return execute.ServeOne(ctx, stdin, stdout)
}

type executor interface {
	Try(ctx context.Context, spec message.Spec) execute.Outcome
	FetchCard(ctx context.Context, cardURL string) ([]byte, error)
	Close()
}

// Worker serves one pool.
type Worker struct {
	config   Config
	executor executor
	conn     *queue.Conn
	log      *slog.Logger
	calls    prometheus.Histogram
	delays   prometheus.Counter
	self     message.Worker
	meter    *meter.Meter

	// alive ends when the worker is aborted, and with it every try.
	alive context.Context
	abort context.CancelFunc
	// news wakes the sync loop.
	news wake.Signal

	mu       sync.Mutex
	draining time.Time
	// asking waits for a grant, held has one, and finished is still to be reported.
	asking   []*series
	held     map[string]*series
	finished []*report
	halted   []string
}

// New loads the credentials, and refuses ones that are bound to no origin.
func New(config Config) (*Worker, error) {
	w := &Worker{
		config: config, self: message.NewWorker(message.RoleRunner), news: wake.NewSignal(), held: map[string]*series{},
		meter: meter.New(config.Memory),
	}
	w.self.Pool, w.self.Slots = config.Pool, affordableSlots(config)
	w.alive, w.abort = context.WithCancel(context.Background())
	calling := execute.Config{
		AllowHosts: config.AllowHosts, CredentialsFile: config.CredentialsFile, CAFile: config.CAFile,
		UseProxy: config.UseProxy,
	}
	var err error
	if len(config.IsolateWith) > 0 {
		w.executor, err = execute.NewIsolated(calling, config.IsolateWith)
	} else {
		w.executor, err = execute.New(calling)
	}
	return w, err
}

// Run takes jobs until the context ends, and then finishes the tries that it was granted. log and metrics may be nil.
func (w *Worker) Run(ctx context.Context, conn *queue.Conn, log *slog.Logger, metrics prometheus.Registerer) error {
	defer w.executor.Close()
	defer w.abort()
	w.conn, w.log = conn, cmp.Or(log, slog.New(slog.DiscardHandler))
	w.calls = promauto.With(metrics).NewHistogram(prometheus.HistogramOpts{
		Name: "suncly_try_seconds", Help: "Tries that this runner made, by how long they took.",
		Buckets: prometheus.ExponentialBuckets(0.005, 3, 11),
	})
	w.delays = promauto.With(metrics).NewCounter(prometheus.CounterOpts{
		Name: "suncly_jobs_delayed_total", Help: "Times that this runner handed a job back for lack of memory.",
	})
	promauto.With(metrics).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "suncly_try_memory_bytes", Help: "Memory that this runner's tries hold or have reserved.",
	}, func() float64 { return float64(w.meter.Held()) })
	if err := queue.Serve(ctx, conn, queue.CardRoute(w.config.Pool), w.executor.FetchCard); err != nil {
		return err
	}
	ctx, finish := conn.GuardDomain(ctx)
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.draining = time.Now()
		w.news.Notify()
	})
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		conn.PullJobs(ctx, w.config.Pool, w.self.Slots, w.take)
	}()
	if w.self.Slots < w.config.Slots {
		w.log.Warn("the limit on file descriptors allows fewer slots; raise it with `ulimit -n` or LimitNOFILE")
	}
	if err := spool.Check(); err != nil {
		w.log.Info("large replies will pause when memory is short; set TMPDIR to a folder on disk", "cause", err)
	}
	w.log.Info("runner started", "id", w.self.ID, "pool", w.config.Pool, "slots", w.self.Slots,
		"memory", w.config.Memory.String())
	w.syncUntil(drained)
	return finish()
}

// Abort abandons every try. Run returns soon after its context has ended too.
func (w *Worker) Abort() { w.abort() }
