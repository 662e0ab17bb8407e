package client

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/internal/queue/message"
	"suncly/runnerworker/internal/spool"
)

func TestMisbehaviour(t *testing.T) {
	redirects := func(times, status int) behaviour {
		return func(w http.ResponseWriter, r received) {
			if r.number <= times {
				http.Redirect(w, r.Request, "/next", status)
				return
			}
			completes(w, r)
		}
	}
	events := func(w http.ResponseWriter, data string) {
		w.Header().Set("Content-Type", "text/event-stream")
		write(w, data)
		w.(http.Flusher).Flush()
	}
	for name, c := range map[string]struct {
		want      a2a.Ending
		calls     int
		streaming bool
		behave    behaviour
	}{
		"crash":           {a2a.Dropped, 1, false, func(http.ResponseWriter, received) { panic(http.ErrAbortHandler) }},
		"500":             {a2a.Errored, 1, false, func(w http.ResponseWriter, _ received) { w.WriteHeader(http.StatusInternalServerError) }},
		"three redirects": {a2a.Answered, 4, false, redirects(3, 307)},
		"four redirects":  {a2a.Redirected, 4, false, redirects(4, 308)},
		"302":             {a2a.Redirected, 1, false, redirects(1, 302)},
		"at the size limit": {a2a.Answered, 1, false, func(w http.ResponseWriter, r received) {
			reply := r.task("COMPLETED")
			write(w, reply+strings.Repeat(" ", limits.ReplyBytes-len(reply)))
		}},
		"gzip past the limit": {a2a.OverLimit, 1, false, func(w http.ResponseWriter, _ received) {
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = packed.Write(make([]byte, limits.ReplyBytes+1))
			packed.Close()
		}},
		"an encoding that was not asked for": {a2a.Dropped, 1, false, func(w http.ResponseWriter, _ received) {
			w.Header().Set("Content-Encoding", "br")
			write(w, "\x1b\x03")
		}},
		"failed polls": {a2a.Answered, 4, false, func(w http.ResponseWriter, r received) {
			switch r.number {
			case 1:
				write(w, r.task("WORKING"))
			case 2:
				panic(http.ErrAbortHandler)
			case 3:
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				completes(w, r)
			}
		}},
		"stream stays open": {a2a.Answered, 1, true, func(w http.ResponseWriter, r received) {
			events(w, "data: "+r.task("COMPLETED")+"\r\r")
			<-r.Context().Done()
		}},
		"stream ends early": {a2a.Answered, 2, true, func(w http.ResponseWriter, r received) {
			if r.Method == "GetTask" {
				completes(w, r)
				return
			}
			events(w, "data: "+r.task("WORKING")+"\n\ndata: {\"json")
		}},
		"a large event, cut off": {a2a.Dropped, 1, true, func(w http.ResponseWriter, r received) {
			events(w, "data: "+r.bulky("COMPLETED", 300_000)[:200_000])
		}},
		"a large last event, not closed": {a2a.Answered, 1, true, func(w http.ResponseWriter, r received) {
			events(w, "event: ping\ndata: "+r.bulky("FAILED", 300_000)+"x\n\ndata: "+r.bulky("COMPLETED", 300_000))
		}},
		"a large error page": {a2a.Errored, 1, false, func(w http.ResponseWriter, _ received) {
			http.Error(w, strings.Repeat("<p>Sorry</p>", 30_000), http.StatusInternalServerError)
		}},
		"stream without events": {a2a.Malformed, 1, true, func(w http.ResponseWriter, _ received) { events(w, ": hello\n\n") }},
	} {
		withAndWithoutRoom(t, name, func(ctx context.Context, t *testing.T) {
			agent := serve(t, c.behave)
			spec := specFor(agent.URL)
			spec.Streaming = c.streaming
			expectWithin(ctx, t, newClient(t, Options{}), spec, Auth{}, c.want)
			if got := len(agent.calls()); got != c.calls {
				t.Errorf("%d calls, want %d", got, c.calls)
			}
		})
	}
}

func TestBeingTurnedAwayEndsTheWholeTry(t *testing.T) {
	agent := serve(t, func(w http.ResponseWriter, _ received) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	spec := specFor(agent.URL)
	spec.Turns = append(spec.Turns, message.Turn{NewContext: true})
	if try, wait := newClient(t, Options{}).Try(t.Context(), spec, Auth{}, nil); try.Unanswered == "" || wait != 7*time.Second || len(agent.calls()) != 1 {
		t.Errorf("try %+v, wait %s", try, wait)
	}
}

func TestATaskThatNeverEndsIsProvenLateAndCancelled(t *testing.T) {
	spec := specFor(serve(t, func(w http.ResponseWriter, r received) { write(w, r.task("WORKING")) }).URL)
	spec.TimeoutMS, spec.Turns[0].LatencyLimitMS = 1500, 1500
	try, outcome := expect(t, newClient(t, Options{}), spec, Auth{}, a2a.Unfinished)
	if record := try.Turns[0].Exchanges; outcome.BusyUntilMS < 1500 || len(record) > 4 || record[len(record)-1].Call != a2a.CallCancel {
		t.Errorf("outcome %+v after %d exchanges", outcome, len(record))
	}
}

func TestAnAgentThatHangsIsGivenUp(t *testing.T) {
	spec := specFor(serve(t, func(_ http.ResponseWriter, r received) { <-r.Context().Done() }).URL)
	spec.TimeoutMS = 50
	if _, outcome := expect(t, newClient(t, Options{}), spec, Auth{}, a2a.Unfinished); outcome.BusyUntilMS < 50 {
		t.Errorf("outcome %+v", outcome)
	}
}

func TestAbandoningCancelsTheTaskAndBlamesNobody(t *testing.T) {
	ctx, abandon := context.WithCancel(t.Context())
	defer abandon()
	spec := specFor(serve(t, func(w http.ResponseWriter, r received) {
		if r.Method == "GetTask" {
			abandon()
		}
		write(w, r.task("WORKING"))
	}).URL)
	try, _ := newClient(t, Options{}).Try(ctx, spec, Auth{}, nil)
	if record := try.Turns[0].Exchanges; a2a.Read(spec.Target, try.Turns[0]).Ending != a2a.Dropped || record[len(record)-1].Call != a2a.CallCancel {
		t.Errorf("try %+v", try)
	}
}

func TestPollsMeetTheLimit(t *testing.T) {
	plan := schedule{limit: 10 * time.Second, timeout: 24 * time.Hour, roundTrip: 20 * time.Millisecond}
	var polls []time.Duration
	for plan.lastSent < plan.timeout {
		plan.lastSent = plan.next(plan.lastSent + plan.roundTrip)
		polls = append(polls, plan.lastSent)
	}
	if !slices.Contains(polls, plan.limit-40*time.Millisecond) || !slices.Contains(polls, plan.limit) || len(polls) > 1100 {
		t.Errorf("%d polls, the first at %v", len(polls), polls[:40])
	}
}

func TestConversation(t *testing.T) {
	agent := serve(t, func(w http.ResponseWriter, r received) {
		switch r.number {
		case 1:
			write(w, r.task("INPUT_REQUIRED"))
		case 2:
			completes(w, r)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	spec := specFor(agent.URL)
	spec.Target.Tenant, spec.Extensions = "acme", []string{"urn:a", "urn:b"}
	spec.Turns = []message.Turn{say("a"), say("b"), say("c"), {NewContext: true}, say("never sent")}
	expect(t, newClient(t, Options{}), spec, Auth{Header: http.Header{"x-api-key": {"k"}}}, a2a.Errored)
	calls := agent.calls()
	if len(calls) != 4 || !strings.Contains(calls[3].body, `"parts":[]`) {
		t.Fatalf("calls %+v", calls)
	}
	for i, call := range calls {
		if strings.Contains(call.body, `"taskId":"t"`) != (i == 1) || strings.Contains(call.body, `"contextId":"c"`) != (i == 1 || i == 2) ||
			!strings.Contains(call.body, `"tenant":"acme"`) || call.Header.Get("A2A-Version") != "1.0" ||
			call.Header.Get("A2A-Extensions") != "urn:a,urn:b" || call.Header.Get("X-Api-Key") != "k" {
			t.Errorf("call %d: %s with %v", i, call.body, call.Header)
		}
	}
}

func eventsOf(stream io.Reader) (events []string) {
	data := spool.NewBuffer(context.Background(), nil, nil)
	_ = readEvents(stream, data, func(bool) (bool, error) {
		events = append(events, strings.TrimSpace(string(data.Bytes())))
		return true, nil
	})
	return events
}

func TestEventFraming(t *testing.T) {
	long := strings.Repeat("x", 100<<10)
	plain := "\ufeffdata: a\ndata:b\n\n: comment\nevent: ping\ndata: 1\n\nid: 1\ndata: " + long + "\n\ndata: {}"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		if got := eventsOf(strings.NewReader(strings.ReplaceAll(plain, "\n", ending))); !slices.Equal(got, []string{"a\nb", long, "{}"}) {
			t.Errorf("with %q: %.20q", ending, got)
		}
	}
}

func FuzzEventsDoNotDependOnPackets(f *testing.F) {
	f.Add([]byte("data: a\r\ndata: b\r\n\r\n:c\rdata: 1\r\r"))
	f.Add([]byte("data:" + strings.Repeat("a", pieceBytes-len("data:")) + "\r\ndata: b\n\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		if whole, split := eventsOf(bytes.NewReader(stream)), eventsOf(iotest.OneByteReader(bytes.NewReader(stream))); !slices.Equal(whole, split) {
			t.Errorf("%q and %q", whole, split)
		}
	})
}

func BenchmarkTry(b *testing.B) {
	client, spec := newClient(b, Options{}), specFor(serve(b, completes).URL)
	b.ReportAllocs()
	for b.Loop() {
		client.Try(b.Context(), spec, Auth{}, nil)
	}
}
