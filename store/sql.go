package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
)

// errEnough stops eachRow early without being an error.
var errEnough = errors.New("enough rows")

func eachRow(ctx context.Context, db querier, visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

func queryAll[T any](
	ctx context.Context, db querier, scan func(*sql.Rows) (T, error), query string, args ...any,
) ([]T, error) {
	var all []T
	err := eachRow(ctx, db, func(rows *sql.Rows) error {
		item, err := scan(rows)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

func queryOne[T any](
	ctx context.Context, db querier, scan func(*sql.Rows) (T, error), query string, args ...any,
) (item T, found bool, err error) {
	all, err := queryAll(ctx, db, scan, query, args...)
	if err != nil || len(all) == 0 {
		return item, false, err
	}
	return all[0], true, nil
}

func scanValue[T any](rows *sql.Rows) (T, error) {
	var value T
	err := rows.Scan(&value)
	return value, err
}

func scanJSON[T any](rows *sql.Rows) (T, error) {
	var value T
	body, err := scanValue[sql.RawBytes](rows)
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	return value, err
}

// changed runs a statement and returns how many rows it touched.
func changed(ctx context.Context, db querier, query string, args ...any) (int, error) {
	result, err := db.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

// insertRows adds the rows whose values follow each other in values. target is "table (column, …)".
// Only a few statement sizes occur, so that each is prepared once.
func (s *Store) insertRows(ctx context.Context, tx querier, target string, values []any) error {
	width := strings.Count(target, ",") + 1
	for _, size := range [...]int{64, 16, 4, 1} {
		if len(values) < size*width {
			continue
		}
		statement := s.dialect.insertStatement(target, width, size)
		for ; len(values) >= size*width; values = values[size*width:] {
			if _, err := tx.ExecContext(ctx, statement, values[:size*width]...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d dialect) insertStatement(target string, width, rows int) string {
	var text strings.Builder
	text.WriteString("INSERT INTO " + target + " VALUES (")
	for i := range width * rows {
		switch {
		case i == 0:
		case i%width == 0:
			text.WriteString("),(")
		default:
			text.WriteString(",")
		}
		text.WriteString(d.parameter(i + 1))
	}
	return text.String() + ")"
}

// serialise makes transactions that name the same thing wait for each other.
func (s *Store) serialise(ctx context.Context, tx querier, name string) error {
	if s.dialect.lockName == "" {
		return nil
	}
	_, err := tx.ExecContext(ctx, s.dialect.lockName, name)
	return err
}
