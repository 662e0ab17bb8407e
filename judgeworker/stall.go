package judgeworker

import (
	"fmt"
	"slices"

	"suncly/internal/contract"
	"suncly/internal/contract/criteria"
	"suncly/internal/evidence"
)

// withoutSpoiltAnswer turns a try into an unanswered one if the runner's own stall keeps its latency from being
// judged, so that the run is tried again. An answer that fails any check stays, and so does that of a last try.
func (p *plan) withoutSpoiltAnswer(ordinal int, try evidence.Try) (evidence.Try, error) {
	index, _ := p.cases.Locate(ordinal)
	if try.Number > p.Plan.Settings.Retries || p.cases[index].TestCase.Kind == contract.KindFailure {
		return try, nil
	}
	judge, err := p.judges.For(index)
	if err != nil {
		return try, err
	}
	judged, unexcused := judge.Judge(try), try
	unexcused.StalledMS = 0
	if judged.Verdict == evidence.Inconclusive &&
		(slices.ContainsFunc(judged.Checks, isUntimed) || judge.Judge(unexcused).Verdict == evidence.Fail) {
		try.Turns, try.State = nil, evidence.TryState{}
		try.Unanswered = fmt.Sprintf("the runner stood still for %.0f ms, so the answer could not be timed", try.StalledMS)
	}
	return try, nil
}

// isUntimed is also true where a stall made a poll late, after which the task may have ended in time.
func isUntimed(check evidence.Check) bool {
	return check.Name == criteria.LatencyCheck && check.Verdict == evidence.Inconclusive
}
