package schedule

import (
	"fmt"
	"time"

	"suncly/internal/queue/message"
)

const (
	// jobTimeout is how long a job may go unasked before the sweep looks for it in the stream.
	jobTimeout = 3 * time.Second
	// offerLead publishes a rate-limited job this much before its time, to cover its way to a runner.
	offerLead = 100 * time.Millisecond
	// maxUnsettled bounds, beyond the concurrency, an attestation's runs that wait for a judge or a retry.
	maxUnsettled = 2 * maxAhead
)

// Pool is what is known of a pool's live runners.
type Pool struct {
	Slots int
	// Format is the newest that some runner takes.
	Format message.JobFormat
}

// Offer is a job to publish.
type Offer struct {
	message.Job
	Pool string
	// DedupID is the run key, with a generation if the run may have been offered before.
	DedupID string
}

// Offers fills each agent's window, giving its attestations turns.
func (s *Schedule) Offers(now time.Time, pools map[string]Pool) []Offer {
	var offers []Offer
	for _, g := range s.agents {
		if now.Before(g.pausedUntil) {
			continue
		}
		_, interval := g.limits()
		for passed := 0; passed < len(g.attestations) && !g.nextOffer.After(now.Add(offerLead)); {
			g.turn %= len(g.attestations)
			a := g.attestations[g.turn]
			var r *run
			if g.busy(a, pools) < g.window(pools[a.pool()]) {
				r = a.take(now)
			}
			// A full circle with no offer leaves the turn where it was.
			g.turn++
			if r == nil {
				passed++
				continue
			}
			passed = 0
			g.nextOffer = latest(g.nextOffer, now).Add(interval)
			offers = append(offers, s.offer(r, now))
		}
	}
	return offers
}

// busy counts the places in the window that are taken, as a sees it. Jobs that no runner can take hold up
// only those that wait for the same runners.
func (g *agent) busy(a *attestation, pools map[string]Pool) int {
	busy := g.calling
	for _, other := range g.attestations {
		pool := pools[other.pool()]
		if (other.pool() == a.pool() && other.format <= a.format) || (pool.Slots > 0 && other.format <= pool.Format) {
			busy += other.inState[offered]
		}
	}
	return busy
}

// take picks the next run that the budget has room for: a due retry first, else a new one.
func (a *attestation) take(now time.Time) *run {
	if a.halted(now) || a.cost+a.inState[offered] >= a.plan.Settings.Budget {
		return nil
	}
	if len(a.backlog) > 0 && !a.backlog[0].until.After(now) {
		return a.backlog[0]
	}
	if !a.hasNew() {
		return nil
	}
	return a.begin(a.next)
}

// hasNew moves next to a run that was never begun, and reports whether one may begin now.
func (a *attestation) hasNew() bool {
	for a.next < a.planned && a.begun[a.next] {
		a.next++
	}
	return a.next < a.planned && len(a.open)-a.ahead < a.plan.Settings.Concurrency+maxUnsettled
}

func (s *Schedule) offer(r *run, now time.Time) Offer {
	a := r.of
	index, attempt := a.cases.Locate(r.ordinal)
	id := fmt.Sprintf("%s/%s/%d", a.plan.ID, a.cases[index].ID, attempt)
	if r.offers > 0 || a.inherited {
		id = fmt.Sprintf("%s#%s.%d", id, s.session, r.offers)
	}
	r.offers++
	r.enter(offered)
	r.until = now.Add(jobTimeout)
	return Offer{Job: r.job(), Pool: a.pool(), DedupID: id}
}
