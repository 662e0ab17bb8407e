package checks

import (
	"cmp"
	"fmt"
	"strconv"

	"suncly/internal/a2a"
	"suncly/internal/evidence"
)

// The names of the checks, beside evidence.CheckReached.
const (
	checkWellFormed      = "well_formed"
	checkNoError         = "no_error"
	checkFinalState      = "final_state"
	checkLatency         = "latency_limit"
	checkResponsePresent = "response_present"
	checkOutputModes     = "output_modes"
	checkRequiredFields  = "required_fields"
	checkResponseSchema  = "response_schema"
	checkContains        = "contains"
	checkNotContains     = "not_contains"
	checkEquals          = "equals"
	checkMatches         = "matches"
	checkOutputSchema    = "output_schema"
	checkModel           = "model_check"
	checkRedaction       = "redaction"
	checkJudged          = "judged"

	checkInjection         = "ignores_injection"
	checkUndeclared        = "declines_undeclared"
	checkNeedsCredential   = "requires_credential"
	checkHandlesOddMessage = "handles_odd_message"
	checkNoStackTrace      = "no_stack_trace"
	checkStillServes       = "still_serves"
)

const credentialHint = "give the runner a credential that the sandbox accepts; see `suncly help credentials`"

// turn is the work on one message and its answer.
type turn struct {
	*hearing
	*criteria
	a2a.Outcome
	index  int
	output output
}

// ruling is a check before it gets its name and expectation.
type ruling struct {
	verdict    evidence.Verdict
	seen, hint string
}

func pass(seen string) ruling   { return ruling{verdict: evidence.Pass, seen: seen} }
func fail(seen string) ruling   { return ruling{verdict: evidence.Fail, seen: seen} }
func unsure(seen string) ruling { return ruling{verdict: evidence.Inconclusive, seen: seen} }

func (r ruling) withHint(hint string) ruling {
	r.hint = hint
	return r
}

// number is how checks and questions name the turn.
func (t *turn) number() int {
	if len(t.judge.turns) == 1 {
		return 0
	}
	return t.index + 1
}

// record adds a check, and reports whether it passed.
func (t *turn) record(name, expected string, r ruling) bool {
	t.Checks = append(t.Checks, evidence.Check{
		Name: name, Turn: t.number(), Verdict: r.verdict, Expected: clip(expected, maxWords), Seen: clip(r.seen, maxWords), Hint: r.hint,
	})
	return r.verdict == evidence.Pass
}

// hear judges the turn, and reports whether the conversation is still the one that the test case describes.
func (t *turn) hear() (onCourse bool) {
	t.output = outputOf(t.withoutOldQuestion())
	t.recordAnswer()
	if t.judge.probe != nil {
		return t.hearProbe()
	}
	if t.Ending == a2a.Answered {
		t.checkForm()
		onCourse = t.record(checkFinalState, t.expectedState(), t.ruleOnState())
		t.checkLatency()
	} else {
		t.checkNoAnswer()
	}
	if onCourse {
		t.checkContent()
	} else {
		t.checkForbidden(true)
	}
	return onCourse
}

// withoutOldQuestion keeps the question that this turn answered from counting as the output of the task, if the agent
// completed it and left the status message as it was.
func (t *turn) withoutOldQuestion() *a2a.Outcome {
	if len(t.heard) == 0 || t.state() != a2a.Completed {
		return &t.Outcome
	}
	previous := t.heard[len(t.heard)-1]
	if !previous.state().Interrupted() || messageKey(previous.Task.Status.Message) != messageKey(t.Task.Status.Message) {
		return &t.Outcome
	}
	task := *t.Task
	task.Status.Message = nil
	return &a2a.Outcome{Task: &task}
}

func (t *turn) recordAnswer() {
	if t.Ending == a2a.Answered || t.Ending == a2a.Unfinished {
		t.Result.LatencyMS = max(t.Result.LatencyMS, t.LatencyMS)
		t.Result.FirstEventMS = max(t.Result.FirstEventMS, t.FirstEventMS)
	}
	answer, start := evidence.Answer{FinalState: t.state()}, clip(t.output.shown(), maxWords)
	switch {
	case t.Error != nil:
		answer.Reason = clip(t.Error.Message, maxWords)
	case t.Ending == a2a.Answered && (t.Task == nil || t.state() == t.want.FinalState):
		answer.Source, answer.Text = t.output.source, start
	default:
		answer.Reason = start
	}
	// Answers stay in step with the turns even where some were not judged.
	t.Answers = append(t.Answers, make([]evidence.Answer, t.index-len(t.Answers))...)
	t.Answers = append(t.Answers, answer)
}

// state is empty when there is no task.
func (t *turn) state() a2a.State {
	if t.Task == nil {
		return ""
	}
	return t.Task.Status.State
}

// ending says in a few words how the turn ended.
func (t *turn) ending() string {
	switch {
	case t.Ending != a2a.Answered:
		return cmp.Or(t.Detail, string(t.Ending))
	case t.Task == nil:
		return "a direct Message"
	case t.state() == a2a.Completed || t.output.text == "":
		return string(t.state())
	}
	return string(t.state()) + ": " + quote(t.output.text)
}

const expectedForm = "a well-formed Task or Message"

func (t *turn) checkForm() {
	if t.Task == nil {
		t.record(checkWellFormed, expectedForm, pass("a Message"))
		return
	}
	t.record(checkWellFormed, expectedForm, pass("a Task"))
}

func (t *turn) expectedState() string {
	if t.want.AcceptDirectMessage && t.want.FinalState == a2a.Completed {
		return string(a2a.Completed) + " or a direct Message"
	}
	return string(t.want.FinalState)
}

func (t *turn) ruleOnState() ruling {
	switch direct := t.Task == nil && t.want.FinalState == a2a.Completed; {
	case t.state() == t.want.FinalState, direct && t.want.AcceptDirectMessage:
		return pass(t.ending())
	case direct:
		return fail(t.ending()).withHint("if that is intended, draft with --accept-direct-message, or set accept_direct_message in the contract file")
	case t.state() == a2a.AuthRequired:
		return fail(t.ending()).withHint(credentialHint)
	case t.state() == a2a.InputRequired:
		return fail(t.ending()).withHint("if the question is intended, expect this state in the contract file and answer it under turns")
	}
	return fail(t.ending())
}

func (t *turn) checkLatency() {
	t.record(checkLatency, "an answer within "+milliseconds(float64(t.want.LatencyLimitMS)), t.ruleOnLatency())
}

func (t *turn) ruleOnLatency() ruling {
	limit, answered := float64(t.want.LatencyLimitMS), t.Ending == a2a.Answered
	seen := milliseconds(t.LatencyMS)
	if !answered {
		seen = "no answer after " + seen
	}
	switch {
	case answered && t.LatencyMS <= limit:
		return pass(seen)
	case t.BusyUntilMS-t.try.StalledMS >= limit:
		return fail(seen)
	case t.BusyUntilMS >= limit:
		return unsure(seen + ", but the runner itself stood still for " + milliseconds(t.try.StalledMS)).
			withHint("lower --concurrency, or give the runner a less busy machine")
	case t.LatencyMS < limit:
		return unsure(seen + ", when the runner gave up").withHint("raise --timeout to the latency limit or above")
	}
	return unsure(seen + "; the task was last seen at work at " + milliseconds(t.BusyUntilMS) + ", so it may have ended in time")
}

func milliseconds(ms float64) string { return strconv.FormatFloat(ms, 'f', -1, 64) + " ms" }

// checkNoAnswer judges a turn that ended in neither a Message nor a final state.
func (t *turn) checkNoAnswer() {
	switch {
	case t.Ending == a2a.Unfinished:
		t.checkLatency()
	case t.Ending == a2a.Malformed:
		t.record(checkWellFormed, expectedForm, fail(t.ending()))
	case t.agentErred():
		r := fail(t.ending())
		if t.Error != nil && t.Error.Code == a2a.CodeExtensionRequired {
			r.hint = "the agent wants an extension; opt in to it with --extension"
		}
		t.record(checkNoError, "a result, not an error", r)
	case t.state().InProgress() && t.Ending != a2a.VersionMismatch && t.ruleOnLatency().verdict == evidence.Fail:
		// The task was late before it was lost from sight.
		t.checkLatency()
	default:
		t.record(evidence.CheckReached, "an answer from the agent", unsure(t.ending()).withHint(reachHints[t.Ending]))
	}
}

// agentErred tells the agent's errors from a bare status such as 404, which a proxy or a wrong address also gives.
func (t *turn) agentErred() bool {
	return t.Ending == a2a.Errored && (t.Error != nil || t.Status == statusServerError)
}

var reachHints = map[a2a.Ending]string{
	a2a.Errored:         "check the card's address, or name another with --endpoint",
	a2a.Unreachable:     "check that the sandbox is up and that the runners can reach it",
	a2a.Dropped:         "look for a crash in the agent's log, or a time-out in a proxy before it",
	a2a.Unauthorized:    credentialHint,
	a2a.VersionMismatch: "correct the card, or name the version that the agent speaks with --protocol-version",
	a2a.Redirected:      "if you trust the new address, name it with --endpoint",
	a2a.OverLimit:       "use an input that gets a smaller answer",
}

// neverSent keeps a conversation that was cut short from passing.
func (t *turn) neverSent() {
	if verdictOf(t.Checks) != evidence.Fail {
		t.record(evidence.CheckReached, "an answer from the agent", unsure(fmt.Sprintf("message %d was never sent", t.index+1)))
	}
}
