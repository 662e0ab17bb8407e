package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"suncly/internal/base/canon"
	"suncly/internal/evidence"
)

// Ids pack their parts into one integer, so that an attestation's rows lie together and in order.
const (
	ordinalBits = 20
	numberBits  = 5
)

// RunKey identifies a run.
type RunKey struct {
	Attestation int64
	Ordinal     int
}

func (k RunKey) id() int64              { return k.Attestation<<ordinalBits | int64(k.Ordinal) }
func (k RunKey) tryID(number int) int64 { return k.id()<<numberBits | int64(number) }

func ordinalOf(runID int64) int { return int(runID & (1<<ordinalBits - 1)) }

// runRange returns the first run id of an attestation and the first of the next.
func runRange(seq int64) (from, to int64) { return seq << ordinalBits, (seq + 1) << ordinalBits }

// TryOutcome is what is known of a try that did not lead to a recorded run.
type TryOutcome string

// The outcomes. A try has none until its result comes, and keeps none if that is an answer.
const (
	Unanswered TryOutcome = "unanswered"
	Withheld   TryOutcome = "withheld"
)

// Try is a grant, and what came of it.
type Try struct {
	RunKey
	Number  int
	Token   string
	Worker  string
	Outcome TryOutcome
	// RetryAt is the time before which the agent asked not to be called again.
	RetryAt time.Time
	body    []byte
}

// Evidence returns the records of tries that got no answer, or whose result never came.
func Evidence(tries []Try) ([]evidence.Try, error) {
	records := make([]evidence.Try, len(tries))
	for i, try := range tries {
		if try.body == nil {
			records[i] = evidence.Try{
				Number: try.Number, Unanswered: "the runner was lost before it reported; the agent may have been called",
			}
		} else if err := json.Unmarshal(try.body, &records[i], canon.Lenient); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// Grant commits tries and charges each to its attestation's budget, and marks earlier tries as withheld. It commits
// all or nothing: the database itself refuses an overspent budget and a try that was granted before.
func (s *Store) Grant(ctx context.Context, lease Lease, granted, withheld []Try) error {
	return s.Regrant(ctx, lease, Unstarted{}, granted, withheld)
}

// Unstarted are granted tries that never began. Only the Returned ones are refunded.
type Unstarted struct{ Returned, Dropped []Try }

// Regrant is Grant after removing unstarted tries, in the same transaction.
func (s *Store) Regrant(ctx context.Context, lease Lease, unstarted Unstarted, granted, withheld []Try) error {
	cost := map[int64]int{}
	for _, try := range unstarted.Returned {
		cost[try.Attestation]--
	}
	values := make([]any, 0, 3*len(granted))
	for _, try := range granted {
		cost[try.Attestation]++
		values = append(values, try.tryID(try.Number), try.Token, try.Worker)
	}
	return s.write(ctx, "commit grants", func(tx querier) error {
		if err := s.fence(ctx, tx, lease); err != nil {
			return err
		}
		if err := s.charge(ctx, tx, lease.Queue, cost); err != nil {
			return err
		}
		if err := s.removeTries(ctx, tx, slices.Concat(unstarted.Returned, unstarted.Dropped)); err != nil {
			return err
		}
		for _, try := range withheld {
			if _, err := tx.ExecContext(ctx, `UPDATE tries SET outcome = 'withheld' WHERE id = $1`,
				try.tryID(try.Number)); err != nil {
				return err
			}
		}
		return s.insertRows(ctx, tx, `tries (id, token, worker)`, values)
	})
}

func (s *Store) removeTries(ctx context.Context, tx querier, tries []Try) error {
	if len(tries) == 0 {
		return nil
	}
	ids := make([]int64, len(tries))
	for i, try := range tries {
		ids[i] = try.tryID(try.Number)
	}
	_, err := tx.ExecContext(ctx, `DELETE FROM tries WHERE id `+s.dialect.among, s.dialect.list(ids))
	return err
}

// charge uses one statement for all attestations that are charged the same.
func (s *Store) charge(ctx context.Context, tx querier, queue string, cost map[int64]int) error {
	if len(cost) > 1 {
		if _, err := s.lockOpen(ctx, tx, slices.Collect(maps.Keys(cost))); err != nil {
			return err
		}
	}
	byCost := map[int][]int64{}
	for seq, tries := range cost {
		byCost[tries] = append(byCost[tries], seq)
	}
	for tries, seqs := range byCost {
		charged, err := changed(ctx, tx, `UPDATE attestations SET cost_total = cost_total + $2, status = 'running'
			WHERE seq `+s.dialect.among+` AND queue = $3 AND phase = 'open'`, s.dialect.list(seqs), tries, queue)
		if err != nil {
			return err
		} else if charged != len(seqs) {
			return ErrNotOwner
		}
	}
	return nil
}

const selectTries = `SELECT id, token, worker, outcome, retry_at, body FROM tries t WHERE id >= $1 AND id < $2 `

func scanTry(rows *sql.Rows) (Try, error) {
	var try Try
	var id, retryAt int64
	err := rows.Scan(&id, &try.Token, &try.Worker, &try.Outcome, &retryAt, &try.body)
	try.Attestation, try.Ordinal = id>>(numberBits+ordinalBits), ordinalOf(id>>numberBits)
	try.Number, try.RetryAt = int(id&(1<<numberBits-1)), fromMS(retryAt)
	return try, err
}

// Tries returns a run's tries in order.
func (s *Store) Tries(ctx context.Context, key RunKey) ([]Try, error) {
	return queryAll(ctx, s.backend.reader(), scanTry, selectTries+`ORDER BY id`, key.tryID(0), (key.id()+1)<<numberBits)
}

// OpenTries returns, by ordinal, the tries of the attestation's runs that are not recorded.
func (s *Store) OpenTries(ctx context.Context, seq int64) (map[int][]Try, error) {
	from, to := runRange(seq)
	tries, err := queryAll(ctx, s.backend.reader(), scanTry,
		selectTries+`AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.id = t.id >> 5) ORDER BY id`, from<<numberBits,
		to<<numberBits)
	byRun := map[int][]Try{}
	for _, try := range tries {
		byRun[try.Ordinal] = append(byRun[try.Ordinal], try)
	}
	return byRun, err
}
