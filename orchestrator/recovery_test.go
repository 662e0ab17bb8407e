package orchestrator_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/testkit/expect"
	"suncly/store"
)

// relay stands in front of the agent. It holds each request that gate picks until release is closed.
type relay struct {
	*httptest.Server
	held    atomic.Int32
	release chan struct{}
}

func (f *fleet) relay(gate func(*http.Request) bool) *relay {
	agent := expect.Must(url.Parse(f.agent.CardURL()))
	proxy, r := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: agent.Scheme, Host: agent.Host}), &relay{release: make(chan struct{})}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if gate(request) {
			r.held.Add(1)
			select {
			case <-r.release:
			case <-f.t.Context().Done():
			}
		}
		proxy.ServeHTTP(w, request)
	}))
	f.t.Cleanup(r.Close)
	return r
}

func (f *fleet) allPassedOnce(id string) {
	f.t.Helper()
	status, record := f.awaitEnd(id), f.record(id)
	expect.Equal(f.t, "status "+status.Attestation.Reason, status.Attestation.Status, evidence.Completed)
	expect.Equal(f.t, "passes, cost and calls", []int{record.Counts.Pass, record.CostTotal, f.agent.Calls()}, []int{record.Planned, record.Planned, record.Planned})
}

func TestTheNextTermFinishesAnInterruptedClosing(t *testing.T) {
	f := newFleet(t)
	cards := f.relay(func(r *http.Request) bool { return r.Method == http.MethodGet && f.agent.Calls() > 0 })
	stop := f.startOrchestrator()
	f.startRunner("a")
	submission := f.submission("a")
	submission.CardURL = cards.URL
	id := expect.Must(f.as("approver").Submit(t.Context(), submission)).ID

	expect.Eventually(t, "the card is fetched again", func() bool { return cards.held.Load() > 0 })
	stop()
	expect.Equal(t, "phase", f.record(id).Phase, store.PhaseClosing)
	close(cards.release)
	f.startOrchestrator()
	f.allPassedOnce(id)
	expect.Equal(t, "has a decision", f.record(id).Decision != nil, true)
}

// submitAndHold returns once every run of a new attestation is calling the agent.
func (f *fleet) submitAndHold() (id string, calls *relay) {
	calls = f.relay(func(*http.Request) bool { return true })
	f.startRunner("a")
	submission := f.submission("a")
	submission.Endpoint = calls.URL + "/a2a"
	id = expect.Must(f.as("approver").Submit(f.t.Context(), submission)).ID
	expect.Eventually(f.t, "every run is calling", func() bool { return int(calls.held.Load()) == f.record(id).Planned })
	return id, calls
}

func TestTriesUnderWayOutliveTheirLeader(t *testing.T) {
	f := newFleet(t)
	stop := f.startOrchestrator()
	id, calls := f.submitAndHold()
	f.startOrchestrator()
	stop()
	expect.Eventually(t, "the standby has heard the runner", func() bool {
		workers := expect.Must(f.as("approver").Workers(t.Context(), "a"))
		return workers[len(workers)-1].Role == message.RoleRunner
	})
	close(calls.release)
	f.allPassedOnce(id)
}

func TestAWipeDuringTheLastRunsLosesNoAnswer(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	id, calls := f.submitAndHold()

	login := f.login(message.RoleOrchestrator)
	operator := expect.Must(nats.Connect(login.URL, nats.UserInfo(login.User, login.Password), nats.CustomInboxPrefix("_INBOX_"+login.User)))
	defer operator.Close()
	for _, stream := range []string{"SUNCLY_JOBS_a", "SUNCLY_RESULTS_a"} {
		expect.OK(t, expect.Must(jetstream.New(operator)).DeleteStream(t.Context(), stream))
	}
	close(calls.release)
	f.allPassedOnce(id)
}

func TestAWithheldTranscriptFailsTheAttestation(t *testing.T) {
	f := newFleet(t)
	f.startOrchestrator()
	submission := f.submission("a")
	submission.Concurrency = 1
	id := expect.Must(f.as("approver").Submit(t.Context(), submission)).ID

	// The test is the runner of the first job; a real one does the rest.
	conn, self := f.connect("runner-a"), message.Worker{ID: "by-hand", Pool: "a", Slots: 1, Leaving: true}
	ctx, stop := context.WithTimeout(t.Context(), expect.Timeout)
	defer stop()
	conn.PullJobs(ctx, "a", 1, func(delivery *queue.Delivery) {
		defer delivery.Done()
		defer stop()
		job, err := delivery.Job()
		expect.OK(t, err)
		expect.Equal(t, "try", expect.Must(conn.Sync(ctx, message.Sync{Worker: self, Asks: []message.Ticket{{RunRef: job.RunRef, Token: "T"}}})).Grants[0].Number, 1)
		expect.Must(conn.Sync(ctx, message.Sync{Worker: self, Finished: []message.Finished{{Token: "T", Withheld: true}}}))
	})
	f.startRunner("a")

	status, record := f.awaitEnd(id), f.record(id)
	if header := status.Attestation; header.Status != evidence.Failed || !strings.Contains(header.Reason, "withheld") || status.Decision != nil {
		t.Errorf("ended as %s (%s), with the decision %v", header.Status, header.Reason, status.Decision)
	}
	expect.Equal(t, "missing", status.Missing, []evidence.Missing{{TestCaseID: status.Results[0].TestCaseID, Reason: evidence.Withheld, Attempts: [][2]int{{1, 1}}}})
	expect.Equal(t, "passes, calls and cost", []int{record.Counts.Pass, f.agent.Calls(), record.CostTotal}, []int{record.Planned - 1, record.Planned - 1, record.Planned})
}
