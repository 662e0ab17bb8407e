package queue

import (
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/job"
)

// PublishJob offers a run to a pool under a dedup id. It waits for no ack: the sweep finds a job that was lost.
func (c *Conn) PublishJob(pool, dedupID string, offer Job) error {
	data, err := encode(offer)
	if err != nil {
		return err
	}
	return c.nats.PublishMsg(&nats.Msg{
		Subject: jobSubject(pool, offer.RunRef), Data: data, Header: nats.Header{jetstream.MsgIDHeader: {dedupID}},
	})
}

// Job reads a delivery from PullJobs.
func (d *Delivery) Job() (RunRef, job.Spec, error) {
	offer, err := decode[struct {
		RunRef
		Spec job.Spec `json:"spec"`
	}](d.message.Data())
	if err == nil && (len(offer.Spec.Turns) == 0 || d.message.Subject() != jobSubject(d.Pool, offer.RunRef)) {
		err = fmt.Errorf("%w: not a job for its subject", ErrMalformed)
	}
	return offer.RunRef, offer.Spec, err
}
