package checks

import (
	"slices"

	"suncly/internal/contract/criteria"
	"suncly/internal/evidence"
	"suncly/internal/rules/answer"
	"suncly/internal/rules/script"
)

// sentTurn is an answer, the index of its turn in the test case, and what followed from it.
type sentTurn struct {
	index int
	*answer.Answer
	script.Step
}

// follow works out from the answers alone which turns were sent, and with which values.
func (e *evaluation) follow(answers []*answer.Answer) (sent []sentTurn, way *script.Script) {
	if e.judge.hasState {
		way = script.New(e.judge.source.TestCase, e.try.State.RunID)
	} else {
		way = e.judge.start.Clone()
	}
	for _, said := range answers {
		index, _, ok := way.Next()
		if !ok {
			break
		}
		sent = append(sent, sentTurn{index, said, way.Hear(said)})
	}
	return sent, way
}

// fill has the rest of the try judged by the test case with the try's values in it. It says why if that cannot be.
func (e *evaluation) fill(way *script.Script, leftOver int) *evidence.Check {
	recorded, found := e.try.State, way.State
	agrees := len(found.Skipped) <= len(recorded.Skipped) && (leftOver == 0 || way.Stopped()) &&
		slices.Equal(found.Skipped, recorded.Skipped[:len(found.Skipped)])
	for name, value := range found.Captured {
		agrees = agrees && recorded.Captured[name] == value
	}
	switch {
	case recorded.RunID == "" || answer.NewText(recorded.RunID, !e.verbatim).HasHoles():
		return &evidence.Check{Name: checkJudged, Expected: "a try with its value for {{run.id}}", Seen: "it has none"}
	case !agrees:
		return &evidence.Check{
			Name: checkJudged, Expected: "turns and values that follow from the answers",
			Seen: "the runner went by others", Hint: "run runners and judges of one release",
		}
	}
	filled := e.judge.source
	if filled.TestCase = way.TestCase(); filled.BuiltOn != nil {
		filled.BuiltOn = new(found.Fill(*filled.BuiltOn))
	}
	judge, err := Compile(filled)
	if err != nil {
		return &evidence.Check{
			Name: checkJudged, Expected: "criteria that can be applied with the try's values", Seen: err.Error(),
			Hint: "narrow the capture to values that fit where it is used",
		}
	}
	e.judge = judge
	return nil
}

// evaluateQuestion judges an answer that a conditional turn replies to. It is not the answer that the criteria want,
// but it must be in time, and say nothing that they forbid.
func (t *turn) evaluateQuestion() (onCourse bool) {
	t.checkForm()
	t.apply(criteria.StageLatency)
	t.recordAll(t.compiled.JudgeProhibitions(t.subject()))
	t.recordAll(t.step.Results)
	return t.fault == nil || t.record(checkRealAnswer, "an answer to the request", t.ruleOnFault())
}

func (t *turn) recordAll(results []criteria.Result) {
	for _, result := range results {
		t.record(result.Check, result.Expected, result.Ruling)
	}
}
