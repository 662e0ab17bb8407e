package pgtest

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"suncly/internal/testkit/expect"
)

// Standby starts a copy of the server that follows it. From then on, a commit waits until the copy has it.
func (s *Server) Standby(t testing.TB) *Server {
	t.Helper()
	standby := &Server{programs: s.programs, folder: expect.Must(os.MkdirTemp("", "suncly-pg-")), password: s.password}
	t.Cleanup(standby.Close)
	expect.OK(t, standby.watch())
	backup := expect.Must(standby.command(s.programs.path("pg_basebackup"), "--pgdata=data", "--write-recovery-conf",
		"--checkpoint=fast", "--no-sync", "--dbname="+s.url("postgres")))
	if output, err := backup.CombinedOutput(); err != nil {
		t.Fatalf("pg_basebackup: %v\n%s", err, output)
	}
	expect.OK(t, standby.startOnFreePort())
	s.waitForStandbys(t, "*")
	expect.Eventually(t, "the standby is synchronous", func() bool {
		return s.exec(t, `SELECT FROM pg_stat_replication WHERE sync_state = 'sync'`) == 1
	})
	return standby
}

// LeaveBehind stops a standby, and lets the server commit without it. Restart brings it back.
func (s *Server) LeaveBehind(t testing.TB, standby *Server) {
	standby.stop()
	s.waitForStandbys(t, "")
}

func (s *Server) waitForStandbys(t testing.TB, names string) {
	s.exec(t, fmt.Sprintf(`ALTER SYSTEM SET synchronous_standby_names = '%s'`, names))
	s.exec(t, `SELECT pg_reload_conf()`)
}

// Promote makes a standby take writes.
func (s *Server) Promote(t testing.TB) {
	expect.Equal(t, "promoted", s.exec(t, `SELECT WHERE pg_promote()`), 1)
}

func (s *Server) exec(t testing.TB, statement string) (rows int64) {
	conn := expect.Must(pgx.Connect(t.Context(), s.url("postgres")))
	defer conn.Close(context.Background())
	return expect.Must(conn.Exec(t.Context(), statement)).RowsAffected()
}
