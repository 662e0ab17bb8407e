package runnerworker

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/queue/server"
	"suncly/internal/testkit/expect"
	"suncly/mockagents"
)

const (
	// waitTimeout only turns a hang into a failure.
	waitTimeout = time.Minute
	pool        = "a"
	slots       = 16
)

// stage is a real runner, queue and agent. The test plays the orchestrator.
type stage struct {
	t        *testing.T
	conn     *queue.Conn
	agent    *mockagents.Agent
	spec     jsontext.Value
	requests chan queue.SyncRequest
	finished []message.Finished
	drain    context.CancelFunc
	stopped  chan struct{}
}

func newStage(t *testing.T, jobs int, agentDelay time.Duration) *stage {
	t.Parallel()
	embedded := expect.Must(server.StartPrivate(filepath.Join(t.TempDir(), "nats"), pool))
	t.Cleanup(embedded.Close)
	s := &stage{
		t: t, conn: expect.Must(queue.Connect(embedded.LocalAccess(message.RoleOrchestrator), queue.Options{InMemory: true})),
		agent: expect.Must(mockagents.Start("honest", mockagents.Options{Delay: agentDelay})), requests: make(chan queue.SyncRequest, 64), stopped: make(chan struct{}),
	}
	t.Cleanup(s.conn.Close)
	t.Cleanup(s.agent.Close)
	expect.OK(t, s.conn.ListenToRunners(t.Context(), s.requests))
	expect.OK(t, s.conn.EnsurePool(t.Context(), pool))
	origin, _, _ := strings.Cut(s.agent.CardURL(), "/.well-known")
	s.spec = expect.Must(json.Marshal(message.Spec{
		Target: a2a.Interface{URL: origin + "/a2a", Binding: a2a.JSONRPC, Version: a2a.V1}, SandboxDeclared: true, TimeoutMS: time.Hour.Milliseconds(),
		Turns: []message.Turn{{Parts: []a2a.Part{{Text: new("Where is order 7?")}}, LatencyLimitMS: 1000}},
	}))
	for ordinal := range jobs {
		s.offer(ordinal)
	}
	for s.queued() < jobs {
		time.Sleep(time.Millisecond)
	}

	runner := expect.Must(New(Config{Pool: pool, Slots: slots}))
	conn := expect.Must(queue.Connect(embedded.RunnerAccess(pool), queue.Options{}))
	var ctx context.Context
	ctx, s.drain = context.WithCancel(t.Context())
	go func() {
		defer close(s.stopped)
		defer conn.Close()
		if err := runner.Run(ctx, conn, nil, nil); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		runner.Abort()
		<-s.stopped
	})
	return s
}

func (s *stage) offer(ordinal int) {
	job := message.Job{RunRef: message.RunRef{Attestation: "x", Ordinal: ordinal}, Spec: s.spec}
	expect.OK(s.t, s.conn.PublishJob(pool, strconv.Itoa(ordinal), job))
}

func (s *stage) queued() int { return len(expect.Must(s.conn.QueuedJobs(s.t.Context(), pool))) }

func (s *stage) results() int { return len(expect.Must(s.conn.WaitingResults(s.t.Context(), pool))) }

// answerUntil answers each sync with what reply returns.
func (s *stage) answerUntil(done func() bool, reply func(message.Sync) message.SyncReply) {
	s.t.Helper()
	for began := time.Now(); !done(); {
		select {
		case request := <-s.requests:
			s.finished = append(s.finished, request.Finished...)
			request.Answer(reply(request.Sync))
		case <-time.After(5 * time.Millisecond):
		}
		if time.Since(began) > waitTimeout {
			s.t.Fatal("gave up waiting")
		}
	}
}

// settled says that every job is acked, and so many tries reported.
func (s *stage) settled(tries int) func() bool {
	return func() bool { return len(s.finished) >= tries && s.queued() == 0 }
}

func (s *stage) expect(calls, results, lost int) {
	s.t.Helper()
	got := []int{s.agent.Calls(), s.results(), len(slices.DeleteFunc(slices.Clone(s.finished), func(f message.Finished) bool { return !f.Lost }))}
	if want := []int{calls, results, lost}; !slices.Equal(got, want) {
		s.t.Errorf("calls, results and lost tries: got %v, want %v", got, want)
	}
}

func grantAll(news message.Sync) message.SyncReply {
	return message.SyncReply{Grants: slices.Repeat([]message.Grant{{Number: 1}}, len(news.Asks))}
}

func TestTheAgentIsCalledOncePerGrant(t *testing.T) {
	s := newStage(t, 12, 20*time.Millisecond)
	s.answerUntil(s.settled(8), func(news message.Sync) message.SyncReply {
		reply := grantAll(news)
		for i, ask := range news.Asks {
			if ask.Ordinal%3 == 0 {
				reply.Grants[i] = message.Grant{}
			}
		}
		return reply
	})
	s.expect(8, 8, 0)
}

func TestAnAskWhoseReplyFailedIsRepeatedUnderTheSameToken(t *testing.T) {
	s := newStage(t, 1, 0)
	var tokens []string
	s.answerUntil(s.settled(1), func(news message.Sync) message.SyncReply {
		for _, ask := range news.Asks {
			if tokens = append(tokens, ask.Token); len(tokens) < 3 {
				return message.SyncReply{}
			}
		}
		return grantAll(news)
	})
	s.expect(1, 1, 0)
	if len(slices.Compact(tokens)) != 1 {
		t.Errorf("tokens: %q", tokens)
	}
}

func TestAGrantOfAHaltedAttestationIsNotUsed(t *testing.T) {
	s := newStage(t, 3, 0)
	s.answerUntil(s.settled(3), func(news message.Sync) message.SyncReply {
		reply := grantAll(news)
		reply.Halted = []string{"x"}
		return reply
	})
	s.expect(0, 0, 3)
}

func TestAbandonedTriesStopAndRevokedOnesNeverStart(t *testing.T) {
	s := newStage(t, 3, time.Hour)
	var granted []string
	s.answerUntil(s.settled(3), func(news message.Sync) message.SyncReply {
		reply := grantAll(news)
		for _, ask := range news.Asks {
			granted = append(granted, ask.Token)
		}
		if len(news.Asks) > 0 && len(granted) == 3 {
			reply.Grants[len(news.Asks)-1].DelayMS = (2 * message.Heartbeat).Milliseconds()
		}
		if len(granted) == 3 && len(news.Asks) == 0 {
			reply.Revoked = granted[2:]
		}
		if len(news.Held) > 0 && s.agent.Calls() == 2 {
			reply.Abandoned = granted[:2]
		}
		return reply
	})
	s.expect(2, 0, 3)
}

func TestADrainingRunnerFinishesItsGrantedTries(t *testing.T) {
	s := newStage(t, 4, 50*time.Millisecond)
	granted := 0
	s.answerUntil(func() bool {
		select {
		case <-s.stopped:
			return true
		default:
			return false
		}
	}, func(news message.Sync) message.SyncReply {
		if granted += len(news.Asks); granted >= 4 {
			s.drain()
		}
		return grantAll(news)
	})
	s.expect(4, 4, 0)
}

// withNext also grants each try that is asked for in a finished one's place, for as long as there are runs.
func (s *stage) withNext(runs *int) func(message.Sync) message.SyncReply {
	return func(news message.Sync) message.SyncReply {
		reply := grantAll(news)
		for _, finished := range news.Finished {
			if finished.Next != "" && *runs > 0 {
				reply.Next = append(reply.Next, s.series(finished.Next, 100+*runs, 1))
				*runs--
			}
		}
		return reply
	}
}

func (s *stage) series(token string, firstOrdinal, tries int) message.Series {
	series := message.Series{Token: token, Number: 1}
	for i := range tries {
		run := message.RunRef{Attestation: "x", Ordinal: firstOrdinal + i}
		series.Jobs = append(series.Jobs, message.Job{RunRef: run, Spec: s.spec})
	}
	return series
}

// slotGoesOn offers further jobs until the runner has used up the runs, since a slot is kept only for a moment.
func (s *stage) slotGoesOn(runs int) (jobs int) {
	for jobs = 1; jobs < 100; jobs++ {
		before := len(s.finished)
		s.answerUntil(s.settled(before+1), s.withNext(&runs))
		if runs == 0 {
			return jobs
		}
		s.offer(jobs)
	}
	s.t.Fatal("no slot was kept")
	return jobs
}

func TestASlotGoesOnToTheRunsThatItIsGranted(t *testing.T) {
	s := newStage(t, 1, 0)
	tries := s.slotGoesOn(5) + 5
	s.answerUntil(s.settled(tries), grantAll)
	s.expect(tries, tries, 0)
	expect.Equal(t, "calls at once", s.agent.MaxInFlight(), 1)
}

func TestAFullRunnerLeavesTheSlotToAWaitingJob(t *testing.T) {
	s := newStage(t, slots+1, 0)
	var asks int
	s.answerUntil(s.settled(slots+1), func(news message.Sync) message.SyncReply {
		if asks == 0 && len(news.Asks) < slots {
			return message.SyncReply{Grants: make([]message.Grant, len(news.Asks)+1)} // has the runner ask again
		}
		asks += len(news.Asks)
		return grantAll(news)
	})
	if !slices.ContainsFunc(s.finished, func(f message.Finished) bool { return f.Next == "" }) {
		t.Error("every slot was kept")
	}
}

// runSeries grants one series of so many tries, and returns its report.
func (s *stage) runSeries(tries int) (report message.Finished) {
	var token string
	offered := 1
	s.answerUntil(func() bool { return report.Token != "" && s.queued() == 0 }, func(news message.Sync) message.SyncReply {
		reply := grantAll(news)
		for _, finished := range news.Finished {
			switch {
			case finished.Token == token:
				report = finished
			case finished.Next != "":
				token, reply.Next = finished.Next, []message.Series{s.series(finished.Next, 100, tries)}
			default:
				// On a busy machine the slot can be too old to be kept.
				s.offer(offered)
				offered++
			}
		}
		return reply
	})
	return report
}

func TestASeriesIsMadeInTurnAndWhatIsLeftHandedBack(t *testing.T) {
	const tries = 12
	// The agent is too slow for the whole series.
	s := newStage(t, 1, longestSeries/4)
	report := s.runSeries(tries)
	if report.Unstarted < tries-4 || report.Unstarted == tries || report.Next != "" {
		t.Errorf("the report is %+v", report)
	}
	made := len(s.finished) - 1 + tries - report.Unstarted
	s.expect(made, made, 0)
	expect.Equal(t, "calls at once", s.agent.MaxInFlight(), 1)
}
