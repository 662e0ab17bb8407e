package orchestrator

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"suncly/internal/base/wake"
	"suncly/internal/queue"
	"suncly/internal/service"
	"suncly/orchestrator/internal/schedule"
)

var agentSeed = maphash.MakeSeed()

var (
	errLeaseEnded  = errors.New("the lease on the queue has ended")
	errOtherServer = errors.New("the database has restarted or failed over, so the work is read from it again")
)

// leaderSession is one unbroken time as leader.
type leaderSession struct {
	*Orchestrator
	conn  *queue.Conn
	group *errgroup.Group
	// renewed is when the lease was last asked for with success.
	renewed atomic.Pointer[time.Time]

	storeChanged, scheduleChanged, runsExhausted wake.Signal
	signing                                      *semaphore.Weighted

	agentTurns [64]sync.Mutex
	// granting is held from the making of grants to their commit.
	granting sync.Mutex

	mu       sync.Mutex
	schedule *schedule.Schedule
	closing  map[string]bool
	// failures holds the last error of each attestation that could not be loaded or closed.
	failures map[string]failure
	workers  workerRegistry
	ensured  map[string]time.Time
}

func newLeaderSession(o *Orchestrator, leased time.Time) *leaderSession {
	s := &leaderSession{
		Orchestrator: o, conn: o.config.Conn, storeChanged: wake.NewSignal(), scheduleChanged: wake.NewSignal(),
		runsExhausted: wake.NewSignal(),
		signing:       semaphore.NewWeighted(o.signingBytes()), schedule: schedule.New(rand.Text()[:8]),
		closing: map[string]bool{}, failures: map[string]failure{}, workers: workerRegistry{},
		ensured: map[string]time.Time{},
	}
	s.renewed.Store(&leased)
	return s
}

// run returns when the context ends or any part fails, and only after every part has stopped.
func (s *leaderSession) run(ctx context.Context) error {
	serverStart, err := s.store.ServerStart(ctx)
	if err != nil {
		return err
	}
	s.group, ctx = errgroup.WithContext(ctx)
	s.session.Store(s)
	defer s.session.Store(nil)
	s.group.Go(func() error { return s.renew(ctx, serverStart) })
	s.group.Go(func() error {
		if !s.config.Solo {
			if err := s.keys.look(ctx); err != nil {
				return err
			}
		}
		// Runners are heard only once all is loaded, or their tries would be taken for those of closed attestations.
		if err := s.readStore(ctx, true); err != nil {
			return err
		}
		requests := make(chan queue.SyncRequest, 1024)
		err := errors.Join(s.conn.ListenToRunners(ctx, requests), s.conn.ListenToJudges(ctx, s.onJudgeReport))
		if err == nil && !s.config.Solo {
			err = service.Serve(ctx, s.conn, s.backend, true)
		}
		if err != nil {
			return err
		}
		s.group.Go(func() error { return s.grant(ctx, requests) })
		s.group.Go(func() error { return s.dispatch(ctx) })
		s.group.Go(func() error { return s.sweep(ctx) })
		if !s.config.Solo {
			s.group.Go(func() error { return s.runWatches(ctx) })
			s.group.Go(func() error { return s.notify(ctx) })
			s.group.Go(func() error { return s.mendStreams(ctx) })
		}
		s.group.Go(func() error { return s.recordExhausted(ctx) })
		for s.storeChanged.Wait(ctx, time.Second) {
			if err := s.readStore(ctx, false); err != nil {
				return err
			}
		}
		return nil
	})
	return s.group.Wait()
}

// renew lets the lease go when NATS is out of reach, since a standby may be better placed.
func (s *leaderSession) renew(ctx context.Context, serverStart time.Time) error {
	for wake.After(ctx, renewEvery) {
		if s.shouldYield(ctx) {
			return errStandbyIsFitter
		}
		asked := time.Now()
		err := s.conn.Ready()
		if err == nil {
			var leads bool
			if leads, err = s.lead(ctx); err == nil && !leads {
				return errLeaseEnded
			}
		}
		if err == nil {
			// A standby may lack commits that the schedule counts on, though none of them was seen to fail.
			var started time.Time
			if started, err = s.store.ServerStart(ctx); err == nil && !started.Equal(serverStart) {
				return errOtherServer
			}
		}
		if err == nil {
			s.renewed.Store(&asked)
		} else if !s.leads() {
			return fmt.Errorf("%w: %w", errLeaseEnded, err)
		}
	}
	return nil
}

// leads keeps a leader that was frozen from answering runners with stale knowledge. A solo one has no rival.
func (s *leaderSession) leads() bool { return s.config.Solo || time.Since(*s.renewed.Load()) < leadFor }

// locked runs a step on the shared state. Steps do no I/O.
func (s *leaderSession) locked(step func(now time.Time)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	step(time.Now())
}
