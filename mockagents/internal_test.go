package mockagents

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// InFlight is the number of messages being answered now.
func (a *Agent) InFlight() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inFlight
}

func TestOldTasksAreForgotten(t *testing.T) {
	var ring taskRing
	for number := range int64(3 * keptTasks) {
		ring.keep(keptTask{number: number})
	}
	_, foundOld := ring.find("task-1")
	_, foundNew := ring.find(keptTask{number: 2 * keptTasks}.id())
	if len(ring.slots) != keptTasks || foundOld || !foundNew {
		t.Errorf("%d tasks kept; old found %t, new found %t", len(ring.slots), foundOld, foundNew)
	}
}

func BenchmarkHonest(b *testing.B) {
	const body = `{"jsonrpc":"2.0","id":"r1","method":"SendMessage",` +
		`"params":{"message":{"messageId":"m1","role":"ROLE_USER","parts":[{"text":"Where is order 48213?"}]}}}`
	agent := &Agent{behaviour: behaviours[0]}
	b.ReportAllocs()
	for b.Loop() {
		request, _ := http.NewRequest(http.MethodPost, rpcPath, strings.NewReader(body))
		request.Header.Set("A2A-Version", "1.0")
		agent.serveRPC(httptest.NewRecorder(), request)
	}
}
