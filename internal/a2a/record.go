package a2a

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Call is what a request asks for, whatever the binding names it.
type Call string

// The calls that a runner makes.
const (
	CallSend   Call = "send"
	CallStream Call = "stream"
	CallGet    Call = "get"
	CallCancel Call = "cancel"
)

// Turn is one message to the agent and all that followed from it. Times count from the moment it was sent.
type Turn struct {
	Exchanges []Exchange `json:"exchanges"`
	// TimedOut says that the runner gave up waiting.
	TimedOut bool `json:"timed_out,omitzero"`
}

// Exchange is one request and its reply, in wire form.
// gRPC messages are recorded as proto JSON, and a status other than OK as the Reply {"error": google.rpc.Status}.
type Exchange struct {
	Call           Call              `json:"call"`
	URL            string            `json:"url"`
	RequestID      string            `json:"request_id,omitzero"`
	SentMS         float64           `json:"sent_ms"`
	DoneMS         float64           `json:"done_ms"`
	RequestHeaders map[string]string `json:"request_headers,omitempty"`
	Request        jsontext.Value    `json:"request,omitzero"`
	// Status is the HTTP status, and zero when no reply came.
	Status  int               `json:"status,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	Reply   Body              `json:"reply,omitzero"`
	Events  []Event           `json:"events,omitempty"`
	Fault   *Fault            `json:"fault,omitzero"`
}

// Body is a reply as JSON where it is JSON, and as text where it is not.
type Body struct {
	JSON jsontext.Value `json:"json,omitzero"`
	Text string         `json:"text,omitzero"`
}

// Event is one item of a stream.
type Event struct {
	AtMS float64 `json:"at_ms"`
	Body
}

// Fault is why an exchange has no whole reply.
type Fault struct {
	Kind   FaultKind `json:"kind"`
	Detail string    `json:"detail"`
}

// FaultKind classes a fault.
type FaultKind string

// The kinds of fault.
const (
	// FaultUnreachable means that the agent never got the request.
	FaultUnreachable FaultKind = "unreachable"
	// FaultDropped means that the connection broke after the request was sent.
	FaultDropped  FaultKind = "dropped"
	FaultTimeout  FaultKind = "timeout"
	FaultRedirect FaultKind = "redirect"
	FaultLimit    FaultKind = "limit"
)

// Header returns a reply header, whatever the case of its name.
func (x *Exchange) Header(name string) string {
	if value, ok := x.Headers[name]; ok {
		return value
	}
	// The least value wins, so that two spellings of one name cannot make a reading depend on map order.
	found := ""
	for key, value := range x.Headers {
		if strings.EqualFold(key, name) && (found == "" || value < found) {
			found = value
		}
	}
	return found
}

// namesTask reports whether the message that was sent belongs to an existing task.
func (x *Exchange) namesTask() bool {
	request := x.Request
	if params := member(request, "params"); params != nil {
		request = params
	}
	return present(member(member(request, "message"), "taskId"))
}
