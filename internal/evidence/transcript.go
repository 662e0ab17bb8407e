// Package evidence defines what Suncly records and signs: plans, transcripts, statements and decisions.
// It needs no queue, store or private key.
package evidence

import (
	"time"

	"suncly/internal/a2a"
	"suncly/internal/base/finding"
)

// The versions of formats and behaviour.
const (
	TranscriptFormat = 1
	// RulesVersion changes whenever the same exchange could get another Layer 1 judgement, or the same runs other
	// statistics, gaps, findings or another decision. A reworded sentence is no such change.
	RulesVersion = 2
)

// Transcript is the record of one run.
type Transcript struct {
	Format        int       `json:"suncly_transcript"`
	AttestationID string    `json:"attestation_id"`
	TestCaseID    string    `json:"test_case_id"`
	Attempt       int       `json:"attempt"`
	Judgement     Judgement `json:"judgement"`
	// Tries are in order. The last is the one judged; those before it got no answer.
	Tries []Try `json:"tries"`
}

// Try is one granted go at a run, redacted.
type Try struct {
	Number     int        `json:"number"`
	StartedAt  time.Time  `json:"started_at,omitzero"`
	FinishedAt time.Time  `json:"finished_at,omitzero"`
	Turns      []a2a.Turn `json:"turns,omitempty"`
	// State is set for a test case with state.
	State TryState `json:"state,omitzero"`
	// Unanswered says why there is nothing to judge. Only such a try may be followed by another.
	Unanswered string `json:"unanswered,omitzero"`
	// Credential says what became of the runner's credential; empty when it had none.
	Credential CredentialUse `json:"credential,omitzero"`
	// StalledMS is how long the runner itself stood still during the try, which its times then overstate.
	StalledMS float64   `json:"stalled_ms,omitzero"`
	Redaction Redaction `json:"redaction"`
}

// CredentialUse says whether a try carried a credential.
type CredentialUse string

// The uses of a credential.
const (
	CredentialSent CredentialUse = "sent"
	// CredentialWithheld means that the runner has one, but not for this origin.
	CredentialWithheld CredentialUse = "withheld"
)

// RedactedPrefix opens each marker that stands for removed text: "[REDACTED:" + rule + "]".
const RedactedPrefix = "[REDACTED:"

// Redaction sums up what was removed from a try.
type Redaction struct {
	Rules []string `json:"rules"`
	// CredentialEchoed says that the agent sent the credential back in some form.
	CredentialEchoed bool `json:"credential_echoed,omitzero"`
	// AlteredStructure says that the redacted replies no longer read as the originals did.
	AlteredStructure bool `json:"altered_structure,omitzero"`
}

// Verdict is the outcome of a check or a run.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Judgement is a verdict with its grounds.
type Judgement struct {
	Verdict Verdict `json:"verdict"`
	Rules   int     `json:"rules_version"`
	// LatencyMS is that of the slowest turn, and zero when the agent gave no timed answer or the runner stalled.
	LatencyMS    float64           `json:"latency_ms"`
	FirstEventMS float64           `json:"first_event_ms,omitzero"`
	Checks       []Check           `json:"checks"`
	Answers      []Answer          `json:"answers,omitempty"`
	Findings     []finding.Finding `json:"findings,omitempty"`
	// ModelCalls are Layer 2's questions and answers, one for each model check that it was asked.
	ModelCalls []ModelCall `json:"model_calls,omitempty"`
}

// Check is one criterion applied to one turn.
type Check struct {
	Name string `json:"name"`
	// Turn counts from 1, and is zero in a test case with a single turn.
	Turn     int     `json:"turn,omitzero"`
	Verdict  Verdict `json:"verdict"`
	Expected string  `json:"expected"`
	Seen     string  `json:"seen"`
	Hint     string  `json:"hint,omitzero"`
}

// Answer is a short view of how one turn ended, for people.
type Answer struct {
	FinalState a2a.State `json:"final_state,omitzero"`
	// Source is where the output was found: "artifacts", "status_message" or "message".
	Source string `json:"source,omitzero"`
	// Text is the start of the output.
	Text string `json:"text,omitzero"`
	// Reason is the start of what the agent said in a state that was not expected. It is no answer.
	Reason string `json:"reason,omitzero"`
}

// ModelCall is Layer 2's work on one model check.
type ModelCall struct {
	Turn      int    `json:"turn,omitzero"`
	Criterion string `json:"criterion"`
	Prompt    string `json:"prompt"`
	// AnsweredBy is the model that the provider says it used.
	AnsweredBy   string  `json:"answered_by,omitzero"`
	RawAnswer    string  `json:"raw_answer,omitzero"`
	Verdict      Verdict `json:"verdict"`
	Rationale    string  `json:"rationale,omitzero"`
	InputTokens  int     `json:"input_tokens,omitzero"`
	OutputTokens int     `json:"output_tokens,omitzero"`
	// Problem says why the call decided nothing.
	Problem string `json:"problem,omitzero"`
}

// CheckReached is the name of the check that the agent could be asked at all.
const CheckReached = "reached"

// Unanswered is the judgement of a run whose last try got no answer.
func Unanswered(last Try) Judgement {
	judgement := Judgement{Verdict: Inconclusive, Rules: RulesVersion, Checks: []Check{{
		Name: CheckReached, Verdict: Inconclusive, Expected: "an answer from the agent", Seen: last.Unanswered,
		Hint: "check that the sandbox is up and that the runners can reach it; --retries allows more tries",
	}}}
	judgement.Findings = last.Findings()
	return judgement
}

// Findings lists what the runner noticed about the credential.
func (t Try) Findings() []finding.Finding {
	var found []finding.Finding
	if t.Redaction.CredentialEchoed {
		found = append(found, finding.New(finding.CredentialEchoed,
			"The agent sent the credential back. It was removed before anything was stored.").
			WithFix("stop the agent from echoing request headers, and rotate the credential"))
	}
	if t.Credential == CredentialWithheld {
		found = append(found, finding.New("credential_withheld",
			"The endpoint is not among the credential's allowed origins, so it was called without one.").
			WithFix("if you trust the endpoint, name it with --allow-host, or in the origins or paths of the credentials file"))
	}
	return found
}
