package store

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/base/wake"
)

const (
	pingEvery = time.Second
	// A ping that has waited for lateAfter makes the store unhealthy. After silentAfter a new connection is tried.
	lateAfter   = 2 * time.Second
	silentAfter = 5 * time.Second
)

// monitor notices connections that have gone silent, as in a fail-over. A time limit on statements could not tell those
// from slow work, so it pings a connection of its own that is older than the pool's. When that falls silent it closes
// them all, and ends their sessions, which may still hold locks.
type monitor struct {
	hosts *hosts
	// name starts the application_name of this process's transactions.
	name string
	stop func()

	mu sync.Mutex
	// generation counts how often the pool's sockets were closed.
	generation int
	sockets    map[net.Conn]bool
	// asked is when the ping under way was sent.
	asked time.Time
	// failure is why there is no connection to ping.
	failure error
}

func startMonitor(ctx context.Context, servers *hosts, conn *pgx.Conn) *monitor {
	m := &monitor{hosts: servers, name: "suncly " + rand.Text()[:12] + " ", sockets: map[net.Conn]bool{}}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	m.stop = func() {
		cancel()
		running.Wait()
	}
	running.Go(func() {
		for conn != nil {
			for wake.After(ctx, pingEvery) {
				if !m.answers(ctx, conn) {
					break
				}
			}
			_ = conn.Close(ctx) // it has failed, or the store is closing
			conn = m.reconnect(ctx)
		}
	})
	return m
}

func (m *monitor) locked(step func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	step()
}

// answers pings, and closes the pool's sockets if the ping meets silence.
func (m *monitor) answers(ctx context.Context, conn *pgx.Conn) bool {
	m.locked(func() { m.asked = time.Now() })
	defer m.locked(func() { m.asked = time.Time{} })
	pinging, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		if m.isSilence(pinging) {
			m.closeSockets()
			stop()
		}
	})
	err := conn.Ping(pinging)
	stop()
	watching.Wait()
	m.locked(func() { m.failure = err })
	return err == nil
}

// isSilence tells silence from a pooler that is only busy, perhaps with this process's own work. A pooler lets a new
// client in, and answers it after those that waited before.
func (m *monitor) isSilence(ctx context.Context) bool {
	if !wake.After(ctx, silentAfter) {
		return false
	}
	if other, err := m.hosts.connect(ctx); err == nil {
		defer other.Close(ctx)
		waiting, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		_ = other.Ping(waiting) // however it ends, the first ping should have ended before
	}
	return wake.After(ctx, pingEvery)
}

// reconnect returns a new connection to ping, or nil once the context has ended.
func (m *monitor) reconnect(ctx context.Context) *pgx.Conn {
	for ; ctx.Err() == nil; wake.After(ctx, pingEvery) {
		conn, err := m.hosts.connect(ctx)
		if m.locked(func() { m.failure = err }); err == nil {
			ending, cancel := context.WithTimeout(ctx, silentAfter)
			// Where this is not allowed, the sessions end when they have been idle for long enough.
			_, _ = conn.Exec(ending, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE starts_with(application_name, $1) AND application_name <> $2 AND state <> 'idle'`,
				pgx.QueryExecModeExec, m.name, m.sessionName())
			cancel()
			return conn
		} else if errors.Is(err, context.DeadlineExceeded) {
			m.closeSockets()
		}
	}
	return nil
}

func (m *monitor) closeSockets() {
	m.locked(func() {
		m.generation++
		for socket := range m.sockets {
			_ = socket.Close() // whoever uses it gets the error
		}
	})
}

func (m *monitor) sessionName() (name string) {
	m.locked(func() { name = m.name + strconv.Itoa(m.generation) })
	return name
}

// dialer keeps track of the sockets that dial opens. While connecting only times out, it fails at once.
func (m *monitor) dialer(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		var failure error
		if m.locked(func() { failure = m.failure }); errors.Is(failure, context.DeadlineExceeded) {
			return nil, failure
		}
		socket, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		m.locked(func() { m.sockets[socket] = true })
		return trackedSocket{socket, m}, nil
	}
}

type trackedSocket struct {
	net.Conn
	by *monitor
}

func (s trackedSocket) Close() error {
	s.by.locked(func() { delete(s.by.sockets, s.Conn) })
	if err := s.Conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Health says why the database does not answer, as last seen. It does not wait.
func (s *Store) Health() (err error) {
	if b, monitored := s.backend.(postgresBackend); monitored {
		b.monitor.locked(func() {
			if err = b.monitor.failure; !b.monitor.asked.IsZero() && time.Since(b.monitor.asked) > lateAfter {
				err = errors.New("an open connection is silent")
			}
		})
	}
	if err != nil {
		return health.Store.Failed(fault.Refused("store_unavailable", "Postgres does not answer: %v", err).
			WithHint("check the database and the network to it; work goes on by itself when it is back"))
	}
	return nil
}

// Ready is Health, and then Ping.
func (s *Store) Ready(ctx context.Context) error {
	if err := s.Health(); err != nil {
		return err
	}
	return health.Store.Failed(s.Ping(ctx))
}

// Reconnects counts how often every connection to Postgres was given up.
func (s *Store) Reconnects() (count int) {
	if b, monitored := s.backend.(postgresBackend); monitored {
		b.monitor.locked(func() { count = b.monitor.generation })
	}
	return count
}
