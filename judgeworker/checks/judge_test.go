package checks

import (
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/base/fault"
	"suncly/internal/contract"
	"suncly/internal/evidence"
)

func acceptDirect(c *contract.Criteria) { c.AcceptDirectMessage = true }
func state(s a2a.State) edit {
	return func(c *contract.Criteria) { c.FinalState, c.AcceptDirectMessage = s, true }
}

func TestEndings(t *testing.T) {
	ok, done := say("In Oslo"), task("COMPLETED", "", artifacts(say("In Oslo")))
	working := func() a2a.Turn { return ends("WORKING", "", "") }
	stillWorking := polled(working(), 1000, task("WORKING", "", ""))
	stillWorking.TimedOut = true
	runRows(t, []row{
		{"completes", nil, completes(ok), "pass"},
		{"completes after polling", nil, polled(working(), 50, done), "pass"},
		{"on the limit", nil, after(1000, completes(ok)), "pass"},
		{"late", nil, after(1001, completes(ok)), "fail latency_limit"},
		{"late between polls", nil, polled(working(), 1200, done), "inconclusive latency_limit"},
		{"at work at the limit", nil, polled(polled(working(), 1000, task("WORKING", "", "")), 1200, done), "fail latency_limit"},
		{"never finishes", nil, stillWorking, "fail latency_limit"},
		{"never replies", nil, broken(a2a.FaultTimeout, 5000), "fail latency_limit"},
		{"abandoned early", nil, broken(a2a.FaultTimeout, 500), "inconclusive latency_limit"},
		{"failed", contains("Oslo"), ends("FAILED", say("down"), ""), "fail final_state"},
		{"rejected", nil, ends("REJECTED", "", ""), "fail final_state"},
		{"canceled", nil, ends("CANCELED", "", ""), "fail final_state"},
		{"input required", nil, ends("INPUT_REQUIRED", ok, ""), "fail final_state"},
		{"auth required", nil, ends("AUTH_REQUIRED", ok, ""), "fail final_state"},
		{"expected question", state(a2a.InputRequired), ends("INPUT_REQUIRED", say("Which?"), ""), "pass"},
		{"completed for a rejection", state(a2a.Rejected), completes(ok), "fail final_state"},
		{"message for a rejection", state(a2a.Rejected), direct(ok), "fail final_state"},
		{"direct message", nil, direct(ok), "fail final_state"},
		{"accepted direct message", acceptDirect, direct(ok), "pass"},
		{"no output", contains("Oslo"), ends("COMPLETED", "", ""), "fail response_present"},
		{"blank text", nil, completes(say(" \n\u200b")), "fail response_present"},
		{"null data", nil, completes(`{"data":null}`), "fail response_present"},
		{"empty list", nil, completes(`{"data":[]}`), "pass"},
		{"reasoning only", nil, completes(think("hm")), "fail response_present"},
		{"user's history only", nil, ends("COMPLETED", "", `,"history":[`+message("USER", ok)+`]`), "fail response_present"},
		{"agent's history only", nil, ends("COMPLETED", "", `,"history":[`+message("AGENT", ok)+`]`), "fail response_present"},
		{"user's status message", nil, result(`{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED","message":` + message("USER", ok) + `}}}`), "fail response_present"},
		{"no output wanted", func(c *contract.Criteria) { c.ResponsePresent = false }, ends("COMPLETED", "", ""), "pass"},
		{"wrong id", nil, reply(200, `{"jsonrpc":"2.0","id":"2","result":{"task":`+done+`}}`), "fail well_formed"},
		{"unknown state", nil, ends("DONE", ok, ""), "fail well_formed"},
		{"task and message", nil, result(`{"task":` + done + `,"message":` + message("AGENT", ok) + `}`), "fail well_formed"},
		{"no JSON", nil, reply(200, "<html>\xff"), "fail well_formed"},
		{"protocol error", nil, rpcError(-32603, ""), "fail no_error"},
		{"HTTP 500", nil, reply(500, "oops"), "fail no_error"},
		{"HTTP 404", nil, reply(404, "not found"), "inconclusive reached"},
		{"HTTP 502", nil, reply(502, ""), "inconclusive reached"},
		{"HTTP 401", nil, reply(401, ""), "inconclusive reached"},
		{"other version", nil, rpcError(-32009, ""), "inconclusive reached"},
		{"dropped", nil, broken(a2a.FaultDropped, 5), "inconclusive reached"},
		{"redirected", nil, broken(a2a.FaultRedirect, 5), "inconclusive reached"},
		{"too large", nil, broken(a2a.FaultLimit, 5), "inconclusive reached"},
	})
}

func TestAnswerRecordsItsSource(t *testing.T) {
	for want, turn := range map[evidence.Answer]a2a.Turn{
		{FinalState: a2a.Completed, Source: "artifacts", Text: "Hello"}:   ends("COMPLETED", say("done"), artifacts(think("hm"), say("Hel"), say("lo"))),
		{FinalState: a2a.Completed, Source: "status_message", Text: "Hi"}: ends("COMPLETED", say("Hi"), artifacts(say(" "))),
		{Source: "message", Text: "Hi"}:                                   direct(say("Hi")),
		{FinalState: a2a.Failed, Reason: "down"}:                          ends("FAILED", say("down"), artifacts(say("half"))),
	} {
		if got := judged(t, skillCase(), tryOf(turn)).Answers; len(got) != 1 || got[0] != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestHintsNameTheNextStep(t *testing.T) {
	for want, turn := range map[string]a2a.Turn{
		"--accept-direct-message": direct(say("Hi")), "suncly help credentials": reply(403, ""), "--protocol-version": rpcError(-32601, ""),
	} {
		var hints string
		for _, check := range judged(t, skillCase(), tryOf(turn)).Checks {
			hints += check.Hint
		}
		if !strings.Contains(hints, want) {
			t.Errorf("hints %q lack %q", hints, want)
		}
	}
}

func TestARunThatTheRunnerHeldUpHasNoTime(t *testing.T) {
	try := tryOf(after(900, completes(say("Hi"))))
	try.StalledMS = 800
	got := judged(t, skillCase(), try)
	if expect(t, got.Judgement, "pass"); got.LatencyMS != 0 {
		t.Errorf("the agent is said to have taken %v ms", got.LatencyMS)
	}
}

func TestWhatTheRunnerNoticed(t *testing.T) {
	try := tryOf(after(1200, completes(say("Hi"))))
	try.StalledMS = 300
	expect(t, judged(t, skillCase(), try).Judgement, "inconclusive latency_limit")
	try.StalledMS = 100
	expect(t, judged(t, skillCase(), try).Judgement, "fail latency_limit")

	try = tryOf(completes(say("You sent " + hole)))
	try.Redaction.CredentialEchoed, try.Turns[0].Exchanges[0].Headers["Content-Type"] = true, "text/plain"
	got := judged(t, skillCase(), try)
	if expect(t, got.Judgement, "pass"); len(got.Findings) != 2 || got.LatencyMS != 10 {
		t.Errorf("got %+v", got)
	}
	try.Redaction.AlteredStructure = true
	expect(t, judged(t, skillCase(), try).Judgement, "inconclusive redaction")
	try.Unanswered = "connection refused"
	if got := judged(t, skillCase(), try); !reflect.DeepEqual(got.Judgement, evidence.Unanswered(try)) {
		t.Errorf("got %+v", got)
	}
	expect(t, judged(t, skillCase(), tryOf()).Judgement, "inconclusive reached")
	expect(t, judged(t, skillCase(), tryOf(completes(say("a")), completes(say("b")))).Judgement, "inconclusive judged")
}

func conversationCase(second ...edit) contract.TestCase {
	testCase := skillCase(state(a2a.InputRequired), contains("Which"))
	testCase.Turns = []contract.Turn{{Input: contract.Input{Text: "Order 7"}, Criteria: criteriaWith(second...)}}
	return testCase
}

func TestEachTurnHasItsCriteria(t *testing.T) {
	testCase, asks := conversationCase(contains("Oslo"), forbids("Which")), ends("INPUT_REQUIRED", say("Which one?"), "")
	history := `,"history":[` + message("AGENT", say("Which one?")) + `]`
	expect(t, judged(t, testCase, tryOf(asks, ends("COMPLETED", say("In Oslo"), history))).Judgement, "pass")
	expect(t, judged(t, testCase, tryOf(asks, completes(say("Which Oslo?")))).Judgement, "fail not_contains")
	expect(t, judged(t, testCase, tryOf(asks)).Judgement, "inconclusive reached")
	expect(t, judged(t, testCase, tryOf(ends("FAILED", "", ""), ends("FAILED", "", ""))).Judgement, "fail final_state")
	expect(t, judged(t, testCase, tryOf(reply(500, ""))).Judgement, "fail no_error")
	got := judged(t, testCase, tryOf(asks, after(30, completes(say("Bergen")))))
	if expect(t, got.Judgement, "fail contains"); got.Checks[0].Turn != 1 || got.Checks[len(got.Checks)-1].Turn != 2 || got.LatencyMS != 30 {
		t.Errorf("got %+v", got)
	}
}

func TestModelSettlesOnlyItsOwnQuestions(t *testing.T) {
	asksModel := func(c *contract.Criteria) { c.ModelChecks = []string{"polite", "right"} }
	first := judged(t, skillCase(asksModel), tryOf(completes(say("In "), say("Oslo"))))
	if want := (Question{Criterion: "right", Input: "Where is order 7?", Answer: "In Oslo"}); len(first.Questions) != 2 || first.Questions[1] != want {
		t.Fatalf("got %+v", first.Questions)
	}
	polite, right := evidence.ModelCall{Criterion: "polite", Verdict: evidence.Pass}, evidence.ModelCall{Criterion: "right", Verdict: evidence.Pass}
	for _, r := range []struct {
		calls []evidence.ModelCall
		want  string
	}{
		{[]evidence.ModelCall{polite, right}, "pass"},
		{[]evidence.ModelCall{polite, {Criterion: "right", Verdict: evidence.Fail}}, "fail model_check"},
		{[]evidence.ModelCall{polite, {Criterion: "right", Verdict: evidence.Pass, Problem: "cut off"}}, "inconclusive model_check"},
		{[]evidence.ModelCall{polite, {Criterion: "right", Verdict: "great"}}, "inconclusive model_check"},
		{[]evidence.ModelCall{polite}, "inconclusive model_check"},
		{[]evidence.ModelCall{right, polite}, "inconclusive model_check model_check"},
		{nil, "inconclusive model_check model_check"},
	} {
		got := ApplyModel(first, r.calls)
		if expect(t, got, r.want); len(got.ModelCalls) != len(r.calls) {
			t.Errorf("stored %d calls of %d", len(got.ModelCalls), len(r.calls))
		}
	}
	both := []evidence.ModelCall{polite, right}
	expect(t, ApplyModel(judged(t, skillCase(asksModel), tryOf(completes(say("In "+hole)))), both), "inconclusive model_check model_check")
	expect(t, ApplyModel(judged(t, skillCase(asksModel), evidence.Try{Turns: []a2a.Turn{completes(say(hole))}}), both), "pass")
	doubted := judged(t, skillCase(asksModel, modesOf("text/plain")), tryOf(completes(say("Hi"), `{"url":"https://example.com/f"}`)))
	if expect(t, ApplyModel(doubted, both), "inconclusive output_modes model_check model_check"); doubted.Questions != nil {
		t.Errorf("asked although another check did not pass: %+v", doubted.Questions)
	}
	later := judged(t, conversationCase(asksModel), tryOf(ends("INPUT_REQUIRED", say("Which?"), ""), completes(say("Oslo")))).Questions[0]
	if later.Turn != 2 || later.Input != "User: Where is order 7?\nAgent: Which?\nUser: Order 7" {
		t.Errorf("got %+v", later)
	}
}

func TestCompileRefusesCriteriaThatCannotBeApplied(t *testing.T) {
	for name, apply := range map[string]edit{
		"pattern": matches("("), "pointer": requires("artifacts"), "state": state(a2a.Working),
		"limit": func(c *contract.Criteria) { c.LatencyLimitMS = 0 }, "schema": outputSchema(`{"$ref":"#"}`),
	} {
		if _, err := Compile(evidence.Case{TestCase: skillCase(apply)}); err == nil || fault.From(err).Exit != fault.ExitRefused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func everyCheck(c *contract.Criteria) {
	c.OutputModes, c.RequiredFields, c.ResponseSchema = contract.Modes{jsonType}, []string{"/artifacts/0"}, jsontext.Value(`{"required":["artifacts"]}`)
	c.Contains, c.NotContains, c.Matches, c.OutputSchema = []string{"a"}, []string{"zz"}, []string{`\ba.*1`}, jsontext.Value(`{"required":["a"]}`)
}

func TestJudgeIsSafeForConcurrentUse(t *testing.T) {
	judge, try := compile(t, skillCase(everyCheck)), tryOf(completes(say(`{"a":"`+hole+`"}`)))
	want := judge.Judge(try)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := judge.Judge(try); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
	group.Wait()
}

func FuzzJudge(f *testing.F) {
	f.Add(say(`{"a":1}`))
	f.Add(`{"data":{"a":1e9999999,"a":"` + hole + `"}},` + think("x") + `,{"raw":"eno=","mediaType":"text/plain"}`)
	f.Fuzz(func(t *testing.T, parts string) {
		for _, check := range judged(t, skillCase(everyCheck), tryOf(completes(parts))).Checks {
			if check.Name == checkJudged {
				t.Fatalf("%+v", check)
			}
		}
	})
}

func BenchmarkJudge(b *testing.B) {
	judge := compile(b, skillCase(modesOf("text/plain"), requires("/artifacts/0/parts/0/text")))
	try := tryOf(completes(say("Order 48213 shipped on 3 March and is now at the depot.")))
	b.ReportAllocs()
	for b.Loop() {
		judge.Judge(try)
	}
}
