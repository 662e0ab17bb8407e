package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"

	"github.com/nats-io/nats.go"
)

// syncTimeout is well inside TryLease, so that a runner asks a new leader before its leases run out there.
const syncTimeout = 4 * time.Second

// Sync sends a runner's news to the leading orchestrator.
func (c *Conn) Sync(ctx context.Context, news message.Sync) (message.SyncReply, error) {
	news.Worker.JobFormat = message.JobFormat(c.jobFormat.Load())
	c.describe(&news.Worker)
	data, err := message.Encode(news)
	if err != nil {
		return message.SyncReply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	answer, err := c.nats.RequestWithContext(ctx, subject.SyncRoot+news.Worker.Pool, data)
	if err != nil {
		return message.SyncReply{}, err
	}
	reply, err := message.Decode[message.SyncReply](answer.Data)
	if err == nil && len(reply.Grants) != len(news.Asks) {
		err = fmt.Errorf("%w: %d grants for %d asks", message.ErrMalformed, len(reply.Grants), len(news.Asks))
	}
	if err == nil && !c.reachedStream.Load() {
		c.leadersDomain.Store(new(reply.Domain))
	}
	return reply, err
}

// SyncRequest is a Sync that waits for its answer. Its worker's pool is the one that the server let it publish for.
type SyncRequest struct {
	message.Sync
	msg    *nats.Msg
	domain string
}

// Answer replies. A reply that is lost is asked for again.
func (r SyncRequest) Answer(reply message.SyncReply) {
	reply.Domain = r.domain
	if data, err := message.Encode(reply); err == nil {
		_ = r.msg.Respond(data)
	}
}

// ListenToRunners passes on each Sync until the context ends.
func (c *Conn) ListenToRunners(ctx context.Context, requests chan<- SyncRequest) error {
	return c.listen(ctx, subject.SyncRoot+"*", "", func(msg *nats.Msg) {
		pool := strings.TrimPrefix(msg.Subject, subject.SyncRoot)
		news, err := message.Decode[message.Sync](msg.Data)
		if err == nil && (message.CheckPool(pool) != nil || !toInbox(msg) || !message.IsToken(news.Worker.ID) ||
			slices.ContainsFunc(news.Asks, func(ask message.Ticket) bool { return !ask.Valid() }) ||
			slices.ContainsFunc(news.Finished, hasBadNext)) {
			err = fmt.Errorf("%w: a name in it is not allowed", message.ErrMalformed)
		}
		if err != nil {
			c.putAside(message.RoleOrchestrator, msg.Subject, msg.Data, err)
			return
		}
		news.Worker.Pool, news.Worker.Role = pool, message.RoleRunner
		select {
		case requests <- SyncRequest{news, msg, c.domain()}:
		case <-ctx.Done():
		}
	})
}

func hasBadNext(finished message.Finished) bool {
	return strings.Contains(finished.Next, "-") ||
		(finished.Next != "" && !message.IsToken(message.SeriesToken(finished.Next, message.MaxSeries)))
}

// toInbox guards against a caller who names a job subject as the reply subject, to publish with the responder's rights.
func toInbox(msg *nats.Msg) bool { return strings.HasPrefix(msg.Reply, subject.InboxPrefix) }

// Report tells the leading orchestrator about a judge or a standby orchestrator.
func (c *Conn) Report(report message.JudgeReport) {
	c.describe(&report.Worker)
	if data, err := message.Encode(report); err == nil {
		_ = c.nats.Publish(subject.Judges, data) // the sweep makes up for a lost report
	}
}

// ListenToJudges passes on each report until the context ends.
func (c *Conn) ListenToJudges(ctx context.Context, handle func(message.JudgeReport)) error {
	return c.listen(ctx, subject.Judges, "", func(msg *nats.Msg) {
		report, err := message.Decode[message.JudgeReport](msg.Data)
		if err != nil {
			c.putAside(message.RoleOrchestrator, msg.Subject, msg.Data, err)
			return
		}
		handle(report)
	})
}

// listen subscribes until the context ends. Of the listeners that name the same group, one gets each message.
func (c *Conn) listen(ctx context.Context, topic, group string, handle nats.MsgHandler) error {
	subscription, err := c.nats.QueueSubscribe(topic, group, func(msg *nats.Msg) {
		if !c.answerPing(msg) {
			handle(msg)
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { stopListening(subscription) })
	}
	return err
}
