package fleet

import (
	"strings"
	"testing"
	"time"

	"suncly/internal/base/fault"
	"suncly/internal/evidence"
	"suncly/internal/testkit/expect"
	"suncly/internal/testkit/pgtest"
	"suncly/internal/testkit/proxytest"
)

// replicated is a primary behind a proxy, and its synchronous standby.
type replicated struct {
	primary, standby *pgtest.Server
	proxy            *proxytest.Proxy
	url              string
}

func newReplicated(t *testing.T) (r replicated) {
	r.primary = pgtest.Start(t)
	r.url, r.proxy = pgtest.Proxied(t, expect.Must(r.primary.NewDatabase()))
	r.standby = r.primary.Standby(t)
	return r
}

// losePrimary leaves its address silent, as that of a machine that is gone.
func (r replicated) losePrimary() {
	r.proxy.Cut()
	r.primary.Close()
}

func TestRecoveryWhenTheAddressMovesToAPromotedStandby(t *testing.T) {
	t.Parallel()
	r := newReplicated(t)
	f, a, roles, id := steadyOnPostgres(t, r.url)
	r.losePrimary()
	lost := time.Now()
	r.standby.Promote(t)
	r.proxy.MoveTo(r.standby.Address())
	f.goesOn(id, a, lost, roles)
}

func TestRecoveryWhenTheURLNamesAPromotedStandby(t *testing.T) {
	t.Parallel()
	r := newReplicated(t)
	both := strings.Replace(r.url, r.proxy.Address(), r.proxy.Address()+","+r.standby.Address(), 1) +
		"&target_session_attrs=read-write"
	f, a, roles, id := steadyOnPostgres(t, both)
	r.losePrimary()
	lost := time.Now()
	r.standby.Promote(t)
	f.goesOn(id, a, lost, roles)
}

func TestRecoveryOnAStandbyThatLacksTheLastCommits(t *testing.T) {
	t.Parallel()
	r := newReplicated(t)
	f, a, roles, id := steadyOnPostgres(t, r.url)
	r.primary.LeaveBehind(t, r.standby)
	recorded, _ := roles.Judge.Metric("suncly_runs_total")
	reaches(t, roles.Judge, "suncly_runs_total", recorded+20)
	r.losePrimary()
	must(t, r.standby.Restart())
	r.standby.Promote(t)
	r.proxy.MoveTo(r.standby.Address())

	outcome := f.wait(fault.ExitOK, id)
	t.Logf("the agent counted %d calls, and the cost is %d", a.calls(), outcome.Attestation.CostTotal)
	expect.Equal(t, "forgotten runs were made again", a.calls() > steadyRuns*cases, true)
	// The store has forgotten some tries, so only those that it knows of can be held against the budget.
	f.audit(outcome, steadyRuns*cases, outcome.Attestation.CostTotal)
	expect.Equal(t, "the counts", outcome.Total(), evidence.Counts{Pass: steadyRuns * cases})
}
