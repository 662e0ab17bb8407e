// Package checks is Layer 1 of the judge: it gives a recorded try its verdict. It is pure, with no queue, store, clock
// or network, so that a verifier who judges a transcript again gets the same judgement.
package checks

import (
	"cmp"
	"fmt"
	"slices"

	"suncly/internal/a2a"
	"suncly/internal/base/fault"
	"suncly/internal/base/finding"
	"suncly/internal/base/plain"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/rules/answer"
	"suncly/internal/rules/script"
)

// Judge holds one test case, compiled. It is safe for concurrent use.
type Judge struct {
	// source is the case as it was given. If it has state, it is compiled again with each try's values.
	source   evidence.Case
	hasState bool
	// start is where every try begins, unless the case has state.
	start  *script.Script
	target a2a.Interface
	turns  []plannedTurn
	// probe is nil for a test of a skill.
	probe             *probe
	outsideInputModes bool
}

// Result is Layer 1's judgement, and what it leaves to Layer 2.
type Result struct {
	evidence.Judgement
	// Questions stand for the inconclusive checks, in their order. There are none unless every other check passed.
	Questions []Question
	// verbatim says that nothing was redacted, so that a marker in a question is the agent's own text.
	verbatim bool
	// excuse is the next step where our own request may be why a check fails.
	excuse string
}

// Compile prepares a case's schemas and patterns.
func Compile(c evidence.Case) (*Judge, error) {
	judge := &Judge{
		source: c, hasState: c.TestCase.HasState(), target: c.Target, outsideInputModes: c.TestCase.OutsideInputModes,
	}
	if !judge.hasState {
		judge.start = script.New(c.TestCase, "")
	}
	if c.TestCase = c.TestCase.Literal(); c.BuiltOn != nil {
		c.BuiltOn = new(c.BuiltOn.Literal())
	}
	for i, turn := range c.TestCase.AllTurns() {
		if c.TestCase.Probe != nil {
			turn.Criteria.FinalState = cmp.Or(turn.Criteria.FinalState, a2a.Completed)
		}
		compiled, problem := turn.Criteria.Compile()
		if problem != nil {
			return nil, fmt.Errorf("test case %s, turn %d: %w", c.ID, i+1, invalid("%s: %s", problem.Pointer, problem.Message))
		}
		judge.turns = append(judge.turns, plannedTurn{turn, compiled, answer.ShowParts(turn.Input.AsParts())})
	}
	if c.TestCase.Probe != nil && c.TestCase.Kind != contract.KindSkill {
		var err error
		if judge.probe, err = compileProbe(c, judge.turns[len(judge.turns)-1].Criteria); err != nil {
			return nil, fmt.Errorf("test case %s: %w", c.ID, err)
		}
	}
	return judge, nil
}

// Judge gives a try its verdict.
func (j *Judge) Judge(try evidence.Try) (result Result) {
	if try.Unanswered != "" {
		return Result{Judgement: evidence.Unanswered(try)}
	}
	defer func() {
		// One odd reply must not stop a judge that serves many agents.
		if recover() != nil {
			result = undecided(try.Findings(), evidence.Check{
				Name: checkJudged, Expected: "a transcript that can be judged", Seen: "Suncly failed on this one",
				Hint: "this is a defect in Suncly; please report it with the transcript",
			})
		}
	}()
	if len(try.Turns) > len(j.turns) {
		return undecided(try.Findings(), evidence.Check{
			Name: checkJudged, Expected: plain.Count(len(j.turns), "turn"), Seen: plain.Count(len(try.Turns), "turn"),
		})
	}
	return j.evaluate(try)
}

// evaluation is the work on one try.
type evaluation struct {
	Result
	judge *Judge
	try   *evidence.Try
	// judged are the turns so far.
	judged []*turn
}

func (j *Judge) evaluate(try evidence.Try) Result {
	e := evaluation{judge: j, try: &try}
	e.Rules, e.Findings, e.Checks = evidence.RulesVersion, try.Findings(), make([]evidence.Check, 0, 6)
	e.verbatim = len(try.Redaction.Rules) == 0
	answers := answer.Conversation(j.target, try.Turns, !e.verbatim)
	for _, next := range answers {
		e.note(next.Findings...)
	}
	if try.Redaction.AlteredStructure {
		return undecided(e.Findings, evidence.Check{
			Name: checkRedaction, Expected: "replies that read the same after redaction",
			Seen: "redaction changed their structure",
			Hint: "use a long, random credential that cannot be mistaken for part of a reply",
		})
	}
	sent, way := e.follow(answers)
	if j.hasState {
		if why := e.fill(way, len(answers)-len(sent)); why != nil {
			return undecided(e.Findings, *why)
		}
	}
	e.evaluateTurns(sent, way)
	e.excuseFailures()
	e.Verdict = verdictOf(e.Checks)
	if open := len(e.Questions); open > 0 && open != countNotPassed(e.Checks) {
		e.Questions = nil
	}
	return e.Result
}

func (e *evaluation) evaluateTurns(sent []sentTurn, way *script.Script) {
	onCourse, strayed := true, false
	for i, next := range sent {
		t := &turn{
			evaluation: e, plannedTurn: &e.judge.turns[next.index], Answer: next.Answer, index: next.index, place: i,
			step: next.Step,
		}
		// What follows a turn that went wrong says nothing about the agent.
		if onCourse || t.NewContext {
			onCourse = t.evaluate()
			e.judged, strayed = append(e.judged, t), strayed || !onCourse
		}
	}
	// A model may yet pass what is open.
	mayPass := countNotPassed(e.Checks) == len(e.Questions)
	switch index, _, more := way.Next(); {
	case more || (way.Stopped() && mayPass):
		(&turn{evaluation: e, index: index}).neverSent()
	case !way.Stopped() && (mayPass || !strayed):
		e.judged[len(e.judged)-1].checkState()
	}
}

// note adds findings, one for each code.
func (e *evaluation) note(found ...finding.Finding) {
	for _, next := range found {
		if !slices.ContainsFunc(e.Findings, func(known finding.Finding) bool { return known.Code == next.Code }) {
			e.Findings = append(e.Findings, next)
		}
	}
}

func undecided(findings []finding.Finding, why evidence.Check) Result {
	why.Verdict = evidence.Inconclusive
	return Result{Judgement: evidence.Judgement{
		Verdict: evidence.Inconclusive, Rules: evidence.RulesVersion, Checks: []evidence.Check{why}, Findings: findings,
	}}
}

// verdictOf lets fail beat inconclusive, and inconclusive beat pass. No checks are no pass.
func verdictOf(checks []evidence.Check) evidence.Verdict {
	switch {
	case slices.ContainsFunc(checks, func(check evidence.Check) bool { return check.Verdict == evidence.Fail }):
		return evidence.Fail
	case len(checks) == 0 || countNotPassed(checks) > 0:
		return evidence.Inconclusive
	}
	return evidence.Pass
}

func countNotPassed(checks []evidence.Check) (n int) {
	for _, check := range checks {
		if check.Verdict != evidence.Pass {
			n++
		}
	}
	return n
}

// maxWords is the length, in bytes, at which words for people are cut.
const maxWords = 500

func invalid(format string, args ...any) error {
	return fault.Refused("invalid_criteria", format, args...).WithHint("correct the test case in the contract file")
}
