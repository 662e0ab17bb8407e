package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/canon"
	"suncly/internal/limits"
)

// pieceBytes leaves room for subject and headers in NATS's default limit of 1 MiB.
const pieceBytes = 1<<20 - 16<<10

// SendResult starts to publish a result. The function that it returns waits until JetStream holds it.
func (c *Conn) SendResult(pool string, result Result) (stored func(context.Context) error) {
	subject := resultSubject(pool, Layer1, result.RunRef, result.Number)
	data, err := encode(result)
	if err != nil {
		return func(context.Context) error { return fmt.Errorf("%w: %w", ErrMalformed, err) }
	}
	if len(data) > pieceBytes {
		result.Try = nil
		return func(ctx context.Context) error { return c.publishInChunks(ctx, pool, result, data) }
	}
	sent, err := c.js.PublishAsync(subject, data, jetstream.WithRetryAttempts(0))
	return func(ctx context.Context) error {
		if err == nil {
			select {
			case <-sent.Ok():
				return nil
			case err = <-sent.Err():
				c.log.Debug("sending a result again", "error", err)
			case <-ctx.Done():
			}
		}
		return c.publish(ctx, subject, data)
	}
}

// publishInChunks sends data ahead, and then the result that points to it.
func (c *Conn) publishInChunks(ctx context.Context, pool string, result Result, data []byte) error {
	c.chunking.Lock()
	defer c.chunking.Unlock()
	result.Chunks = &Chunks{Digest: canon.Digest(data)}
	for chunk := range slices.Chunk(data, pieceBytes) {
		if err := c.publish(ctx, chunkSubject(pool, result.Ticket, strconv.Itoa(result.Chunks.Count)), chunk); err != nil {
			return err
		}
		result.Chunks.Count++
	}
	pointer, err := encode(result)
	if err != nil {
		return err
	}
	return c.publish(ctx, resultSubject(pool, Layer1, result.RunRef, result.Number), pointer)
}

// publish resends until it is acked, since a result is a spent try. A doubled one is dropped by the store.
func (c *Conn) publish(ctx context.Context, subject string, data []byte, options ...jetstream.PublishOpt) error {
	for failures := 0; ; failures++ {
		sending, cancel := context.WithTimeout(ctx, apiTimeout)
		_, err := c.js.Publish(sending, subject, data, append(options, jetstream.WithRetryAttempts(0))...)
		cancel()
		if err == nil {
			return nil
		}
		if failures == 4 {
			c.log.Warn("cannot publish a result yet", "subject", subject, "error", err)
		}
		if !Pause(ctx, retryWait) {
			return err
		}
	}
}

// Result reads a delivery from PullResults. A large result still needs Join.
func (d *Delivery) Result(stage Stage) (Result, error) {
	result, err := decode[Result](d.message.Data())
	switch {
	case err != nil:
	case !result.Valid() || d.message.Subject() != resultSubject(d.Pool, stage, result.RunRef, result.Number):
		err = fmt.Errorf("%w: not a result for its subject", ErrMalformed)
	case (result.Try == nil) == (result.Chunks == nil), result.Bytes() > limits.TranscriptBytes:
		err = fmt.Errorf("%w: a result with no record, or with too large a one", ErrMalformed)
	}
	return result, err
}

// Bytes is the most that the result's chunks hold.
func (r Result) Bytes() int64 {
	if r.Chunks == nil {
		return 0
	}
	return int64(min(max(r.Chunks.Count, 0), 1<<20)) * pieceBytes
}

// Join returns the result with the record that its chunks hold.
func (c *Conn) Join(ctx context.Context, pool string, result Result) (Result, error) {
	if result.Chunks == nil {
		return result, nil
	}
	stream, err := c.stream(ctx, resultsStreamPrefix+pool)
	if err != nil {
		return result, err
	}
	data := make([]byte, 0, result.Bytes())
	for index := range result.Chunks.Count {
		chunk, err := stream.GetLastMsgForSubject(ctx, chunkSubject(pool, result.Ticket, strconv.Itoa(index)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return result, fmt.Errorf("%w: chunk %d is missing", ErrMalformed, index)
		} else if err != nil {
			return result, err
		}
		data = append(data, chunk.Data...)
	}
	whole, err := decode[Result](data)
	if err == nil && (canon.Digest(data) != result.Chunks.Digest || whole.Try == nil) {
		err = fmt.Errorf("%w: the chunks are not the result's", ErrMalformed)
	}
	result.Try = whole.Try
	return result, err
}

// DropChunks frees a result's chunks after its commit. What it misses goes when the attestation closes.
func (c *Conn) DropChunks(ctx context.Context, pool string, result Result) {
	if result.Chunks == nil {
		return
	}
	if err := c.purge(ctx, resultsStreamPrefix+pool, chunkSubject(pool, result.Ticket, "*")); err != nil {
		c.log.Warn("cannot free a result's chunks", "error", err)
	}
}

// Forward copies a result to a later stage. Call Done afterwards: the result is then never out of the stream.
func (d *Delivery) Forward(ctx context.Context, result Result, stage Stage) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	// The id keeps a redelivered result from reaching the model twice.
	subject := resultSubject(d.Pool, stage, result.RunRef, result.Number)
	return d.puller.conn.publish(ctx, subject, d.message.Data(), jetstream.WithMsgID(subject+"."+result.Token))
}
