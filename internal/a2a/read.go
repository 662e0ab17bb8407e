package a2a

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/limits"
	"suncly/internal/plain"
)

// Read turns the record of a turn into its outcome. The same record always gives the same outcome.
func Read(target Interface, turn Turn) Outcome {
	reader := NewReader(target)
	for i := range turn.Exchanges {
		reader.End(&turn.Exchanges[i])
	}
	return reader.Outcome(turn.TimedOut)
}

// Reader is Read in steps, for a runner that must know whether to go on.
type Reader struct {
	converter
	target   Interface
	assembly assembly
	// outcome has no Ending until the turn is settled.
	outcome Outcome
	// eventsRead counts the events of the current exchange.
	eventsRead int
	// lapse is why the latest exchange brought no news of a task that can still be polled.
	lapse *defect
	// resumed says that the state in hand is the interruption that this turn answers, repeated as the stream opened.
	resumed bool
}

// NewReader starts to read a turn.
func NewReader(target Interface) *Reader {
	return &Reader{target: target, converter: converter{dialect: target.dialect()}}
}

// Settled reports whether nothing that comes later can change the outcome.
func (r *Reader) Settled() bool { return r.outcome.Ending != "" }

// Lapsed reports whether the latest exchange failed in a way that another poll may mend.
func (r *Reader) Lapsed() bool { return r.lapse != nil }

// Events reads the events that an exchange has gained since the last call.
func (r *Reader) Events(x *Exchange) {
	for ; r.eventsRead < len(x.Events) && !r.Settled(); r.eventsRead++ {
		event := x.Events[r.eventsRead]
		if r.eventsRead == 0 {
			r.outcome.FirstEventMS, r.outcome.Status = event.AtMS, x.Status
		}
		if event.Text == "[DONE]" {
			continue
		}
		r.body(x, event.Body, "an event")
		if task := r.assembly.task; r.eventsRead == 0 && task != nil && task.Status.State.Interrupted() {
			r.resumed = r.assembly.opened && x.namesTask()
		} else if task != nil && !task.Status.State.Interrupted() {
			r.resumed = false
		}
		r.outcome.LatencyMS, r.outcome.BusyUntilMS = event.AtMS, event.AtMS
		r.settle()
	}
}

// End reads the rest of an exchange that is over.
func (r *Reader) End(x *Exchange) {
	if x.Call == CallCancel || r.Settled() {
		return
	}
	r.Events(x)
	r.eventsRead = 0
	if r.Settled() {
		return
	}
	if r.resumed && x.Call == CallStream && x.Reply.Size() == 0 && (x.Fault == nil || x.Fault.Kind == FaultTimeout) {
		// No other state followed, so the agent did ask again.
		r.outcome.Ending = Answered
		return
	}
	r.lapse, r.resumed = nil, false
	r.outcome.Status, r.outcome.RetryAfter, r.outcome.LatencyMS = x.Status, retryAfter(x), x.DoneMS
	r.reply(x)
	switch {
	case x.Call == CallGet:
		// The task may have ended at any time after the poll left.
		if r.defect == nil && r.assembly.task != nil && r.assembly.task.Status.State.InProgress() {
			r.outcome.BusyUntilMS = x.SentMS
		}
	case len(x.Events) == 0 || (r.defect != nil && r.defect.ending == Unfinished):
		r.outcome.BusyUntilMS = x.DoneMS
	}
	r.settle()
}

var endingsByFault = map[FaultKind]Ending{
	FaultUnreachable: Unreachable, FaultTimeout: Unfinished, FaultRedirect: Redirected, FaultLimit: OverLimit,
}

func (r *Reader) reply(x *Exchange) {
	if x.Status != 0 && !succeeded(x.Status) && (x.Fault == nil || x.Fault.Kind != FaultRedirect) {
		if r.reject(byStatus(x.Status, httpName(x.Status))); r.defect != nil {
			return
		}
	}
	switch {
	case x.Fault != nil:
		r.reject(&defect{ending: cmp.Or(endingsByFault[x.Fault.Kind], Dropped), detail: x.Fault.Detail})
	case x.Status == 0:
		r.reject(&defect{ending: Dropped, detail: "no reply was recorded"})
	case x.Call != CallStream || !succeeded(x.Status):
		r.body(x, x.Reply, "the reply")
		if media := x.Header("Content-Type"); r.defect == nil && r.target.Binding != GRPC && !strings.Contains(strings.ToLower(media), "json") {
			r.note(wrongContentType)
		}
	case x.Reply.Size() > 0:
		// Only an error may stand in place of a stream, or close one.
		r.result(x, x.Reply, "the reply")
		r.reject(malformed("the agent answered a streaming call without a stream"))
	case r.assembly.task == nil:
		r.reject(malformed("the stream ended without any event"))
	default:
		r.reject(&defect{ending: Dropped, detail: "the stream ended before the task did"})
	}
}

func (r *Reader) body(x *Exchange, body Body, what string) {
	if result := r.result(x, body, what); r.defect == nil {
		r.apply(x, result)
	}
}

type wireEnvelope struct {
	JSONRPC jsontext.Value `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Result  jsontext.Value `json:"result"`
	Error   jsontext.Value `json:"error"`
}

// result takes the binding's envelope off a reply or an event.
func (r *Reader) result(x *Exchange, body Body, what string) jsontext.Value {
	if body.tooDeep() {
		r.reject(&defect{ending: OverLimit, detail: fmt.Sprintf("%s nests deeper than the limit of %d levels", what, limits.Nesting)})
		return nil
	}
	var envelope wireEnvelope
	var unreadable *defect
	if len(body.JSON) == 0 {
		unreadable = malformed("%s is not JSON in UTF-8: %s", what, quote(body.Text))
	} else {
		unreadable = decode(what, body.JSON, &envelope)
	}
	failed := unreadable == nil && present(envelope.Error)
	switch {
	case !succeeded(x.Status) && !failed:
		r.reject(r.httpError(x))
	case unreadable != nil:
		r.reject(unreadable)
	case r.target.Binding == JSONRPC && succeeded(x.Status):
		r.reject(envelope.check(x.RequestID))
	}
	if failed && r.defect == nil {
		r.reject(r.protocolError(x, envelope.Error))
	}
	if r.target.Binding == JSONRPC {
		return envelope.Result
	}
	return body.JSON
}

func (e *wireEnvelope) check(requestID string) *defect {
	switch failed := present(e.Error); {
	case unquote(e.JSONRPC) != "2.0":
		return malformed(`the reply lacks "jsonrpc": "2.0"`)
	case failed && present(e.Result):
		return malformed("the reply holds both a result and an error")
	case !failed && !present(e.Result):
		return malformed("the reply holds neither a result nor an error")
	case failed && !present(e.ID):
		// A server that could not read the request has no id to repeat.
	case !present(e.ID):
		return malformed("the reply has no id")
	case unquote(e.ID) != requestID:
		return malformed("the reply has the id %s, which is not the request's", plain.Clip(compact(e.ID), quoteBytes))
	}
	return nil
}

// settle ends the turn if what was just read ends it.
func (r *Reader) settle() {
	found, task := r.defect, r.assembly.task
	r.defect = nil
	switch {
	case found == nil:
		if r.outcome.Message != nil || (task != nil && !task.Status.State.InProgress() && !r.resumed) {
			r.outcome.Ending = Answered
		}
	case task != nil && (found.ending == Unreachable || found.ending == Dropped || found.ending == Unfinished):
		// The agent has the task, so the message must never count as one that may be sent again.
		r.lapse = found
	default:
		r.outcome.Ending, r.outcome.Detail, r.outcome.Error = found.ending, found.detail, found.cause
		r.outcome.Status = cmp.Or(found.status, r.outcome.Status)
		if found.ending == VersionMismatch {
			r.note(versionMismatch(r.target))
		}
	}
}

// Outcome says how the turn stands if nothing more is read. timedOut says that the runner gave up waiting.
func (r *Reader) Outcome(timedOut bool) Outcome {
	outcome := r.outcome
	outcome.Task, outcome.Superseded, outcome.Findings = r.assembly.assembled(), r.assembly.superseded, slices.Clip(r.findings)
	switch {
	case r.Settled():
	case outcome.Task == nil:
		outcome.Ending, outcome.Detail = Dropped, "no reply was recorded"
	case timedOut && (r.lapse == nil || r.lapse.ending == Unfinished):
		outcome.Ending, outcome.Detail = Unfinished, fmt.Sprintf("the task was last seen in %s when the runner gave up", outcome.Task.Status.State)
	case r.lapse != nil:
		outcome.Ending, outcome.Detail = Dropped, "the task could not be followed to its end: "+r.lapse.detail
	default:
		outcome.Ending, outcome.Detail = Dropped, "the runner stopped before the task ended"
	}
	return outcome
}
