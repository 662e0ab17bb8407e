package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"suncly/internal/base/health"
	"suncly/internal/base/plain"
	"suncly/internal/base/wake"
)

const (
	maxReplyBytes = 1 << 20
	problemBytes  = 600

	problemCap = "the cap on model calls was reached; --model-budget allows more"
)

// reserveFunc takes one model call from the budget, and reports false when none is left.
type reserveFunc = func(context.Context) (bool, error)

func unmetered(context.Context) (bool, error) { return true, nil }

// attempt is what came of one request.
type attempt struct {
	completion
	retry bool
	// wait is the pause that the provider asked for, if any.
	wait *time.Duration
	// notMade says that nothing was sent, for want of a file descriptor.
	notMade bool
}

// ask gets one completion. What went wrong with the model is the completion's problem; the error is only that of
// reserve or of the context, or a lasting want of file descriptors.
func (c *Client) ask(ctx context.Context, asked prompt, reserve reserveFunc) (completion, error) {
	next := request{prompt: asked, model: c.requested, replyTokens: c.replyTokens}
	var last attempt
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		if last, err = c.negotiate(ctx, &next, last, reserve); err != nil {
			return struct{}{}, backoff.Permanent(err)
		}
		return struct{}{}, last.retryError()
	}, c.retryPolicy()...)
	switch {
	case err == nil, errors.Is(err, errTransient):
		return last.completion, nil
	case ctx.Err() != nil:
		return completion{}, ctx.Err()
	}
	return completion{}, err
}

// negotiate sends a request until the server stops rejecting its parameters, and leaves it in the form last sent.
func (c *Client) negotiate(ctx context.Context, next *request, last attempt, reserve reserveFunc) (attempt, error) {
	for {
		if err := ctx.Err(); err != nil {
			return attempt{}, err
		}
		granted, err := reserve(ctx)
		if err != nil {
			return attempt{}, err
		}
		if !granted {
			return attempt{completion: capped(last.problem)}, nil
		}
		next.dialect = next.with(c.learn(dialect{}))
		var adapted dialect
		if last, adapted, err = c.send(ctx, *next); err != nil {
			return attempt{}, err
		}
		if adapted == next.dialect {
			return last, nil
		}
		next.dialect = adapted
		c.learn(adapted)
	}
}

func capped(earlier string) completion {
	if earlier == "" {
		return completion{problem: problemCap}
	}
	return completion{problem: problemCap + " (before that, " + earlier + ")"}
}

// send tries again under the same reservation while there is no descriptor to connect with, for one timeout at most.
func (c *Client) send(ctx context.Context, asked request) (attempt, dialect, error) {
	for began := time.Now(); ; {
		tried, adapted := c.try(ctx, asked)
		switch {
		case tried.problem != "" && ctx.Err() != nil:
			return attempt{}, adapted, ctx.Err()
		case !tried.notMade:
			return tried, adapted, nil
		case time.Since(began) > c.timeout:
			return attempt{}, adapted, health.ErrDescriptors()
		}
		wake.After(ctx, c.backoff)
	}
}

// try sends one request. The dialect that it returns is another if the server rejected a parameter.
func (c *Client) try(ctx context.Context, asked request) (tried attempt, adapted dialect) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	reply, err := c.post(ctx, asked)

	adapted = asked.dialect
	switch {
	case err != nil && ctx.Err() != nil:
		tried.problem = fmt.Sprintf("the model gave no reply within %s; --judge-timeout allows more", c.timeout)
	case err != nil:
		tried.problem, tried.retry = "the request to the model failed: "+err.Error(), transient(err)
		tried.notMade = errors.Is(err, health.FileDescriptors)
	case reply.status == http.StatusOK:
		tried.completion = c.read(reply.body, asked.prompt)
		if tried.fromOllama || tried.outputTokens > asked.replyTokens {
			// The server takes max_completion_tokens without a word, and ignores it.
			c.learn(dialect{limit: maxTokens})
		}
	default:
		tried = c.rejected(reply)
		if reply.status == http.StatusBadRequest || reply.status == http.StatusUnprocessableEntity {
			adapted = c.api.adapt(asked, string(reply.body))
		}
	}
	tried.problem = plain.Line(c.safe(tried.problem, problemBytes))
	return tried, adapted
}

// learn adds to what is known of the model's dialect, and returns the sum.
func (c *Client) learn(more dialect) dialect {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dialect = c.dialect.with(more)
	return c.dialect
}

type httpReply struct {
	status int
	header http.Header
	body   []byte
}

var errReplyTooLarge = fmt.Errorf("the reply is larger than %d bytes", maxReplyBytes)

func (c *Client) post(ctx context.Context, asked request) (httpReply, error) {
	body, err := c.api.encode(asked)
	if err != nil {
		return httpReply{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return httpReply{}, errors.Unwrap(err)
	}
	// net/http cannot resend a body that it cannot rewind, so every request has passed through reserve.
	post.GetBody = nil
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Accept", "application/json")
	post.Header.Set("User-Agent", "suncly")
	c.api.authorize(post.Header, c.key)

	response, err := c.transport.RoundTrip(post)
	if err != nil {
		return httpReply{}, err
	}
	defer response.Body.Close()
	reply := httpReply{status: response.StatusCode, header: response.Header}
	reply.body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(reply.body) > maxReplyBytes {
		err = errReplyTooLarge
	}
	return reply, err
}

func (c *Client) read(body []byte, asked prompt) completion {
	done, err := c.api.decode(body)
	switch {
	case err != nil:
		done.problem = fmt.Sprintf("the provider's reply is %v; check --judge-url and --judge-api. It says: %s",
			err, complaint(body))
	case done.model == "":
		done.problem = "the provider's reply names no model, so the pin cannot be checked"
	case done.model != c.model:
		done.problem = c.otherModel(done.model)
	case done.problem == "" && readOnlyPart(asked, done.inputTokens):
		done.problem = fmt.Sprintf("the model read only %d tokens, too few for the whole prompt; "+
			"give the server a larger context", done.inputTokens)
	}
	return done
}

// otherModel keeps the requested name in its advice, since a server need not answer to the id that it replies with.
func (c *Client) otherModel(answered string) string {
	return fmt.Sprintf("the reply came from the model %q, not the pinned %q; if that is the model you mean, "+
		"pin it with --judge-model %s --judge-request-model %s", answered, c.model, answered, c.requested)
}

// readOnlyPart spots a server that silently cut the prompt to fit its context. Prose has about four bytes to a
// token. Short prompts are exempt, since a server may leave its cached prefix out of the count.
func readOnlyPart(asked prompt, inputTokens int) bool {
	const shortPrompt, maxBytesPerToken = 8 << 10, 8
	return inputTokens > 0 && len(asked.user) > shortPrompt && len(asked.user)/maxBytesPerToken > inputTokens
}
