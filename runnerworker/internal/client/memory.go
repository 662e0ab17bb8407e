package client

import (
	"bytes"
	"context"
	"io"

	"suncly/internal/base/limits"
	"suncly/runnerworker/internal/meter"
)

const (
	// parsedFactor is how many times its size a reply takes once the reader has its content too.
	parsedFactor = 2
	// eventBytes is what an event takes beside its text.
	eventBytes = 256
	blockBytes = 256 << 10
	// spoolBytes has room for the largest reply, and for the times at which its pieces came.
	spoolBytes = limits.ReplyBytes + limits.ReplyBytes/2
)

// resume is called before the turn goes on with a message or a poll. Like any wait for memory, the last one adds to the
// timeout, so that it uses up none of the agent's time to answer.
func (t *turn) resume(ctx context.Context) {
	t.timeout += meter.From(ctx).Resume(parsedFactor*(limits.TryBytes-t.room), len(t.record.Exchanges) > 0)
}

// grow counts bytes that have come. While the runner has no room for them, the rest of the reply goes to disk.
func (x *exchange) grow(bytes int) {
	if x.account.TryGrow(bytes) {
		return
	}
	x.body.ReadAhead()
	running := x.timer.Stop()
	paused := x.account.AwaitRoom(x.try)
	x.timeout += paused
	if x.deadline += paused; running {
		x.timer.Reset(x.deadline - x.elapsed())
	}
}

// countedBody is a reply's body that grows the exchange's account.
type countedBody struct{ of *exchange }

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.of.body.Read(into)
	b.of.grow(n)
	return n, err
}

// readWhole takes the time as soon as the body is in. It collects blocks, since a buffer that doubles would take up to
// three times the room.
func (x *exchange) readWhole(body io.Reader, length int64) ([]byte, error) {
	var blocks [][]byte
	for size := min(max(length, 0), blockBytes); ; size = blockBytes {
		block := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := block.ReadFrom(io.LimitReader(body, blockBytes))
		if err != nil {
			return nil, err
		}
		if blocks = append(blocks, block.Bytes()); n < blockBytes {
			break
		}
	}
	if x.stopClock(); len(blocks) == 1 {
		return blocks[0], nil
	}
	x.account.Parse(x.try, len(blocks)*blockBytes)
	return bytes.Join(blocks, nil), nil
}

// stopClock notes the end of the reply, once.
func (x *exchange) stopClock() {
	if x.wire.DoneMS == 0 {
		x.wire.DoneMS = x.arrivalMS()
	}
}

// arrivalMS is when the last bytes that were read came, which a wait for memory does not change.
func (x *exchange) arrivalMS() float64 {
	if x.body == nil || x.body.Arrived().IsZero() {
		return x.nowMS()
	}
	return inMS(x.body.Arrived().Sub(x.start))
}
