package store

import (
	"context"
	"database/sql"
	"time"

	"suncly/internal/evidence"
)

// AgentRecord is who owns an agent and how risky it is, from some time on.
type AgentRecord struct {
	evidence.Agent
	SetBy      string
	RecordedAt time.Time
}

// AgentRecords returns an agent's records, newest first. The first is in force.
func (s *Store) AgentRecords(ctx context.Context, name string) ([]AgentRecord, error) {
	return queryAll(ctx, s.backend.reader(), func(rows *sql.Rows) (AgentRecord, error) {
		var record AgentRecord
		var at int64
		err := rows.Scan(&record.Name, &record.Owner, &record.RiskLevel, &record.SetBy, &at)
		record.RecordedAt = fromMS(at)
		return record, err
	}, `SELECT name, owner, risk_level, set_by, recorded_at FROM agents WHERE name = $1 ORDER BY seq DESC`, name)
}

// RecordAgent adds a record, which replaces none.
func (s *Store) RecordAgent(ctx context.Context, record AgentRecord) error {
	return s.write(ctx, "record the agent", func(tx querier) error {
		return s.insertRows(ctx, tx, `agents (name, owner, risk_level, set_by, recorded_at)`,
			[]any{record.Name, record.Owner, string(record.RiskLevel), record.SetBy, record.RecordedAt.UnixMilli()})
	})
}
