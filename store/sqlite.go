package store

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the database/sql driver

	"suncly/internal/base/fault"
)

const longestTurn = 30 * time.Second

var sqliteDialect = dialect{
	name:      "sqlite",
	nowMS:     `CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
	startedMS: `0`,
	among:     `IN (SELECT value FROM json_each($1))`,
	list: func(ids []int64) any {
		text := []byte{'['}
		for i, id := range ids {
			if i > 0 {
				text = append(text, ',')
			}
			text = strconv.AppendInt(text, id, 10)
		}
		return string(append(text, ']'))
	},
	hasSchema: `SELECT count(*) FROM sqlite_schema WHERE name = 'schema_migrations'`,
	// SQLite looks each numbered parameter up among all the others.
	parameter: func(int) string { return "?" },
}

// sqliteBackend writes through one connection that keeps its prepared statements, and reads through a pool.
type sqliteBackend struct {
	pool *sql.DB

	mu         sync.Mutex
	writer     *sql.Conn
	statements map[string]*sql.Stmt
	lockFile   string
}

func sqlitePath(home string) string { return filepath.Join(home, "store", "suncly.db") }

func connectSQLite(ctx context.Context, home string) (*Store, error) {
	path, err := filepath.Abs(sqlitePath(home))
	var backend *sqliteBackend
	if err == nil {
		backend, err = openSQLite(ctx, path)
	}
	if fault.Is(err, "store_busy") {
		return nil, err
	} else if err != nil {
		return nil, fault.Refused("store_unavailable", "cannot open the store %s: %v", path, err).
			WithHint("check that the folder is writable and on a local disk, or set SUNCLY_HOME to another one")
	}
	s := newStore(backend, sqliteDialect)
	s.where = "SQLite in " + path
	return s, nil
}

func openSQLite(ctx context.Context, path string) (*sqliteBackend, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": {
			"busy_timeout(30000)", "synchronous(FULL)", "foreign_keys(ON)",
		}}.Encode()}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(9)
	pool.SetMaxIdleConns(8)
	b := &sqliteBackend{pool: pool, statements: map[string]*sql.Stmt{}, lockFile: path + ".lock"}
	if err := b.connectWriter(ctx); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

// connectWriter holds the turn, because two processes that switch a new file to WAL at once get SQLITE_BUSY.
func (b *sqliteBackend) connectWriter(ctx context.Context) error {
	turn, err := b.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	if b.writer, err = b.pool.Conn(ctx); err != nil {
		return err
	}
	_, err = b.writer.ExecContext(ctx, `PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA temp_store = MEMORY`)
	return err
}

// takeTurn queues the writers of several processes. SQLite's own lock is polled, which lets a busy process starve
// another.
func (b *sqliteBackend) takeTurn(ctx context.Context) (*flock.Flock, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	turn := flock.New(b.lockFile)
	if free, err := turn.TryLock(); free || err != nil {
		return turn, err
	}
	waiting, giveUp := context.WithTimeoutCause(ctx, longestTurn,
		fault.Refused("store_busy", "another process has held the store for %s", longestTurn).
			WithHint("continue or end any suncly that is suspended, as by Ctrl-Z"))
	defer giveUp()
	locked := make(chan error)
	go func() {
		select {
		case locked <- turn.Lock():
		case <-waiting.Done():
			turn.Close()
		}
	}()
	select {
	case err := <-locked:
		return turn, err
	case <-waiting.Done():
		return nil, context.Cause(waiting)
	}
}

func (b *sqliteBackend) reader() querier { return b.pool }

func (b *sqliteBackend) write(ctx context.Context, work func(querier) error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	turn, err := b.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	if _, err := b.ExecContext(ctx, `BEGIN IMMEDIATE`); err != nil {
		return err
	}
	if err = work(b); err == nil {
		_, err = b.ExecContext(ctx, `COMMIT`)
	}
	if err != nil {
		// SQLite may have rolled back by itself, in which case this fails harmlessly.
		_, _ = b.ExecContext(ctx, `ROLLBACK`)
	}
	return err
}

// prepared ignores cancellation: transactions are short, and the driver starts a goroutine for each statement that
// can be cancelled.
func (b *sqliteBackend) prepared(query string) (*sql.Stmt, error) {
	if statement, ok := b.statements[query]; ok {
		return statement, nil
	}
	statement, err := b.writer.PrepareContext(context.Background(), query)
	if err == nil {
		b.statements[query] = statement
	}
	return statement, err
}

func (b *sqliteBackend) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := b.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

func (b *sqliteBackend) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, err := b.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

func (b *sqliteBackend) protections(ctx context.Context) (map[string]string, error) {
	return listTriggers(ctx, b.pool, `SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'`)
}

func (b *sqliteBackend) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	var errs []error
	for _, statement := range b.statements {
		errs = append(errs, statement.Close())
	}
	if b.writer != nil {
		errs = append(errs, b.writer.Close())
	}
	return errors.Join(append(errs, b.pool.Close())...)
}
