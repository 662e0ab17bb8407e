package client

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"suncly/internal/a2a"
	"suncly/internal/base/limits"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/internal/testkit/disktest"
	"suncly/internal/testkit/sdkagent"
	"suncly/runnerworker/internal/meter"
)

const (
	budget = 64 << 20
	// roomBytes is the part of the budget that replies may hold.
	roomBytes = budget / 16 * 9
)

// shortOfMemory returns a meter in which no large try can go on until relieve is called.
func shortOfMemory(t *testing.T) (memory *meter.Meter, relieve func()) {
	memory = meter.New(budget)
	other := memory.Admit("other", 0)
	if err := other.Grow(t.Context(), budget); err != nil {
		t.Fatal(err)
	}
	return memory, other.Close
}

// withAndWithoutRoom runs a test again with a try that must spool every byte, and can then load it at once.
func withAndWithoutRoom(t *testing.T, name string, test func(context.Context, *testing.T)) {
	t.Run(name, func(t *testing.T) { test(t.Context(), t) })
	t.Run(name+", spooled", func(t *testing.T) {
		t.Setenv("TMPDIR", disktest.Folder(t))
		account := meter.New(budget).Admit("x", 0)
		defer account.Close()
		account.TryGrow(roomBytes)
		test(account.Attach(t.Context()), t)
	})
}

func answerOf(outcome a2a.Outcome) string {
	var answer strings.Builder
	if outcome.Ending == a2a.Answered {
		for _, part := range outcome.Task.Artifacts[0].Parts {
			answer.WriteString(*part.Text)
		}
	}
	return answer.String()
}

func TestASpooledReplyIsWholeAndKeepsItsTimeOnEveryInterface(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	// A try that counted its wait would show a little less than shortFor, since it began later.
	const shortFor, longest = 15 * time.Second, 10 * time.Second
	client, long := newClient(t, Options{}), strings.Repeat("long", 64<<10)
	memory, relieve := shortOfMemory(t)
	began := time.Now()
	time.AfterFunc(shortFor, relieve)
	var tries sync.WaitGroup
	for _, served := range sdkagent.Start(t).Interfaces {
		for _, streaming := range []bool{false, true} {
			for polls, words := range []string{long, "poll:" + long} {
				spec := specFor("http://" + strings.TrimPrefix(served.URL, "http://"))
				spec.Target.Binding, spec.Target.Version = a2a.Binding(served.Binding), a2a.Version(served.Version)
				spec.Streaming, spec.Turns = streaming, []message.Turn{say(words)}
				account := memory.Admit("x", 0)
				tries.Go(func() {
					try, _ := client.Try(account.Attach(t.Context()), spec, Auth{}, nil)
					account.Close()
					outcome, calls := a2a.Read(spec.Target, try.Turns[0]), len(try.Turns[0].Exchanges)
					if answerOf(outcome) != "You said: "+words || calls != 1+polls || time.Since(began) < shortFor ||
						duration(outcome.LatencyMS) >= longest || account.Stalled() >= longest {
						t.Errorf("%+v, streaming %v: %s with %d bytes after %d calls and %.0f ms, and a stall of %s",
							spec.Target, streaming, outcome.Ending, len(answerOf(outcome)), calls, outcome.LatencyMS,
							account.Stalled())
					}
				})
			}
		}
	}
	tries.Wait()
}

// bulky is a task with an artifact of so many bytes.
func (r received) bulky(state string, bytes int) string {
	artifacts := `"artifacts":[{"artifactId":"a","parts":[{"text":"` + strings.Repeat("x", bytes) + `"}]}],"status"`
	return strings.Replace(r.task(state), `"status"`, artifacts, 1)
}

// tryWithin gives up on a try that waits for something which the test withholds.
func tryWithin(t *testing.T, account *meter.Account, spec message.Spec) (evidence.Try, a2a.Outcome) {
	t.Helper()
	ctx, cancel := context.WithTimeout(account.Attach(t.Context()), 2*time.Minute)
	defer cancel()
	spec.TimeoutMS = time.Hour.Milliseconds()
	return expectWithin(ctx, t, newClient(t, Options{}), spec, Auth{}, a2a.Answered)
}

func TestATaskIsFollowedToItsEndWithNoMemory(t *testing.T) {
	// Together the polls are more than a try may keep, unless it sees that they repeat.
	const replyBytes, polls = limits.TryBytes / 6, 7
	for name, c := range map[string]struct {
		streaming bool
		// kept is how many exchanges the record has, and calls how many the agent sees.
		kept, calls int
		atWork      behaviour
	}{
		"repeated replies": {false, 4, polls + 2, func(w http.ResponseWriter, r received) {
			write(w, r.bulky("WORKING", replyBytes))
		}},
		"growing replies": {false, 7, 7, func(w http.ResponseWriter, r received) {
			write(w, r.bulky("WORKING", 20_000*r.number))
		}},
		"replies that are cut off": {false, 5, 5, func(w http.ResponseWriter, r received) {
			write(w, r.bulky("WORKING", 300_000))
			if r.number > 1 {
				panic(http.ErrAbortHandler)
			}
		}},
		"a stream of small events that breaks": {true, 2, 2, func(w http.ResponseWriter, r received) {
			w.Header().Set("Content-Type", "text/event-stream")
			write(w, strings.Repeat("data: "+r.task("WORKING")+"\n\n", 5000))
			panic(http.ErrAbortHandler)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", disktest.Folder(t))
			memory, relieve := shortOfMemory(t)
			agent := serve(t, func(w http.ResponseWriter, r received) {
				if r.number < c.calls {
					c.atWork(w, r)
					return
				}
				write(w, r.bulky("COMPLETED", 3))
				relieve()
			})
			spec, account := specFor(agent.URL), memory.Admit("x", 0)
			spec.Streaming = c.streaming
			try, outcome := tryWithin(t, account, spec)
			// The time that the disk took is a stall, however short.
			if kept := len(try.Turns[0].Exchanges); kept != c.kept || answerOf(outcome) != "xxx" || account.Stalled() == 0 {
				t.Errorf("kept %d exchanges that end in %.9q, with a stall of %s", kept, answerOf(outcome), account.Stalled())
			}
		})
	}
}

func TestALargeTaskIsPolledWhileOthersAreRedacted(t *testing.T) {
	memory := meter.New(budget)
	other := memory.Admit("other", 0)
	other.TryGrow(8 << 20)
	other.Work(t.Context())
	agent := serve(t, func(w http.ResponseWriter, r received) {
		if r.number < 3 {
			write(w, r.bulky("WORKING", 300_000))
			return
		}
		completes(w, r)
		other.Close()
	})
	tryWithin(t, memory.Admit("x", 0), specFor(agent.URL))
}

func TestAWaitIsAStallOnlyIfTheAgentIsHeardAfterIt(t *testing.T) {
	const shortFor = 6 * time.Second
	t.Setenv("TMPDIR", disktest.Folder(t))
	padding := fmt.Sprintf(`"padding":%q,"status"`, strings.Repeat("x", 300_000))
	for state, stalls := range map[string]bool{"WORKING": true, "COMPLETED": false} {
		t.Run(state, func(t *testing.T) {
			memory, relieve := shortOfMemory(t)
			agent := serve(t, func(w http.ResponseWriter, r received) {
				if r.number > 1 {
					completes(w, r)
					return
				}
				// So much that is not content leaves the reply without an outline.
				write(w, strings.Replace(r.task(state), `"status"`, padding, 1))
				time.AfterFunc(shortFor, relieve)
			})
			account := memory.Admit("x", 0)
			if tryWithin(t, account, specFor(agent.URL)); (account.Stalled() > shortFor/2) != stalls {
				t.Errorf("a stall of %s", account.Stalled())
			}
		})
	}
}

func TestAConversationEndsAtAFaultThatOnlyTheWholeReplyShows(t *testing.T) {
	agent := serve(t, func(w http.ResponseWriter, r received) {
		write(w, strings.Replace(r.bulky("INPUT_REQUIRED", 300_000), `"text"`, `"url":"u","text"`, 1))
	})
	spec := specFor(agent.URL)
	spec.Turns = append(spec.Turns, say("never sent"))
	if expect(t, newClient(t, Options{}), spec, Auth{}, a2a.Malformed); len(agent.calls()) != 1 {
		t.Errorf("%d calls", len(agent.calls()))
	}
}

func TestAnAbandonedTryRecordsNoOutline(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	memory, _ := shortOfMemory(t)
	ctx, abandon := context.WithCancel(memory.Admit("x", 0).Attach(t.Context()))
	agent := serve(t, func(w http.ResponseWriter, r received) {
		write(w, r.bulky("COMPLETED", 300_000))
		time.AfterFunc(time.Second, abandon)
	})
	try, _ := expectWithin(ctx, t, newClient(t, Options{}), specFor(agent.URL), Auth{}, a2a.Dropped)
	if reply := try.Turns[0].Exchanges[0].Reply; reply.Size() > 0 {
		t.Errorf("recorded %.200s", reply.JSON)
	}
}

func TestHeadersCountOnceTheyAreMany(t *testing.T) {
	const headerBytes = 60 << 10
	agent := serve(t, func(w http.ResponseWriter, r received) {
		w.Header().Set("X-Padding", strings.Repeat("x", headerBytes))
		if r.number*headerBytes > uncountedHeaderBytes {
			completes(w, r)
			return
		}
		write(w, r.task("WORKING"))
	})
	memory := meter.New(budget)
	if tryWithin(t, memory.Admit("x", 0), specFor(agent.URL)); memory.Held() < uncountedHeaderBytes {
		t.Errorf("%d bytes are held", memory.Held())
	}
}
