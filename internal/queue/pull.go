package queue

import (
	"context"
	"sync"
	"time"

	"suncly/internal/base/wake"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// progressEvery keeps a held message well inside ackWait.
	progressEvery = ackWait / 4
	asideSample   = 64 << 10
)

// Delivery is a message that occupies a slot until Done, Later or SetAside is called, exactly once.
type Delivery struct {
	Pool  string
	topic string
	data  []byte
	// msg is nil for a result that came through a pipe.
	msg    jetstream.Msg
	puller *puller
	since  time.Time
	behind uint64
}

// Done removes the message from its stream.
func (d *Delivery) Done() {
	if d.msg != nil {
		_ = d.msg.Ack() // a lost ack leads to a redelivery, which the store makes harmless
	}
	d.puller.release(d)
}

// Later hands the message back, to be delivered again after the delay.
func (d *Delivery) Later(delay time.Duration) {
	if d.msg == nil {
		d.puller.requeue(d)
		return
	}
	_ = d.msg.NakWithDelay(delay) // a lost nak only makes the wait ackWait
	d.puller.release(d)
}

// Bytes is the size of the message.
func (d *Delivery) Bytes() int { return len(d.data) }

// Age is how long the message has been held.
func (d *Delivery) Age() time.Duration { return time.Since(d.since) }

// Behind is the number of messages that waited behind this one as it left the stream.
func (d *Delivery) Behind() uint64 { return d.behind }

// OthersMayWait reports whether every slot is taken, so that messages may be waiting in the stream for one.
func (d *Delivery) OthersMayWait() bool { return d.puller.free() <= 0 }

// SetAside moves a message that can never be handled to a stream where an operator can look at it.
func (d *Delivery) SetAside(why error) {
	d.puller.conn.putAside(d.Pool, d.topic, d.data, why)
	d.Done()
}

func (c *Conn) putAside(pool, topic string, data []byte, why error) {
	c.setAside.Inc()
	c.log.Warn("message set aside", "subject", topic, "reason", why)
	_ = c.nats.PublishMsg(&nats.Msg{ // the log line and the count stand even if the copy is lost
		Subject: subject.AsideRoot + pool, Data: data[:min(len(data), asideSample)],
		Header: nats.Header{"Suncly-Subject": {topic}},
	})
}

// puller asks for as many messages as it has free slots, so that none waits here while another worker is idle.
type puller struct {
	conn   *Conn
	pool   string
	slots  int
	limit  *ByteLimit
	handle func(*Delivery)
	// requeue is Later for a puller that reads a pipe.
	requeue func(*Delivery)
	// freed has a signal for each source.
	freed []wake.Signal

	mu   sync.Mutex
	held map[*Delivery]struct{}
	// waiting are held, but came when another source had filled the slots that they were asked for.
	waiting []*Delivery
}

// source is a consumer to pull from.
type source struct {
	open func(context.Context) (jetstream.Consumer, error)
	// postpone, if set, is called in place of the usual warning when a pull fails, and adds to the wait.
	postpone func() time.Duration
	// inBursts lets a fast flow of messages gather between fetches.
	inBursts bool
}

// PullJobs hands the pool's jobs to handle, which must not block. When the context ends it takes no more, and
// returns once every delivery is finished.
func (c *Conn) PullJobs(ctx context.Context, pool string, slots int, handle func(*Delivery)) {
	c.pull(ctx, pool, slots, nil, handle, c.jobSource(pool, message.PlainJobs), c.jobSource(pool, message.StatefulJobs))
}

// PullResults is PullJobs for the pool's results in one stage.
func (c *Conn) PullResults(
	ctx context.Context, pool string, stage subject.Stage, slots int, limit *ByteLimit, handle func(*Delivery),
) {
	open := func(ctx context.Context) (jetstream.Consumer, error) {
		filter := subject.ResultsRoot + pool + "." + string(stage) + ".>"
		return c.ensureConsumer(ctx, subject.ResultsStreamPrefix+pool, "judges-"+string(stage), filter)
	}
	var piped sync.WaitGroup
	defer piped.Wait()
	if pipe := c.options.PipeReader; pipe != nil && pipe.puller.pool == pool && stage == subject.Layer1 {
		piped.Go(func() { pipe.pull(ctx, c, handle) })
	}
	c.pull(ctx, pool, slots, limit, handle, source{open: open, inBursts: stage == subject.Layer1})
}

func (c *Conn) pull(
	ctx context.Context, pool string, slots int, limit *ByteLimit, handle func(*Delivery), sources ...source,
) {
	p := &puller{conn: c, pool: pool, slots: slots, limit: limit, handle: handle, held: map[*Delivery]struct{}{}}
	for range sources {
		p.freed = append(p.freed, wake.NewSignal())
	}
	holding, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go p.reportProgress(holding)

	var pulling sync.WaitGroup
	for i, from := range sources {
		pulling.Go(func() { p.follow(ctx, from, p.freed[i]) })
	}
	pulling.Wait()
	p.awaitReleases()
}

func (p *puller) awaitReleases() {
	for p.free() < p.slots {
		<-p.freed[0]
	}
}

func (p *puller) follow(ctx context.Context, from source, freed wake.Signal) {
	const firstWait = 10 * time.Millisecond
	for wait := firstWait; ctx.Err() == nil; wait = min(2*wait, time.Second) {
		progressed, err := p.consume(ctx, from, freed)
		switch {
		case progressed:
			wait = firstWait
		case from.postpone != nil:
			wake.After(ctx, from.postpone())
		case wait < time.Second && 2*wait >= time.Second:
			p.conn.log.Warn("cannot pull yet; is an orchestrator running?", "pool", p.pool, "error", err)
		}
		wake.After(ctx, wait)
	}
}

func (p *puller) free() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.slots - len(p.held)
}

// hold reports whether the delivery has a slot. Otherwise it gets the next that is released.
func (p *puller) hold(delivery *Delivery) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held[delivery] = struct{}{}; len(p.held) > p.slots {
		p.waiting = append(p.waiting, delivery)
	}
	return len(p.held) <= p.slots
}

func (p *puller) release(delivery *Delivery) {
	p.limit.take(-delivery.Bytes())
	p.mu.Lock()
	if delete(p.held, delivery); len(p.waiting) > 0 {
		// The caller may hold a lock that handle takes.
		go p.handle(p.waiting[0])
		p.waiting = p.waiting[1:]
	}
	p.mu.Unlock()
	for _, freed := range p.freed {
		freed.Notify()
	}
}

func (p *puller) reportProgress(ctx context.Context) {
	for wake.After(ctx, progressEvery) {
		for _, delivery := range p.heldFor(progressEvery) {
			_ = delivery.msg.InProgress() // fails if it was acked meanwhile
		}
	}
}

func (p *puller) heldFor(age time.Duration) (old []*Delivery) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for delivery := range p.held {
		if delivery.Age() > age {
			old = append(old, delivery)
		}
	}
	return old
}
