// Package schedule decides which run may be tried when: windows, rates, budgets, leases and retries. It does no I/O
// and reads no clock, and is not safe for concurrent use. All that it holds can be rebuilt from the store.
package schedule

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

// Schedule holds the open attestations of one queue.
type Schedule struct {
	attestations map[string]*attestation
	agents       map[string]*agent
	tokens       map[poolToken]*run
	// cutShort holds attestations that ended a moment ago, of which a runner may still hold grants.
	cutShort []cutShort
	// dropped waits for the next commit.
	dropped []Try
	// session tells this schedule's dedup ids from those of every earlier one.
	session string
}

// poolToken keeps one pool from touching another's tries.
type poolToken struct{ pool, token string }

// New makes an empty schedule. session must differ from that of every earlier one.
func New(session string) *Schedule {
	return &Schedule{
		attestations: map[string]*attestation{}, agents: map[string]*agent{}, tokens: map[poolToken]*run{}, session: session,
	}
}

// RunKey identifies a run as the store does.
type RunKey struct {
	Attestation int64
	Ordinal     int
}

// Outcome is what is known of a try that did not lead to a recorded run.
type Outcome string

// The outcomes. A try has none until its result comes.
const (
	Unanswered Outcome = "unanswered"
	Withheld   Outcome = "withheld"
)

// Try is a grant, and what came of it.
type Try struct {
	RunKey
	Number        int
	Token, Worker string
	Outcome       Outcome
	RetryAt       time.Time
}

// Stored is what the store knows of an open attestation.
type Stored struct {
	Seq                int64
	Plan               evidence.Plan
	Planned, CostTotal int
	CancelRequested    bool
	Cases              evidence.Cases
	// Specs holds the encoded message.Spec of each case.
	Specs     []jsontext.Value
	Runs      []evidence.Run
	OpenTries map[int][]Try
	// Inherited says that an earlier schedule may have published its jobs.
	Inherited bool
}

type attestation struct {
	seq       int64
	plan      evidence.Plan
	cases     evidence.Cases
	specs     []jsontext.Value
	format    message.JobFormat
	agent     *agent
	inherited bool
	// smallSpecs says that any of its jobs fits in the reply to a Sync.
	smallSpecs bool

	planned, cost int
	// ahead counts the tries that series hold beyond one for each place.
	ahead       int
	counts      evidence.Counts
	withheld    int
	cancelledAt time.Time
	// syncsSinceCancel counts them by runner.
	syncsSinceCancel map[string]int

	// open holds the runs that were offered and are not settled. Runs from next on are new, unless begun says otherwise.
	open    map[int]*run
	inState [states]int
	next    int
	begun   []bool
	// backlog holds the waiting runs, soonest first.
	backlog []*run
}

// Add takes on an attestation. Tries of unknown fate keep their lease until leasesUntil.
func (s *Schedule) Add(stored Stored, now, leasesUntil time.Time) {
	a := &attestation{
		seq: stored.Seq, plan: stored.Plan, cases: stored.Cases, specs: stored.Specs, inherited: stored.Inherited,
		planned: stored.Planned, cost: stored.CostTotal, open: map[int]*run{}, begun: make([]bool, stored.Planned),
		format: message.FormatOf(stored.Cases),
	}
	a.smallSpecs = !slices.ContainsFunc(a.specs, func(spec jsontext.Value) bool {
		return len(spec) > message.SeriesSpecBytes
	})
	name := a.plan.Agent.Name
	if s.agents[name] == nil {
		s.agents[name] = &agent{}
	}
	a.agent = s.agents[name]
	a.agent.attestations = append(a.agent.attestations, a)
	s.attestations[a.plan.ID] = a

	for _, recorded := range stored.Runs {
		a.begun[recorded.Ordinal] = true
		a.counts.Add(recorded.Verdict, 1)
	}
	for ordinal, tries := range stored.OpenTries {
		if a.begun[ordinal] {
			continue // recorded between the two reads
		}
		r := a.begin(ordinal)
		for _, try := range tries {
			s.granted(r, try.Token, try.Worker, inheritedPosition(try.Token))
		}
		r.until = leasesUntil
		if slices.ContainsFunc(tries, func(try Try) bool { return try.Outcome == Withheld }) {
			s.withhold(r)
		} else {
			s.learn(r, tries[len(tries)-1], now)
		}
	}
	if _, interval := a.agent.limits(); a.cost > 0 && interval > 0 {
		// An earlier leader's last grant may be starting just now.
		a.agent.nextStart = latest(a.agent.nextStart, now.Add(interval))
	}
	if stored.CancelRequested {
		s.Cancel(a.plan.ID, now)
	}
}

// Has reports whether the attestation is scheduled.
func (s *Schedule) Has(id string) bool { return s.attestations[id] != nil }

// IDs lists the scheduled attestations.
func (s *Schedule) IDs() []string {
	ids := make([]string, 0, len(s.attestations))
	for id := range s.attestations {
		ids = append(ids, id)
	}
	return ids
}

// Remove drops an attestation. Its runners are told to abandon their tries when they next report them.
func (s *Schedule) Remove(id string) {
	a := s.attestations[id]
	if a == nil {
		return
	}
	for _, r := range a.open {
		s.settle(r)
	}
	delete(s.attestations, id)
	if a.agent.drop(a); len(a.agent.attestations) == 0 {
		delete(s.agents, a.plan.Agent.Name)
	}
}

func (a *attestation) pool() string { return a.plan.Settings.Pool }

// triesAllowed is one for failure probes, whose repetition could hide the crash that they look for.
func (a *attestation) triesAllowed(ordinal int) int {
	if a.isFailureProbe(ordinal) {
		return 1
	}
	return 1 + a.plan.Settings.Retries
}

func (a *attestation) isFailureProbe(ordinal int) bool {
	index, _ := a.cases.Locate(ordinal)
	return a.cases[index].TestCase.Kind == contract.KindFailure
}

func (s *Schedule) find(ref message.RunRef) *run {
	if a := s.attestations[ref.Attestation]; a != nil {
		return a.open[ref.Ordinal]
	}
	return nil
}
