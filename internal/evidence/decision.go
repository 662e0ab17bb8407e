package evidence

import "time"

// Outcome is what was decided.
type Outcome string

// The outcomes.
const (
	Approve Outcome = "approve"
	Flag    Outcome = "flag"
	Block   Outcome = "block"
)

// Who decides, and the policy version when there is no policy.
const (
	ByPolicy     = "policy"
	ByHuman      = "human"
	Unconfigured = "unconfigured"
)

// Decision is the policy's outcome for a completed attestation, or a person's after it.
type Decision struct {
	Outcome   Outcome `json:"outcome"`
	DecidedBy string  `json:"decided_by"`
	// Name is who a person says they are. Suncly does not check it.
	Name          string    `json:"name,omitzero"`
	PolicyVersion string    `json:"policy_version"`
	Reasons       []string  `json:"reasons"`
	DecidedAt     time.Time `json:"decided_at"`
}
