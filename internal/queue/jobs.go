package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
)

// PublishJob offers a run to a pool under a dedup id. It waits for no ack: the sweep finds a job that was lost.
func (c *Conn) PublishJob(pool, dedupID string, offer message.Job) error {
	data, err := message.Encode(offer)
	if err != nil {
		return err
	}
	jobs := subject.JobsOf(pool, offer.Format)
	return c.nats.PublishMsg(&nats.Msg{
		Subject: jobs.Of(offer.RunRef), Reply: c.ackTo(jobs.Stream), Data: data,
		Header: nats.Header{jetstream.MsgIDHeader: {dedupID}},
	})
}

// Job reads a delivery from PullJobs.
func (d *Delivery) Job() (message.Job, error) {
	offer, err := message.Decode[message.Job](d.data)
	isSubject := func(format message.JobFormat) bool {
		return d.topic == subject.JobsOf(d.Pool, format).Of(offer.RunRef)
	}
	if err == nil && !slices.ContainsFunc(message.JobFormats, isSubject) {
		err = fmt.Errorf("%w: not a job for its subject", message.ErrMalformed)
	}
	return offer, err
}

// deniedWait spaces the looks at a stream that gives no answer, as to a login that is older than the stream. The server
// and the connection log each of them.
const deniedWait = time.Minute

// jobSource is the consumer of a pool's jobs of one format.
func (c *Conn) jobSource(pool string, format message.JobFormat) source {
	stream := subject.JobsOf(pool, format).Stream
	open := func(ctx context.Context) (jetstream.Consumer, error) {
		return c.js.Consumer(ctx, stream, subject.RunnersConsumer)
	}
	if format == message.PlainJobs {
		return source{open: open}
	}
	var answered bool
	return source{
		open: func(ctx context.Context) (jetstream.Consumer, error) {
			consumer, err := open(ctx)
			if answered = answered || !errors.Is(err, context.DeadlineExceeded); err == nil {
				c.jobFormat.Store(int64(format))
			}
			return consumer, err
		},
		postpone: func() time.Duration {
			if answered {
				return 0
			}
			c.log.Warn("no access to jobs with state; run `suncly nats-config` again, and reload NATS", "stream", stream)
			return deniedWait
		},
	}
}
