// Package script follows a test case through a try: which message is next, and with which values. The runner and the
// judge both go by it, and both give it redacted answers, so they come to the same values and no secret is captured.
package script

import (
	"suncly/internal/a2a"
	"suncly/internal/contract"
	"suncly/internal/contract/criteria"
	"suncly/internal/evidence"
	"suncly/internal/rules/answer"
)

// The names of the checks that following a test case gives.
const (
	CheckCapture = "capture"
	CheckAsked   = "asked"
	CheckAfter   = "after"
)

// Script is one try's way through a test case.
type Script struct {
	// State has the values so far and the turns that were left out.
	State evidence.TryState

	testCase *contract.TestCase
	// turns are filled with the values so far.
	turns   []contract.Turn
	next    int
	stopped bool
}

// Step is what followed from one answer.
type Step struct {
	// Asked says that the answer was a question for a conditional turn, and so not the one that the criteria are for.
	Asked answer.Truth
	// Results are those of the captures, or the doubt about a question.
	Results []criteria.Result
}

// New starts a try.
func New(testCase contract.TestCase, runID string) *Script {
	s := &Script{State: evidence.TryState{RunID: runID}, testCase: &testCase}
	s.turns = s.TestCase().AllTurns()
	return s
}

// Clone is for a script that has heard nothing yet. It saves filling the turns again.
func (s *Script) Clone() *Script { return new(*s) }

// Next returns the turn to send and its index among all turns. There is none at the end, or once a value is missing.
func (s *Script) Next() (index int, turn contract.Turn, ok bool) {
	if s.stopped || s.next == len(s.turns) {
		return s.next, contract.Turn{}, false
	}
	return s.next, s.turns[s.next], true
}

// Stopped reports whether the try cannot go on, for want of a value or of knowing whether the agent asked.
func (s *Script) Stopped() bool { return s.stopped }

// Listens reports whether what follows depends on the answer to the next turn.
func (s *Script) Listens() bool {
	return len(s.turns[s.next].Capture) > 0 || s.isConditional(s.next+1)
}

func (s *Script) isConditional(index int) bool { return index < len(s.turns) && s.turns[index].IfAsked }

// Hear takes the answer to the next turn, and moves on. The answer may be nil unless the script listens.
func (s *Script) Hear(said *answer.Answer) (step Step) {
	captures := s.turns[s.next].Capture
	for s.next++; s.isConditional(s.next); s.next++ {
		condition := s.turns[s.next].Condition
		ruling := ruleOnQuestion(condition, said)
		if step.Asked = ruling.Holds; step.Asked == answer.Maybe {
			s.stopped = true
			expected := "an answer that does or does not match `" + condition.Question + "`"
			step.Results = []criteria.Result{{Check: CheckAsked, Expected: expected, Ruling: ruling}}
		}
		if step.Asked != answer.No {
			return step
		}
		s.State.Skipped = append(s.State.Skipped, s.next+1)
	}
	for _, name := range captures.Keys() {
		value, ruling := capture(captures[name], said)
		step.Results = append(step.Results, criteria.Result{
			Check: CheckCapture, Expected: "one value for {{" + name + "}}: " + captures[name].Words(), Ruling: ruling,
		})
		if ruling.Holds != answer.Yes {
			s.stopped = true
			continue
		}
		if s.State.Captured == nil {
			s.State.Captured = contract.Members[string]{}
		}
		s.State.Captured[name] = value
	}
	if len(captures) > 0 {
		s.turns = s.TestCase().AllTurns()
	}
	return step
}

// TestCase is the test case with the values so far. A placeholder that has none stays as it was written.
func (s *Script) TestCase() contract.TestCase { return s.State.Fill(*s.testCase) }

func ruleOnQuestion(condition contract.Condition, said *answer.Answer) criteria.Ruling {
	waits := said.State() == a2a.InputRequired
	switch {
	case said.Ending != a2a.Answered || (said.Task != nil && !waits && said.State() != a2a.Completed):
		return criteria.Ruling{Holds: answer.No}
	case condition.Question == "":
		return criteria.Ruling{Holds: answer.YesIf(waits)}
	}
	pattern, err := answer.CompilePattern(condition.Question, false)
	if err != nil {
		return brokenPattern
	}
	if _, found := answer.Search(said.Spellings(), pattern.Find); found != answer.Maybe {
		return criteria.Ruling{Holds: found}
	}
	return criteria.DependsOnRedacted
}

var brokenPattern = criteria.Unsure("with its values filled in, the pattern is not RE2").
	WithHint("put placeholders only where text may stand in a pattern")
