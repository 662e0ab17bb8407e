package client

import (
	"context"
	"encoding/binary"
	"errors"
	"math"

	"suncly/internal/a2a"
	"suncly/runnerworker/internal/outline"
	"suncly/runnerworker/internal/spool"
)

// A payload is one reply or one event. From the first that is large or finds no room, a turn defers its payloads: it
// follows the task by their outlines, and reads them once it is over. So no poll waits for memory.

// eventHeaderBytes precede each deferred event: its time and its size.
const eventHeaderBytes = 8 + 4

// preview returns as much of the payload as the reader needs to follow the task.
func (x *exchange) preview() ([]byte, error) {
	var raw []byte
	var err error
	switch {
	case x.payload.Small():
		raw = x.payload.Bytes()
	case x.wire.Status/100 != 2:
		// Whether an HTTP error may pass depends on whether all of its body is JSON.
		raw, err = x.awaitWhole()
	default:
		if raw, err = x.encoding.outline(x.wire.Call, x.payload); errors.Is(err, outline.ErrNone) {
			raw, err = x.awaitWhole()
		}
	}
	if err != nil {
		return nil, err
	}
	return x.decode(raw)
}

func (x *exchange) awaitWhole() ([]byte, error) {
	resume := x.pause()
	err := x.payload.Load(x.try)
	x.account.Work(x.try)
	resume()
	return x.payload.Bytes(), err
}

func (x *exchange) decode(raw []byte) ([]byte, error) {
	text, err := x.encoding.decode(x.wire.Call, raw)
	if err == nil && len(text) > x.room {
		return nil, errTryBytes
	}
	return text, err
}

// mustDefer decides on the payload, which takes so many bytes once it is read, and counts them if it need not wait.
func (x *exchange) mustDefer(bytes int) bool {
	x.deferring = x.deferring || !x.payload.Small() || !x.account.TryGrow(bytes)
	return x.deferring
}

func (x *exchange) deferEvent(atMS float64) error {
	x.reader.DropContent()
	if x.deferredEvents == nil {
		x.deferredEvents = x.newBuffer()
	}
	size := x.payload.Len()
	header := binary.BigEndian.AppendUint64(make([]byte, 0, eventHeaderBytes), math.Float64bits(atMS))
	if _, err := x.deferredEvents.Write(binary.BigEndian.AppendUint32(header, uint32(size))); err != nil {
		return err
	}
	x.room, x.eventOverhead = x.room-size, x.eventOverhead+(parsedFactor-1)*size+eventBytes
	return x.deferredEvents.Append(x.payload)
}

func (x *exchange) deferReply() error {
	x.deferredReply, x.payload = x.payload, x.newBuffer()
	x.room -= x.deferredReply.Len()
	return x.deferredReply.Flush()
}

func (x *exchange) deferred() (buffers []*spool.Buffer) {
	for _, buffer := range [...]*spool.Buffer{x.deferredEvents, x.deferredReply} {
		if buffer != nil {
			buffers = append(buffers, buffer)
		}
	}
	return buffers
}

// readDeferred waits for the memory to record what was deferred, and reads the turn afresh. The turn must be over.
func (t *turn) readDeferred(ctx context.Context) {
	if !t.deferring {
		return
	}
	t.reader = a2a.NewReader(t.spec.Target)
	err := t.load(ctx)
	noteShortage(ctx, err)
	for _, x := range t.exchanges {
		if len(x.deferred()) > 0 {
			if err == nil {
				err = x.recordDeferred()
			}
			if err != nil {
				x.wire.Fault = x.fault(ctx, err)
			}
			x.deferredEvents, x.deferredReply = nil, nil
		}
		t.reader.End(&x.wire)
	}
	t.deferring, t.eventOverhead = false, 0
}

func (t *turn) load(ctx context.Context) error {
	for _, x := range t.exchanges {
		for _, buffer := range x.deferred() {
			if err := buffer.Load(ctx); err != nil {
				return err
			}
		}
	}
	err := t.account.Grow(ctx, t.eventOverhead)
	t.account.Work(ctx)
	return err
}

func (x *exchange) recordDeferred() (err error) {
	var events []byte
	if x.deferredEvents != nil {
		events = x.deferredEvents.Bytes()
	}
	for len(events) >= eventHeaderBytes {
		event := a2a.Event{AtMS: math.Float64frombits(binary.BigEndian.Uint64(events))}
		end := eventHeaderBytes + int(binary.BigEndian.Uint32(events[8:]))
		if end > len(events) {
			break // The try was abandoned in the middle of it.
		}
		if event.Body, err = x.deferredBody(events[eventHeaderBytes:end:end]); err != nil {
			return err
		}
		x.wire.Events, events = append(x.wire.Events, event), events[end:]
	}
	if x.deferredReply != nil {
		x.wire.Reply, err = x.deferredBody(x.deferredReply.Bytes())
	}
	return err
}

// deferredBody charges the text in place of the raw bytes, since gRPC's is longer.
func (x *exchange) deferredBody(raw []byte) (a2a.Body, error) {
	x.room += len(raw)
	text, err := x.decode(raw)
	if err != nil {
		return a2a.Body{}, err
	}
	x.room -= len(text)
	x.account.TryGrow(max(len(text)-len(raw), 0))
	return a2a.NewBody(text), nil
}
