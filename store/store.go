// Package store is the truth about every attestation, in SQLite or Postgres. It offers no way to edit or delete
// evidence, and triggers refuse it to anyone who tries in SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"suncly/internal/egress/bucket"
)

// Location says where the store is: in Postgres when DatabaseURL is set, else in SQLite under Home.
type Location struct {
	Home        string
	DatabaseURL string
	// Bucket takes new transcripts in place of the database, if it is set.
	Bucket *bucket.Bucket
}

// Exists is false for a SQLite store that has not been made yet.
func (at Location) Exists() bool {
	_, err := os.Stat(sqlitePath(at.Home))
	return at.DatabaseURL != "" || !errors.Is(err, fs.ErrNotExist)
}

// Store is safe for concurrent use, and for use by several processes.
type Store struct {
	backend backend
	dialect dialect
	where   string
	objects *objects
	layouts *lru.Cache[int64, *cachedLayout]
}

func newStore(backend backend, dialect dialect) *Store {
	layouts, _ := lru.New[int64, *cachedLayout](layoutsCached) // only a size below one is refused
	return &Store{backend: backend, dialect: dialect, layouts: layouts}
}

// backend is what differs between the databases in how statements run.
type backend interface {
	reader() querier
	// write runs work in one durable transaction.
	write(ctx context.Context, work func(querier) error) error
	// protections maps the names of the triggers that are in force to their definitions.
	protections(ctx context.Context) (map[string]string, error)
	close() error
}

// dialect is what differs between the databases in SQL.
type dialect struct {
	name string
	// nowMS is the database's clock, which all processes share.
	nowMS string
	// startedMS is when the server started, and zero where there is none.
	startedMS string
	// among tests a column against the list in $1, which list encodes.
	among string
	list  func(ids []int64) any
	// lockRows ends a SELECT whose rows must not change before the commit.
	lockRows string
	// lockSchema and lockName serialise migrations, and writers of the name in $1. SQLite has one writer anyway.
	lockSchema, lockName string
	hasSchema            string
	// makeSchema, if set, makes the place for the tables.
	makeSchema string
	// parameter spells a parameter of an INSERT statement.
	parameter func(number int) string
	// writeTimeout bounds every transaction but a migration.
	writeTimeout time.Duration
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// ErrNotOwner refuses work on an attestation that is closed, or that another orchestrator has taken over.
var ErrNotOwner = errors.New("the attestation is closed or belongs to another orchestrator")

// Open connects, creates the schema in an empty database, and refuses a schema that this binary does not match.
// A SQLite store is migrated without being asked, since no other version can be running against it for long.
func Open(ctx context.Context, at Location) (*Store, error) {
	s, err := Connect(ctx, at)
	if err != nil {
		return nil, err
	}
	version, err := s.schemaVersion(ctx, s.backend.reader())
	switch {
	case err != nil:
	case version == 0 || (version < len(s.migrations()) && at.DatabaseURL == ""):
		_, err = s.Migrate(ctx)
	default:
		err = s.matchVersion(version)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Connect opens the database and leaves its schema as it is, for Migrate and Check.
func Connect(ctx context.Context, at Location) (s *Store, err error) {
	if at.DatabaseURL != "" {
		s, err = connectPostgres(ctx, at.DatabaseURL)
	} else {
		s, err = connectSQLite(ctx, at.Home)
	}
	if err == nil && at.Bucket != nil {
		s.objects, s.where = newObjects(at.Bucket), s.where+", with transcripts in the bucket "+at.Bucket.Name()
	}
	return s, err
}

// Close releases the connections.
func (s *Store) Close() error {
	s.objects.close()
	return s.backend.close()
}

// Kind is "sqlite" or "postgres".
func (s *Store) Kind() string { return s.dialect.name }

// Where tells a person which store this is. It holds no login.
func (s *Store) Where() string { return s.where }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	_, _, err := queryOne(ctx, s.backend.reader(), scanValue[int], `SELECT 1`)
	return err
}

// ServerStart tells one life of a database server from another, even behind a pooler. It never changes for SQLite.
func (s *Store) ServerStart(ctx context.Context) (time.Time, error) {
	ms, _, err := queryOne(ctx, s.backend.reader(), scanValue[int64], `SELECT `+s.dialect.startedMS)
	return time.UnixMilli(ms), err
}

func (s *Store) write(ctx context.Context, what string, work func(querier) error) error {
	if s.dialect.writeTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.dialect.writeTimeout)
		defer cancel()
	}
	if err := s.backend.write(ctx, work); err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

func fromMS(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}

// exec runs one statement as a transaction.
func (s *Store) exec(ctx context.Context, what, statement string, args ...any) error {
	return s.write(ctx, what, func(tx querier) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

func toMS(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMilli()
}

func asInteger(flag bool) int {
	if flag {
		return 1
	}
	return 0
}
