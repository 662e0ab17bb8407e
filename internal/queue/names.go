// Package queue holds all NATS code: the streams, the messages on them, requests between roles, the embedded server
// and the permissions that keep roles and pools apart. The queue is never the truth; it can be rebuilt from the store.
package queue

import (
	"regexp"
	"strconv"
	"strings"

	"suncly/internal/canon"
	"suncly/internal/evidence"
	"suncly/internal/fault"
	"suncly/internal/plain"
)

// Each pool has streams of its own, so that no pool can read another's jobs or suppress its results.
const (
	jobsStreamPrefix    = "SUNCLY_JOBS_"
	resultsStreamPrefix = "SUNCLY_RESULTS_"
	asideStream         = "SUNCLY_ASIDE"
	runnersConsumer     = "runners"

	jobsRoot    = "suncly.jobs."    // POOL.ATTESTATION.ORDINAL
	resultsRoot = "suncly.results." // POOL.STAGE.ATTESTATION.ORDINAL.TRY, or POOL.chunk.ATTESTATION.TOKEN.INDEX
	asideRoot   = "suncly.aside."   // POOL
	syncRoot    = "suncly.sync."    // POOL
	cardsRoot   = "suncly.cards."   // POOL
	draftRoot   = "suncly.draft."   // JUDGE
	apiRoot     = "suncly.api."     // all.METHOD, or pool.POOL.METHOD
	judgesTopic = "suncly.judges"
	poolsTopic  = "suncly.pools"

	chunkStage  = "chunk"
	inboxPrefix = "_INBOX"
)

// Stage says which judges a result waits for.
type Stage string

// Layer1 holds results as runners publish them.
const Layer1 Stage = "new"

// ModelStage holds results that only a judge with this pin may take.
func ModelStage(pin evidence.ModelPin) Stage {
	return Stage("model-" + strings.TrimPrefix(canon.Digest([]byte(pin.ID+"\n"+pin.RubricHash)), "sha256:")[:16])
}

var poolName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,47}$`)

// isToken reports whether text can stand between two dots of a subject. It runs six times for each run.
func isToken(text string) bool {
	return len(text) >= 1 && len(text) <= 64 && !strings.ContainsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
}

// CheckPool refuses a name that could not stand in a subject, a stream name and a file name.
func CheckPool(pool string) error {
	if !poolName.MatchString(pool) {
		return fault.Usage("%q cannot name a pool", plain.Clip(pool, 80)).
			WithHint("use up to 48 lower-case letters, digits, hyphens and underscores")
	}
	return nil
}

func jobSubject(pool string, run RunRef) string {
	return jobsRoot + pool + "." + run.Attestation + "." + strconv.Itoa(run.Ordinal)
}

func resultSubject(pool string, stage Stage, run RunRef, try int) string {
	return resultsRoot + pool + "." + string(stage) + "." + run.Attestation + "." + strconv.Itoa(run.Ordinal) + "." + strconv.Itoa(try)
}

// chunkSubject takes an index, or * for all of a try's chunks.
func chunkSubject(pool string, ticket Ticket, index string) string {
	return resultsRoot + pool + "." + chunkStage + "." + ticket.Attestation + "." + ticket.Token + "." + index
}
