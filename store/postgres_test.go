package store

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"suncly/internal/evidence"
	"suncly/internal/testkit/expect"
	"suncly/internal/testkit/pgtest"
)

// application is another program's connection to the database.
type application struct {
	t    *testing.T
	conn *pgx.Conn
}

func newApplication(t *testing.T, databaseURL string) application {
	conn := expect.Must(pgx.Connect(t.Context(), databaseURL+"&default_query_exec_mode=simple_protocol"))
	t.Cleanup(func() { expect.OK(t, conn.Close(context.Background())) })
	return application{t, conn}
}

func (a application) exec(statements string) {
	a.t.Helper()
	expect.OK(a.t, expect.ErrorOf(a.conn.Exec(a.t.Context(), statements)))
}

func (a application) ask(query string) (answer string) {
	a.t.Helper()
	expect.OK(a.t, a.conn.QueryRow(a.t.Context(), "SELECT ("+query+")::text").Scan(&answer))
	return answer
}

const (
	applicationTables = `CREATE TABLE schema_migrations (version varchar PRIMARY KEY); CREATE TABLE events (id int);
		CREATE TABLE agents (id int); INSERT INTO schema_migrations VALUES ('20260102030405')`
	tablesInPublic = `SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'public'`
)

func (f fixture) attest() Attestation {
	a := f.begin(newPlan(1))
	f.record(answer(f.granted(a, 0, 1), evidence.Pass))
	f.seal(a, decided(evidence.Approve))
	return a
}

func TestBehindAPoolerAndBesideAnApplicationNothingLeaks(t *testing.T) {
	t.Parallel()
	at := Location{DatabaseURL: pgtest.Pooled(t, pgtest.Database(t))}
	app := newApplication(t, at.DatabaseURL)
	app.exec(applicationTables)
	const session = `SELECT concat_ws(' ', current_setting('search_path'), current_setting('application_name'),
		current_setting('idle_in_transaction_session_timeout'), (SELECT count(*) FROM pg_prepared_statements),
		(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`
	before := app.ask(session)

	f := newFixture(t, at)
	f.atOnce(6, func(_ int, own fixture) {
		expect.Equal(t, "the phase", own.reread(own.attest()).Phase, PhaseClosed)
	})
	expect.Equal(t, "problems", expect.Must(f.Check(t.Context())), nil)
	for range 8 {
		expect.Equal(t, "the application's session", app.ask(session), before)
	}
	expect.Equal(t, "its tables", app.ask(tablesInPublic), "agents events schema_migrations")
	expect.Equal(t, "its migrations", app.ask(`SELECT version FROM schema_migrations`), "20260102030405")
	expect.Equal(t, "the store's runs", app.ask(`SELECT count(*) FROM suncly_store.runs`), "6")

	password, _ := expect.Must(url.Parse(at.DatabaseURL)).User.Password()
	if where := f.Where(); !strings.HasSuffix(where, "schema suncly_store") || strings.Contains(where, password) {
		t.Errorf("the store is said to be %q", where)
	}
	app.exec(`DROP TABLE schema_migrations, events, agents`)
	expect.Equal(t, "runs once the application has gone", f.reopen().count(t, "runs"), 6)
}

func TestAStoreIsStillFoundWhenAnApplicationMovesIn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Location{DatabaseURL: pgtest.Database(t)})
	f.attest()
	app := newApplication(t, f.at.DatabaseURL)
	app.exec(`CREATE TABLE customers (id int)`)
	expect.Equal(t, "runs", f.reopen().count(t, "public.runs"), 1)
	expect.Equal(t, "no second store", app.ask(`SELECT to_regnamespace('suncly_store') IS NULL`), "true")
}

// The statements are those of docs/store.md.
func TestAReleasedStoreCanMoveOutOfAnApplicationsWay(t *testing.T) {
	t.Parallel()
	at := Location{DatabaseURL: pgtest.Database(t)}
	app, released := newApplication(t, at.DatabaseURL), connect(t, at)
	app.exec(released.migrations()[0] + `CREATE TABLE events (id int);
		CREATE TABLE schema_migrations (version integer PRIMARY KEY); INSERT INTO schema_migrations VALUES (1)`)
	expect.Refused(t, expect.ErrorOf(connect(t, at).Migrate(t.Context())), "store_misconfigured")

	_, statements, _ := strings.Cut(string(expect.Must(os.ReadFile("../docs/store.md"))), "```sql\nBEGIN;")
	statements, _, _ = strings.Cut(statements, "```")
	app.exec("BEGIN;" + statements)
	expect.Must(connect(t, at).Migrate(t.Context()))
	f := newFixture(t, at)
	f.attest()
	expect.Equal(t, "problems", expect.Must(f.Check(t.Context())), nil)
	expect.Equal(t, "the application's tables", app.ask(tablesInPublic), "events")
}

func TestAUserWhoMayNotMakeASchemaIsToldWhatToAskFor(t *testing.T) {
	t.Parallel()
	address := expect.Must(url.Parse(pgtest.Database(t)))
	app, user := newApplication(t, address.String()), "guest_"+address.Path[1:]
	app.exec(applicationTables + `; CREATE USER ` + user + ` PASSWORD 'secret'`)
	address.User = url.UserPassword(user, "secret")
	at := Location{DatabaseURL: address.String()}
	expect.Refused(t, expect.ErrorOf(Open(t.Context(), at)), "store_misconfigured")
	app.exec(`CREATE SCHEMA suncly_store AUTHORIZATION ` + user)
	newFixture(t, at).attest()
}

func TestSilentConnectionsAreGivenUpWithTheirLocks(t *testing.T) {
	t.Parallel()
	direct := pgtest.Database(t)
	proxied, proxy := pgtest.Proxied(t, direct)
	f := newFixture(t, Location{DatabaseURL: proxied})
	a := f.begin(newPlan(1))
	err := f.backend.write(t.Context(), func(tx querier) error {
		// No time limit ends a session that fell silent halfway through a statement.
		expect.Must(tx.ExecContext(t.Context(), `SET LOCAL idle_in_transaction_session_timeout = 0`))
		expect.Must(f.lockOpen(t.Context(), tx, []int64{a.Seq}))
		proxy.Silence()
		return nil
	})
	expect.Equal(t, "the commit failed", err != nil, true)
	f.granted(a, 0, 1)
	expect.Eventually(t, "the store is healthy", func() bool { return f.Health() == nil })
	expect.Equal(t, "the reconnect is counted", f.Reconnects() > 0, true)

	proxy.Cut()
	expect.Eventually(t, "the store is unhealthy", func() bool { return f.Health() != nil })
	expect.Refused(t, f.Health(), "store_unavailable")
	proxy.Mend()
	expect.Eventually(t, "the store answers", func() bool { return f.Health() == nil && f.Ping(t.Context()) == nil })
}

func TestASilentHostIsWaitedForOnceAndTriedAgainWhenTheOtherFails(t *testing.T) {
	t.Parallel()
	direct := pgtest.Database(t)
	proxied, first := pgtest.Proxied(t, direct)
	_, second := pgtest.Proxied(t, direct)
	both := strings.Replace(proxied, first.Address(), first.Address()+","+second.Address(), 1)
	first.Cut()
	f := newFixture(t, Location{DatabaseURL: both})
	f.attest()
	expect.Equal(t, "connections to the silent host", first.Connections(), 1)

	first.Mend()
	second.Close()
	expect.Eventually(t, "the store answers", func() bool { return f.Health() == nil && f.Ping(t.Context()) == nil })
	f.attest()
}

func TestSlowWorkIsNotTakenForSilence(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Location{DatabaseURL: pgtest.Pooled(t, pgtest.Database(t))})
	// As many as the pooler has sessions, so that the pings wait too.
	f.atOnce(4, func(_ int, own fixture) {
		expect.OK(t, own.raw(t, fmt.Sprintf("SELECT pg_sleep(%f)", (silentAfter+3*time.Second).Seconds())))
	})
}
