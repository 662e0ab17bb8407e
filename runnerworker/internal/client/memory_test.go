package client

import (
	"fmt"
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
	const budget, shortFor = 64 << 20, 5 * time.Second
	client, words := newClient(t, Options{}), strings.Repeat("long", 64<<10)
	memory := meter.New(budget)
	other := memory.Admit("other", 0)
	other.TryGrow(budget)
	began := time.Now()
	time.AfterFunc(shortFor, other.Close)
	problems, tries := make(chan string), 0
	for _, served := range sdkagent.Start(t).Interfaces {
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
