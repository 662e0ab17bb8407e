package evidence

import (
	"fmt"
	"strconv"
	"time"

	"suncly/internal/a2a"
	"suncly/internal/base/finding"
	"suncly/internal/contract"
)

// Plan is all that is fixed when an attestation starts.
type Plan struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	Deadline  time.Time `json:"deadline"`
	// SubmittedBy is the name of a login, or one that was declared.
	SubmittedBy     string      `json:"submitted_by,omitzero"`
	SubmitterIssuer string      `json:"submitter_issuer,omitzero"`
	Agent           Agent       `json:"agent"`
	Card            CardRef     `json:"card"`
	Contract        ContractRef `json:"contract"`
	// Targets are the interfaces called. There are several only under --all-interfaces.
	Targets []a2a.Interface `json:"targets"`
	// SandboxDeclared is the caller's word. Suncly cannot check it.
	SandboxDeclared bool     `json:"sandbox_declared"`
	Settings        Settings `json:"settings"`
	// CardFindings are the card's defects, and any override of what it declares.
	CardFindings []finding.Finding `json:"card_findings,omitempty"`
}

// Risk says how far a person must be involved in approving an agent.
type Risk string

// The risk levels.
const (
	RiskLow    Risk = "low"
	RiskMedium Risk = "medium"
	RiskHigh   Risk = "high"
)

// Risks lists the levels from low to high.
var Risks = []Risk{RiskLow, RiskMedium, RiskHigh}

// Agent identifies what is evaluated.
type Agent struct {
	Name      string `json:"name"`
	Owner     string `json:"owner"`
	RiskLevel Risk   `json:"risk_level"`
}

// CardRef pins a card.
type CardRef struct {
	URL     string `json:"url"`
	Hash    string `json:"hash"`
	RawHash string `json:"raw_hash"`
	// Signature is "verified", "not verified" or "unsigned".
	Signature string `json:"signature"`
}

// ContractRef pins an approved contract.
type ContractRef struct {
	Version     int       `json:"version"`
	ContentHash string    `json:"content_hash"`
	ApprovedBy  string    `json:"approved_by"`
	ApprovedAt  time.Time `json:"approved_at"`
	// ApproverIssuer vouched for ApprovedBy, which is a declared name without one.
	ApproverIssuer string `json:"approver_issuer,omitzero"`
	// CarriedFrom is the version whose approval it runs under, because the card changed only as that allowed.
	CarriedFrom int `json:"carried_from,omitzero"`
}

// Settings are how the contract is run.
type Settings struct {
	Runs        int     `json:"runs"`
	Retries     int     `json:"retries"`
	Budget      int     `json:"budget"`
	Concurrency int     `json:"concurrency"`
	Rate        float64 `json:"rate,omitzero"`
	TimeoutMS   int64   `json:"timeout_ms"`
	Pool        string  `json:"pool"`
	// Isolation and CredentialHosts are the runner's settings under attest, which resume takes over. A fleet's
	// runners have their own.
	Isolation       string   `json:"isolation,omitzero"`
	CredentialHosts []string `json:"credential_hosts,omitempty"`
	// Extensions are the URIs that the user opted in to.
	Extensions []string `json:"extensions,omitempty"`
	// BindingChosen and VersionOverride record what flags asked for in place of the card's first choice.
	BindingChosen   a2a.Binding `json:"binding_chosen,omitzero"`
	VersionOverride a2a.Version `json:"version_override,omitzero"`
	Model           *ModelPin   `json:"model,omitzero"`
	// ModelBudget is the most calls to the model.
	ModelBudget int `json:"model_budget,omitzero"`
	// RulesVersion pins the judging rules. It is zero in a plan from the first release, which pinned none.
	RulesVersion int `json:"rules_version,omitzero"`
}

// PinsOtherRules reports whether the attestation must be judged and decided by another release than this one.
func (s Settings) PinsOtherRules() bool { return s.RulesVersion != 0 && s.RulesVersion != RulesVersion }

// ModelPin fixes Layer 2's judge.
type ModelPin struct {
	ID         string `json:"id"`
	RubricHash string `json:"rubric_hash"`
}

// Case is what one run sends and asks: a test case, or one row of its dataset, on one target.
type Case struct {
	ID       string
	TestCase contract.TestCase
	Target   a2a.Interface
	// BuiltOn is the test of a skill whose request opens the last message of an injection probe, if there is one.
	BuiltOn *contract.TestCase
	// Row counts from 1 in a dataset. Of is then the test case that holds the dataset, on the same target.
	Row int
	Of  *Case
}

// Cases lists those of a plan. A run's ordinal numbers it within the attestation, attempt by attempt, so that an
// attestation cut short has tried every case about equally.
type Cases []Case

// CasesOf lays the contract out over the plan's targets.
func CasesOf(plan Plan, approved contract.Contract) Cases {
	cases := make(Cases, 0, approved.Size()*len(plan.Targets))
	for _, testCase := range approved.TestCases {
		id := testCase.ID()
		for i, target := range plan.Targets {
			row := Case{ID: id, TestCase: testCase, Target: target}
			if i > 0 {
				row.ID = fmt.Sprintf("%s-i%d", id, i+1)
			}
			cases = row.appendRows(cases)
		}
	}
	cases.linkProbes()
	return cases
}

// Locate returns the index of a run's case, and its attempt counted from 1.
func (c Cases) Locate(ordinal int) (index, attempt int) { return ordinal % len(c), ordinal/len(c) + 1 }

// Ordinal is the inverse of Locate.
func (c Cases) Ordinal(index, attempt int) int { return (attempt-1)*len(c) + index }

// TranscriptName is the file name of a run's transcript.
func (c Cases) TranscriptName(ordinal int) string {
	index, attempt := c.Locate(ordinal)
	return c[index].ID + "-" + strconv.Itoa(attempt) + ".json"
}

// Transcript makes the record of a run.
func (c Cases) Transcript(attestationID string, ordinal int, tries []Try, judgement Judgement) *Transcript {
	index, attempt := c.Locate(ordinal)
	return &Transcript{
		Format: TranscriptFormat, AttestationID: attestationID, TestCaseID: c[index].ID, Attempt: attempt,
		Judgement: judgement, Tries: tries,
	}
}
