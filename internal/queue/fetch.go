package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/base/wake"
)

const (
	pullWait = 5 * time.Second
	// The server drops a client for which over 64 MiB wait, so a fetch brings fetchBytes at most, and only
	// backlogsAtOnce of a connection's pulls fetch from a backlog together.
	fetchBytes     = 2 << 20
	backlogsAtOnce = 4
	// backlogTurn ends the turn of a fetch that has emptied its backlog, and waits for more.
	backlogTurn = 250 * time.Millisecond
	// A message that comes alone wakes a dozen goroutines, which costs more than judging it. So a flow that brings
	// leastBurst messages in a burstPause is fetched once in each, for burstWait, unless that leaves as many behind.
	burstPause = 40 * time.Millisecond
	burstWait  = 5 * time.Millisecond
	leastBurst = 10
)

// fetched is about what a fetch brought.
type fetched struct {
	messages, bytes int
	// left is the number of messages that waited behind the last.
	left uint64
}

func (f fetched) isFastFlow(over time.Duration) bool {
	return f.messages >= leastBurst && over/time.Duration(f.messages) <= burstPause/leastBurst
}

// consume pulls until something fails or a pull comes back empty. The consumer is then looked up again, because a
// pull from one that was wiped just times out.
func (p *puller) consume(ctx context.Context, from source, freed wake.Signal) (progressed bool, err error) {
	opening, cancel := context.WithTimeout(ctx, apiTimeout)
	consumer, err := from.open(opening)
	cancel()
	if err == nil {
		p.conn.reachedStream.Store(true)
	}
	backlog := err == nil && consumer.CachedInfo().NumPending > 0
	for burst, pause := false, false; err == nil && ctx.Err() == nil; {
		began := time.Now()
		if pause && !wake.After(ctx, burstPause) {
			break
		}
		free := p.free()
		if free <= 0 {
			select {
			case <-freed:
			case <-ctx.Done():
			}
			continue
		}
		endTurn := p.awaitTurn(ctx, backlog)
		var got fetched
		got, err = p.fetch(ctx, consumer, free, burst)
		endTurn()
		progressed = progressed || err == nil
		if got.messages == 0 && !burst {
			break
		}
		backlog = got.bytes >= fetchBytes/2
		burst = from.inBursts && !backlog && got.isFastFlow(time.Since(began))
		pause = burst && got.left < leastBurst
	}
	return progressed, err
}

// awaitTurn returns when there is room for a fetch, or the context has ended.
func (p *puller) awaitTurn(ctx context.Context, backlog bool) (end func()) {
	p.limit.await(ctx)
	if !backlog || p.conn.backlogs.Acquire(ctx, 1) != nil {
		return func() {}
	}
	release := sync.OnceFunc(func() { p.conn.backlogs.Release(1) })
	timer := time.AfterFunc(backlogTurn, release)
	// Those who had their turn meanwhile may have used up the room.
	p.limit.await(ctx)
	return func() {
		timer.Stop()
		release()
	}
}

func (p *puller) fetch(ctx context.Context, consumer jetstream.Consumer, free int, burst bool) (fetched, error) {
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	until := jetstream.FetchContext(ctx)
	if burst {
		// With this the server ends the fetch. So short a context could end while messages are on their way.
		until = jetstream.FetchMaxWait(burstWait)
	}
	if most := consumer.CachedInfo().Config.MaxRequestBatch; most > 0 {
		free = min(free, most)
	}
	// A message that fits no fetch would hold up all behind it.
	bytes := max(fetchBytes, int(p.conn.nats.MaxPayload())+fetchBytes/2)
	batch, err := consumer.Fetch(free, until, jetstream.FetchMaxBytes(bytes))
	if err != nil {
		return fetched{}, err
	}
	var got fetched
	for msg := range batch.Messages() {
		got.messages++
		got.bytes += len(msg.Subject()) + len(msg.Data())
		p.limit.take(len(msg.Data()))
		if about, err := msg.Metadata(); err == nil {
			got.left = about.NumPending
			if about.NumDelivered > 1 {
				p.conn.redeliveries.Inc()
			}
		}
		delivery := &Delivery{
			Pool: p.pool, topic: msg.Subject(), data: msg.Data(), msg: msg, puller: p, since: time.Now(), behind: got.left,
		}
		if p.hold(delivery) {
			p.handle(delivery)
		}
	}
	if err := batch.Error(); !errors.Is(err, context.DeadlineExceeded) {
		return got, err
	}
	return got, nil
}
