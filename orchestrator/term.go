package orchestrator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"suncly/internal/api"
	"suncly/internal/queue"
	"suncly/orchestrator/internal/schedule"
)

// closersAtOnce bounds the memory of closing, which holds a summary of every run.
const closersAtOnce = 8

var errLeaseEnded = errors.New("the lease on the queue has ended")

// term is one unbroken time as leader.
type term struct {
	*Orchestrator
	conn  *queue.Conn
	group *errgroup.Group
	// renewed is when the lease was last asked for with success.
	renewed atomic.Pointer[time.Time]

	storeChanged, scheduleChanged, runsExhausted queue.Bell
	signing                                      *semaphore.Weighted

	// granting is held from the making of grants to their commit.
	granting sync.Mutex

	mu       sync.Mutex
	schedule *schedule.Schedule
	// specs holds each scheduled attestation's encoded jobs, by case.
	specs   map[string][]jsontext.Value
	closing map[string]bool
	// trouble holds the last error of each attestation that could not be loaded or closed.
	trouble map[string]error
	roster  roster
	ensured map[string]time.Time
}

func newTerm(o *Orchestrator, leased time.Time) *term {
	t := &term{
		Orchestrator: o, conn: o.config.Conn, storeChanged: queue.NewBell(), scheduleChanged: queue.NewBell(), runsExhausted: queue.NewBell(),
		signing: semaphore.NewWeighted(closersAtOnce), schedule: schedule.New(rand.Text()[:8]), specs: map[string][]jsontext.Value{},
		closing: map[string]bool{}, trouble: map[string]error{}, roster: roster{}, ensured: map[string]time.Time{},
	}
	t.renewed.Store(&leased)
	return t
}

// run returns when the context ends or any part fails, and only after every part has stopped.
func (t *term) run(ctx context.Context) error {
	t.group, ctx = errgroup.WithContext(ctx)
	t.term.Store(t)
	defer t.term.Store(nil)
	t.group.Go(func() error { return t.renew(ctx) })
	t.group.Go(func() error {
		// Runners are heard only once all is loaded, or their tries would be taken for those of closed attestations.
		if err := t.readStore(ctx, true); err != nil {
			return err
		}
		requests := make(chan queue.SyncRequest, 1024)
		err := errors.Join(t.conn.ListenToRunners(ctx, requests), t.conn.ListenToJudges(ctx, t.hearJudge))
		if err == nil && !t.config.Solo {
			err = api.Serve(ctx, t.conn, func(pool string) api.Service { return desk{Orchestrator: t.Orchestrator, pool: pool} })
		}
		if err != nil {
			return err
		}
		t.group.Go(func() error { return t.grant(ctx, requests) })
		t.group.Go(func() error { return t.dispatch(ctx) })
		t.group.Go(func() error { return t.sweep(ctx) })
		t.group.Go(func() error { return t.recordExhausted(ctx) })
		for t.storeChanged.Wait(ctx, time.Second) {
			if err := t.readStore(ctx, false); err != nil {
				return err
			}
		}
		return nil
	})
	return t.group.Wait()
}

// renew lets the lease go when NATS is out of reach, since a standby may be better placed.
func (t *term) renew(ctx context.Context) error {
	for queue.Pause(ctx, renewEvery) {
		asked := time.Now()
		err := t.conn.Ready()
		if err == nil {
			var leads bool
			renewing, cancel := context.WithTimeout(ctx, leadFor)
			leads, err = t.store.Lead(renewing, t.lease, leadFor)
			cancel()
			if err == nil && !leads {
				return errLeaseEnded
			}
		}
		if err == nil {
			t.renewed.Store(&asked)
		} else if !t.leads() {
			return fmt.Errorf("%w: %w", errLeaseEnded, err)
		}
	}
	return nil
}

// leads keeps a leader that was frozen from answering runners with stale knowledge. A solo one has no rival.
func (t *term) leads() bool { return t.config.Solo || time.Since(*t.renewed.Load()) < leadFor }

// locked runs a step on the shared state. Steps do no I/O.
func (t *term) locked(step func(now time.Time)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	step(time.Now())
}
