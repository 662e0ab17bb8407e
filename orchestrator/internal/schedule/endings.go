package schedule

import (
	"fmt"
	"time"

	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

// Ending is an attestation that has nothing more to wait for.
type Ending struct {
	ID     string
	Status evidence.Status
	Reason string
}

// Endings removes and returns the attestations that are to be closed.
func (s *Schedule) Endings(now time.Time) []Ending {
	var endings []Ending
	for id, a := range s.attestations {
		if status, reason := a.ending(now); status != "" {
			endings = append(endings, Ending{id, status, reason})
			if a.inState[calling] > 0 {
				s.cutShort = append(s.cutShort, cutShort{id, a.pool(), now.Add(message.TryLease)})
			}
			s.Remove(id)
		}
	}
	return endings
}

func (a *attestation) unsettled() int { return a.planned - a.counts.Recorded() - a.withheld }

func (a *attestation) ending(now time.Time) (evidence.Status, string) {
	quiet := a.inState[calling]+a.inState[answered]+a.inState[exhausted] == 0
	switch {
	case a.unsettled() == 0 && a.withheld > 0:
		return evidence.Failed, fmt.Sprintf("the transcript of %s could not be redacted and was withheld",
			plain.Count(a.withheld, "run"))
	case a.unsettled() == 0:
		return evidence.Completed, ""
	case !a.cancelledAt.IsZero() && (quiet || now.Sub(a.cancelledAt) > cancelGrace):
		return evidence.Cancelled, "it was cancelled before every run was recorded"
	case !now.Before(a.plan.Deadline):
		return evidence.Failed, "the deadline passed before every run was recorded"
	case a.cost >= a.plan.Settings.Budget && quiet:
		return evidence.Failed, fmt.Sprintf("the budget of %s was spent while %s still needed one",
			plain.Count(a.plan.Settings.Budget, "try"), plain.Count(a.unsettled(), "run"))
	}
	return "", ""
}

// Progress is how far an open attestation has come.
type Progress struct {
	Pool   string
	Format message.JobFormat
	Counts evidence.Counts
	// Unsettled counts all runs with no verdict yet; the next three count some of them.
	Unsettled, Offered, Calling, Answered int
	Cancelled                             bool
	PausedUntil                           time.Time
}

// Progress describes a scheduled attestation.
func (s *Schedule) Progress(id string) (Progress, bool) {
	a := s.attestations[id]
	if a == nil {
		return Progress{}, false
	}
	return Progress{
		Pool: a.pool(), Counts: a.counts, Unsettled: a.unsettled(), Offered: a.inState[offered], Calling: a.inState[calling] - a.ahead,
		Answered: a.inState[answered], Cancelled: !a.cancelledAt.IsZero(), PausedUntil: a.agent.pausedUntil,
		Format: a.format,
	}, true
}

// Idle reports whether nothing is scheduled.
func (s *Schedule) Idle() bool { return len(s.attestations) == 0 }
