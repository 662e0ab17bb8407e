package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/base/canon"
	"suncly/internal/base/limits"
	"suncly/internal/base/wake"
	"suncly/internal/queue/message"
	"suncly/internal/queue/subject"
)

// chunkBytes fits one message in base64 too, as JetStream returns it. A leaf node takes nothing larger.
const chunkBytes = message.PieceBytes / 4 * 3

// publishTimeout is how long a result waits for JetStream. The try is spent, so it is worth a long wait.
const publishTimeout = 5 * time.Minute

// SendResult hands a result over before any later message of the connection. stored waits until JetStream or the pipe
// holds it.
func (c *Conn) SendResult(ctx context.Context, pool string, result message.TryResult) (stored func() error) {
	topic := subject.Result(pool, subject.Layer1, result.RunRef, result.Number)
	data, err := result.Encode()
	switch {
	case err != nil:
		err = fmt.Errorf("%w: %w", message.ErrMalformed, err)
	case c.options.PipeWriter.takes(topic, data):
		err = c.options.PipeWriter.write(topic, data)
	case len(data) > message.PieceBytes:
		result.Try = nil
		err = c.publishInChunks(ctx, pool, result, data)
	default:
		return c.publishAsync(ctx, topic, data)
	}
	return func() error { return err }
}

func (c *Conn) publishAsync(ctx context.Context, topic string, data []byte) (stored func() error) {
	sent, err := c.js.PublishAsync(topic, data, jetstream.WithRetryAttempts(0))
	return func() error {
		if err == nil {
			select {
			case <-sent.Ok():
				return nil
			case err = <-sent.Err():
				c.log.Debug("sending a result again", "error", err)
			case <-ctx.Done():
			}
		}
		return c.publishResult(ctx, topic, data)
	}
}

func (c *Conn) publishResult(ctx context.Context, topic string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	return c.publish(ctx, topic, data)
}

// publishInChunks sends data ahead, and then the result that points to it.
func (c *Conn) publishInChunks(ctx context.Context, pool string, result message.TryResult, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	c.chunking.Lock()
	defer c.chunking.Unlock()
	result.Chunks = &message.Chunks{Digest: canon.Digest(data), Size: int64(len(data))}
	for chunk := range slices.Chunk(data, chunkBytes) {
		if err := c.publish(ctx, subject.Chunk(pool, result.Ticket, strconv.Itoa(result.Chunks.Count)), chunk); err != nil {
			return err
		}
		result.Chunks.Count++
	}
	pointer, err := message.Encode(result)
	if err != nil {
		return err
	}
	return c.publish(ctx, subject.Result(pool, subject.Layer1, result.RunRef, result.Number), pointer)
}

// publish resends until it is acked, since a result is a spent try. A doubled one is dropped by the store.
func (c *Conn) publish(ctx context.Context, topic string, data []byte, options ...jetstream.PublishOpt) error {
	for failures := 0; ; failures++ {
		sending, cancel := context.WithTimeout(ctx, apiTimeout)
		_, err := c.js.Publish(sending, topic, data, append(options, jetstream.WithRetryAttempts(0))...)
		cancel()
		if c.noteWrite(subject.ResultsStreamOf(topic), err); err == nil {
			return nil
		}
		if failures == 4 {
			c.log.Warn("cannot publish a result yet", "subject", topic, "error", err)
		}
		if !wake.After(ctx, retryWait) {
			return err
		}
	}
}

// Result reads a delivery from PullResults. A large result still needs Join.
func (d *Delivery) Result(stage subject.Stage) (message.TryResult, error) {
	result, err := message.Decode[message.TryResult](d.data)
	switch {
	case err != nil:
	case !result.Valid() || d.topic != subject.Result(d.Pool, stage, result.RunRef, result.Number):
		err = fmt.Errorf("%w: not a result for its subject", message.ErrMalformed)
	case (result.Try == nil) == (result.Chunks == nil), result.Bytes() > limits.TranscriptBytes:
		err = fmt.Errorf("%w: a result with no record, or with too large a one", message.ErrMalformed)
	}
	return result, err
}

// Join returns the result with the record that its chunks hold.
func (c *Conn) Join(ctx context.Context, pool string, result message.TryResult) (message.TryResult, error) {
	if result.Chunks == nil {
		return result, nil
	}
	stream, err := c.stream(ctx, subject.ResultsStreamPrefix+pool)
	if err != nil {
		return result, err
	}
	data := make([]byte, 0, result.Bytes())
	for index := range result.Chunks.Count {
		chunk, err := stream.GetLastMsgForSubject(ctx, subject.Chunk(pool, result.Ticket, strconv.Itoa(index)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return result, fmt.Errorf("%w: chunk %d is missing", message.ErrMalformed, index)
		} else if err != nil {
			return result, err
		}
		if data = append(data, chunk.Data...); int64(len(data)) > result.Bytes() {
			return result, fmt.Errorf("%w: the chunks are larger than the result says", message.ErrMalformed)
		}
	}
	whole, err := message.Decode[message.TryResult](data)
	if err == nil && (canon.Digest(data) != result.Chunks.Digest || whole.Try == nil) {
		err = fmt.Errorf("%w: the chunks are not the result's", message.ErrMalformed)
	}
	result.Try = whole.Try
	return result, err
}

// DropChunks frees a result's chunks after its commit. What it misses goes when the attestation closes.
func (c *Conn) DropChunks(ctx context.Context, pool string, result message.TryResult) {
	if result.Chunks == nil {
		return
	}
	if err := c.purge(ctx, subject.ResultsStreamPrefix+pool, subject.Chunk(pool, result.Ticket, "*")); err != nil {
		c.log.Warn("cannot free a result's chunks", "error", err)
	}
}

// Forward copies a result to a later stage. Call Done afterwards: the result is then never out of the stream.
func (d *Delivery) Forward(ctx context.Context, result message.TryResult, stage subject.Stage) error {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	// The id keeps a redelivered result from reaching the model twice.
	topic := subject.Result(d.Pool, stage, result.RunRef, result.Number)
	return d.puller.conn.publish(ctx, topic, d.data, jetstream.WithMsgID(topic+"."+result.Token))
}
