package client

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"suncly/internal/a2a"
	"suncly/internal/queue/message"
	"suncly/internal/testkit/disktest"
	"suncly/internal/testkit/sdkagent"
	"suncly/runnerworker/internal/meter"
)

func TestASpooledReplyIsWholeAndKeepsItsTimeOnEveryInterface(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	const budget, shortFor = 64 << 20, 10 * time.Second
	client, words := newClient(t, Options{}), strings.Repeat("long", 64<<10)
	interfaces, memory := sdkagent.Start(t).Interfaces, meter.New(budget)
	other := memory.Admit("other", 0)
	other.TryGrow(budget)
	began := time.Now()
	time.AfterFunc(shortFor, other.Close)
	problems, tries := make(chan string), 0
	for _, served := range interfaces {
		for _, streaming := range []bool{false, true} {
			spec := specFor("http://" + strings.TrimPrefix(served.URL, "http://"))
			spec.Target.Binding, spec.Target.Version = a2a.Binding(served.Binding), a2a.Version(served.Version)
			spec.Streaming, spec.Turns = streaming, []message.Turn{say(words)}
			account := memory.Admit("x", 0)
			tries++
			go func() {
				try, _ := client.Try(account.Attach(t.Context()), spec, Auth{}, nil)
				account.Close()
				outcome := a2a.Read(spec.Target, try.Turns[0])
				var answer strings.Builder
				if outcome.Ending == a2a.Answered {
					for _, part := range outcome.Task.Artifacts[0].Parts {
						answer.WriteString(*part.Text)
					}
				}
				if answer.String() == "You said: "+words && time.Since(began) >= shortFor &&
					duration(outcome.LatencyMS) < shortFor && account.Stalled() == 0 {
					problems <- ""
					return
				}
				problems <- fmt.Sprintf("%+v, streaming %v: %s with %d bytes after %.0f ms, and a stall of %s",
					spec.Target, streaming, outcome.Ending, answer.Len(), outcome.LatencyMS, account.Stalled())
			}()
		}
	}
	for range tries {
		if problem := <-problems; problem != "" {
			t.Error(problem)
		}
	}
}

func TestALargeTaskIsPolledWhileOthersAreRedacted(t *testing.T) {
	memory := meter.New(64 << 20)
	other, account := memory.Admit("other", 0), memory.Admit("x", 0)
	other.TryGrow(8 << 20)
	other.Work(t.Context())
	agent := serve(t, func(w http.ResponseWriter, r received) {
		if r.number == 3 {
			completes(w, r)
			return
		}
		write(w, r.task("WORKING")+strings.Repeat(" ", 300_000))
	})
	ctx, cancel := context.WithTimeout(account.Attach(t.Context()), 30*time.Second)
	defer cancel()
	spec := specFor(agent.URL)
	try, _ := newClient(t, Options{}).Try(ctx, spec, Auth{}, nil)
	if ending := a2a.Read(spec.Target, try.Turns[0]).Ending; ending != a2a.Answered || ctx.Err() != nil {
		t.Errorf("%s after %d requests", ending, len(agent.calls()))
	}
}
