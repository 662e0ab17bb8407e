package local

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"suncly/internal/base/fault"
	"suncly/internal/queue"
	"suncly/internal/queue/login"
	"suncly/internal/queue/message"
	"suncly/internal/queue/server"
	"suncly/judgeworker"
	"suncly/orchestrator"
)

// maxPools bounds the child processes, since whoever submits may name any pool.
const maxPools = 32

// Web serves the web role until the context ends. ready says why the other roles could not do their work.
type Web func(ctx context.Context, conn *queue.Conn, ready func(context.Context) error) error

// Serve runs a whole fleet until the context ends or a role fails: as Run does, but with a runner for each pool that
// gets work. It calls web with that role's connection, and stops the others once it has returned.
func Serve(ctx context.Context, config Config, web Web) error {
	log := cmp.Or(config.Orchestrator.Log, slog.New(slog.DiscardHandler))
	metrics := config.Orchestrator.Metrics
	dir := queueDir(config.Orchestrator.Home, "serve")
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	embedded, err := server.StartPrivate(dir, server.AnyPool)
	if fault.Is(err, "nats_folder_in_use") {
		return fault.Refused("already_serving", "another `suncly serve` is using %s", config.Orchestrator.Home).
			WithHint("use that one, stop it, or give this one a SUNCLY_HOME of its own")
	} else if err != nil {
		return err
	}
	defer embedded.Close()
	conns := map[string]*queue.Conn{}
	for _, role := range []string{message.RoleOrchestrator, message.RoleJudge, login.Web} {
		if conns[role], err = queue.Connect(embedded.LocalAccess(role), queue.Options{Log: log}); err != nil {
			return err
		}
		defer conns[role].Close()
	}
	if err := conns[message.RoleOrchestrator].EnsurePool(ctx, config.Runner.Pool); err != nil {
		return err
	}

	// The roles outlive the interrupt, so that the requests under way still get their answers.
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	roles, working := errgroup.WithContext(working)
	runners := &poolRunners{
		config: config, access: embedded.RunnerAccess(server.AnyPool), roles: roles, log: log,
		started: map[string]chan struct{}{},
	}
	ready := runners.start(working, config.Runner.Pool)
	config.Orchestrator.Conn = conns[message.RoleOrchestrator]
	config.Orchestrator.PoolNeeded = func(pool string) { runners.start(working, pool) }
	// Both roles count runs under one name.
	metricsOf := func(role string) prometheus.Registerer {
		return prometheus.WrapRegistererWith(prometheus.Labels{"role": role}, metrics)
	}
	config.Orchestrator.Metrics = metricsOf(message.RoleOrchestrator)
	leader := orchestrator.New(config.Orchestrator)
	judge := judgeworker.New(judgeworker.Config{
		Store: config.Orchestrator.Store, Conn: conns[message.RoleJudge], Model: config.Model, Log: log,
		Metrics: metricsOf(message.RoleJudge), Memory: config.Orchestrator.Memory,
	})
	roles.Go(func() error { return leader.Run(working) })
	roles.Go(func() error { return judge.Run(working, working) })
	roles.Go(func() error {
		defer stop()
		serving, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(working, cancel)()
		select {
		case <-ready:
			return web(serving, conns[login.Web], leader.Ready)
		case <-serving.Done():
			return nil
		}
	})
	return roles.Wait()
}

// poolRunners keeps one child for each pool.
type poolRunners struct {
	config Config
	access login.Access
	roles  *errgroup.Group
	log    *slog.Logger

	mu      sync.Mutex
	started map[string]chan struct{}
}

// start returns a channel that is closed once the pool's runner has loaded its credentials. Only the first pool's
// runner ends the server by failing; another is started again when its pool next has work.
func (p *poolRunners) start(ctx context.Context, pool string) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ready, known := p.started[pool]; known || ctx.Err() != nil {
		return ready
	} else if len(p.started) == maxPools {
		p.log.Warn("a pool gets no runner, since `suncly serve` starts no more of them", "pool", pool, "limit",
			maxPools)
		return nil
	}
	ready, runner := make(chan struct{}), p.config.Runner
	p.started[pool], runner.Pool = ready, pool
	p.roles.Go(func() error {
		err := child{
			command: p.config.RunnerCommand, environment: p.config.RunnerEnvironment,
			orders: orders{Runner: runner, Queue: p.access},
		}.supervise(ctx, ready)
		if err == nil || pool == p.config.Runner.Pool {
			return err
		}
		p.log.Error("a pool's runner cannot start", "pool", pool, "error", err)
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.started, pool)
		return nil
	})
	return ready
}
