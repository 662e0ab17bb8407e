package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"suncly/internal/base/fault"
)

const (
	oldestPostgres = 130000
	// ownSchema holds a store that shares its database. A user named suncly would search "suncly" first.
	ownSchema = "suncly_store"
)

var postgresDialect = dialect{
	name:       "postgres",
	nowMS:      `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`,
	startedMS:  `(extract(epoch FROM pg_postmaster_start_time()) * 1000)::bigint`,
	among:      `= ANY($1)`,
	list:       func(ids []int64) any { return ids },
	lockRows:   ` FOR NO KEY UPDATE`,
	lockSchema: `SELECT pg_advisory_xact_lock(hashtext('suncly schema'))`,
	lockName:   `SELECT pg_advisory_xact_lock(hashtext('suncly name'), hashtext($1))`,
	hasSchema: `SELECT count(*) FROM pg_tables
		WHERE tablename = 'schema_migrations' AND schemaname = current_schema()`,
	parameter:    func(number int) string { return "$" + strconv.Itoa(number) },
	writeTimeout: time.Minute,
}

// chooseSchema takes a store that is in the default schema, else the own schema if that exists, else the default one
// if it holds no table. What an extension has brought is no application's table.
const chooseSchema = `
	WITH present AS (
		SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = current_schema() AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT EXISTS (
			SELECT 1 FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e'))
	SELECT current_setting('server_version_num')::int, coalesce(current_schema(), ''), CASE
		WHEN (SELECT count(*) FROM present WHERE relname IN ('schema_migrations', 'card_versions', 'attestations')) = 3
			THEN current_schema()
		WHEN to_regnamespace('` + ownSchema + `') IS NULL AND NOT EXISTS (SELECT 1 FROM present)
			THEN coalesce(current_schema(), '` + ownSchema + `')
		ELSE '` + ownSchema + `' END`

// makeOwnSchema looks first, since even CREATE SCHEMA IF NOT EXISTS needs the right to create one.
const makeOwnSchema = `DO $$ BEGIN
	IF to_regnamespace('` + ownSchema + `') IS NULL THEN CREATE SCHEMA ` + ownSchema + `; END IF; END $$`

type postgresBackend struct {
	pool    *sql.DB
	monitor *monitor
}

func connectPostgres(ctx context.Context, databaseURL string) (*Store, error) {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		// The parser's error quotes the URL, and cannot always tell which part is the password.
		return nil, fault.Refused("store_misconfigured", "DATABASE_URL is not a Postgres connection string").
			WithHint("write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, with special characters " +
				"percent-encoded; or " + useLocal)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	if !strings.Contains(databaseURL, "default_query_exec_mode") {
		// Behind a pooler, a named statement is left on a session that the next transaction does not get.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	servers := &hosts{config: config.Copy()}
	first, usual, schema, err := connectFirst(ctx, servers)
	if err != nil {
		return nil, err
	}
	watching := startMonitor(context.WithoutCancel(ctx), servers, first)
	config.DialFunc = watching.dialer(servers.dialer(config.DialFunc))
	pool := sql.OpenDB(connector{stdlib.GetConnector(*config), watching, schema != usual})
	pool.SetMaxOpenConns(12)
	pool.SetMaxIdleConns(12)
	s := newStore(postgresBackend{pool, watching}, postgresDialect)
	s.where = fmt.Sprintf("Postgres at %s, database %s, schema %s",
		net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), cmp.Or(config.Database, config.User), schema)
	if schema != usual {
		s.dialect.makeSchema = makeOwnSchema
	}
	return s, nil
}

const useLocal = "set SUNCLY_DATABASE_URL=local to use SQLite"

// connectFirst also returns the connection's default schema, and the store's.
func connectFirst(ctx context.Context, servers *hosts) (conn *pgx.Conn, usual, schema string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var version int
	if conn, err = servers.connect(ctx); err == nil {
		err = conn.QueryRow(ctx, chooseSchema, pgx.QueryExecModeExec).Scan(&version, &usual, &schema)
	}
	switch {
	case err != nil:
		err = fault.Refused("store_unavailable", "cannot reach Postgres: %v", err).
			WithHint("check DATABASE_URL, or " + useLocal)
	case version < oldestPostgres:
		err = fault.Refused("store_misconfigured", "Postgres %d is too old", version/10000).
			WithHint("use Postgres 13 or newer")
	}
	if err != nil && conn != nil {
		err = errors.Join(err, conn.Close(ctx))
	}
	return conn, usual, schema, err
}

// explainMigration names the ways out where a database that is someone else's stands in the way.
func explainMigration(err error) error {
	refusal, fromPostgres := errors.AsType[*pgconn.PgError](err)
	if !fromPostgres {
		return err
	}
	const denied, noSchema, nameTaken = "42501", "3F000", "42P07"
	switch refusal.Code {
	case denied, noSchema:
		return fault.Refused("store_misconfigured", "%v", err).
			WithHint("migrate as the store's owner; for a new store, have the database's owner run "+
				"`CREATE SCHEMA %s AUTHORIZATION` with this user's name, or %s", ownSchema, useLocal)
	case nameTaken:
		return fault.Refused("store_misconfigured", "%v", err).
			WithHint("another program's table has that name; move Suncly's to the schema %s, as docs/store.md shows",
				ownSchema)
	}
	return err
}

func (b postgresBackend) reader() querier { return b.pool }

func (b postgresBackend) write(ctx context.Context, work func(querier) error) error {
	tx, err := b.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error is the cause
		return err
	}
	return tx.Commit()
}

// protections leaves out triggers that are disabled, fire on replicas only, or call a function that no longer refuses.
func (b postgresBackend) protections(ctx context.Context) (map[string]string, error) {
	return listTriggers(ctx, b.pool, `
		SELECT t.tgname, pg_get_triggerdef(t.oid, true)
		FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid JOIN pg_proc p ON p.oid = t.tgfoid
		WHERE NOT t.tgisinternal AND t.tgenabled IN ('O', 'A') AND pg_table_is_visible(c.oid)
			AND p.prosrc ~ '^\s*BEGIN\s+RAISE EXCEPTION ''evidence is append-only'';\s+END\s*$'`)
}

func (b postgresBackend) close() error {
	defer b.monitor.stop()
	return b.pool.Close()
}
