package client

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"suncly/internal/a2a"
)

func TestAStreamWithoutItsFirstChunkIsComparedWithTheStoredTask(t *testing.T) {
	const whole = `[{"artifactId":"a","parts":[{"text":"Parcel"},{"text":" 7"}]}]`
	for _, c := range []struct {
		appended, stored       string
		parts, calls, findings int
	}{{"true", whole, 2, 2, 1}, {"true", "[]", 1, 2, 0}, {"true", "broken", 1, 2, 0}, {"false", whole, 1, 1, 0}} {
		agent := serve(t, func(w http.ResponseWriter, r received) {
			if r.Method == "GetTask" {
				write(w, r.result(`{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":`+c.stored+`}`))
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: %s\n\ndata: %s\n\ndata: %s\n\n", r.task("WORKING"),
				r.result(`{"artifactUpdate":{"taskId":"t","append":`+c.appended+`,"artifact":{"artifactId":"a","parts":[{"text":" 7"}]}}}`),
				r.result(`{"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_COMPLETED"}}}`))
		})
		withAndWithoutRoom(t, fmt.Sprint(c), func(ctx context.Context, t *testing.T) {
			spec, before := specFor(agent.URL), len(agent.calls())
			spec.Streaming = true
			try, outcome := expectWithin(ctx, t, newClient(t, Options{}), spec, Auth{}, a2a.Answered)
			if calls := len(agent.calls()) - before; len(outcome.Task.Artifacts[0].Parts) != c.parts || calls != c.calls ||
				len(outcome.Findings) != c.findings || outcome.LatencyMS != try.Turns[0].Exchanges[0].Events[2].AtMS {
				t.Errorf("%d calls gave %+v", calls, outcome)
			}
		})
	}
}
