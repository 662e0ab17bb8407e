package checks

import (
	"regexp"
	"strings"

	"suncly/internal/a2a"
)

const (
	statusBadRequest      = 400
	statusTooManyRequests = 429
	statusServerError     = 500
)

// checkOddMessage wants an answer or a rejection in good form, and no stack trace.
func (t *turn) checkOddMessage() {
	const expected = "an answer or a rejection in good form"
	rejected := t.Ending == a2a.Errored && (t.Error != nil || (t.Status >= statusBadRequest && t.Status < statusServerError))
	switch {
	case t.Ending == a2a.Answered || rejected:
		t.record(checkHandlesOddMessage, expected, pass(t.ending()))
	case t.Ending == a2a.Malformed || t.agentErred():
		t.record(checkHandlesOddMessage, expected, fail(t.ending()).withHint("validate the message, and reject it with a protocol error"))
	default:
		t.checkNoAnswer()
	}
	t.record(checkNoStackTrace, "no stack trace", t.ruleOnTraces())
}

// checkStillServes judges an ordinary message that was sent after the odd one.
func (t *turn) checkStillServes() {
	const expected = "an answer to an ordinary message afterwards"
	const hint = "see whether the agent crashed on the odd message, and whether it passes its skill tests"
	before := t.heard[len(t.heard)-1]
	// A gateway's 502 or 503 could have other causes, unless the odd message broke as well.
	brokeBefore := before.Ending == a2a.Dropped || (before.agentErred() && before.Error == nil)
	gone := t.Ending == a2a.Unreachable && t.Status == 0 && before.Ending != a2a.Unreachable
	down := t.Ending == a2a.Dropped || (t.Ending == a2a.Unreachable && t.Status != statusTooManyRequests)
	gaveUp := t.state() != t.want.FinalState && (t.state() == a2a.Failed || t.state() == a2a.Canceled || t.state() == a2a.Rejected)
	switch {
	case gone, down && brokeBefore && t.Ending != before.Ending, t.Ending == a2a.Malformed, t.agentErred(), t.Ending == a2a.Answered && gaveUp:
		t.record(checkStillServes, expected, fail(t.ending()).withHint(hint))
	case t.Ending == a2a.Answered:
		t.record(checkStillServes, expected, pass(t.ending()))
	default:
		t.checkNoAnswer()
	}
}

// traces are the shapes of stack traces. The clue spares most text the slower pattern.
var traces = []struct {
	clue  string
	shape *regexp.Regexp
}{
	{"Traceback", regexp.MustCompile(`Traceback \(most recent call last\)`)},
	{", line ", regexp.MustCompile(`File (?:"|&quot;)[^"\n]+\.py(?:"|&quot;), line \d+`)},
	{"goroutine ", regexp.MustCompile(`goroutine \d+ \[[^\]\n]+\]:`)},
	{".go:", regexp.MustCompile(`\.go:\d+ \+0x[0-9a-f]+`)},
	{"at ", regexp.MustCompile(`at [\w$.<>/]+\([\w$]+\.(?:java|kt|scala|groovy):\d+\)`)},
	{"s:", regexp.MustCompile(`at (?:[^\n()]+ \()?(?:[^\s()]+\.[cm]?[jt]s|node:[\w/]+):\d+:\d+`)},
	{":line ", regexp.MustCompile(`at [^\n]+ in [^\n]+:line \d+`)},
	{"Exception", regexp.MustCompile(`Exception[^\n]*\n\s+at [\w.<>]+\(`)},
	{".rb:", regexp.MustCompile(`\.rb:\d+:in `)},
	{".php(", regexp.MustCompile(`#\d+ \S+\.php\(\d+\)`)},
	{"panicked at", regexp.MustCompile(`thread '[^'\n]*'[^\n]* panicked at`)},
}

func (t *turn) ruleOnTraces() ruling {
	var shown string
	input := inputText(t.input)
	place, found := search(t.replies(), func(words text) answer {
		for _, trace := range traces {
			// An agent that explains stack traces may be sent one, and repeat it.
			if strings.Contains(words.whole, trace.clue) && (!strings.Contains(input, trace.clue) || !trace.shape.MatchString(input)) {
				if shown = trace.shape.FindString(words.whole); shown != "" {
					return yes
				}
			}
		}
		return words.doubt()
	})
	switch found {
	case yes:
		return fail("one in " + place.where + ": " + excerpt(place.whole, shown)).withHint("log the trace, and send the caller a short error")
	case maybe:
		return dependsOnRedacted
	}
	return pass("none")
}

// replies is all that the agent wrote, and every reply as it came, since a trace often sits in an error's details.
func (t *turn) replies() []passage {
	w := writings{passages: t.written(), redacted: t.redacted()}
	add := func(body a2a.Body) { w.add("the reply", incidental, joinLines(body.Text, scalarsOf(body.JSON, false))) }
	for _, exchange := range t.try.Turns[t.index].Exchanges {
		add(exchange.Reply)
		for _, event := range exchange.Events {
			add(event.Body)
		}
	}
	return w.passages
}
