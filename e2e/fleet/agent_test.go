package fleet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"suncly/e2e/rig"
	"suncly/mockagents"
)

const cardPath = "/.well-known/agent-card.json"

// agent stands in front of a mock agent. It notes what arrives, and can hold calls until a test lets them through.
type agent struct {
	t      *testing.T
	mock   *mockagents.Agent
	server *httptest.Server

	mu sync.Mutex
	// padding is put into each answer.
	padding     string
	arrivals    []time.Time
	credentials map[string]int
	cardFetches int
	// free is how many calls pass before the rest are held until released is closed.
	free     int
	released chan struct{}
}

func newAgent(t *testing.T, name string, delay time.Duration) *agent {
	t.Helper()
	mock, err := mockagents.Start(name, mockagents.Options{Delay: delay})
	must(t, err)
	a := &agent{t: t, mock: mock, credentials: map[string]int{}, free: math.MaxInt, released: make(chan struct{})}
	a.server = httptest.NewServer(a)
	t.Cleanup(func() {
		mock.Close()
		a.server.CloseClientConnections()
		a.release()
		a.server.Close()
	})
	return a
}

func (a *agent) cardURL() string { return a.server.URL + cardPath }

func (a *agent) host() string { return a.server.Listener.Addr().String() }

// locked reads or sets the agent's fields.
func (a *agent) locked(step func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	step()
}

func (a *agent) calls() (count int) {
	a.locked(func() { count = len(a.arrivals) })
	return count
}

func (a *agent) holdAfter(calls int) *agent {
	a.locked(func() { a.free = calls })
	return a
}

func (a *agent) release() {
	a.locked(func() {
		close(a.released)
		a.free, a.released = math.MaxInt, make(chan struct{})
	})
}

func (a *agent) awaitCalls(count int) {
	a.t.Helper()
	must(a.t, rig.Until(func() error {
		if calls := a.calls(); calls < count {
			return fmt.Errorf("the agent has had %d calls of %d", calls, count)
		}
		return nil
	}))
}

func (a *agent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var hold <-chan struct{}
	var padding string
	a.locked(func() {
		if r.Method == http.MethodGet {
			a.cardFetches++
			return
		}
		a.credentials[r.Header.Get("Authorization")]++
		if a.arrivals, padding = append(a.arrivals, time.Now()), a.padding; len(a.arrivals) > a.free {
			hold = a.released
		}
	})
	if hold != nil {
		select {
		case <-hold:
		case <-r.Context().Done():
			return
		}
	}
	a.forward(w, r, sent, padding)
}

func (a *agent) forward(w http.ResponseWriter, r *http.Request, sent []byte, padding string) {
	behind := strings.TrimSuffix(a.mock.CardURL(), cardPath)
	request, err := http.NewRequestWithContext(r.Context(), r.Method, behind+r.URL.Path, bytes.NewReader(sent))
	if err != nil {
		panic(err)
	}
	request.Header = r.Header
	response, err := a.server.Client().Do(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)
	_, _ = strings.NewReplacer(behind, a.server.URL, "Order 48213 ", "Order 48213 "+padding).WriteString(w, string(reply))
}
