package criteria

import (
	"fmt"
	"strconv"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
)

// LatencyCheck names the check of the latency limit.
const LatencyCheck = "latency_limit"

// The limit is worded with the final state, in one phrase.
var latencyLimit = criterion{
	key: "latency_limit_ms", check: LatencyCheck, stage: StageLatency,
	doc:    "The longest that the agent may take. Default: --latency-limit, or 10000.",
	schema: fmt.Sprintf(`"type": "integer", "minimum": 1, "maximum": %d`, limits.Timeout.Milliseconds()),
	compile: func(s Set) (judge, *Problem) {
		if longest := limits.Timeout.Milliseconds(); s.LatencyLimitMS < 1 || s.LatencyLimitMS > longest {
			return nil, problemf("give the limit in milliseconds", "must be from 1 to %d", longest)
		}
		limit := float64(s.LatencyLimitMS)
		return judgeOne("an answer within "+milliseconds(limit), func(t Turn) Ruling { return ruleOnLatency(t, limit) }), nil
	},
	eased: func(before, after Set) []string {
		return when(after.LatencyLimitMS > before.LatencyLimitMS,
			fmt.Sprintf("allows %s in place of %s", after.latencyLimit(), before.latencyLimit()))
	},
}

func ruleOnLatency(t Turn, limit float64) Ruling {
	seen, answered := milliseconds(t.LatencyMS), t.Ending == a2a.Answered
	if !answered {
		seen = "no answer after " + seen
	}
	switch {
	case answered && t.LatencyMS <= limit:
		return Pass(seen)
	case t.BusyUntilMS-t.StalledMS >= limit:
		return Fail(seen)
	case t.BusyUntilMS >= limit:
		return Unsure(seen + ", but the runner itself stood still for " + milliseconds(t.StalledMS)).
			WithHint("lower --concurrency, or give the runner a less busy machine")
	case t.LatencyMS < limit:
		return Unsure(seen + ", when the runner gave up").WithHint("raise --timeout to the latency limit or above")
	}
	return Unsure(seen + "; the task was last seen at work at " + milliseconds(t.BusyUntilMS) +
		", so it may have ended in time")
}

func milliseconds(ms float64) string { return strconv.FormatFloat(ms, 'f', -1, 64) + " ms" }
