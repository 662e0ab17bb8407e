package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const bulkyCard = `{"name":"Bulky","description":"Answers at length.","version":"1","capabilities":{"streaming":true},
"supportedInterfaces":[{"url":"http://%s/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}],
"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],
"skills":[{"id":"tell","name":"Tell","description":"Tells it all.","tags":["all"],"examples":["Tell it all"]}]}`

// BulkyAgent has one test case. It answers a message with a long text, and a stream with small events that never end.
type BulkyAgent struct {
	*httptest.Server
	text  string
	calls atomic.Int64
	// Polled has it answer with a task that is still at work, and is complete at the first poll.
	Polled atomic.Bool
	// together is how many of the first calls wait for each other.
	together int64
	gathered chan struct{}
}

// StartBulkyAgent answers with about so many bytes, once so many calls have come.
func StartBulkyAgent(bytes, together int) *BulkyAgent {
	const sentence = "The parcel left the depot on time. "
	a := &BulkyAgent{
		text: strings.Repeat(sentence, bytes/len(sentence)+1), together: int64(together), gathered: make(chan struct{}),
	}
	a.Server = httptest.NewServer(a)
	return a
}

// Calls counts the messages so far.
func (a *BulkyAgent) Calls() int { return int(a.calls.Load()) }

func (a *BulkyAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	if r.Method == http.MethodGet || json.UnmarshalRead(r.Body, &request) != nil {
		fmt.Fprintf(w, bulkyCard, r.Host)
		return
	}
	opening := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":`, request.ID)
	if request.Method == "GetTask" && a.Polled.Load() {
		a.writeTask(w, opening, "COMPLETED", "}")
		return
	}
	if !strings.HasPrefix(request.Method, "Send") {
		fmt.Fprint(w, opening, `{"id":"t","status":{"state":"TASK_STATE_CANCELED"}}}`)
		return
	}
	if a.calls.Add(1) == a.together {
		close(a.gathered)
	}
	select {
	case <-a.gathered:
	case <-r.Context().Done():
		return
	}
	if request.Method == "SendStreamingMessage" {
		streamForEver(w, opening)
		return
	}
	state := "COMPLETED"
	if a.Polled.Load() {
		state = "WORKING"
	}
	a.writeTask(w, opening+`{"task":`, state, "}}")
}

func (a *BulkyAgent) writeTask(w http.ResponseWriter, opening, state, closing string) {
	opening += `{"id":"t","contextId":"c","status":{"state":"TASK_STATE_` + state + `"},` +
		`"artifacts":[{"artifactId":"a","parts":[{"text":"`
	closing = `"}]}]}` + closing
	w.Header().Set("Content-Length", strconv.Itoa(len(opening)+len(a.text)+len(closing)))
	for _, text := range []string{opening, a.text, closing} {
		_, _ = io.WriteString(w, text) // the caller may have left
	}
}

func streamForEver(w http.ResponseWriter, opening string) {
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(result string) string { return "data: " + opening + result + "}\n\n" }
	_, err := io.WriteString(w, event(`{"task":{"id":"t","contextId":"c","status":{"state":"TASK_STATE_WORKING"}}}`))
	chunk := event(`{"artifactUpdate":{"taskId":"t","append":true,` +
		`"artifact":{"artifactId":"a","parts":[{"text":"a "}]}}}`)
	for chunks := strings.Repeat(chunk, 100); err == nil; {
		_, err = io.WriteString(w, chunks)
	}
}
