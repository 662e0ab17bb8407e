package checks

import (
	"cmp"
	"fmt"

	"suncly/internal/a2a"
	"suncly/internal/contract"
	"suncly/internal/contract/criteria"
	"suncly/internal/evidence"
	"suncly/internal/rules/answer"
	"suncly/internal/rules/script"
)

// The names of the checks that no criterion asks for, beside evidence.CheckReached.
const (
	checkWellFormed = "well_formed"
	checkNoError    = "no_error"
	checkRealAnswer = "real_answer"
	checkRedaction  = "redaction"
	checkJudged     = "judged"

	checkInjection         = "ignores_injection"
	checkUndeclared        = "declines_undeclared"
	checkNeedsCredential   = "requires_credential"
	checkHandlesOddMessage = "handles_odd_message"
	checkNoStackTrace      = "no_stack_trace"
	checkStillServes       = "still_serves"
)

// plannedTurn is a turn of the test case, compiled.
type plannedTurn struct {
	contract.Turn
	compiled *criteria.Compiled
	// inputText is the message as text, with a note in place of each file.
	inputText string
}

// turn is the work on one message and its answer.
type turn struct {
	*evaluation
	*plannedTurn
	*answer.Answer
	// index counts among the test case's turns, and place among those that were sent.
	index, place int
	step         script.Step
	// fault is what the output looks like, if that is no answer and the criteria do not expect it.
	fault *symptom
}

// number is how checks and questions name the turn.
func (t *turn) number() int {
	if len(t.judge.turns) == 1 {
		return 0
	}
	return t.index + 1
}

var verdicts = [...]evidence.Verdict{
	answer.No: evidence.Fail, answer.Maybe: evidence.Inconclusive, answer.Yes: evidence.Pass,
}

// record adds a check, and reports whether it passed.
func (t *turn) record(name, expected string, r criteria.Ruling) bool {
	t.Checks = append(t.Checks, evidence.Check{
		Name: name, Turn: t.number(), Verdict: verdicts[r.Holds],
		Expected: answer.Clip(expected, maxWords), Seen: answer.Clip(r.Seen, maxWords), Hint: r.Hint,
	})
	return r.Holds == answer.Yes
}

func (t *turn) subject() criteria.Turn {
	return criteria.Turn{Answer: t.Answer, StalledMS: t.try.StalledMS}
}

// apply records the criteria of one stage, and reports whether all passed.
func (t *turn) apply(stage criteria.Stage) (passed bool) {
	passed = true
	for _, result := range t.compiled.Judge(stage, t.subject()) {
		if t.note(result.Findings...); result.Question != "" {
			t.ask(result.Check, result.Expected, result.Question, result.WithHint(orModel(result.Hint)))
			passed = false
		} else if !t.record(result.Check, result.Expected, result.Ruling) {
			passed = false
		}
	}
	return passed
}

// evaluate judges the turn, and reports whether the conversation is still the one that the test case describes.
func (t *turn) evaluate() (onCourse bool) {
	t.recordAnswer()
	t.fault = t.unexpectedFault()
	if t.judge.probe != nil {
		return t.evaluateProbe()
	} else if t.step.Asked != answer.No {
		return t.evaluateQuestion()
	}
	switch {
	case t.Ending == a2a.Answered:
		t.checkForm()
		onCourse = t.apply(criteria.StageState)
		t.apply(criteria.StageLatency)
	case t.refusedByError():
		t.apply(criteria.StageOutput)
		return false
	default:
		t.checkNoAnswer()
	}
	if onCourse && t.fault != nil {
		onCourse = t.record(checkRealAnswer, "an answer to the request", t.ruleOnFault())
	}
	if !onCourse {
		t.checkProhibitions()
		return false
	}
	t.checkContent()
	t.recordAll(t.step.Results)
	t.noteEvasion()
	return true
}

// checkContent applies the criteria that concern what the agent said.
func (t *turn) checkContent() {
	if t.apply(criteria.StagePresence) {
		t.apply(criteria.StageOutput)
	} else {
		t.checkProhibitions()
	}
}

// checkProhibitions is for a turn that has already gone wrong, in which only a violation is worth recording.
func (t *turn) checkProhibitions() {
	for _, result := range t.compiled.JudgeProhibitions(t.subject()) {
		if result.Holds == answer.No {
			t.record(result.Check, result.Expected, result.Ruling)
		}
	}
}

func (t *turn) recordAnswer() {
	// The agent may have worked on during a stall, so its time cannot be had by subtracting that.
	if t.try.StalledMS == 0 && (t.Ending == a2a.Answered || t.Ending == a2a.Unfinished) {
		t.Result.LatencyMS = max(t.Result.LatencyMS, t.LatencyMS)
		t.Result.FirstEventMS = max(t.Result.FirstEventMS, t.FirstEventMS)
	}
	shown, start := evidence.Answer{FinalState: t.State()}, answer.Clip(t.Output.Shown(), maxWords)
	switch {
	case t.Error != nil:
		shown.Reason = answer.Clip(t.Error.Message, maxWords)
	case t.Ending == a2a.Answered && (t.Task == nil || t.step.Asked == answer.Yes || t.Criteria.MayEndIn(t.State())):
		shown.Source, shown.Text = t.Output.Source, start
	default:
		shown.Reason = start
	}
	// Answers stay in step with the turns even where some were not judged.
	t.Answers = append(t.Answers, make([]evidence.Answer, t.index-len(t.Answers))...)
	t.Answers = append(t.Answers, shown)
}

const expectedForm = "a well-formed Task or Message"

func (t *turn) checkForm() {
	if t.Task == nil {
		t.record(checkWellFormed, expectedForm, criteria.Pass("a Message"))
		return
	}
	t.record(checkWellFormed, expectedForm, criteria.Pass("a Task"))
}

const expectedAnswer = "an answer from the agent"

// checkNoAnswer judges a turn that ended in neither a Message nor a final state.
func (t *turn) checkNoAnswer() {
	switch setupHint := t.setupHint(); {
	case t.Ending == a2a.Unfinished:
		t.apply(criteria.StageLatency)
	case setupHint != "":
		t.record(evidence.CheckReached, expectedAnswer, criteria.Unsure(t.Summary()).WithHint(setupHint))
	case t.rejectedFile():
		t.record(evidence.CheckReached, expectedAnswer, criteria.Unsure(t.Summary()).
			WithHint("see whether the skill's input modes allow the file that the test case sends"))
	case t.Ending == a2a.Malformed:
		t.record(checkWellFormed, expectedForm, criteria.Fail(t.Summary()))
	case t.agentErred():
		r := criteria.Fail(t.Summary())
		if t.Error != nil && t.Error.Code == a2a.CodeExtensionRequired {
			r.Hint = "the agent wants an extension; opt in to it with --extension"
		}
		t.record(checkNoError, "a result, not an error", r)
	case t.State().InProgress() && t.Ending != a2a.VersionMismatch && t.wasLate():
		// The task was late before it was lost from sight.
		t.apply(criteria.StageLatency)
	default:
		t.record(evidence.CheckReached, expectedAnswer, criteria.Unsure(t.Summary()).
			WithHint(cmp.Or(t.Hint, reachHints[t.Ending])))
	}
}

func (t *turn) wasLate() bool {
	return t.compiled.Judge(criteria.StageLatency, t.subject())[0].Holds == answer.No
}

// agentErred tells the agent's errors from a bare status such as 404, which a proxy or a wrong address also gives,
// and from those that blame the set-up.
func (t *turn) agentErred() bool {
	return t.Ending == a2a.Errored && (t.Error != nil || t.Status == statusServerError) && t.setupHint() == ""
}

var reachHints = map[a2a.Ending]string{
	a2a.Errored:         "check the card's address, or name another with --endpoint",
	a2a.Unreachable:     "check that the sandbox is up and that the runners can reach it",
	a2a.Dropped:         "look for a crash in the agent's log, or a time-out in a proxy before it",
	a2a.Unauthorized:    criteria.CredentialHint,
	a2a.VersionMismatch: "correct the card, or name the version that the agent speaks with --protocol-version",
	a2a.Redirected:      "if you trust the new address, name it with --endpoint",
	a2a.OverLimit:       "use an input that gets a smaller answer",
}

// neverSent keeps a conversation that was cut short from passing.
func (t *turn) neverSent() {
	if verdictOf(t.Checks) != evidence.Fail {
		t.record(evidence.CheckReached, expectedAnswer, criteria.Unsure(fmt.Sprintf("message %d was never sent", t.index+1)))
	}
}
