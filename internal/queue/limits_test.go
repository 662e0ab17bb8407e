package queue

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"suncly/e2e/rig"
	"suncly/internal/queue/login"
	"suncly/internal/queue/message"
	"suncly/internal/queue/server"
	"suncly/internal/queue/subject"
	"suncly/internal/testkit/expect"
)

// serverWith starts a server with these lines of configuration and no logins.
func serverWith(t *testing.T, config string) login.Access {
	t.Helper()
	started, err := server.StartShared(filepath.Join(t.TempDir(), "nats"), "127.0.0.1:0", writeFile(t, []byte(config)))
	expect.OK(t, err)
	t.Cleanup(started.Close)
	return login.Access{URL: started.URL()}
}

func sendLarge(t *testing.T, conn *Conn, pool string, count int) {
	t.Helper()
	expect.OK(t, conn.EnsurePool(t.Context(), pool))
	for ordinal := range count {
		expect.OK(t, send(t.Context(), conn, pool, resultOf("x", ordinal, 1, strings.Repeat("a", 900_000))))
	}
}

func TestBacklogsOfLargeResultsDoNotGetAJudgeDropped(t *testing.T) {
	t.Parallel()
	const pools, results = 12, 60
	// One pool's backlog is more than this server lets wait for a client, and so is one fetch from each of the pools.
	access := serverWith(t, "max_pending: 16MB")
	conn, judge := connect(t, access, Options{InMemory: true}), connect(t, access, Options{})
	counts := []int{results}
	for range pools - 1 {
		counts = append(counts, 3)
	}
	for i, count := range counts {
		sendLarge(t, conn, fmt.Sprint("p", i), count)
	}
	var all []<-chan *Delivery
	for i := range counts {
		all = append(all, pulling(t, func(ctx context.Context, handle func(*Delivery)) {
			judge.PullResults(ctx, fmt.Sprint("p", i), subject.Layer1, 512, nil, handle)
		}))
	}
	for i, count := range counts {
		for range count {
			next(t, all[i])
		}
	}
	expect.Equal(t, "times dropped", judge.nats.Stats().Reconnects, 0)
}

func TestAPullHoldsNoMoreThanItsBytesAndOneFetch(t *testing.T) {
	const results = 12
	f := startFleet(t)
	expect.OK(t, f.orchestrator.EnsurePool(t.Context(), pool))
	for ordinal := range results {
		expect.OK(t, send(t.Context(), f.runner, pool, resultOf("x", ordinal, 1, strings.Repeat("a", 900_000))))
	}
	limit := NewByteLimit(2_000_000)
	deliveries := pulling(t, func(ctx context.Context, handle func(*Delivery)) {
		f.judge.PullResults(ctx, pool, subject.Layer1, 512, limit, handle)
	})
	for range results {
		delivery := next(t, deliveries)
		settle(t, f.judge, f.judge)
		if held := 512 - delivery.puller.free(); held > 4 {
			t.Errorf("%d results are held", held)
		}
		delivery.Done()
	}
}

func TestAFastFlowAndWhatFollowsItArriveOnceAndInOrder(t *testing.T) {
	const slots, results = 4 * leastBurst, 20 * leastBurst
	f := startFleet(t)
	expect.OK(t, f.orchestrator.EnsurePool(t.Context(), pool))
	for ordinal := range results {
		expect.OK(t, send(t.Context(), f.runner, pool, resultOf("x", ordinal, 1, "a")))
	}
	deliveries := pulling(t, func(ctx context.Context, handle func(*Delivery)) {
		f.judge.PullResults(ctx, pool, subject.Layer1, slots, nil, handle)
	})
	for ordinal := range results + 3 {
		if ordinal >= results {
			time.Sleep(2 * burstPause)
			expect.OK(t, send(t.Context(), f.runner, pool, resultOf("x", ordinal, 1, "a")))
		}
		delivery := next(t, deliveries)
		expect.Equal(t, "run", expect.Must(delivery.Result(subject.Layer1)).Ordinal, ordinal)
		delivery.Done()
	}
}

// carries requires that jobs, and a result in chunks, get from one connection to the other.
func carries(t *testing.T, orchestrator, runner, judge *Conn) {
	t.Helper()
	expect.OK(t, orchestrator.CheckAccount(t.Context()))
	expect.OK(t, orchestrator.EnsurePool(t.Context(), pool))
	offer(t, orchestrator, pool, jobOf("x", 0), jobOf("x", 1), jobOf("x", 2))
	jobs := pullJobs(t, runner, pool, 256)
	for _, job := range []*Delivery{next(t, jobs), next(t, jobs), next(t, jobs)} {
		job.Done()
	}
	expect.Eventually(t, "the jobs are acked", func() bool {
		return len(expect.Must(orchestrator.QueuedJobs(t.Context(), pool))) == 0
	})
	text := strings.Repeat("a", 2*message.PieceBytes)
	expect.OK(t, send(t.Context(), runner, pool, resultOf("x", 0, 1, text)))
	pointer := expect.Must(next(t, pullResults(t, judge, pool, subject.Layer1)).Result(subject.Layer1))
	expect.Equal(t, "the result", expect.Must(judge.Join(t.Context(), pool, pointer)).Try.Unanswered == text, true)
}

// account is the configuration of a server whose every client is in one account with these settings.
func account(settings string) string {
	return "no_auth_user: u\naccounts { A { users: [{user: u, password: p}], " + settings + " } }"
}

func TestAServersLimitsAreKeptTo(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{
		"max_request_batch":  "jetstream { limits { max_request_batch: 2 } }",
		"max_ack_pending":    "jetstream { limits { max_ack_pending: 100 } }",
		"max_bytes_required": account("jetstream { max_bytes_required: true, max_file: 400MB }"),
		"a high max_payload": "max_payload: 8MB",
	} {
		t.Run(name, func(t *testing.T) {
			conn := connect(t, serverWith(t, config), Options{})
			carries(t, conn, conn, conn)
		})
	}
}

func TestLimitsThatAreTooLowAreRefusedByName(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]string{
		{"max_payload is 262144", "max_payload: 256KB"},
		{"max_payload is 65536", account("jetstream: enabled, limits { max_payload: 64KB }")},
		{"max_file of 399", account("jetstream { max_bytes_required: true, max_file: 399MB }")},
		{"disk_max_stream_bytes", account("jetstream { max_bytes_required: true, disk_max_stream_bytes: 100MB }")},
	} {
		conn, err := Connect(serverWith(t, c[1]), Options{})
		if err == nil {
			err = conn.CheckAccount(t.Context())
			conn.Close()
		}
		if expect.Refused(t, err, "nats_limits"); !strings.Contains(fmt.Sprint(err), c[0]) {
			t.Errorf("%s: %v", c[1], err)
		}
	}
}

// leafOf starts a hub in the domain "hub", and a leaf node with a domain of its own and least-privilege logins.
func leafOf(t *testing.T) (orchestrator *Conn, onLeaf func(identity, domain string) *Conn) {
	t.Parallel()
	address := fmt.Sprint("127.0.0.1:", expect.Must(rig.FreePort()))
	hub := serverWith(t, fmt.Sprintf("server_name: hub\njetstream { domain: hub }\nleafnodes { listen: %q }", address))
	users := server.NewUsers([]string{pool})
	leaf := serverWith(t, fmt.Sprintf("server_name: leaf\njetstream { domain: edge }\n"+
		"leafnodes { remotes: [{url: \"nats://%s\"}] }\n%s", address, server.Authorization(users)))
	return connect(t, hub, Options{}), func(identity, domain string) *Conn {
		access := leaf
		access.User, access.Domain = identity, domain
		i := slices.IndexFunc(users, func(u server.User) bool { return u.Name == identity })
		access.Password = users[i].Password
		return connect(t, access, Options{})
	}
}

func TestWorkersOnALeafNodeWorkInTheOrchestratorsDomain(t *testing.T) {
	orchestrator, onLeaf := leafOf(t)
	carries(t, orchestrator, onLeaf(login.RunnerPrefix+pool, "hub"), onLeaf(message.RoleJudge, "hub"))
}

func TestWorkersInAnotherDomainAreRefusedByName(t *testing.T) {
	orchestrator, onLeaf := leafOf(t)
	requests := make(chan SyncRequest)
	expect.OK(t, orchestrator.ListenToRunners(t.Context(), requests))
	runner, judge := onLeaf(login.RunnerPrefix+pool, ""), onLeaf(message.RoleJudge, "")
	right := onLeaf(message.RoleJudge, "hub")
	var workers errgroup.Group
	for _, conn := range []*Conn{judge, right} {
		workers.Go(func() error { return conn.WatchPools(t.Context(), func(string) {}) })
	}
	t.Cleanup(func() { expect.OK(t, workers.Wait()) })
	expect.Eventually(t, "all have heard the orchestrator", func() bool {
		expect.OK(t, orchestrator.EnsurePool(t.Context(), pool))
		workers.Go(func() error {
			_, _ = runner.Sync(t.Context(), message.Sync{Worker: message.Worker{ID: "r", Pool: pool}}) // asked again
			return nil
		})
		select {
		case request := <-requests:
			request.Answer(message.SyncReply{})
		case <-time.After(100 * time.Millisecond):
		}
		unaware := func(c *Conn) bool { return c.leadersDomain.Load() == nil }
		return !slices.ContainsFunc([]*Conn{runner, judge, right}, unaware)
	})

	_, finishRight := right.GuardDomain(t.Context())
	ofRunner, finishRunner := runner.GuardDomain(t.Context())
	ofJudge, finishJudge := judge.GuardDomain(t.Context())
	next(t, ofRunner.Done())
	next(t, ofJudge.Done())
	for _, err := range []error{finishRunner(), finishJudge()} {
		if expect.Refused(t, err, "nats_domain"); !strings.Contains(fmt.Sprint(err), `"hub", not in "edge"`) {
			t.Error(err)
		}
	}
	expect.OK(t, finishRight())
}
