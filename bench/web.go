package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"suncly/e2e/rig"
)

const (
	checkRate      = 1000
	checkSeconds   = 10
	largeRunsShare = 100
)

var webAgents = flag.Int("agents", 10_000, "the agents in the store of the part web, each with 100 runs")

// site is `suncly serve` on a full store.
type site struct {
	address string
	client  *http.Client
	// The tokens of an admin, of a viewer of one pool, and of a gateway.
	admin, pooled, gateway string
}

// web keeps the agent up, since some pages fetch its card.
func (b *bench) web() error {
	return b.withAgent(0, func(a *agent) error {
		home, began := b.fresh(), time.Now()
		large, err := a.fill(home)
		if err != nil {
			return err
		}
		show(fmt.Sprintf("web, %d agents and %d runs", *webAgents, *webAgents*runsPerAgent),
			"filled in %.0f s; the attestation shown has %d runs", time.Since(began).Seconds(), largeRuns())
		s, server, err := b.serve(home)
		if server != nil {
			defer server.Kill()
		}
		if err != nil {
			return err
		}
		// A page that is missing or broken must not hide the other figures.
		failed := s.pages(large)
		return cmp.Or(s.checks(), failed)
	})
}

// largeRuns is a hundredth of the store.
func largeRuns() int { return max(runsPerAgent, *webAgents*runsPerAgent/largeRunsShare) }

// fill works in memory where it can, because a store syncs each of its commits, and then moves the store to its home.
func (a *agent) fill(home string) (realAttestation, error) {
	scratch, err := os.MkdirTemp("/dev/shm", "suncly-bench-")
	if err != nil {
		scratch = a.fresh()
	}
	defer os.RemoveAll(scratch)
	original, err := a.attestAs(scratch, "original", runsPerAgent)
	if err == nil {
		err = copyAttestation(context.Background(), scratch, original.id, *webAgents)
	}
	if err != nil {
		return original, err
	}
	large, err := a.attestAs(scratch, "large", largeRuns())
	if err != nil {
		return large, err
	}
	defer syscall.Sync()
	// The key must stay its owner's alone.
	defer syscall.Umask(syscall.Umask(0o077))
	return large, os.CopyFS(home, os.DirFS(scratch))
}

func (b *bench) serve(home string) (*site, *rig.Process, error) {
	jar, _ := cookiejar.New(nil) // it fails for no options
	s := &site{client: &http.Client{Jar: jar, Transport: &http.Transport{MaxIdleConnsPerHost: checkRate}}}
	server, err := rig.StartSite(b.binary, rig.Env("SUNCLY_HOME="+home), "serve")
	if err != nil {
		return nil, nil, err
	}
	s.address = server.URL
	if s.admin, err = server.Token("admin", "admin"); err == nil {
		s.pooled, err = server.Token("pooled", "viewer", "--pool", copyPool(3))
	}
	if err == nil {
		s.gateway, err = server.Token("gateway", "gateway")
	}
	return s, server.Process, err
}

// checks sends on a timetable, whatever the answers take, and asks for agents at random, so that few are cached.
func (s *site) checks() error {
	took, approved := make([]time.Duration, checkRate*checkSeconds), make([]bool, checkRate*checkSeconds)
	var callers errgroup.Group
	began := time.Now()
	for i := range took {
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / checkRate)))
		sent := time.Now()
		callers.Go(func() (err error) {
			approved[i], err = s.check(copyName(rand.IntN(*webAgents)))
			took[i] = time.Since(sent)
			return err
		})
	}
	if err := callers.Wait(); err != nil {
		return err
	}
	show("/check, 1,000 a second, agents at random", "p99 %.2f ms; median %.2f ms; %.0f a second; %d%% approved",
		percentile(took, 99), percentile(took, 50), float64(len(took))/time.Since(began).Seconds(),
		100*len(slices.DeleteFunc(approved, func(yes bool) bool { return !yes }))/len(took))
	return nil
}

func (s *site) check(agent string) (approved bool, err error) {
	request, err := http.NewRequest(http.MethodGet, s.address+"/check/"+agent+"/a2a", nil)
	if err != nil {
		return false, err
	}
	request.Header.Set("X-Suncly-Token", s.gateway)
	reply, err := s.client.Transport.RoundTrip(request)
	if err != nil {
		return false, err
	}
	defer reply.Body.Close()
	if reason := reply.Header.Get("X-Suncly-Reason"); reply.StatusCode != http.StatusOK && reason != "not_approved" {
		return false, fmt.Errorf("/check answered %s: %s", reply.Status, reason)
	}
	return reply.StatusCode == http.StatusOK, nil
}

// percentile is in milliseconds, by the nearest rank.
func percentile(took []time.Duration, share int) float64 {
	slices.Sort(took)
	return took[max(0, (len(took)*share+99)/100-1)].Seconds() * 1000
}
