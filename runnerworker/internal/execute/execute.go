// Package execute makes one try: it picks the credential, calls the agent and redacts what it saw.
// Nothing that it returns holds a secret.
package execute

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/a2a"
	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/egress"
	"suncly/internal/egress/origin"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
	"suncly/runnerworker/internal/client"
	"suncly/runnerworker/internal/credential"
	"suncly/runnerworker/internal/meter"
	"suncly/runnerworker/internal/redact"
)

// Help is the text of `suncly help credentials`.
const Help = credential.Help

// Environment returns the allow-listed environment for a runner child. It opens no file that credentialsFile names.
func Environment(credentialsFile string) []string { return credential.Environment(credentialsFile) }

// Config is how a runner is set up. It holds no secret.
type Config struct {
	// AllowHosts may receive the credential in the environment.
	AllowHosts      []string `json:"allow_hosts,omitempty"`
	CredentialsFile string   `json:"credentials_file,omitzero"`
	CAFile          string   `json:"ca_file,omitzero"`
	UseProxy        bool     `json:"use_proxy,omitzero"`
}

// Outcome is what became of a try.
type Outcome struct {
	Try evidence.Try `json:"try"`
	// TryText, if set, is Try as JSON.
	TryText jsontext.Value `json:"-"`
	// RetryAfterMS is the wait that the agent asked for.
	RetryAfterMS int64 `json:"retry_after_ms,omitzero"`
	// Withheld says that the transcript could not be redacted. Try is empty, and the run must not be tried again.
	Withheld bool `json:"withheld,omitzero"`
	// Lost says that the try's process died or could not connect. Try is empty, and the agent may have been called.
	Lost bool `json:"lost,omitzero"`
	// NotMade says of a lost try that nothing reached the agent, for want of a file descriptor.
	NotMade bool `json:"not_made,omitzero"`
}

// Executor makes tries in this process. It is safe for concurrent use.
type Executor struct {
	client *client.Client
	vault  *credential.Vault
	stalls stallDetector
}

// New loads the credentials and the certificate authorities.
func New(cfg Config) (*Executor, error) {
	roots, err := egress.LoadRoots(cfg.CAFile)
	if err != nil {
		return nil, err
	}
	caller := client.New(client.Options{RootCAs: roots, UseProxy: cfg.UseProxy})
	vault, err := credential.Open(cfg.AllowHosts, cfg.CredentialsFile, caller)
	if err != nil {
		caller.Close()
		return nil, err
	}
	return &Executor{client: caller, vault: vault}, nil
}

// Close drops the open connections.
func (e *Executor) Close() { e.client.Close() }

// Try calls the agent as spec says, and returns the redacted record.
func (e *Executor) Try(ctx context.Context, spec message.Spec) (result Outcome) {
	// The value of a panic may hold a secret, and the agent may have been called.
	defer func() {
		if recover() != nil {
			result = Outcome{Withheld: true}
		}
	}()
	spec.Target = spec.Target.FromJob()
	loan, err := e.prepare(ctx, spec)
	if err != nil && health.Descriptors() != nil {
		return Outcome{Lost: true, NotMade: true}
	} else if err != nil {
		return seal(e.vault.Redactor(loan), spec.Target, unanswered(err.Error()))
	}
	var shortage client.Shortage
	try, retryAfter := e.call(shortage.Watch(ctx), spec, loan)
	if shortage.Met() {
		return Outcome{Lost: true, NotMade: !shortage.SentAny()}
	}
	if loan.HasToken() && wasRejected(spec.Target, try) {
		loan.Rejected()
	}
	if result = seal(e.vault.Redactor(loan), spec.Target, try); !result.Withheld {
		result.RetryAfterMS = retryAfter.Milliseconds()
	}
	return result
}

func (e *Executor) prepare(ctx context.Context, spec message.Spec) (credential.Loan, error) {
	if !spec.SandboxDeclared {
		return credential.Loan{}, fault.Refused("sandbox_required",
			"the runner refused the job: its target is not declared a sandbox")
	}
	address, err := origin.Parse("endpoint", spec.Target.URL)
	if err != nil || spec.Anonymous {
		return credential.Loan{}, err
	}
	loan, err := e.vault.For(ctx, address)
	if err != nil {
		return loan, unavailable(err)
	}
	return loan, nil
}

func unavailable(cause error) error {
	return fault.Refused("credential_unavailable", "the runner could not get the credential: %v", cause).
		WithHint("check the runner's credentials file; `suncly help credentials` shows the format")
}

func (e *Executor) call(
	ctx context.Context, spec message.Spec, loan credential.Loan,
) (try evidence.Try, retryAfter time.Duration) {
	stalledBefore := e.stalls.enter()
	defer func() {
		try.StalledMS = float64((e.stalls.leave() - stalledBefore + meter.From(ctx).Stalled()).Milliseconds())
		meter.From(ctx).Work(ctx)
	}()
	try, retryAfter = e.client.Try(ctx, spec, loan.Auth, func(soFar evidence.Try) (evidence.Try, error) {
		redacted, err := e.vault.Redactor(loan).Try(soFar)
		return redacted.Try, err
	})
	try.Credential = loan.Use
	return try, retryAfter
}

func unanswered(reason string) evidence.Try {
	now := time.Now().UTC()
	return evidence.Try{StartedAt: now, FinishedAt: now, Unanswered: reason}
}

// wasRejected reports a 401, or what stands for one in gRPC or in an error object. A new token would not cure a 403.
func wasRejected(target a2a.Interface, try evidence.Try) bool {
	return slices.ContainsFunc(try.Turns, func(turn a2a.Turn) bool {
		outcome := a2a.Read(target, turn)
		return outcome.Ending == a2a.Unauthorized && outcome.Status != http.StatusForbidden
	})
}

// seal redacts a try, or withholds it.
func seal(redactor *redact.Redactor, target a2a.Interface, try evidence.Try) Outcome {
	redacted, err := redactor.Try(try)
	if err != nil {
		return Outcome{Withheld: true}
	}
	sameShape := func(before, after a2a.Turn) bool {
		return shapeOf(a2a.Read(target, before)) == shapeOf(a2a.Read(target, after))
	}
	if redacted.Rewritten && !slices.EqualFunc(try.Turns, redacted.Turns, sameShape) {
		redacted.Redaction.AlteredStructure, redacted.Text = true, nil
	}
	return Outcome{Try: redacted.Try, TryText: redacted.Text}
}

// shape is what redaction must not change about a turn.
type shape struct {
	ending a2a.Ending
	state  a2a.State
}

func shapeOf(outcome a2a.Outcome) shape {
	if outcome.Task == nil {
		return shape{ending: outcome.Ending}
	}
	return shape{outcome.Ending, outcome.Task.Status.State}
}
