package queue

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"suncly/internal/buildinfo"
)

// syncTimeout is well inside TryLease, so that a runner asks a new leader before its leases run out there.
const syncTimeout = 4 * time.Second

// NewWorker describes this process under a fresh id.
func NewWorker(role string) Worker {
	host, _ := os.Hostname() // only shown to people
	return Worker{ID: role + "-" + strings.ToLower(rand.Text()[:10]), Role: role, Host: host, Version: buildinfo.Version()}
}

// Sync sends a runner's news to the leading orchestrator.
func (c *Conn) Sync(ctx context.Context, news Sync) (SyncReply, error) {
	data, err := encode(news)
	if err != nil {
		return SyncReply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	answer, err := c.nats.RequestWithContext(ctx, syncRoot+news.Worker.Pool, data)
	if err != nil {
		return SyncReply{}, err
	}
	reply, err := decode[SyncReply](answer.Data)
	if err == nil && len(reply.Grants) != len(news.Asks) {
		err = fmt.Errorf("%w: %d grants for %d asks", ErrMalformed, len(reply.Grants), len(news.Asks))
	}
	return reply, err
}

// SyncRequest is a Sync that waits for its answer. Its worker's pool is the one that the server let it publish for.
type SyncRequest struct {
	Sync
	message *nats.Msg
}

// Answer replies. A reply that is lost is asked for again.
func (r SyncRequest) Answer(reply SyncReply) {
	if data, err := encode(reply); err == nil {
		_ = r.message.Respond(data)
	}
}

// ListenToRunners passes on each Sync until the context ends.
func (c *Conn) ListenToRunners(ctx context.Context, requests chan<- SyncRequest) error {
	return c.listen(ctx, syncRoot+"*", "", func(message *nats.Msg) {
		pool := strings.TrimPrefix(message.Subject, syncRoot)
		news, err := decode[Sync](message.Data)
		if err == nil && (CheckPool(pool) != nil || !toInbox(message) || !isToken(news.Worker.ID) ||
			slices.ContainsFunc(news.Asks, func(ask Ticket) bool { return !ask.Valid() })) {
			err = fmt.Errorf("%w: a name in it is not allowed", ErrMalformed)
		}
		if err != nil {
			c.putAside(RoleOrchestrator, message.Subject, message.Data, err)
			return
		}
		news.Worker.Pool, news.Worker.Role = pool, RoleRunner
		select {
		case requests <- SyncRequest{news, message}:
		case <-ctx.Done():
		}
	})
}

// toInbox guards against a caller who names a job subject as the reply subject, to publish with the responder's rights.
func toInbox(message *nats.Msg) bool { return strings.HasPrefix(message.Reply, inboxPrefix) }

// Report tells the leading orchestrator about a judge or a standby orchestrator.
func (c *Conn) Report(report JudgeReport) {
	if data, err := encode(report); err == nil {
		_ = c.nats.Publish(judgesTopic, data) // the sweep makes up for a lost report
	}
}

// ListenToJudges passes on each report until the context ends.
func (c *Conn) ListenToJudges(ctx context.Context, handle func(JudgeReport)) error {
	return c.listen(ctx, judgesTopic, "", func(message *nats.Msg) {
		report, err := decode[JudgeReport](message.Data)
		if err != nil {
			c.putAside(RoleOrchestrator, message.Subject, message.Data, err)
			return
		}
		handle(report)
	})
}

// listen subscribes until the context ends. Of the listeners that name the same group, one gets each message.
func (c *Conn) listen(ctx context.Context, subject, group string, handle nats.MsgHandler) error {
	subscription, err := c.nats.QueueSubscribe(subject, group, handle)
	if err == nil {
		context.AfterFunc(ctx, func() { stopListening(subscription) })
	}
	return err
}
