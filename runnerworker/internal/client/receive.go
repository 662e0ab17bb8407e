package client

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/runnerworker/internal/outline"
	"suncly/runnerworker/internal/spool"
)

// encoding is how a reply carries its payloads.
type encoding struct {
	// decode returns a payload as it is recorded.
	decode  func(call a2a.Call, raw []byte) ([]byte, error)
	outline func(call a2a.Call, payload *spool.Buffer) ([]byte, error)
}

var (
	plainEncoding = encoding{decodePlain, outlineJSON}
	eventEncoding = encoding{decodeEvent, outlineJSON}
)

func decodePlain(_ a2a.Call, raw []byte) ([]byte, error) { return raw, nil }

func decodeEvent(_ a2a.Call, raw []byte) ([]byte, error) { return bytes.TrimSpace(raw), nil }

func outlineJSON(_ a2a.Call, payload *spool.Buffer) ([]byte, error) {
	return outline.JSON(payload.Reader())
}

// receive records a reply. Of one that is cut short it keeps whole events only: the redactor could not recognise
// half a secret.
func (x *exchange) receive(reply *http.Response) error {
	headerBytes := 0
	for name, value := range x.wire.Headers {
		headerBytes += len(name) + len(value)
	}
	if err := x.countHeaders(headerBytes); err != nil {
		return err
	}
	body := &meteredReader{source: reply.Body, left: min(limits.ReplyBytes, x.room), excess: errReplyBytes}
	if x.room < limits.ReplyBytes {
		body.excess = errTryBytes
	}
	media := strings.ToLower(reply.Header.Get("Content-Type"))
	switch ok := reply.StatusCode/100 == 2; {
	case ok && x.spec.Target.Binding == a2a.GRPC && strings.HasPrefix(media, "application/grpc"):
		x.encoding = grpcEncoding
		return x.receiveGRPC(reply, body)
	case ok && x.wire.Call == a2a.CallStream && strings.HasPrefix(media, "text/event-stream"):
		x.encoding = eventEncoding
		return readEvents(body, x.payload, x.keepEvent)
	case reply.ContentLength > int64(body.left):
		return body.excess
	}
	x.encoding = plainEncoding
	if err := x.payload.Fill(body, reply.ContentLength); err != nil {
		return err
	}
	if packed := reply.Header.Get("Content-Encoding"); packed != "" && !strings.EqualFold(packed, "identity") {
		if first, err := io.ReadAll(io.LimitReader(x.payload.Reader(), 1)); string(first) != "{" {
			return cmp.Or(err, newFault(a2a.FaultDropped, "the reply has a Content-Encoding that was not asked for"))
		}
	}
	return x.keepReply()
}

// keepReply leaves the preview of a reply that it defers in the record, until the reader has seen it.
func (x *exchange) keepReply() error {
	x.stopClock()
	text, err := x.preview()
	if err != nil {
		return err
	}
	if x.wire.Reply = a2a.NewBody(text); x.mustDefer(parsedFactor * x.wire.Reply.Size()) {
		return x.deferReply()
	}
	x.room -= x.wire.Reply.Size()
	return nil
}

// keepEvent reports whether the stream is still of interest. closed is false for an event that its end may have cut.
func (x *exchange) keepEvent(closed bool) (more bool, err error) {
	defer x.account.Resume()
	defer x.payload.Free()
	event := a2a.Event{AtMS: x.arrivalMS()}
	text, err := x.preview()
	if err != nil || len(text) == 0 {
		return err == nil, err
	}
	// Servers forget the blank line after their last event; whole JSON shows that nothing was lost.
	if event.Body = a2a.NewBody(text); !closed && event.JSON == nil {
		return false, io.ErrUnexpectedEOF
	}
	x.reader.Event(&x.wire, event)
	if x.mustDefer(parsedFactor*len(text) + eventBytes) {
		return !x.reader.Settled(), x.deferEvent(event.AtMS)
	}
	x.wire.Events, x.room = append(x.wire.Events, event), x.room-len(text)
	return !x.reader.Settled(), nil
}

var (
	errReplyBytes = newFault(a2a.FaultLimit, "the reply is larger than the limit of %d MiB", limits.ReplyBytes>>20)
	errTryBytes   = newFault(a2a.FaultLimit, "the replies of this try are larger than the limit of %d MiB",
		limits.TryBytes>>20)
)

// meteredReader fails once more than left bytes have come. It sits behind decompression.
type meteredReader struct {
	source io.Reader
	left   int
	excess error
}

func (m *meteredReader) Read(into []byte) (int, error) {
	if m.left < 0 {
		return 0, m.excess
	}
	n, err := m.source.Read(into[:min(len(into), m.left+1)])
	if m.left -= n; m.left < 0 {
		return n - 1, m.excess
	}
	return n, err
}
