package checks

import (
	"cmp"
	"slices"
	"strings"

	"suncly/internal/evidence"
)

// Question is a check that only a model can decide.
type Question struct {
	// Turn is as in the check: it counts from 1, and is zero in a test case with a single turn.
	Turn      int
	Criterion string
	// Input is the conversation up to the answer, and Answer the whole output.
	Input  string
	Answer string
}

// ask records an inconclusive check, and the question that could settle it.
func (t *turn) ask(name, expected, criterion, seen string) {
	if t.output.onlyFiles() {
		t.record(name, expected, unreadableOutput)
		return
	}
	t.record(name, expected, unsure(seen).withHint("name a model with --judge-url and --judge-model"))
	question := Question{Turn: t.number(), Criterion: criterion, Input: inputText(t.input), Answer: t.output.shown()}
	if earlier := t.conversation(); len(earlier) > 0 {
		var lines []string
		for _, past := range earlier {
			lines = append(lines, "User: "+inputText(past.input), "Agent: "+past.output.shown())
		}
		question.Input = strings.Join(append(lines, "User: "+question.Input), "\n")
	}
	t.Questions = append(t.Questions, question)
}

// conversation returns the earlier turns that share this one's context.
func (t *turn) conversation() []*turn {
	if t.newContext {
		return nil
	}
	for i, earlier := range slices.Backward(t.heard) {
		if earlier.newContext {
			return t.heard[i:]
		}
	}
	return t.heard
}

// ApplyModel settles a result's questions from Layer 2's calls, one for each question and in their order. A question
// with no matching call, whose call decided nothing, or whose text was redacted stays inconclusive.
// The result itself is not changed.
func ApplyModel(result Result, calls []evidence.ModelCall) evidence.Judgement {
	judgement := result.Judgement
	if len(calls) == 0 {
		return judgement
	}
	judgement.ModelCalls, judgement.Checks = slices.Clone(calls), slices.Clone(result.Checks)
	next := 0
	for i := range judgement.Checks {
		check := &judgement.Checks[i]
		if check.Verdict != evidence.Inconclusive || next >= min(len(calls), len(result.Questions)) {
			continue
		}
		if question, call := result.Questions[next], calls[next]; call.Turn == question.Turn && call.Criterion == question.Criterion {
			r := ruleOnCall(call, newText(question.Input+question.Answer, !result.verbatim).hasHoles())
			check.Verdict, check.Seen, check.Hint = r.verdict, clip(r.seen, maxWords), r.hint
		}
		next++
	}
	judgement.Verdict = verdictOf(judgement.Checks)
	return judgement
}

func ruleOnCall(call evidence.ModelCall, redacted bool) ruling {
	switch {
	case call.Problem != "" || (call.Verdict != evidence.Pass && call.Verdict != evidence.Fail):
		return unsure("the model decided nothing: " + cmp.Or(call.Problem, call.Rationale, "it gave no verdict"))
	case redacted:
		return unsure("the model said " + string(call.Verdict) + ", but " + dependsOnRedacted.seen).withHint(dependsOnRedacted.hint)
	}
	return ruling{verdict: call.Verdict, seen: "the model said " + string(call.Verdict) + ": " + cmp.Or(call.Rationale, "it gave no reason")}
}
