package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"suncly/internal/a2a"
	"suncly/internal/base/plain"
	"suncly/internal/egress"
	"suncly/internal/egress/origin"
	"suncly/runnerworker/internal/spool"
)

const (
	// maxStaleConnections bounds how often a request that provably never arrived moves to another connection.
	maxStaleConnections = 8
	detailBytes         = 4096
)

var errTimeout = errors.New("timed out")

// faultError is a failure whose kind is already known.
type faultError a2a.Fault

func (f *faultError) Error() string { return f.Detail }

func newFault(kind a2a.FaultKind, format string, args ...any) error {
	return &faultError{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// exchange is one request on its way.
type exchange struct {
	*turn
	wire a2a.Exchange
	// deadline counts from the turn's start; timer enforces it, and before that the time to connect.
	deadline time.Duration
	timer    *time.Timer
	// delivered says that the agent has seen the request, if only to redirect it.
	delivered bool
	// try ends when the try is abandoned.
	try context.Context
	// encoding is how the reply carries its payloads.
	encoding encoding
	// payload is the reply or the event that is coming.
	payload *spool.Buffer
	// deferredEvents and deferredReply hold what has come and is not in wire yet. They are nil without any.
	deferredEvents, deferredReply *spool.Buffer
	// repeated says that a poll had the same reply as the one before it.
	repeated bool
}

// call makes one request, adds it to the turn and has the reader read it.
func (t *turn) call(ctx context.Context, request a2a.Request, deadline time.Duration) a2a.Exchange {
	x := &exchange{turn: t, deadline: deadline, wire: a2a.Exchange{Call: request.Call, SentMS: t.nowMS()}, try: ctx}
	x.payload = x.newBuffer()
	t.account.Resume()
	ctx, cancel := context.WithCancelCause(ctx)
	x.timer = time.AfterFunc(egress.ConnectTimeout, func() { cancel(errTimeout) })
	reply, err := x.send(ctx, request) //nolint:bodyclose // release closes it
	if err == nil {
		err = x.receive(reply)
		noteShortage(ctx, err)
	}
	x.stopClock()
	x.wire.Fault = x.fault(ctx, err)
	x.release(reply, err == nil, func() { cancel(nil) })
	t.reader.End(&x.wire)
	if x.deferredReply != nil {
		x.wire.Reply = a2a.Body{}
		t.reader.DropContent()
	}
	x.payload.Free()
	t.account.Resume()
	t.exchanges = append(t.exchanges, x)
	return x.wire
}

// release gives a stream that was left a moment to end by itself, which saves its connection for the next try.
func (x *exchange) release(reply *http.Response, whole bool, cancel func()) {
	const drainTimeout, leftoverBytes = 250 * time.Millisecond, 64 << 10
	finish := func() {
		if reply != nil {
			reply.Body.Close()
		}
		x.timer.Stop()
		cancel()
	}
	if !whole || x.wire.Call != a2a.CallStream {
		finish()
		return
	}
	x.timer.Reset(drainTimeout)
	go func() {
		_, _ = io.CopyN(io.Discard, reply.Body, leftoverBytes)
		finish()
	}()
}

func (x *exchange) send(ctx context.Context, request a2a.Request) (*http.Response, error) {
	target := x.spec.Target
	if target.Binding == a2a.JSONRPC {
		request.ID = newID()
	}
	address := request.Address(target, x.base)
	x.wire.RequestID, x.wire.URL = request.ID, address.String()
	body, err := request.Encode(target)
	if x.wire.Request = body; err == nil && target.Binding == a2a.GRPC {
		body, err = grpcFrame(request.Call, body)
	}
	if err != nil {
		return nil, newFault(a2a.FaultUnreachable, "the message cannot be written for this binding: %v", err)
	}
	header := x.header(request.Call, body != nil)
	x.wire.RequestHeaders = flatten(header)
	for redirects := 0; ; redirects++ {
		reply, err := x.deliver(ctx, address, header, body)
		if err != nil {
			return nil, err
		}
		x.delivered = true
		x.session.adopt(reply.Header)
		if reply.StatusCode/100 == 3 {
			if address, err = x.redirect(address, reply, redirects); err == nil {
				x.wire.URL = origin.Redact(address.String())
				header = x.header(request.Call, body != nil)
				reply.Body.Close()
				continue
			}
		}
		x.wire.Status, x.wire.Headers = reply.StatusCode, flatten(reply.Header)
		return reply, err
	}
}

func (x *exchange) redirect(from *url.URL, reply *http.Response, followed int) (*url.URL, error) {
	location := reply.Header.Get("Location")
	next, err := from.Parse(location)
	switch status := reply.StatusCode; {
	case status != http.StatusTemporaryRedirect && status != http.StatusPermanentRedirect:
		return nil, newFault(a2a.FaultRedirect, "the agent redirected with HTTP %d; only 307 and 308 are followed", status)
	case err != nil || location == "":
		return nil, newFault(a2a.FaultRedirect, "the agent redirected with HTTP %d but named no usable address", status)
	case !x.transport.isOrigin(next):
		return nil, newFault(a2a.FaultRedirect, "the agent redirected away from %s; nothing was sent there",
			x.transport.origin)
	case !x.transport.allows(next):
		return nil, newFault(a2a.FaultRedirect,
			"the agent redirected outside the paths that its credential is bound to; nothing was sent there")
	case followed == maxRedirects:
		return nil, newFault(a2a.FaultRedirect, "the agent redirected more than %d times", maxRedirects)
	}
	// A server that adds a slash repeats the query, which is no leak.
	next.RawQuery = x.transport.auth.otherParameters(next.RawQuery)
	return next, nil
}

// deliver sends a request once. It takes another connection only with proof that the agent saw nothing on the last.
func (x *exchange) deliver(
	ctx context.Context, address *url.URL, header http.Header, body []byte,
) (*http.Response, error) {
	for stale := 0; ; stale++ {
		watch := &delivery{connected: x.connected}
		request := &http.Request{Method: http.MethodGet, URL: address, Header: header}
		if body != nil {
			request.Method = http.MethodPost
			request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		}
		reply, err := x.transport.send(request.WithContext(watch.attach(ctx)), body)
		if err == nil {
			return reply, nil
		}
		missed := ctx.Err() == nil && watch.stale(err, x.spec.Target.Binding == a2a.GRPC)
		if missed && stale < maxStaleConnections {
			continue
		}
		if missed || watch.neverConnected(err) {
			return nil, newFault(a2a.FaultUnreachable, "could not reach %s: %s", x.transport.origin, describe(err))
		}
		return nil, err
	}
}

// connected starts the clocks, so that setting up a connection is not counted as the agent's time.
func (x *exchange) connected() {
	if !x.delivered {
		if len(x.exchanges) == 0 {
			x.start = time.Now()
		}
		x.wire.SentMS = x.nowMS()
	}
	x.timer.Reset(x.deadline - x.elapsed())
}

func (x *exchange) fault(ctx context.Context, err error) *a2a.Fault {
	known, isKnown := errors.AsType[*faultError](err)
	switch {
	case err == nil:
		return nil
	case isKnown:
		return (*a2a.Fault)(known)
	case errors.Is(context.Cause(ctx), errTimeout):
		detail := fmt.Sprintf("the agent had not finished when the runner gave up (timeout %s)", x.timeout)
		return &a2a.Fault{Kind: a2a.FaultTimeout, Detail: detail}
	case ctx.Err() != nil:
		return &a2a.Fault{Kind: a2a.FaultDropped, Detail: "the runner abandoned the try"}
	case strings.Contains(err.Error(), "response headers exceeded") || strings.Contains(err.Error(), "header list larger"):
		detail := fmt.Sprintf("the reply's headers are larger than the limit of %d KiB", egress.MaxHeaderBytes>>10)
		return &a2a.Fault{Kind: a2a.FaultLimit, Detail: detail}
	}
	return &a2a.Fault{Kind: a2a.FaultDropped, Detail: "the connection broke after the request was sent: " + describe(err)}
}

// describe leaves out port numbers, which would make one cause look like many.
func describe(err error) string {
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		err = operation.Err
	}
	return plain.Clip(err.Error(), detailBytes)
}

func flatten(header http.Header) map[string]string {
	flat := make(map[string]string, len(header))
	for name, values := range header {
		flat[name] = strings.ToValidUTF8(strings.Join(values, ", "), "\ufffd")
	}
	return flat
}
