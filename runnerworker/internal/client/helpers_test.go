package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"suncly/internal/a2a"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

// received is a JSON-RPC request as a test agent saw it.
type received struct {
	ID            string `json:"id"`
	Method        string `json:"method"`
	body          string
	number        int
	*http.Request `json:"-"`
}

func (r received) result(text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"result":%s}`, r.ID, text)
}

func (r received) task(state string) string {
	task := `{"id":"t","contextId":"c","status":{"state":"TASK_STATE_` + state + `"}}`
	if strings.HasPrefix(r.Method, "Send") {
		task = `{"task":` + task + `}`
	}
	return r.result(task)
}

type behaviour func(http.ResponseWriter, received)

type agent struct {
	*httptest.Server
	mu   sync.Mutex
	seen []received
}

func unstarted(t testing.TB, behave behaviour) *agent {
	a := &agent{}
	a.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r := received{body: string(body), Request: request}
		_ = json.Unmarshal(body, &r)
		a.mu.Lock()
		r.number = len(a.seen) + 1
		a.seen = append(a.seen, r)
		a.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		behave(w, r)
	}))
	t.Cleanup(a.Close)
	return a
}

func serve(t testing.TB, behave behaviour) *agent {
	a := unstarted(t, behave)
	a.Start()
	return a
}

func (a *agent) calls() []received {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.seen
}

func completes(w http.ResponseWriter, r received) { write(w, r.task("COMPLETED")) }

func say(text string) message.Turn {
	return message.Turn{Parts: []a2a.Part{{Text: &text}}, LatencyLimitMS: 10_000}
}

func specFor(address string) message.Spec {
	return message.Spec{
		Target:          a2a.Interface{URL: address, Binding: a2a.JSONRPC, Version: a2a.V1},
		SandboxDeclared: true, TimeoutMS: 60_000, Turns: []message.Turn{say("hi")},
	}
}

func newClient(t testing.TB, options Options) *Client {
	client := New(options)
	t.Cleanup(client.Close)
	return client
}

// expect makes a try and checks how its last turn ended.
func expect(t *testing.T, client *Client, spec message.Spec, auth Auth, want a2a.Ending) (evidence.Try, a2a.Outcome) {
	t.Helper()
	return expectWithin(t.Context(), t, client, spec, auth, want)
}

func expectWithin(
	ctx context.Context, t *testing.T, client *Client, spec message.Spec, auth Auth, want a2a.Ending,
) (evidence.Try, a2a.Outcome) {
	t.Helper()
	try, _ := client.Try(ctx, spec, auth, nil)
	outcome := a2a.Read(spec.Target, try.Turns[len(try.Turns)-1])
	if outcome.Ending != want || (try.Unanswered != "") != (want == a2a.Unreachable) {
		t.Fatalf("ended %s (%s), unanswered %q; want %s", outcome.Ending, outcome.Detail, try.Unanswered, want)
	}
	return try, outcome
}

// write ignores errors: a client that hangs up is part of many tests.
func write(w io.Writer, text string) { _, _ = io.WriteString(w, text) }
