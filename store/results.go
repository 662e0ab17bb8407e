package store

import (
	"cmp"
	"context"
	"crypto/subtle"
	"database/sql"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"suncly/internal/base/canon"
	"suncly/internal/evidence"
)

// Result is what a try led to. Make one with RunResult or UnansweredResult.
type Result struct {
	try Try
	// run is nil for a try that got no answer.
	run        *evidence.Run
	transcript []byte
	rules      int
}

// RunResult records the run of the given try, with its transcript.
func RunResult(try Try, transcript *evidence.Transcript) (Result, error) {
	body, err := transcript.Encode()
	if err != nil {
		return Result{}, err
	}
	run := evidence.Summarize(try.Ordinal, transcript, body)
	return Result{try: try, run: &run, transcript: body, rules: transcript.Judgement.Rules}, nil
}

// UnansweredResult keeps a try that got no answer, and leaves its run open.
func UnansweredResult(try Try, record evidence.Try, retryAt time.Time) (Result, error) {
	var err error
	try.RetryAt = retryAt
	try.body, err = json.Marshal(record, canon.Lenient)
	return Result{try: try}, err
}

// Fate is what the store did with a result.
type Fate int

// The fates.
const (
	Accepted Fate = iota
	// Repeated means that the run or the try already had its result.
	Repeated
	// Late means that the attestation is no longer open.
	Late
	// Ungranted means that no such try was granted under this token.
	Ungranted
)

// Record commits a group of results, each run together with its transcript and at most once.
func (s *Store) Record(ctx context.Context, results []Result) ([]Fate, error) {
	fates := make([]Fate, len(results))
	inBucket, err := s.upload(ctx, results)
	if err != nil {
		return fates, err
	}
	err = s.write(ctx, "record results", func(tx querier) error {
		known, err := s.lookUp(ctx, tx, results)
		if err != nil {
			return err
		}
		var runs, transcripts, references []any
		for _, i := range byRun(results) {
			result := results[i]
			if fates[i] = known.admit(result); fates[i] != Accepted {
				continue
			}
			try, run := result.try, result.run
			if run != nil {
				runs = append(runs, try.id(), string(run.Verdict), run.LatencyMS, run.FirstEventMS, run.Tries, run.Cause,
					run.Findings, run.SHA256[:], result.rules)
				if inBucket[i] {
					references = append(references, try.id(), []byte{}, s.objects.Name(), len(result.transcript))
				} else {
					transcripts = append(transcripts, try.id(), result.transcript)
				}
			} else if _, err := tx.ExecContext(ctx,
				`UPDATE tries SET outcome = 'unanswered', retry_at = $2, body = $3 WHERE id = $1`,
				try.tryID(try.Number), max(try.RetryAt.UnixMilli(), 0), try.body); err != nil {
				return err
			}
		}
		if err := s.insertRows(ctx, tx,
			`runs (id, verdict, latency_ms, first_event_ms, tries, cause, findings, sha256, rules_version)`, runs); err != nil {
			return err
		}
		if err := s.insertRows(ctx, tx, `transcripts (id, body, bucket, object_bytes)`, references); err != nil {
			return err
		}
		return s.insertRows(ctx, tx, `transcripts (id, body)`, transcripts)
	})
	return fates, err
}

// byRun returns the results' indexes in the order of their rows, in which they split the fewest pages.
func byRun(results []Result) []int {
	order := make([]int, len(results))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(results[a].try.id(), results[b].try.id()) })
	return order
}

// resultState is what the store holds about a group of results.
type resultState struct {
	open, recorded map[int64]bool
	grants         map[int64]Try
}

func (s *Store) lookUp(ctx context.Context, tx querier, results []Result) (known resultState, err error) {
	var seqs, runIDs, tryIDs []int64
	for _, result := range results {
		try := result.try
		if len(seqs) == 0 || seqs[len(seqs)-1] != try.Attestation {
			seqs = append(seqs, try.Attestation)
		}
		runIDs, tryIDs = append(runIDs, try.id()), append(tryIDs, try.tryID(try.Number))
	}
	if known.open, err = s.lockOpen(ctx, tx, seqs); err != nil {
		return known, err
	}
	if known.recorded, err = s.selectSet(ctx, tx, `SELECT id FROM runs WHERE id `+s.dialect.among, runIDs); err != nil {
		return known, err
	}
	known.grants = make(map[int64]Try, len(results))
	return known, eachRow(ctx, tx, func(rows *sql.Rows) error {
		var id int64
		var token, outcome string
		err := rows.Scan(&id, &token, &outcome)
		known.grants[id] = Try{Token: token, Outcome: TryOutcome(outcome)}
		return err
	}, `SELECT id, token, outcome FROM tries WHERE id `+s.dialect.among, s.dialect.list(tryIDs))
}

func (l resultState) admit(result Result) Fate {
	try := result.try
	grant, granted := l.grants[try.tryID(try.Number)]
	inRange := try.Ordinal>>ordinalBits == 0 && try.Number>>numberBits == 0
	switch {
	case !granted && !l.open[try.Attestation]:
		// A closed attestation's grants are gone.
		return Late
	case !granted || !inRange || subtle.ConstantTimeCompare([]byte(grant.Token), []byte(try.Token)) != 1:
		return Ungranted
	case l.recorded[try.id()] || grant.Outcome == Withheld || (result.run == nil && grant.Outcome == Unanswered):
		return Repeated
	case !l.open[try.Attestation]:
		return Late
	}
	if result.run != nil {
		l.recorded[try.id()] = true
	}
	return Accepted
}
