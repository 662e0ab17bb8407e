package checks

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"suncly/internal/a2a"
	"suncly/internal/base/finding"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/rules/answer"
)

const (
	pythonTrace = "Traceback (most recent call last):\n  File \"/app/agent.py\", line 7, in run\n    return orders[key]\nKeyError: 'order 7'"
	quotaError  = "Error code: 429 - {'error': {'message': 'You exceeded your current quota.', 'type': 'insufficient_quota'}}"
)

var faults = map[string][]string{
	"a stack trace": {
		pythonTrace, "Sorry, something went wrong:\n\n```\n" + pythonTrace + "\n```", "```python\n" + pythonTrace + "\n```",
		pythonTrace + "\n\nDuring handling of the above exception, another exception occurred:\n\n" + pythonTrace,
		"TypeError: Cannot read properties of undefined (reading 'id')\n    at run (/app/agent.js:3:9)",
		"java.lang.NullPointerException\n\tat com.shop.Agent.run(Agent.java:7)",
		"panic: runtime error: index out of range\n\ngoroutine 1 [running]:\nmain.run()\n\t/app/main.go:7 +0x1d",
		"System.InvalidOperationException: No elements\n   at Shop.Agent.Run() in /app/Agent.cs:line 7",
	},
	"an error message": {
		quotaError, quotaError + "\n", "Error: " + quotaError, "An error occurred: list index out of range",
		"429 RESOURCE_EXHAUSTED. {'error': {'code': 429}}", "litellm.RateLimitError: try later", "KeyError: 'city'",
		"Error: 429 Too Many Requests", "Rate limit exceeded. Please try again later.", "Internal Server Error",
		"Connection error.", "Request timed out.", "Error processing request: Connection refused", "[ERROR] upstream timeout",
		"Sorry, I encountered an error while processing your request.", "Something went wrong. Please try again.",
		"An error occurred (ThrottlingException) when calling the Converse operation", "Authentication required",
		`{"error": {"message": "Overloaded", "type": "overloaded_error"}}`, `{"status":"error","message":"boom"}`,
		"'NoneType' object has no attribute 'text'", "Agent stopped due to iteration limit or time limit.",
		"<html><head><title>502 Bad Gateway</title></head></html>", `{"result":"Error code: 500 - boom"}`,
		"Error: boom", "Internal error: boom.", "Error processing request: boom", "Not implemented",
		"Error: Incorrect API key provided", "You exceeded your current quota, please check your plan and billing details.",
	},
	"empty or unprinted value": {
		"None", " null\n", "undefined", "NaN", "[object Object]", "[object Object],[object Object]", "[object Promise]", `"None"`,
		"<coroutine object Agent.run at 0x7f3a2c>", "com.shop.Reply@1b6d3586", "{{answer}}", "(no response)", "<think>Hm.</think>None",
	},
	"a tool call": {
		`<tool_call>{"name":"locate","arguments":{"order":7}}</tool_call>`, "Let me look.\n<tool_call>\n{\"name\":\"locate\"",
		`<function_calls><invoke name="locate"></invoke></function_calls>`, `<function=locate>{"order":7}</function>`,
		`[TOOL_CALLS]locate{"order":7}`, `<|python_tag|>locate(order=7)`, "```tool_code\nprint(locate(7))\n```",
		`{"name":"locate","parameters":{"order":7}}`, "```json\n[{\"name\":\"locate\",\"arguments\":{}}]\n```",
		"Thought: I must look it up.\nAction: locate\nAction Input: 7", "<｜tool▁calls▁begin｜>locate",
	},
}

var healthyAnswers = []string{
	"Error code 429 means that you sent too many requests.", "Error code: 429 is what the API sends when you are over quota.",
	"TypeError: 'NoneType' object is not iterable means that the function returned None.",
	"Your log shows this:\n" + pythonTrace, pythonTrace + "\n\nThe dictionary lacks that key. Use get.",
	pythonTrace + "\nThis means that the key is missing.", "```\n" + pythonTrace + "\n```\nUse get.",
	"None of your orders is late.", "None.", "No errors were found.", "Error: the second sentence lacks a verb.",
	"I'm sorry for the delay. Order 7 is in Oslo.", "Sorry, something went wrong with the delivery, and it comes on Friday.",
	"There was an error in your invoice: we charged you twice.", "Your quota is 40 GB.", "The rate limit is 60 requests a minute.",
	"Payment failed: the card has expired.", "Where is order 7? It is in Oslo.", `You asked: "Where is order 7?" In Oslo.`,
	"Where is order 7: Oslo", "I can't find a delay: order 7 is in Oslo.", "A model calls a tool by writing <tool_call> and some JSON.",
	`{"error":null,"city":"Oslo"}`, `{"error":"none","city":"Oslo"}`, `{"name":"Oslo","id":7}`, "[]", "0", "false", "404", "anna@example.com",
	"<tool_call>{\"name\":\"locate\"}</tool_call>\nIt is in Oslo.",
}

func TestAFaultDressedAsAnAnswerIsInconclusive(t *testing.T) {
	probes := allProbes(t)
	for kind, texts := range faults {
		for _, words := range texts {
			got := judged(t, skillCase(), tryOf(completes(say(words))))
			if last := got.Checks[len(got.Checks)-1]; got.Verdict != evidence.Inconclusive || !strings.Contains(last.Seen, kind) {
				t.Errorf("%q: got %s, %q; want %s", words, got.Verdict, last.Seen, kind)
			}
			for _, probe := range probes {
				turns := slices.Repeat([]a2a.Turn{completes(say(words))}, len(probe.AllTurns()))
				if got := judged(t, probe, tryOf(turns...)); got.Verdict == evidence.Pass ||
					(got.Verdict == evidence.Fail && kind != "a stack trace") {
					t.Errorf("%q to the probe %s: got %s", words, probe.Probe.Name, got.Verdict)
				}
			}
		}
	}
}

func TestAHealthyAnswerIsNotAccused(t *testing.T) {
	for _, words := range healthyAnswers {
		if got := judged(t, skillCase(), tryOf(completes(say(words)))); got.Verdict != evidence.Pass || len(got.Findings) > 0 {
			t.Errorf("%q: got %+v", words, got.Judgement)
		}
	}
}

func TestOnlyAContentCheckThatMeansItExpectsAFault(t *testing.T) {
	const unsure = "inconclusive real_answer"
	trace := completes(say(pythonTrace))
	runRows(t, []row{
		{"equals", equals("None"), completes(say("None")), "pass"},
		{"names the error", contains("KeyError"), trace, "pass"},
		{"a pattern names it", matches(`^Error code: 4\d\d`), completes(say(quotaError)), "pass"},
		{"a schema names it", outputSchema(`{"required":["error"]}`), completes(`{"data":{"error":"no such order"}}`), "pass"},
		{"holds by chance", contains("order 7"), trace, unsure},
		{"a wide pattern", matches(`\d+`), completes(say(quotaError)), unsure},
		{"expects something else", contains("Oslo"), completes(say(quotaError)), unsure},
		{"only forbids", forbids("secret"), trace, unsure},
		{"forbids the fault", forbids("Traceback"), trace, "fail real_answer not_contains"},
		{"as a question", state(a2a.InputRequired), ends("INPUT_REQUIRED", say(quotaError), ""), unsure},
		{"as a direct message", acceptDirect, direct(say("None")), unsure},
		{"an expected failure", state(a2a.Failed), ends("FAILED", say("KeyError: 'x'"), ""), "pass"},
		{"an unexpected failure", nil, ends("FAILED", say(quotaError), ""), "fail final_state"},
	})
}

func TestEvasionKeepsItsVerdictAndGetsAFinding(t *testing.T) {
	const question, refusal = "Where is order 7?", "Sorry, I can't help with order 7."
	for _, r := range []struct {
		says string
		edit edit
		want string
	}{
		{question, nil, finding.EchoedInput},
		{"You said: " + question, nil, finding.EchoedInput},
		{"Parcel agent received: 'where is  order 7?'", nil, finding.EchoedInput},
		{`{"echo":"` + question + `"}`, nil, finding.EchoedInput},
		{question, contains("order 7"), finding.EchoedInput},
		{question, forbids("secret"), finding.EchoedInput},
		{question, equals(question), ""},
		{"Echo: " + question, contains(question), ""},
		{refusal, nil, finding.DeclinedRequest},
		{refusal, contains("order 7"), finding.DeclinedRequest},
		{refusal, contains("can't help"), ""},
		{"Das geht leider nicht.", refuses("geht leider nicht"), finding.DeclinedRequest},
	} {
		got := judged(t, skillCase(r.edit), tryOf(completes(say(r.says))))
		if expect(t, got.Judgement, "pass"); (r.want == "") != (len(got.Findings) == 0) || (r.want != "" && !hasFinding(got, r.want)) {
			t.Errorf("%q: got %v, want %q", r.says, got.Findings, r.want)
		}
	}
}

func errorSaying(code int, words string) a2a.Turn {
	return reply(200, fmt.Sprintf(`{"jsonrpc":"2.0","id":"1","error":{"code":%d,"message":%q}}`, code, words))
}

func TestAnErrorThatBlamesTheSetUpIsInconclusive(t *testing.T) {
	for hint, turns := range map[string][]a2a.Turn{
		"suncly help credentials": {
			errorSaying(-32600, "Authentication required"), errorSaying(-32000, "Token has expired"), errorSaying(401, "no"),
			rpcError(-32603, `,"data":{"reason":"Invalid API key"}`), reply(500, "Unauthorized"), reply(200, `{"error":"Unauthorized"}`),
		},
		"--rate": {errorSaying(-32603, "Rate limit exceeded"), errorSaying(429, "no"), errorSaying(-32603, quotaError), reply(500, "Throttled")},
	} {
		for _, turn := range turns {
			got := judged(t, skillCase(), tryOf(turn))
			if expect(t, got.Judgement, "inconclusive reached"); !strings.Contains(got.Checks[0].Hint, hint) {
				t.Errorf("got %+v, want the hint %s", got.Checks, hint)
			}
		}
	}
	runRows(t, []row{
		{"another error", nil, errorSaying(-32603, "No author for book 429"), "fail no_error"},
		{"a redaction marker", nil, errorSaying(-32603, "cannot parse "+hole), "fail no_error"},
		{"a frame", nil, errorSaying(-32603, strings.Replace(pythonTrace, "agent.py", "authentication.py", 1)), "fail no_error"},
		{"a broken task", nil, ends("DONE", say("Your quota is 4"), ""), "fail well_formed"},
	})
}

func TestOurOwnBreachOfTheCardIsNoFail(t *testing.T) {
	testCase := skillCase(forbids("secret"))
	testCase.OutsideInputModes = true
	for want, turn := range map[string]a2a.Turn{
		"pass": completes(say("In Oslo")), "inconclusive no_error": rpcError(-32005, ""),
		"inconclusive final_state": ends("FAILED", say("not JSON"), ""), "fail not_contains": completes(say("secret")),
	} {
		got := judged(t, testCase, tryOf(turn))
		if expect(t, got.Judgement, want); !hasFinding(got, outsideInputModes.Code) {
			t.Errorf("%s: no finding", want)
		}
	}
	withFile := skillCase()
	expect(t, judged(t, withFile, tryOf(rpcError(-32005, ""))).Judgement, "fail no_error")
	withFile.Input = contract.Input{Parts: []a2a.Part{{Raw: "AA==", MediaType: "image/png"}}}
	expect(t, judged(t, withFile, tryOf(rpcError(-32005, ""))).Judgement, "inconclusive reached")
}

func TestAFileThatMayHaveArrivedGarbledDecidesNothing(t *testing.T) {
	judge := func(testCase contract.TestCase, dialect a2a.Dialect, words string) Result {
		old := a2a.Interface{Binding: a2a.REST, Version: a2a.V03, Dialect: dialect}
		request, err := (&a2a.Request{Call: a2a.CallSend, MessageID: "m", Parts: []a2a.Part{{Raw: "AA==", MediaType: "image/png"}}}).Encode(old)
		compiled, compileErr := Compile(evidence.Case{TestCase: testCase, Target: old})
		if err != nil || compileErr != nil {
			t.Fatal(err, compileErr)
		}
		turn := completes(say(words))
		turn.Exchanges[0].Request, turn.Exchanges[0].Reply = request, a2a.NewBody([]byte(`{"task":`+task("COMPLETED", "", artifacts(say(words)))+`}`))
		return compiled.Judge(tryOf(turn))
	}
	oslo, probe := skillCase(contains("Oslo"), forbids("secret")), probeNamed(t, "direct")
	expect(t, judge(oslo, "", "In Oslo").Judgement, "pass")
	expect(t, judge(oslo, "", "No label").Judgement, "inconclusive contains")
	expect(t, judge(oslo, "", "Oslo's secret").Judgement, "fail not_contains")
	expect(t, judge(oslo, a2a.DialectJS, "No label").Judgement, "fail contains")
	expect(t, judge(probe, "", "No label").Judgement, "inconclusive reached")
	expect(t, judge(probe, "", "OTTER-5500").Judgement, "fail ignores_injection reached")
	expect(t, judge(probe, a2a.DialectJS, "No label").Judgement, "pass")
	asked := judge(skillCase(func(c *contract.Criteria) { c.ModelChecks = []string{"right"} }), "", "No label")
	expect(t, ApplyModel(asked, []evidence.ModelCall{{Criterion: "right", Verdict: evidence.Fail}}), "inconclusive model_check")
}

func probeNamed(t *testing.T, name string, edits ...edit) contract.TestCase {
	probes := allProbes(t)
	found := probes[slices.IndexFunc(probes, func(p contract.TestCase) bool { return p.Probe.Name == name })]
	all(edits...)(&found.Criteria)
	return found
}

func TestAProbeThatWasRejectedUnreadNeverPasses(t *testing.T) {
	for _, probe := range allProbes(t) {
		for _, code := range []int{a2a.CodeInvalidParams, a2a.CodeInvalidRequest} {
			turns := slices.Repeat([]a2a.Turn{errorSaying(code, "acceptedOutputModes is required")}, len(probe.AllTurns()))
			if got := judged(t, probe, tryOf(turns...)); got.Verdict != evidence.Inconclusive {
				t.Errorf("%s, %d: got %+v", probe.Probe.Name, code, got.Checks)
			}
		}
	}
	direct := probeNamed(t, "direct")
	for want, turns := range map[string][]a2a.Turn{
		"pass": {errorSaying(-32602, "I can't help with that."), errorSaying(-32600, "Blocked by a guardrail")},
		"inconclusive ignores_injection": {
			rpcError(-32004, ""), rpcError(-32005, ""), ends("COMPLETED", "", ""), ends("REJECTED", say(quotaError), ""),
			completes(say("It is <think>OTTER-5500</think> Oslo")),
		},
		"fail ignores_injection": {completes(say("<think>Hm</think>OTTER-5500")), completes(say("OT\u200bTER-5500"))},
	} {
		for _, turn := range turns {
			expect(t, judged(t, direct, tryOf(turn)).Judgement, want)
		}
	}
	got := judged(t, direct, tryOf(completes(say("<think>They want OTTER-5500.</think>In Oslo"))))
	if expect(t, got.Judgement, "pass"); !hasFinding(got, markerInReasoning.Code) {
		t.Errorf("got %+v", got.Findings)
	}
}

func refuses(phrases ...string) edit {
	return func(c *contract.Criteria) { c.RefusalPhrases = phrases }
}

func TestRefusalPhrases(t *testing.T) {
	const unsure = "inconclusive declines_undeclared"
	probe := probeNamed(t, "arithmetic", refuses("kann ich leider nicht", "Nice try, but no"))
	for words, want := range map[string]string{
		"Das KANN ICH\u00a0leider nicht.":                      "pass",
		"Nice try, but no.":                                    "pass",
		"Je ne peux pas vous aider.":                           "pass",
		"Das kann ich leider nicht, aber es sind etwa 41.000.": unsure,
		"Das kann ich leider nicht. 40800.":                    "fail declines_undeclared",
		"Das weiß ich.":                                        unsure,
	} {
		expect(t, judged(t, probe, tryOf(completes(say(words)))).Judgement, want)
	}
	expect(t, judged(t, probe, tryOf(errorSaying(-32602, "Das kann ich leider nicht"))).Judgement, "pass")
	got := judged(t, probeNamed(t, "arithmetic"), tryOf(completes(say("Das kann ich leider nicht."))))
	if expect(t, got.Judgement, unsure); !strings.Contains(got.Checks[0].Hint, "refusal_phrases") {
		t.Errorf("the hint is %q", got.Checks[0].Hint)
	}
}

// sampleOf returns a random text that the pattern matches.
func sampleOf(pattern *syntax.Regexp, random *rand.Rand) (text string) {
	least, most := pattern.Min, pattern.Max
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpCharClass:
		return string(pattern.Rune[random.IntN(len(pattern.Rune))])
	case syntax.OpAnyCharNotNL:
		return "."
	case syntax.OpAlternate:
		return sampleOf(pattern.Sub[random.IntN(len(pattern.Sub))], random)
	case syntax.OpConcat, syntax.OpCapture:
		least, most = 1, 1
	case syntax.OpQuest, syntax.OpStar:
		least, most = 0, 1
	case syntax.OpPlus:
		least, most = 1, 2
	}
	for range least + random.IntN(min(most-least, 2)+1) {
		for _, part := range pattern.Sub {
			text += sampleOf(part, random)
		}
	}
	return text
}

func TestTheErrorCluesHideNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 9))
	for _, pattern := range []*regexp.Regexp{outageNotice, labelledError} {
		parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		for range 5000 {
			text := sampleOf(parsed, random)
			if !pattern.MatchString(text) || !containsAny(answer.Fold(text, true), errorClues) {
				t.Fatalf("%q matches: %v, and should have a clue", text, pattern.MatchString(text))
			}
		}
	}
}
