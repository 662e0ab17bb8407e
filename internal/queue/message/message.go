// Package message defines what roles send each other. It imports no NATS code.
package message

import (
	"crypto/rand"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"suncly/internal/base/buildinfo"
	"suncly/internal/base/health"
	"suncly/internal/evidence"
)

// The rhythm of leases on tries. A dead runner's work resumes after TryLease, whatever the run's timeout.
const (
	Heartbeat = 2 * time.Second
	TryLease  = 12 * time.Second
	// SyncBatch is the most asks in one Sync, and the most finished series.
	SyncBatch = 1024
	// SeriesBytes is the most that the series in one reply take, so that it fits one message. Each of their jobs
	// counts as its spec, of at most SeriesSpecBytes, and JobOverhead.
	SeriesBytes     = 400 << 10
	SeriesSpecBytes = 4 << 10
	JobOverhead     = 192
	// MaxSeries is the most tries in one Series.
	MaxSeries = 512
	// MaxSlots is the most tries that one runner holds, so that their tokens fit one Sync.
	MaxSlots = 16384
)

// RunRef names a run.
type RunRef struct {
	Attestation string `json:"attestation"`
	Ordinal     int    `json:"ordinal"`
}

// Job offers a run to a pool. It allows nothing: the runner must still ask for a grant.
type Job struct {
	RunRef
	// Spec is an encoded message.Spec, the same for every attempt of a test case.
	Spec jsontext.Value `json:"spec"`
	// Format chooses the stream.
	Format JobFormat `json:"-"`
}

// Ticket names one try. The runner makes up the token, so that asking twice cannot cost two tries.
type Ticket struct {
	RunRef
	Token string `json:"token"`
}

// Valid reports whether the ticket is safe to put in a subject and in the store.
func (t Ticket) Valid() bool {
	return IsToken(t.Attestation) && IsToken(t.Token) && t.Ordinal >= 0
}

// TryResult is a try's redacted record.
type TryResult struct {
	Ticket
	Number       int   `json:"number"`
	RetryAfterMS int64 `json:"retry_after_ms,omitzero"`
	// Try is nil in a message whose record travels in Chunks.
	Try    *evidence.Try `json:"try,omitzero"`
	Chunks *Chunks       `json:"chunks,omitzero"`
	// TryText, if set, is Try as compact JSON, which Encode then sends as it is.
	TryText jsontext.Value `json:"-"`
}

// Chunks describes a result that is too large for one message.
type Chunks struct {
	Count  int    `json:"count"`
	Digest string `json:"digest"`
	// Size is their total. The first release leaves it out, and fills each to PieceBytes.
	Size int64 `json:"size,omitzero"`
}

// PieceBytes leaves room for subject and headers in NATS's default limit of 1 MiB.
const PieceBytes = 1<<20 - 16<<10

// Bytes is the most that the result's chunks hold.
func (r TryResult) Bytes() int64 {
	if r.Chunks == nil {
		return 0
	}
	if r.Chunks.Size > 0 {
		return r.Chunks.Size
	}
	return int64(min(max(r.Chunks.Count, 0), 1<<20)) * PieceBytes
}

// Worker describes a live process of the fleet.
type Worker struct {
	ID       string             `json:"id"`
	Role     string             `json:"role"`
	Host     string             `json:"host"`
	Version  string             `json:"version"`
	Pool     string             `json:"pool,omitzero"`
	Slots    int                `json:"slots"`
	Busy     int                `json:"busy"`
	Model    *evidence.ModelPin `json:"model,omitzero"`
	Draining bool               `json:"draining,omitzero"`
	// JobFormat is the newest that a runner takes.
	JobFormat JobFormat `json:"job_format,omitzero"`
	// Failing lists the parts that keep it from working.
	Failing []health.Part `json:"failing,omitempty"`
	// SilentStreams left its last write unanswered.
	SilentStreams []string `json:"silent_streams,omitempty"`
	// Leads tells the leading orchestrator from a standby.
	Leads bool `json:"leads,omitzero"`
	// Leaving marks a worker's last message.
	Leaving bool `json:"leaving,omitzero"`
}

// NewWorker describes this process under a fresh id.
func NewWorker(role string) Worker {
	host, _ := os.Hostname() // only shown to people
	return Worker{ID: role + "-" + strings.ToLower(rand.Text()[:10]), Role: role, Host: host, Version: buildinfo.Version()}
}

// The roles of workers.
const (
	RoleOrchestrator = "orchestrator"
	RoleRunner       = "runner"
	RoleJudge        = "judge"
)

// Sync is all that a runner has to tell and ask the orchestrator. Sending it again changes nothing.
type Sync struct {
	Worker   Worker     `json:"worker"`
	Asks     []Ticket   `json:"asks,omitempty"`
	Finished []Finished `json:"finished,omitempty"`
	// Held renews the leases of these tokens.
	Held []string `json:"held,omitempty"`
}

// Finished says that a try, or a Series, no longer calls the agent. Each try that was started has a result, unless the
// last of them was lost or withheld.
type Finished struct {
	Token    string `json:"token"`
	Lost     bool   `json:"lost,omitzero"`
	Withheld bool   `json:"withheld,omitzero"`
	// Unstarted hands back so many tries from the end of a series.
	Unstarted int `json:"unstarted,omitzero"`
	// Next asks, under this token, for a series of up to Want further runs of the attestation in the same place.
	Next string `json:"next,omitzero"`
	Want int    `json:"want,omitzero"`
	// CallMicros is always SlowCall.
	CallMicros int64 `json:"call_us,omitzero"`
}

// SlowCall keeps an orchestrator of the first release from granting more than the agent's concurrency. It did that
// for tries that were reported as fast.
const SlowCall = int64(24 * time.Hour / time.Microsecond)

// SyncReply answers a Sync.
type SyncReply struct {
	// Grants answer the asks in order.
	Grants []Grant `json:"grants,omitempty"`
	// Next holds the grants for those of the finished tries that get a successor.
	Next []Series `json:"next,omitempty"`
	// Revoked tries must not start; Abandoned ones must also stop.
	Revoked   []string `json:"revoked,omitempty"`
	Abandoned []string `json:"abandoned,omitempty"`
	// Halted lists the attestations of which no try may start any more.
	Halted []string `json:"halted,omitempty"`
	// Domain is that of the orchestrator's JetStream.
	Domain string `json:"domain,omitzero"`
}

// Grant allows one try, unless Number is zero. A refused job is dropped; the orchestrator offers it again in time.
type Grant struct {
	Number int `json:"number,omitzero"`
	// DelayMS keeps the agent's rate.
	DelayMS int64 `json:"delay_ms,omitzero"`
	// Concurrency is always MaxSlots. Without it, a runner of the first release makes one call at a time.
	Concurrency int `json:"concurrency,omitzero"`
}

// Series grants tries that one place makes in order, each only once JetStream holds the result of the one before.
// They share one lease.
type Series struct {
	// Token is the one that Finished.Next gave.
	Token string `json:"token"`
	Jobs  []Job  `json:"jobs"`
	// Number is that of each try. A series of several holds only first tries.
	Number int `json:"number"`
}

// SeriesToken is the token of the try that so many others follow. The last try has the series' own.
func SeriesToken(series string, followers int) string {
	if followers == 0 {
		return series
	}
	return series + "-" + strconv.Itoa(followers)
}

// SplitToken is the inverse of SeriesToken.
func SplitToken(token string) (series string, followers int) {
	series, suffix, _ := strings.Cut(token, "-")
	if followers, _ = strconv.Atoi(suffix); followers < 1 || followers >= MaxSeries {
		return token, 0
	}
	return series, followers
}

// JudgeReport says that a judge is alive, and what it has committed. It only saves time: a lost one is made up for
// from the store.
type JudgeReport struct {
	Worker Worker   `json:"worker"`
	Judged []Judged `json:"judged,omitempty"`
}

// Judged is a recorded run or, with no verdict, a try that got no answer.
type Judged struct {
	RunRef
	Number       int              `json:"number"`
	Verdict      evidence.Verdict `json:"verdict,omitzero"`
	RetryAfterMS int64            `json:"retry_after_ms,omitzero"`
}
