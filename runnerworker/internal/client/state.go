package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/rules/answer"
)

// Redact returns a try as it will be recorded.
type Redact func(evidence.Try) (evidence.Try, error)

// newRunID is short enough for a model to copy, and its 60 bits do not repeat among the tries of a sandbox's life.
func newRunID() string { return strings.ToLower(rand.Text()[:12]) }

// lastAnswer reads the newest turn as a judge will, so that nothing which redaction removes is ever sent on.
func lastAnswer(target a2a.Interface, try evidence.Try, redact Redact) (*answer.Answer, error) {
	recorded, err := redact(try)
	if err != nil {
		return nil, err
	}
	answers := answer.Conversation(target, recorded.Turns, len(recorded.Redaction.Rules) > 0)
	return answers[len(answers)-1], nil
}

// readState makes the requests that follow the conversation.
func (c *Client) readState(ctx context.Context, talk *conversation, requests []contract.After) (read []a2a.Exchange) {
	bytes := 0
	for _, after := range requests {
		talk.account.Resume()
		record, began := a2a.Exchange{Call: evidence.CallAfter}, time.Now()
		record.Fault = talk.get(ctx, c.lock(talk.base, talk.auth, false), after.Get, &record)
		record.DoneMS = inMS(time.Since(began))
		read, bytes = append(read, record), bytes+record.Reply.Size()
	}
	// These replies are small enough not to be spooled, but tell what the next tries will need.
	_ = talk.account.Grow(ctx, bytes) // an abandoned try goes on without
	return read
}

// get follows no redirect, since the path that a person approved is the only one that counts.
func (c *conversation) get(ctx context.Context, via *lockedTransport, written string, record *a2a.Exchange) *a2a.Fault {
	address, err := contract.ParsePath(written)
	if err != nil {
		return notSent(err)
	}
	address.Scheme, address.Host = c.base.Scheme, c.base.Host
	if record.URL = address.String(); !via.allows(address) {
		return notSent(errOtherPath)
	}
	header := http.Header{"User-Agent": {"suncly"}, "Accept": {"application/json, */*"}, "Cache-Control": {"no-cache"}}
	c.session.addTo(header)
	c.auth.addHeaders(header)
	record.RequestHeaders = flatten(header)

	timeout := min(c.timeout, limits.StateTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := via.send((&http.Request{Method: http.MethodGet, URL: address, Header: header}).WithContext(ctx), nil)
	if err == nil {
		defer reply.Body.Close()
		record.Status, record.Headers = reply.StatusCode, flatten(reply.Header)
		record.Reply, err = readStateBody(reply)
	}
	switch known, isKnown := errors.AsType[*faultError](err); {
	case err == nil:
		return nil
	case isKnown:
		return (*a2a.Fault)(known)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return &a2a.Fault{Kind: a2a.FaultTimeout, Detail: fmt.Sprintf("no whole reply came within %s", timeout)}
	}
	return &a2a.Fault{Kind: a2a.FaultDropped, Detail: "no whole reply came: " + describe(err)}
}

func notSent(why error) *a2a.Fault {
	return &a2a.Fault{Kind: a2a.FaultUnreachable, Detail: "it was not sent: " + why.Error()}
}

var errStateBytes = newFault(a2a.FaultLimit, "the reply is larger than the limit of %d MiB", limits.StateBytes>>20)

// readStateBody keeps nothing of a body that is cut short or still encoded, in which no secret could be recognised.
func readStateBody(reply *http.Response) (a2a.Body, error) {
	if encoding := reply.Header.Get("Content-Encoding"); encoding != "" && !strings.EqualFold(encoding, "identity") {
		return a2a.Body{}, newFault(a2a.FaultDropped, "the reply has a Content-Encoding that was not asked for")
	}
	raw, err := io.ReadAll(&meteredReader{source: reply.Body, left: limits.StateBytes, excess: errStateBytes})
	if err != nil {
		return a2a.Body{}, err
	}
	return a2a.NewBody(raw), nil
}
