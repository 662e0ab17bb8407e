package local

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/e2e/rig"
	"suncly/mockagents"
)

const cardPath = "/.well-known/agent-card.json"

func (u *user) mock(name string) *mockagents.Agent {
	u.Helper()
	agent, err := mockagents.Start(name, mockagents.Options{})
	u.must(err)
	u.Cleanup(agent.Close)
	return agent
}

// script says how a puppet departs from an agent that has one example and answers it at once.
type script struct {
	// card returns the card, given the puppet's endpoint.
	card func(endpoint string) string
	// fetch may take over a request for the card by returning true.
	fetch func(http.ResponseWriter, *http.Request) bool
	// answer returns the text of a completed task, or "" after writing a reply of its own.
	answer func(http.ResponseWriter, call) string
	tls    bool
}

// call is a message that a puppet received, numbered from 1.
type call struct {
	*http.Request
	number int
	at     time.Time
}

// puppet is an agent whose every move a test decides.
type puppet struct {
	script
	server   *httptest.Server
	cardURL  string
	endpoint string

	mu    sync.Mutex
	calls []call
}

func plainCard(endpoint string) string {
	return fmt.Sprintf(`{"name": "Library", "description": "Finds books.", "version": "1",
  "supportedInterfaces": [{"url": %q, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
  "capabilities": {}, "defaultInputModes": ["text/plain"], "defaultOutputModes": ["text/plain"],
  "skills": [{"id": "find", "name": "Find", "description": "Finds a book.", "tags": ["books"], "examples": ["Do you have Dune?"]}]}`, endpoint)
}

// editedCard is plainCard with each old text replaced by the new one after it.
func editedCard(oldNew ...string) func(string) string {
	return func(endpoint string) string { return strings.NewReplacer(oldNew...).Replace(plainCard(endpoint)) }
}

func (u *user) puppet(s script) *puppet {
	p := &puppet{script: s}
	if p.card == nil {
		p.card = plainCard
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+cardPath, func(w http.ResponseWriter, r *http.Request) {
		if p.fetch == nil || !p.fetch(w, r) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, p.card(p.endpoint))
		}
	})
	mux.HandleFunc("POST /rpc", p.serveRPC)
	p.server = httptest.NewUnstartedServer(mux)
	start, scheme := p.server.Start, "http://"
	if s.tls {
		start, scheme = p.server.StartTLS, "https://"
	}
	origin := scheme + p.server.Listener.Addr().String()
	p.cardURL, p.endpoint = origin+cardPath, origin+"/rpc"
	start()
	u.Cleanup(func() {
		p.server.CloseClientConnections()
		p.server.Close()
	})
	return p
}

func (p *puppet) serveRPC(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	if err := json.UnmarshalRead(r.Body, &request); err != nil || request.Method != "SendMessage" {
		http.Error(w, "only SendMessage is served", http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	received := call{r, len(p.calls) + 1, time.Now()}
	p.calls = append(p.calls, received)
	p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	text := "Dune is on shelf 4."
	if p.answer != nil {
		if text = p.answer(w, received); text == "" {
			return
		}
	}
	quoted, _ := jsontext.AppendQuote(nil, text)
	fmt.Fprintf(w, `{"jsonrpc": "2.0", "id": %s, "result": {"task": {"id": "task-%d", "contextId": "c", "status": {"state": "TASK_STATE_COMPLETED"},
  "artifacts": [{"artifactId": "a", "parts": [{"text": %s}]}]}}}`, request.ID, received.number, quoted)
}

func (p *puppet) received() []call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func (u *user) awaitCalls(p *puppet, count int) {
	u.Helper()
	u.must(rig.Until(func() error {
		if got := len(p.received()); got < count {
			return fmt.Errorf("the agent got %d calls, want %d", got, count)
		}
		return nil
	}))
}

// stalling answers so many calls, and holds later ones until release is called or their caller goes.
func (u *user) stalling(answered int) (p *puppet, release func()) {
	released := make(chan struct{})
	p = u.puppet(script{answer: func(_ http.ResponseWriter, c call) string {
		if c.number > answered {
			select {
			case <-released:
			case <-c.Context().Done():
			}
		}
		return fmt.Sprintf("answer %d", c.number)
	}})
	release = sync.OnceFunc(func() { close(released) })
	u.Cleanup(release)
	return p, release
}
