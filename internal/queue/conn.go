// Package queue holds the NATS client code: the streams, and requests between roles. The queue is never the truth;
// it can be rebuilt from the store.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"suncly/internal/base/fault"
	"suncly/internal/base/wake"
	"suncly/internal/queue/login"
	"suncly/internal/queue/message"
)

// Options tune a connection.
type Options struct {
	// WaitForServer lets the connection open before the server is up.
	WaitForServer bool
	// Replicas and InMemory apply to streams that this connection creates.
	Replicas int
	InMemory bool
	// ResultBytes, if set, is the most that waits for a judge in each pool. Runners wait while that is reached.
	ResultBytes int64
	// PipeWriter and PipeReader, if set, carry small results past a stream that is in the judge's own memory.
	PipeWriter *PipeWriter
	PipeReader *PipeReader
	Log        *slog.Logger
	Metrics    prometheus.Registerer
}

// Conn is a connection that reconnects for ever.
type Conn struct {
	nats     *nats.Conn
	js       jetstream.JetStream
	options  Options
	access   login.Access
	identity string
	log      *slog.Logger

	setAside     prometheus.Counter
	redeliveries prometheus.Counter

	// chunking lets one large result through at a time, so that a full stream never holds only halves.
	chunking sync.Mutex
	backlogs *semaphore.Weighted
	streams  sync.Map // name to jetstream.Stream
	// denials maps each inbox with a request under way to its pendingCall.
	denials   sync.Map
	condition condition
	// jobFormat is the newest message.JobFormat whose jobs this connection could pull.
	jobFormat atomic.Int64
	// leadersDomain is set once the orchestrator was heard, and reachedStream once one of its streams was found.
	leadersDomain atomic.Pointer[string]
	reachedStream atomic.Bool
}

// Connect opens a connection.
func Connect(access login.Access, options Options) (*Conn, error) {
	metrics := promauto.With(options.Metrics)
	c := &Conn{
		backlogs:  semaphore.NewWeighted(backlogsAtOnce),
		condition: condition{refusals: map[string]refusal{}, acks: map[string]ackRequests{}},
		access:    access,
		options:   options, identity: access.Name(), log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		setAside: metrics.NewCounter(prometheus.CounterOpts{
			Name: "suncly_messages_set_aside_total", Help: "Messages that were malformed, forged or of an unknown version.",
		}),
		redeliveries: metrics.NewCounter(prometheus.CounterOpts{
			Name: "suncly_redeliveries_total", Help: "Messages that JetStream delivered more than once.",
		}),
	}
	var err error
	if c.nats, err = nats.Connect(access.URL, c.natsOptions(access)...); err != nil {
		if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
			err = errors.New("the address is not a URL")
		}
		return nil, fault.Refused("nats_unavailable", "cannot connect to NATS: %v", err).
			WithHint("check SUNCLY_NATS_URL and the other SUNCLY_NATS_* settings, " +
				"and that the server or `suncly orchestrator` is running")
	}
	if err = c.openJetStream(access.Domain); err == nil && c.nats.IsConnected() {
		err = c.checkServer()
	}
	if err != nil {
		c.nats.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) openJetStream(domain string) (err error) {
	options := []jetstream.JetStreamOpt{
		jetstream.WithPublishAsyncTimeout(apiTimeout), jetstream.WithPublishAsyncMaxPending(message.MaxSlots),
	}
	switch {
	case domain == "":
		c.js, err = jetstream.New(c.nats, options...)
	case message.IsToken(domain):
		c.js, err = jetstream.NewWithDomain(c.nats, domain, options...)
	default:
		err = fault.Usage("SUNCLY_NATS_DOMAIN cannot name a JetStream domain").
			WithHint("use up to 64 letters, digits, hyphens and underscores")
	}
	return err
}

// checkServer waits for one answer first, since an account's limits come after the login.
func (c *Conn) checkServer() error {
	_ = c.nats.FlushTimeout(apiTimeout) // Ready also checks, should the limits come later
	return c.checkPayload()
}

func (c *Conn) natsOptions(access login.Access) []nats.Option {
	options := []nats.Option{
		nats.Name("suncly"), nats.CustomInboxPrefix(login.Inbox(c.identity)),
		nats.MaxReconnects(-1), nats.ReconnectWait(500 * time.Millisecond),
		nats.RetryOnFailedConnect(c.options.WaitForServer),
		nats.PingInterval(3 * time.Second), nats.MaxPingsOutstanding(3),
		// Callers resend what matters; a buffer would replay stale requests after an outage.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(), nats.ReconnectToServer(c.chooseServer),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { c.log.Warn("disconnected from NATS", "error", err) }),
		nats.ReconnectHandler(func(*nats.Conn) { c.log.Info("reconnected to NATS") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.onError(err) }),
	}
	if c.options.WaitForServer {
		options = append(options, nats.IgnoreAuthErrorAbort())
	}
	if access.InProcess != nil {
		options = append(options, nats.InProcessServer(access.InProcess))
	}
	if access.User != "" {
		options = append(options, nats.UserInfo(access.User, access.Password))
	}
	if access.CredsFile != "" {
		options = append(options, nats.UserCredentials(access.CredsFile))
	}
	if access.CAFile != "" {
		options = append(options, nats.RootCAs(access.CAFile))
	}
	if access.CertFile != "" {
		options = append(options, nats.ClientCert(access.CertFile, access.KeyFile))
	}
	return options
}

// Ready says why the connection cannot be used now.
func (c *Conn) Ready() error {
	if c.nats.IsConnected() {
		return c.checkPayload()
	}
	if err := c.nats.LastError(); err != nil {
		return fmt.Errorf("not connected to NATS: %w", err)
	}
	return errors.New("not connected to NATS")
}

// Await returns once the connection is up, logging why it is not. It refuses a server whose limits are too low.
func (c *Conn) Await(ctx context.Context) error {
	for waited := 0; c.Ready() != nil && !fault.Is(c.Ready(), codeLimits); waited++ {
		if waited%50 == 0 {
			c.log.Warn("waiting for NATS", "error", c.Ready())
		}
		if !wake.After(ctx, 200*time.Millisecond) {
			return ctx.Err()
		}
	}
	return c.checkServer()
}

// Close sends what is buffered, such as acks, and disconnects.
func (c *Conn) Close() {
	if c.nats.IsConnected() {
		_ = c.nats.FlushTimeout(2 * time.Second) // an ack that is lost leads to a harmless redelivery
	}
	c.nats.Close()
}
