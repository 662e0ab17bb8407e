package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"suncly/internal/fault"
)

func TestRequestsAndRepliesOfAnySize(t *testing.T) {
	f := startFleet(t)
	check(t, Serve(t.Context(), f.runner, CardRoute(pool), func(_ context.Context, text string) (string, error) { return text + text, nil }))
	settle(t, f.runner)
	intact := make(chan bool)
	sizes := []int{0, 1, pieceBytes - len(must(encode(""))), pieceBytes, 2*pieceBytes + 5}
	for i, size := range sizes {
		go func() {
			text := strings.Repeat(fmt.Sprint(i, "abcdef"), size)[:size]
			intact <- must(Call[string](t.Context(), f.orchestrator, CardRoute(pool), text)) == text+text
		}()
	}
	for range sizes {
		equal(t, "intact", next(t, intact), true)
	}
	refused(t, errorOf(f.orchestrator.exchange(t.Context(), cardsRoot+pool, make([]byte, requestBytes+1))), "too_large")
}

func TestACallTellsItsFailuresApart(t *testing.T) {
	f := startFleet(t)
	ctx, route := t.Context(), CardRoute(pool)
	equal(t, "with no listener", errors.Is(errorOf(Call[string](ctx, f.orchestrator, route, "a")), ErrNoAnswer), true)

	usage := fault.Usage("wrong").WithHint("mend it")
	check(t, Serve(ctx, f.runner, route, func(context.Context, string) (string, error) { return "half done", usage }))
	settle(t, f.runner)
	reply, err := Call[string](ctx, f.orchestrator, route, "a")
	equal(t, "fault", fault.From(err), usage)
	equal(t, "reply beside a fault", reply, "")
	refused(t, errorOf(Call[string](ctx, f.orchestrator, route, 42)), "malformed_request")
	equal(t, "set aside", f.counted("suncly_messages_set_aside_total"), 1)
}

func TestPiecesMustComeInOrder(t *testing.T) {
	piece := func(caller int, label string) *nats.Msg {
		return &nats.Msg{Reply: fmt.Sprint("_INBOX.", caller), Data: []byte(label), Header: nats.Header{pieceHead: {label}}}
	}
	all := assemblies{}
	malformed(t, errorOf(all.add(piece(0, "2/2"))))
	malformed(t, errorOf(all.add(piece(0, "x"))))
	for caller := range partialRequests {
		equal(t, "a first piece", must(all.add(piece(caller, "1/2"))), nil)
	}
	malformed(t, errorOf(all.add(piece(partialRequests, "1/2"))))
	equal(t, "a small request meanwhile", string(must(all.add(piece(partialRequests, "1/1")))), "1/1")
	malformed(t, errorOf(all.add(piece(1, "3/3"))))
	equal(t, "whole", string(must(all.add(piece(0, "2/2")))), "1/22/2")
}

func TestSyncsAreCheckedBeforeTheOrchestratorSeesThem(t *testing.T) {
	f := startFleet(t)
	requests := make(chan SyncRequest, 8)
	check(t, f.orchestrator.ListenToRunners(t.Context(), requests))
	settle(t, f.orchestrator)
	send := func(news Sync) {
		check(t, f.runner.nats.PublishRequest(syncRoot+pool, f.runner.nats.NewInbox(), must(encode(news))))
	}
	send(Sync{Worker: Worker{ID: "has\x00nul"}})
	send(Sync{Worker: Worker{ID: "r"}, Asks: []Ticket{{RunRef{"x", 0}, "a.b"}}})
	send(Sync{Worker: Worker{ID: "r"}, Asks: []Ticket{{RunRef{"x", -1}, "a"}}})
	send(Sync{Worker: Worker{ID: "boaster", Pool: "b", Role: RoleJudge}})
	equal(t, "worker", next(t, requests).Worker, Worker{ID: "boaster", Pool: pool, Role: RoleRunner})
	equal(t, "set aside", f.counted("suncly_messages_set_aside_total"), 3)

	go func() {
		(<-requests).Answer(SyncReply{Grants: []Grant{{Number: 1}}})
		(<-requests).Answer(SyncReply{})
	}()
	news := Sync{Worker: Worker{ID: "r", Pool: pool}, Asks: []Ticket{{RunRef{"x", 0}, "a"}}}
	equal(t, "grants", must(f.runner.Sync(t.Context(), news)).Grants, []Grant{{Number: 1}})
	malformed(t, errorOf(f.runner.Sync(t.Context(), news)))
}

func TestReportsReachTheOrchestrator(t *testing.T) {
	f := startFleet(t)
	reports := make(chan JudgeReport, 2)
	check(t, f.orchestrator.ListenToJudges(t.Context(), func(report JudgeReport) { reports <- report }))
	settle(t, f.orchestrator)
	sent := JudgeReport{Worker: NewWorker(RoleJudge), Judged: []Judged{{RunRef: RunRef{"x", 3}, Number: 1, Verdict: "fail"}}}
	check(t, f.judge.nats.Publish(judgesTopic, []byte("{")))
	f.judge.Report(sent)
	equal(t, "report", next(t, reports), sent)
	equal(t, "set aside", f.counted("suncly_messages_set_aside_total"), 1)
}
