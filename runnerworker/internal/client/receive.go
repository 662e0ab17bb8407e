package client

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/runnerworker/internal/spool"
)

// receive records a reply. Of one that is cut short it keeps whole events only: the redactor could not recognise
// half a secret.
func (x *exchange) receive(reply *http.Response) error {
	for name, value := range x.wire.Headers {
		x.room -= len(name) + len(value)
	}
	x.body = spool.NewBody(reply.Body, spoolBytes)
	reply.Body = x.body
	defer func() { x.account.Stall(x.body.HeldUp()) }()
	body := &meteredReader{source: countedBody{x}, left: min(limits.ReplyBytes, x.room), excess: errReplyBytes}
	if x.room < limits.ReplyBytes {
		body.excess = errTryBytes
	}
	media := strings.ToLower(reply.Header.Get("Content-Type"))
	switch ok := reply.StatusCode/100 == 2; {
	case ok && x.spec.Target.Binding == a2a.GRPC && strings.HasPrefix(media, "application/grpc"):
		return x.receiveGRPC(reply, body)
	case ok && x.wire.Call == a2a.CallStream && strings.HasPrefix(media, "text/event-stream"):
		return readEvents(body, x.event)
	case reply.ContentLength > int64(body.left):
		return body.excess
	}
	whole, err := x.readWhole(body, reply.ContentLength)
	if err != nil {
		return err
	}
	encoding := reply.Header.Get("Content-Encoding")
	if encoding != "" && !strings.EqualFold(encoding, "identity") && !bytes.HasPrefix(whole, []byte("{")) {
		return newFault(a2a.FaultDropped, "the reply has a Content-Encoding that was not asked for")
	}
	x.keepReply(whole)
	return nil
}

func (x *exchange) keepReply(raw []byte) {
	x.stopClock()
	x.wire.Reply = a2a.NewBody(raw)
	x.room -= x.wire.Reply.Size()
}

// event records one event, and reports whether the stream is still of interest.
func (x *exchange) event(data []byte) (more bool) {
	x.wire.Events = append(x.wire.Events, a2a.Event{AtMS: x.arrivalMS(), Body: a2a.NewBody(data)})
	x.room -= len(data)
	x.reader.Events(&x.wire)
	if x.reader.Settled() {
		return false
	}
	x.grow((parsedFactor-1)*len(data) + eventBytes)
	return true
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
