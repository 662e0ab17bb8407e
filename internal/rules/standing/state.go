package standing

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"suncly/internal/base/finding"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
)

const (
	// UnspecifiedOwner is an agent's until somebody names one.
	UnspecifiedOwner = "unspecified"
	// DefaultRisk holds until somebody sets a level.
	DefaultRisk = evidence.RiskHigh

	maxSetbacks = 20
	maxCards    = 100
)

// State is all that an agent's records add up to.
type State struct {
	Summary
	Detail
}

// Summary is the small part of a state, which is enough to give its standing.
type Summary struct {
	Agent           evidence.Agent `json:"agent"`
	ContractVersion int            `json:"contract_version,omitzero"`
	CardHash        string         `json:"card_hash,omitzero"`
	Retirement      *evidence.Act  `json:"retirement,omitzero"`
	Block           *evidence.Act  `json:"block,omitzero"`
	PolicyBlock     *PolicyBlock   `json:"policy_block,omitzero"`
	// Approval is the last one, even if it was withdrawn.
	Approval *Approval `json:"approval,omitzero"`
	// Newest is the attestation that a reviewer should look at: the newest completed one of the then current
	// contract, outages aside while there is another.
	Newest *Ref `json:"newest,omitzero"`
	// NewestIsStale says that the card has changed since.
	NewestIsStale bool `json:"newest_is_stale,omitzero"`
	// NewestReasons are those of its decision.
	NewestReasons []string `json:"newest_reasons,omitempty"`
}

// Detail is the part of a state that only the next record needs.
type Detail struct {
	// Cards are the hash of the current card and those of earlier ones that differ from it only as allowed.
	Cards []string `json:"cards,omitempty"`
	Best  []Test   `json:"best,omitempty"`
	// Accepted are the codes of the obstacles in the approved attestation.
	Accepted []string `json:"accepted,omitempty"`
	// Evidence is the newest completed attestation that was no outage.
	Evidence *Attestation `json:"evidence,omitzero"`
	// BlockedFor are the tests that failed in the attestation that the policy blocked.
	BlockedFor   []Test    `json:"blocked_for,omitempty"`
	Setbacks     []setback `json:"setbacks,omitempty"`
	SetbackCount int       `json:"setback_count,omitzero"`
	// FailedOn lists the interfaces on which runs of a setback failed.
	FailedOn []string `json:"failed_on,omitempty"`
}

type setback struct {
	evidence.Setback
	Seq int64 `json:"seq"`
}

// PolicyBlock is a block that no later attestation has lifted and no person has overruled.
type PolicyBlock struct {
	Ref
	Reasons []string `json:"reasons"`
}

// Approval is an approved attestation.
type Approval struct {
	Ref
	// Person is nil where the policy approved.
	Person *evidence.Act `json:"person,omitzero"`
	Risk   evidence.Risk `json:"risk"`
	Terms  Terms         `json:"terms,omitzero"`
	// ConfirmedAt is when the agent last did at least as well.
	ConfirmedAt time.Time   `json:"confirmed_at"`
	Withdrawal  *Withdrawal `json:"withdrawal,omitzero"`
}

// Withdrawal ends an approval, at once or after the policy's review_grace.
type Withdrawal struct {
	Reason string    `json:"reason"`
	EndsAt time.Time `json:"ends_at"`
}

// New returns the state of an agent with no records.
func New(name string) *State {
	return &State{Summary: Summary{Agent: evidence.Agent{Name: name, Owner: UnspecifiedOwner, RiskLevel: DefaultRisk}}}
}

// Apply adds the agent's next record.
func (s *State) Apply(record Record) {
	switch {
	case record.Profile != nil:
		if risk := record.Profile.RiskLevel; risk.Above(s.Agent.RiskLevel) {
			s.withdraw(record.At, fmt.Sprintf("The risk level was raised from %s to %s.", s.Agent.RiskLevel, risk))
		}
		s.Agent = *record.Profile
	case record.Contract != nil:
		s.ContractVersion = record.Contract.Version
	case record.Card != nil:
		s.changeCard(record.At, *record.Card)
	case record.Retirement != nil:
		s.Retirement = record.Retirement
		s.revoke(record.At, "The agent was retired.")
	case record.Block != nil:
		s.Block = record.Block
		s.revoke(record.At, "A person blocked the agent.")
		s.addSetback(record.Attestation, evidence.Block)
	case record.Approval != nil:
		s.approveByPerson(record.At, record.Attestation, record.Approval)
	case record.Attestation != nil:
		s.end(record.At, record.Attestation)
	}
	s.NewestIsStale = s.Newest != nil && !s.hasCard(s.Newest.CardHash)
}

const cardChanged = "The card changed."

func (s *State) changeCard(at time.Time, change CardChange) {
	if !change.Allowed && s.CardHash != "" {
		s.Cards = nil
		s.withdraw(at, cardChanged)
	}
	s.CardHash, s.Cards = change.Hash, append(s.Cards[max(len(s.Cards)-maxCards, 0):], change.Hash)
}

// withdraw ends the approval once its grace has passed. A second reason never extends that.
func (s *State) withdraw(at time.Time, reason string) {
	if s.Approval != nil && s.Approval.Withdrawal == nil {
		s.Approval.Withdrawal = &Withdrawal{Reason: reason, EndsAt: at.Add(lengthOf(s.Approval.Terms.ReviewGrace))}
	}
}

// revoke ends the approval with no grace.
func (s *State) revoke(at time.Time, reason string) {
	if s.Approval != nil && (s.Approval.Withdrawal == nil || s.Approval.Withdrawal.EndsAt.After(at)) {
		// The zero time, so that no difference between clocks can leave a moment of grace.
		s.Approval.Withdrawal = &Withdrawal{Reason: reason}
	}
}

func (s *State) end(at time.Time, a *Attestation) {
	if a.Contract.Version < s.ContractVersion {
		return
	}
	if a.Outcome != evidence.Approve && (a.Outcome == evidence.Block || len(failing(a.Tests))+len(a.Obstacles) > 0) {
		// One that was cancelled counts too, or cancelling each bad run would be a way to run until green.
		s.addSetback(a, a.Outcome)
	}
	if a.Status != evidence.Completed {
		return
	}
	newest, outage := s.Evidence == nil || a.Seq > s.Evidence.Seq, s.isOutage(a)
	if newest && (!outage || s.Evidence == nil) {
		s.Newest, s.NewestReasons = new(a.Ref), a.Reasons
	}
	if newest && !outage {
		s.Evidence, s.PolicyBlock, s.BlockedFor = a, nil, nil
	}
	switch {
	case a.Outcome == evidence.Block:
		s.PolicyBlock, s.BlockedFor = &PolicyBlock{Ref: a.Ref, Reasons: a.Reasons}, failing(a.Tests)
		s.revoke(at, "The policy blocked attestation "+plain.ShortID(a.ID)+".")
	case a.Outcome == evidence.Approve && newest && !outage && s.policyMayApprove(a):
		s.approve(a, nil, raiseBest(s.Best, a.Tests))
	case s.Approval != nil:
		s.holdAgainstApproval(at, a)
	}
}

// isOutage reports whether an attestation shows nothing of the agent, or nothing of what it was blocked for.
func (s *State) isOutage(a *Attestation) bool {
	if a.Outcome == evidence.Block {
		return false
	}
	now := indexOf(a.Tests)
	return !slices.ContainsFunc(a.Tests, decided) || slices.ContainsFunc(s.BlockedFor, func(blocked Test) bool {
		test, ran := now.find(blocked)
		return ran && !decided(test)
	})
}

// policyMayApprove repeats what the policy weighs, for records from before it did and for what changed as it signed.
func (s *State) policyMayApprove(a *Attestation) bool {
	return s.Block == nil && s.Retirement == nil && !s.Agent.RiskLevel.Above(a.Risk) && s.hasCard(a.CardHash)
}

func (s *State) hasCard(hash string) bool { return s.CardHash == "" || slices.Contains(s.Cards, hash) }

func (s *State) holdAgainstApproval(at time.Time, a *Attestation) {
	approval := s.Approval
	// A policy may shorten an approval that it did not give, and never lengthen one.
	if limit, had := lengthOf(a.Terms.ValidFor), lengthOf(approval.Terms.ValidFor); a.Risk == s.Agent.RiskLevel &&
		limit > 0 && (had == 0 || limit < had) {
		approval.Terms.ValidFor = a.Terms.ValidFor
	}
	if worse := s.worse(a); worse != "" {
		s.withdraw(at, worse)
	} else if !slices.ContainsFunc(a.Tests, func(test Test) bool { return !decided(test) }) &&
		a.FinishedAt.After(approval.ConfirmedAt) {
		approval.ConfirmedAt = a.FinishedAt
	}
}

// worse says how an attestation falls short of the approval, and is empty if it does not.
func (s *State) worse(a *Attestation) string {
	if test := regression(s.Best, a.Tests, s.Approval.Terms.allowedDrop()); test != "" {
		return fmt.Sprintf("In attestation %s, %s.", plain.ShortID(a.ID), test)
	}
	for _, code := range a.Obstacles {
		if !slices.Contains(s.Accepted, code) {
			why := cmp.Or(finding.ApprovalObstacle(code), code)
			return fmt.Sprintf("Attestation %s has a new finding: %s", plain.ShortID(a.ID), why)
		}
	}
	return ""
}

func (s *State) approve(a *Attestation, person *evidence.Act, best []Test) {
	s.Approval = &Approval{Ref: a.Ref, Person: person, Risk: a.Risk, Terms: a.Terms, ConfirmedAt: a.FinishedAt}
	s.Best, s.Accepted = best, a.Obstacles
	s.Setbacks = slices.DeleteFunc(s.Setbacks, func(earlier setback) bool { return earlier.Seq <= a.Seq })
	if s.SetbackCount = len(s.Setbacks); s.SetbackCount == 0 {
		s.FailedOn = nil
	}
}

// approveByPerson lifts a person's block, but cannot vouch for what has happened since the attestation.
func (s *State) approveByPerson(at time.Time, a *Attestation, person *evidence.Act) {
	s.Block, s.Retirement = nil, nil
	s.approve(a, person, a.Tests)
	if s.PolicyBlock != nil && s.PolicyBlock.Seq <= a.Seq {
		s.PolicyBlock, s.BlockedFor = nil, nil
	}
	if s.Evidence == nil || a.Seq >= s.Evidence.Seq {
		s.Evidence, s.Newest, s.NewestReasons = a, new(a.Ref), a.Reasons
	} else if worse := s.worse(s.Evidence); worse != "" {
		s.revoke(at, worse)
	}
	if s.PolicyBlock != nil {
		s.revoke(at, "The policy blocked attestation "+plain.ShortID(s.PolicyBlock.ID)+".")
	} else if !s.hasCard(a.CardHash) {
		s.revoke(at, cardChanged)
	}
}

func (s *State) addSetback(a *Attestation, outcome evidence.Outcome) {
	entry := setback{Seq: a.Seq, Setback: evidence.Setback{
		AttestationID: a.ID, FinishedAt: a.FinishedAt, Status: a.Status, Outcome: outcome,
	}}
	for _, test := range failing(a.Tests) {
		entry.FailedRuns += test.Fail
		if !slices.Contains(s.FailedOn, test.Interface) {
			s.FailedOn = append(s.FailedOn, test.Interface)
		}
	}
	if i := slices.IndexFunc(s.Setbacks, func(earlier setback) bool { return earlier.Seq == a.Seq }); i >= 0 {
		s.Setbacks[i] = entry
		return
	}
	s.Setbacks = append(s.Setbacks[max(len(s.Setbacks)+1-maxSetbacks, 0):], entry)
	s.SetbackCount++
}
