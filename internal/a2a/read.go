package a2a

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	// lastPollMS is how long the latest poll took.
	lastPollMS float64
	// resumed says that the state in hand is the interruption that this turn answers, repeated as the stream opened.
	resumed bool
}

// NewReader starts to read a turn.
func NewReader(target Interface) *Reader {
	return &Reader{target: target, converter: converter{spelling: target.spelling(), dialect: target.Dialect}}
}

// Settled reports whether nothing that comes later can change how the turn ended.
func (r *Reader) Settled() bool { return r.outcome.Ending != "" }

// Lapsed reports whether the latest exchange failed in a way that another poll may mend.
func (r *Reader) Lapsed() bool { return r.lapse != nil }

// MayLackChunks reports whether a stream that is over may have lost the start of an artifact, which one poll can tell.
func (r *Reader) MayLackChunks() bool {
	return r.outcome.Ending == Answered && len(r.assembly.unopened) > 0
}

// restoreChunks reads that poll. Whatever becomes of it, the turn's ending and latency stand.
func (r *Reader) restoreChunks(x *Exchange) {
	poll := NewReader(r.target)
	poll.End(x)
	if stored := poll.assembly.task; stored != nil && stored.ID == r.assembly.task.ID && r.assembly.restore(stored) {
		r.note(streamLostChunks)
	}
}

// Event reads the next event of an exchange that is still open, in a turn that is not settled.
func (r *Reader) Event(x *Exchange, event Event) {
	defer func() { r.eventsRead++ }()
	if r.eventsRead == 0 {
		r.outcome.FirstEventMS, r.outcome.Status = event.AtMS, x.Status
	}
	if event.Text == "[DONE]" {
		return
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

// DropContent forgets all but the task's ids and state. The reader can still tell whether to go on, and no more.
func (r *Reader) DropContent() {
	if task := r.assembly.task; task != nil {
		r.assembly = assembly{
			task:   &Task{ID: task.ID, ContextID: task.ContextID, Status: Status{State: task.Status.State}},
			opened: r.assembly.opened,
		}
	}
}

// End reads the rest of an exchange that is over.
func (r *Reader) End(x *Exchange) {
	if x.Call == CallGet && r.MayLackChunks() {
		r.restoreChunks(x)
	}
	if x.Call == CallCancel || r.Settled() {
		return
	}
	for r.eventsRead < len(x.Events) && !r.Settled() {
		r.Event(x, x.Events[r.eventsRead])
	}
	r.eventsRead = 0
	if r.Settled() {
		return
	}
	if r.resumed && x.Call == CallStream && x.Reply.Size() == 0 && r.askedAgain(x.Fault) {
		r.outcome.Ending = Answered
		return
	}
	if r.lapse != nil && r.lapse.ending == Errored {
		r.note(pollFailed)
	}
	r.lapse, r.resumed = nil, false
	r.outcome.Status, r.outcome.RetryAfter, r.outcome.LatencyMS = x.Status, retryAfter(x), x.DoneMS
	r.reply(x)
	switch {
	case x.Call == CallGet:
		r.timePoll(x)
	case len(x.Events) == 0 || (r.defect != nil && r.defect.ending == Unfinished):
		r.outcome.BusyUntilMS = x.DoneMS
	}
	r.settle()
}

// askedAgain reports whether a stream that only repeated the interrupted task stands for a new question. One that
// stays open does so only while it waits for authorisation; otherwise the agent hangs.
func (r *Reader) askedAgain(fault *Fault) bool {
	return fault == nil || (fault.Kind == FaultTimeout && r.assembly.task.Status.State == AuthRequired)
}

// timePoll notes what a poll proves about the agent's time. The task may have ended at any moment after the poll left,
// but no caller gets an answer sooner than one poll takes.
func (r *Reader) timePoll(x *Exchange) {
	r.lastPollMS = x.DoneMS - x.SentMS
	if r.defect != nil || r.assembly.task == nil {
		return
	}
	r.outcome.BusyUntilMS = max(r.outcome.BusyUntilMS, r.lastPollMS)
	if r.assembly.task.Status.State.InProgress() {
		r.outcome.BusyUntilMS = max(r.outcome.BusyUntilMS, x.SentMS)
	}
}

var endingsByFault = map[FaultKind]Ending{
	FaultUnreachable: Unreachable, FaultTimeout: Unfinished, FaultRedirect: Redirected, FaultLimit: OverLimit,
}

func (r *Reader) reply(x *Exchange) {
	redirected := x.Fault != nil && x.Fault.Kind == FaultRedirect
	if x.Status != 0 && !succeeded(x.Status) && !redirected && !r.isInvalidAnswer(x) {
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
		media := strings.ToLower(x.Header("Content-Type"))
		if r.defect == nil && r.target.Binding != GRPC && !strings.Contains(media, "json") {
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

// settle ends the turn if what was just read ends it.
func (r *Reader) settle() {
	found, task := r.defect, r.assembly.task
	r.defect = nil
	switch {
	case found == nil:
		if r.outcome.Message != nil || (task != nil && !task.Status.State.InProgress() && !r.resumed) {
			r.outcome.Ending = Answered
		}
	case task != nil &&
		(found.ending == Unreachable || found.ending == Dropped || found.ending == Unfinished || found.passing):
		// The agent has the task, so the message must never count as one that may be sent again.
		r.lapse = found
	default:
		r.outcome.endWith(found)
		if found.ending == VersionMismatch {
			r.noteMismatch(found)
		}
	}
}

func (r *Reader) noteMismatch(found *defect) {
	mismatch := versionMismatch(r.target)
	if r.target.HasDialects() {
		r.outcome.Hint = cmp.Or(found.hint, dialectOrVersionHint)
	} else if r.eventsRead > 0 {
		r.outcome.Hint = "the stream changed to another version's shape midway; try without --streaming"
	}
	mismatch.Fix = cmp.Or(r.outcome.Hint, mismatch.Fix)
	r.note(mismatch)
}

func (o *Outcome) endWith(found *defect) {
	o.Ending, o.Detail, o.Error = found.ending, found.detail, found.cause
	o.Status = cmp.Or(found.status, o.Status)
}

// Outcome says how the turn stands if nothing more is read. timedOut says that the runner gave up waiting.
func (r *Reader) Outcome(timedOut bool) Outcome {
	outcome := r.outcome
	outcome.Task, outcome.Findings = r.assembly.assembled(), slices.Clip(r.findings)
	outcome.Superseded = slices.Concat(r.assembly.oldArtifacts, r.assembly.oldMessages)
	switch {
	case r.Settled():
	case outcome.Task == nil:
		outcome.Ending, outcome.Detail = Dropped, "no reply was recorded"
	case timedOut && (r.lapse == nil || r.lapse.ending == Unfinished):
		outcome.Ending = Unfinished
		outcome.Detail = fmt.Sprintf("the task was last seen in %s when the runner gave up", outcome.Task.Status.State)
		outcome.BusyUntilMS = max(outcome.BusyUntilMS, r.lastPollMS)
	case r.lapse != nil && r.lapse.passing:
		outcome.endWith(r.lapse)
	case r.lapse != nil:
		outcome.Ending, outcome.Detail = Dropped, "the task could not be followed to its end: "+r.lapse.detail
	default:
		outcome.Ending, outcome.Detail = Dropped, "the runner stopped before the task ended"
	}
	return outcome
}
