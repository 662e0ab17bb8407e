package verdicts

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

const cardPath = "/.well-known/agent-card.json"

// A case's key is its message and the id of its task, so every request names the script that it belongs to.
func caseKey(index int) string { return fmt.Sprintf("case-%d", index) }

var keyPattern = regexp.MustCompile(`case-\d+`)

// step answers one request.
type step func(*call)

// script is the agent's part in one test case.
type script struct {
	steps []step

	mu                    sync.Mutex
	taken, sends, cancels int
}

func (s *script) next(c *call) step {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case c.cancel:
		s.cancels++
		return says(task("CANCELED", "", ""))
	case !c.poll && !c.redirected():
		s.sends++
	}
	s.taken++
	return s.steps[min(s.taken, len(s.steps))-1]
}

func (s *script) counts() (sends, cancels int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sends, s.cancels
}

type agent struct {
	*httptest.Server
	form form
}

// startAgent serves the scripts. editCard, if set, rewrites the card at each fetch, counted from 1.
func startAgent(t *testing.T, f form, scripts map[string]*script, editCard func(card string, fetch int) string) *agent {
	a := &agent{form: f}
	var mu sync.Mutex
	fetches := 0
	a.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path != cardPath {
			c := readCall(f, w, r)
			scripts[c.key].next(c)(c)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		card := a.card()
		if fetches++; editCard != nil {
			card = editCard(card, fetches)
		}
		fmt.Fprint(w, card)
	}))
	a.Start()
	t.Cleanup(a.Close)
	return a
}

func (a *agent) card() string {
	return fmt.Sprintf(`{"name":"Library","description":"Finds books.","version":"1",
"supportedInterfaces":[{"url":"http://%s/a2a","protocolBinding":%q,"protocolVersion":%q}],
"capabilities":{"streaming":true},"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],
"skills":[{"id":"find","name":"Find","description":"Finds a book.","tags":["books"],"examples":["case-0"]}]}`,
		a.Listener.Addr(), a.form.binding(), a.form.version())
}

// call is one request to the agent.
type call struct {
	form
	w            http.ResponseWriter
	r            *http.Request
	key, rpcID   string
	poll, cancel bool
}

func readCall(f form, w http.ResponseWriter, r *http.Request) *call {
	body, _ := io.ReadAll(r.Body)
	var rpc struct {
		ID     string `json:"id"`
		Method string `json:"method"`
	}
	_ = json.Unmarshal(body, &rpc) // HTTP+JSON has neither
	c := &call{form: f, w: w, r: r, rpcID: rpc.ID, key: keyPattern.FindString(r.URL.Path + string(body))}
	c.cancel = strings.Contains(strings.ToLower(rpc.Method+r.URL.Path), "cancel")
	c.poll = r.Method == http.MethodGet || strings.Contains(strings.ToLower(rpc.Method), "get")
	c.streaming = f.streaming && !c.poll && !c.cancel
	return c
}

func (c *call) redirected() bool { return c.r.URL.Query().Has("moved") }

// send writes whole replies: as events to a streaming call, and otherwise as the body.
func (c *call) send(replies ...string) {
	for _, reply := range replies {
		if c.streaming {
			c.w.Header().Set("Content-Type", "text/event-stream")
			reply = "data: " + reply + "\n\n"
		}
		fmt.Fprint(c.w, reply)
	}
}

// says answers with results, each written as in A2A 1.0 and sent in the call's own form.
func says(results ...string) step {
	return func(c *call) {
		for _, result := range results {
			c.send(c.reply(result))
		}
	}
}

// edits answers with a result whose wire form has each old text replaced by the new one after it.
func edits(result string, oldNew ...string) step {
	return func(c *call) { c.send(strings.NewReplacer(oldNew...).Replace(c.reply(result))) }
}

// status answers with a body and with headers, given as name and value in turn.
func status(code int, body string, headers ...string) step {
	return func(c *call) {
		for i := 0; i < len(headers); i += 2 {
			c.w.Header().Set(headers[i], headers[i+1])
		}
		c.w.WriteHeader(code)
		fmt.Fprint(c.w, body)
	}
}

// errs answers with a protocol error, which JSON-RPC sends under HTTP 200.
func errs(code, httpStatus int, reason, message string) step {
	return func(c *call) {
		if !c.rest {
			fmt.Fprintf(c.w, `{"jsonrpc":"2.0","id":%q,"error":{"code":%d,"message":%q}}`, c.rpcID, code, message)
			return
		}
		status(httpStatus, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"details":[{"reason":%q}]}}`, httpStatus, message, reason))(c)
	}
}

func redirects(code int) step {
	return func(c *call) { status(code, "", "Location", c.r.URL.Path+"?moved")(c) }
}

// slowly makes a step late for any limit below 300 ms. A busy machine only makes it later.
func slowly(then step) step {
	return func(c *call) {
		time.Sleep(300 * time.Millisecond)
		then(c)
	}
}

func drops(*call) { panic(http.ErrAbortHandler) }

func hangs(c *call) { <-c.r.Context().Done() }

// and sends what first wrote before it goes on.
func and(first, then step) step {
	return func(c *call) {
		first(c)
		c.w.(http.Flusher).Flush()
		then(c)
	}
}

// writesRaw answers with bytes that need not be HTTP.
func writesRaw(reply string) step {
	return func(c *call) {
		if conn, _, err := c.w.(http.Hijacker).Hijack(); err == nil {
			fmt.Fprint(conn, reply)
			conn.Close()
		}
	}
}
