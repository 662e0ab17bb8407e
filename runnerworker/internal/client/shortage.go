package client

import (
	"context"
	"errors"
	"sync/atomic"

	"suncly/internal/base/health"
	"suncly/runnerworker/internal/spool"
)

// Shortage notes whether a try lacked a file descriptor to connect with, or lost a spooled reply. Neither says anything
// about the agent.
type Shortage struct{ met, sent atomic.Bool }

type shortageKey struct{}

// Watch returns the context for the try.
func (s *Shortage) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, shortageKey{}, s)
}

// Met reports whether a request failed for such a reason.
func (s *Shortage) Met() bool { return s.met.Load() }

// SentAny reports whether any other request may have reached the agent.
func (s *Shortage) SentAny() bool { return s.sent.Load() }

func noteShortage(ctx context.Context, err error) {
	switch shortage, watched := ctx.Value(shortageKey{}).(*Shortage); {
	case !watched:
	case errors.Is(err, health.FileDescriptors), errors.Is(err, spool.ErrLost):
		shortage.met.Store(true)
	default:
		shortage.sent.Store(true)
	}
}
