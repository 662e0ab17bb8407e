package client

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/internal/egress/origin"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/internal/rules/answer"
	"suncly/internal/rules/script"
	"suncly/runnerworker/internal/meter"
)

// defaultTimeout applies to a job that names none.
const defaultTimeout = time.Minute

// conversation is what the turns of one try share.
type conversation struct {
	spec      message.Spec
	base      *url.URL
	auth      Auth
	transport *lockedTransport
	session   session
	timeout   time.Duration
	// room is how many more bytes of replies the try may keep.
	room    int
	account *meter.Account
}

// Try holds one conversation with the agent and returns its record, unredacted. retryAfter is the wait that the agent
// asked for when it turned the first message away. Cancelling ctx abandons the try. redact is called only where
// a message depends on an answer.
func (c *Client) Try(
	ctx context.Context, spec message.Spec, auth Auth, redact Redact,
) (try evidence.Try, retryAfter time.Duration) {
	try.StartedAt = time.Now().UTC()
	defer func() { try.FinishedAt = time.Now().UTC() }()
	base, refusal := admit(spec)
	if refusal != "" {
		try.Unanswered = "the runner refused the job: " + refusal
		return try, 0
	}
	talk := &conversation{
		spec: spec, base: base, auth: auth, transport: c.lock(base, auth, spec.Target.Binding == a2a.GRPC),
		timeout: cmp.Or(milliseconds(spec.TimeoutMS), defaultTimeout), room: limits.TryBytes, session: newSession(base),
		account: meter.From(ctx),
	}
	testCase, runID := spec.TestCase(), ""
	if testCase.HasState() {
		runID = newRunID()
	}
	way := script.New(testCase, runID)
	try.State = way.State
	var previous thread
	for i, filled, ok := way.Next(); ok; i, filled, ok = way.Next() {
		input := spec.Turns[i]
		input.Parts, input.TaskID = filled.Input.Parts, filled.Input.TaskID
		if i > 0 && !previous.answered && !input.NewContext {
			break
		}
		record, outcome := talk.turn(ctx, talk.message(input, previous), milliseconds(input.LatencyLimitMS))
		try.Turns, previous = append(try.Turns, record), threadOf(outcome)
		if i == 0 && outcome.Ending == a2a.Unreachable {
			// The whole try may be repeated, so nothing more of it may reach the agent.
			try.Unanswered = outcome.Detail
			return try, outcome.RetryAfter
		}
		var said *answer.Answer
		if way.Listens() {
			talk.account.Work(ctx)
			var err error
			if said, err = lastAnswer(spec.Target, try, redact); err != nil {
				return try, 0 // It will be withheld.
			}
		}
		way.Hear(said)
	}
	if try.State = way.State; !way.Stopped() {
		try.State.After = c.readState(ctx, talk, way.TestCase().After)
	}
	return try, 0
}

func admit(spec message.Spec) (base *url.URL, refusal string) {
	base, err := origin.Parse("endpoint", spec.Target.URL)
	switch {
	case !spec.SandboxDeclared:
		return nil, "the endpoint was not declared a sandbox"
	case err != nil:
		return nil, err.Error()
	case !spec.Target.Spoken():
		return nil, fmt.Sprintf("it does not speak A2A %q over %q", spec.Target.Version, spec.Target.Binding)
	case len(spec.Turns) == 0:
		return nil, "it has no message to send"
	}
	return base, ""
}

func milliseconds(count int64) time.Duration {
	return time.Duration(min(max(count, 0), limits.Timeout.Milliseconds())) * time.Millisecond
}

// thread is all that the next turn needs of an answer, whose content may be too large to keep parsed.
type thread struct {
	answered          bool
	contextID, taskID string
}

func threadOf(outcome a2a.Outcome) thread {
	next := thread{answered: outcome.Ending == a2a.Answered}
	if task := outcome.Task; task != nil {
		if next.contextID = task.ContextID; task.Status.State.Interrupted() {
			next.taskID = task.ID
		}
	} else if outcome.Message != nil {
		next.contextID = outcome.Message.ContextID
	}
	return next
}

// message ties a turn to the one before it.
func (c *conversation) message(input message.Turn, previous thread) a2a.Request {
	request := a2a.Request{Call: a2a.CallSend, MessageID: newID(), Parts: input.Parts, OutputModes: input.OutputModes}
	if c.spec.Streaming {
		request.Call = a2a.CallStream
	}
	if !input.NewContext {
		request.ContextID, request.TaskID = previous.contextID, previous.taskID
	}
	request.TaskID = cmp.Or(input.TaskID, request.TaskID)
	return request
}

// newID returns a random UUID, the only form of id that some servers accept.
func newID() string { return uuid.NewString() }

func (c *conversation) header(call a2a.Call, hasBody bool) http.Header {
	header := http.Header{"User-Agent": {"suncly"}}
	target := c.spec.Target
	switch {
	case target.Binding == a2a.GRPC:
		header.Set("Content-Type", "application/grpc")
		header.Set("Te", "trailers")
	case call == a2a.CallStream:
		header.Set("Accept", "text/event-stream, application/json")
		// A server that compresses a stream tends to hold its events back.
		header.Set("Accept-Encoding", "identity")
	default:
		header.Set("Accept", "application/json, application/a2a+json")
	}
	if hasBody && target.Binding != a2a.GRPC {
		header.Set("Content-Type", "application/json")
	}
	extensions := "X-A2a-Extensions"
	if target.Version == a2a.V1 {
		header.Set("A2a-Version", string(a2a.V1))
		extensions = "A2a-Extensions"
	}
	if len(c.spec.Extensions) > 0 {
		header.Set(extensions, strings.Join(c.spec.Extensions, ","))
	}
	c.session.addTo(header)
	c.transport.auth.addHeaders(header)
	return header
}
