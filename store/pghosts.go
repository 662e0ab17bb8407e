package store

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var errSkippedHost = errors.New("skipped, since another host has taken its place")

// hosts keeps to the one that answered, where a URL or a name stands for several. pgx starts from the first each time,
// so once that machine is gone, every new connection would wait out a timeout that is longer than the leader's lease.
type hosts struct {
	config *pgx.ConnConfig

	mu sync.Mutex
	// skipped are the addresses that came before the one in use.
	skipped []string
}

// connect chooses the host for later connections too. After a failure, all are tried again.
func (h *hosts) connect(ctx context.Context) (*pgx.Conn, error) {
	var tried []string
	config, dial := h.config.Copy(), h.dialer(h.config.DialFunc)
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		h.mu.Lock()
		tried = append(tried, address)
		h.mu.Unlock()
		return dial(ctx, network, address)
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.skipped = slices.Clone(tried[:slices.Index(tried, tried[len(tried)-1])])
	} else if !errors.Is(err, context.Canceled) {
		h.skipped = nil
	}
	return conn, err
}

func (h *hosts) dialer(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		h.mu.Lock()
		skip := slices.Contains(h.skipped, address)
		h.mu.Unlock()
		if skip {
			return nil, errSkippedHost
		}
		return dial(ctx, network, address)
	}
}
