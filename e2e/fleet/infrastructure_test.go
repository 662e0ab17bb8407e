package fleet

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"suncly/e2e/rig"
	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/evidence"
	"suncly/internal/testkit/pgtest"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if rig.Until(func() error { return map[bool]error{false: os.ErrDeadlineExceeded}[holds()] }) != nil {
		t.Fatalf("it never came true that %s", what)
	}
}

func reaches(t *testing.T, role *rig.Role, metric string, least float64) {
	t.Helper()
	eventually(t, fmt.Sprintf("%s has %s of %v", role, metric, least), func() bool {
		value, err := role.Metric(metric)
		return err == nil && value >= least
	})
}

// fails waits until both /readyz and the metrics name the part.
func fails(t *testing.T, role *rig.Role, part health.Part) {
	t.Helper()
	eventually(t, fmt.Sprintf("%s is not ready for its %s", role, part), func() bool {
		status, body, _ := role.Get("/readyz")
		return status == http.StatusServiceUnavailable && strings.Contains(body, string(part))
	})
	reaches(t, role, fmt.Sprintf("suncly_failing{part=%q}", part), 1)
}

func (f fleet) waitsFor(id, text string) {
	f.t.Helper()
	must(f.t, rig.Until(func() error {
		if waiting := f.status(id).Waiting; !strings.Contains(waiting, text) {
			return fmt.Errorf("status says %q, not %q", waiting, text)
		}
		return nil
	}))
}

// steady is an attestation that keeps the agent busy for as long as a test needs.
func (f fleet) steady(a *agent) (id string) {
	id = f.submit(a, steadyRuns, "--retries", "5")
	a.awaitCalls(10)
	return id
}

// steadyOnPostgres starts one of each role on the database, and a steady attestation.
func steadyOnPostgres(t *testing.T, databaseURL string) (f fleet, a *agent, roles rig.Roles, id string) {
	f, a = newFleet(t, rig.Options{DatabaseURL: databaseURL}), newAgent(t, "honest", steadyDelay)
	roles = f.roles(1)
	return f, a, roles, f.steady(a)
}

const (
	steadyRuns  = 60
	steadyDelay = 100 * time.Millisecond
)

// goesOn logs how long it takes until new runs are called and recorded, and requires that all of them pass.
func (f fleet) goesOn(id string, a *agent, since time.Time, roles rig.Roles) {
	f.t.Helper()
	// More than can have been granted or answered before.
	const more = 20
	recorded, _ := roles.Judge.Metric("suncly_runs_total")
	a.awaitCalls(a.calls() + more)
	reaches(f.t, roles.Judge, "suncly_runs_total", recorded+more)
	f.t.Logf("work went on after %.1f s", time.Since(since).Seconds())
	outcome := f.wait(fault.ExitOK, id)
	f.t.Logf("it ended after %.1f s, at a cost of %d", time.Since(since).Seconds(), outcome.Attestation.CostTotal)
	if f.audit(outcome, steadyRuns*cases, a.calls()); outcome.Total() != (evidence.Counts{Pass: steadyRuns * cases}) {
		f.t.Errorf("the counts are %+v", outcome.Total())
	}
	for _, role := range append(roles.Runners, roles.Judge, roles.Orchestrator) {
		must(f.t, role.AwaitReady())
	}
}

func TestRecoveryFromSilentConnectionsToPostgres(t *testing.T) {
	t.Parallel()
	proxied, proxy := pgtest.Proxied(t, pgtest.Database(t))
	f, a, roles, id := steadyOnPostgres(t, proxied)
	proxy.Silence()
	f.goesOn(id, a, time.Now(), roles)
	reaches(t, roles.Orchestrator, "suncly_store_reconnects_total", 1)
	reaches(t, roles.Judge, "suncly_store_reconnects_total", 1)
}

func TestRecoveryOfAttestFromSilentConnectionsToPostgres(t *testing.T) {
	t.Parallel()
	proxied, proxy := pgtest.Proxied(t, pgtest.Database(t))
	f, a := newFleet(t, rig.Options{DatabaseURL: proxied}), newAgent(t, "honest", steadyDelay)
	attest := f.onStore(append(f.attestation(a), "--runs", strconv.Itoa(steadyRuns), "--require", "pass")...)
	a.awaitCalls(10)
	proxy.Silence()
	f.audit(decode[rig.Outcome](t, ended(t, fault.ExitOK, attest)), steadyRuns*cases, a.calls())
}

func TestRecoveryFromAPostgresOutOfReach(t *testing.T) {
	t.Parallel()
	proxied, proxy := pgtest.Proxied(t, pgtest.Database(t))
	f, a, roles, id := steadyOnPostgres(t, proxied)
	proxy.Cut()
	fails(t, roles.Orchestrator, health.Store)
	fails(t, roles.Judge, health.Store)
	says(t, f.run(fault.ExitRefused, approver, "status", id).Stderr(), "cannot reach its store")
	proxy.Mend()
	f.goesOn(id, a, time.Now(), roles)
}

// onNode makes the next processes connect to one server first, and learn of the others from it.
func (f fleet) onNode(node int, all string) fleet {
	f.URL = strings.Split(all, ",")[node]
	return f
}

func TestRecoveryWhenTheLeadersServerIsCutOff(t *testing.T) {
	t.Parallel()
	for name, others := range map[string]int{"with every role on it": 0, "alone": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, rig.Options{Broker: rig.Cluster, Partitionable: true})
			a, all := newAgent(t, "honest", steadyDelay), f.URL
			roles := rig.Roles{Orchestrator: f.ready(f.onNode(0, all).Orchestrator())}
			roles.Judge = f.ready(f.onNode(others, all).Judge(nil))
			// The runner comes last, or the work could end while wait is still connecting.
			id := f.submit(a, steadyRuns, "--retries", "5")
			waiting := f.onNode(0, all).start(approver, "wait", id, "--reports-dir", t.TempDir())
			_, err := waiting.AwaitOutput(regexp.MustCompile(`\d`))
			must(t, err)
			roles.Runners = []*rig.Role{f.ready(f.Runner(rig.DefaultPool, nil))}
			a.awaitCalls(10)
			f.URL = strings.Split(all, ",")[2]
			f.CutOff(0)
			f.goesOn(id, a, time.Now(), roles)
			logs(t, roles.Orchestrator, "moving to another NATS server")
			ended(t, fault.ExitOK, waiting)
		})
	}
}

func TestRecoveryOfAClusterWithoutAQuorum(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Options{Broker: rig.Cluster, Partitionable: true})
	a := newAgent(t, "honest", steadyDelay)
	roles := f.onNode(0, f.URL).roles(1)
	id := f.steady(a)
	mendFirst, mendSecond := f.CutOff(0), f.CutOff(1)
	fails(t, roles.Orchestrator, health.JetStream)
	f.waitsFor(id, "the orchestrator cannot use JetStream")
	fails(t, roles.Runners[0], health.JetStream)
	mendFirst()
	mendSecond()
	f.goesOn(id, a, time.Now(), roles)
}

func (f fleet) damageKey() (restore func()) {
	path := filepath.Join(f.keysDir(), "signing-1.pem")
	whole, err := os.ReadFile(path)
	must(f.t, err)
	must(f.t, os.WriteFile(path, whole[:len(whole)/2], 0o600))
	return func() { must(f.t, os.WriteFile(path, whole, 0o600)) }
}

func TestRecoveryFromADamagedKey(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Options{})
	roles := f.roles(1)
	agents := make([]*agent, 3)
	for i := range agents {
		agents[i] = newAgent(t, "honest", 0).holdAfter(0)
	}
	patient, cancelled := f.submit(agents[0], 1), f.submit(agents[1], 1)
	late := f.submit(agents[2], 1, "--deadline", "10s")
	restore := f.damageKey()
	for _, a := range agents {
		a.release()
	}
	fails(t, roles.Orchestrator, health.SigningKey)
	reaches(t, roles.Orchestrator, "suncly_stuck_attestations", 3)
	f.waitsFor(patient, "cannot read the signing key")

	f.run(fault.ExitOK, approver, "cancel", cancelled)
	ends := map[string]fault.Exit{cancelled: fault.ExitCancelled, late: fault.ExitFailed}
	for id, exit := range ends {
		if refusal := f.wait(exit, id).Error; refusal == nil || refusal.Code != "not_signed" {
			t.Errorf("the wait for an attestation that cannot be signed ended with %+v", refusal)
		}
	}
	if status := f.status(patient).Attestation.Status; status != evidence.Running {
		t.Errorf("an attestation with time left is %s", status)
	}

	restore()
	since := time.Now()
	f.passes(patient, agents[0], 1)
	t.Logf("work went on after %.1f s", time.Since(since).Seconds())
	eventually(t, "none is stuck", func() bool {
		stuck, err := roles.Orchestrator.Metric("suncly_stuck_attestations")
		return err == nil && stuck == 0
	})
	for id, exit := range ends {
		outcome := f.wait(exit, id)
		calls := map[string]int{cancelled: agents[1].calls(), late: agents[2].calls()}
		if f.audit(outcome, cases, calls[id]); outcome.Decision != nil {
			t.Errorf("an attestation that was ended has the decision %+v", outcome.Decision)
		}
	}
	must(t, roles.Orchestrator.AwaitReady())
}

func TestRecoveryByAStandbyThatHasTheKey(t *testing.T) {
	t.Parallel()
	f := newFleet(t, rig.Options{Broker: rig.Server, DatabaseURL: pgtest.Database(t)})
	first, a := f.roles(1).Orchestrator, newAgent(t, "honest", 0).holdAfter(0)
	home, command := t.TempDir(), first.Command
	must(t, os.CopyFS(filepath.Join(home, "keys"), os.DirFS(f.keysDir())))
	command.Env = append(slices.Clone(command.Env), "SUNCLY_HOME="+home)
	process, err := f.Start(command)
	second := f.ready(&rig.Role{Process: process}, err)

	id := f.submit(a, 1)
	restore := f.damageKey()
	a.release()
	outcome := f.wait(fault.ExitOK, id)
	restore()
	f.audit(outcome, cases, a.calls())

	// A standby that lacks a rotated key must not sign with the one before.
	rotate, err := rig.Start(f.Binary, rig.Env("SUNCLY_HOME="+home), "keys", "rotate")
	must(t, err)
	ended(t, fault.ExitOK, rotate)
	f.wait(fault.ExitOK, f.submit(a, 1))
	fails(t, first, health.SigningKey)
	must(t, second.AwaitLeading())
}
