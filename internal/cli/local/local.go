// Package local runs all three roles for one command: a private NATS server, the orchestrator and a judge in this
// process, and a runner as its child.
package local

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"suncly/internal/base/memory"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/queue/server"
	"suncly/judgeworker"
	"suncly/orchestrator"
	"suncly/runnerworker"
	"suncly/store"
)

const (
	queuePrefix = "attest-"
	// staleAfter keeps a dead station's lock for as long as resume could save time by it.
	staleAfter = time.Minute
)

// Config sets up a station. It fills in the orchestrator's Conn, Queue and Solo.
type Config struct {
	Orchestrator orchestrator.Config
	Runner       runnerworker.Config
	Model        *judgeworker.Model
	// RunnerCommand calls ServeRunner, and RunnerEnvironment is all that it inherits.
	RunnerCommand, RunnerEnvironment []string
}

// Run starts the roles, calls work, and stops them. work's context ends if a role fails.
func Run(ctx context.Context, config Config, work func(context.Context, *orchestrator.Orchestrator) error) error {
	name := queuePrefix + strings.ToLower(rand.Text()[:12])
	dir := queueDir(config.Orchestrator.Home, name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	removeStale(filepath.Dir(dir))
	embedded, err := server.StartPrivate(dir, config.Runner.Pool)
	if err != nil {
		return err
	}
	defer remove(dir)
	defer embedded.Close()

	options := config.queueOptions()
	options.PipeReader = queue.NewPipeReader(config.Runner.Pool)
	conns := map[string]*queue.Conn{}
	for _, role := range []string{message.RoleOrchestrator, message.RoleJudge} {
		if conns[role], err = queue.Connect(embedded.LocalAccess(role), options); err != nil {
			return err
		}
		defer conns[role].Close()
	}
	if err := conns[message.RoleOrchestrator].EnsurePool(ctx, config.Runner.Pool); err != nil {
		return err
	}
	config.Orchestrator.Conn, config.Orchestrator.Queue,
		config.Orchestrator.Solo = conns[message.RoleOrchestrator], name, true
	leader := orchestrator.New(config.Orchestrator)
	judge := judgeworker.New(judgeworker.Config{
		Store: config.Orchestrator.Store, Conn: conns[message.RoleJudge], Model: config.Model,
		Memory: config.judgeMemory(),
	})
	runner := child{
		command: config.RunnerCommand, environment: config.RunnerEnvironment, results: options.PipeReader,
		orders: orders{Runner: config.Runner, Queue: embedded.RunnerAccess(config.Runner.Pool)},
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	roles, ctx := errgroup.WithContext(ctx)
	ready := make(chan struct{})
	roles.Go(func() error { return leader.Run(ctx) })
	roles.Go(func() error { return judge.Run(ctx, ctx) })
	roles.Go(func() error { return runner.supervise(ctx, ready) })
	roles.Go(func() error {
		defer stop()
		select {
		case <-ready:
			return work(ctx, leader)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return roles.Wait()
}

// judgeMemory is half of this process's budget, since results wait in the private server too.
func (c Config) judgeMemory() memory.Budget { return memory.Budget(c.Orchestrator.Memory.Share(8)) }

// queueOptions make runners wait while those fill a quarter of it. With a model they do not, since a result needs room
// for a copy to reach that.
func (c Config) queueOptions() queue.Options {
	if c.Model != nil {
		return queue.Options{InMemory: true}
	}
	return queue.Options{InMemory: true, ResultBytes: max(c.Orchestrator.Memory.Share(4), queue.LeastResultBytes)}
}

func queueDir(home, name string) string { return filepath.Join(home, "queues", name) }

// Adopt moves an attestation whose process is gone to this station.
func Adopt(ctx context.Context, leader *orchestrator.Orchestrator, home string, record store.Attestation) error {
	known, alive := ownerOf(queueDir(home, filepath.Base(record.Queue)))
	if alive {
		return orchestrator.OwnerAlive(record.Plan.ID)
	}
	return leader.Adopt(ctx, record, known)
}

// ownerOf asks the lock that a station's server holds. It knows nothing of stations on other machines.
func ownerOf(dir string) (known, alive bool) {
	lock := flock.New(server.LockFile(dir), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	return errors.Join(err, lock.Unlock()) == nil, err == nil && !free
}

// removeStale clears up after stations that were killed.
func removeStale(queues string) {
	entries, _ := os.ReadDir(queues) // what cannot be listed is left
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !entry.IsDir() || !strings.HasPrefix(entry.Name(), queuePrefix) ||
			time.Since(info.ModTime()) < staleAfter {
			continue
		}
		if known, alive := ownerOf(filepath.Join(queues, entry.Name())); known && !alive {
			remove(filepath.Join(queues, entry.Name()))
		}
	}
}

// remove leaves whatever it cannot delete: the folder holds no message and no secret.
func remove(dir string) {
	_ = os.RemoveAll(dir)
	_ = os.Remove(server.LockFile(dir))
}
