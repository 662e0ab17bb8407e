// Package pgtest starts a throw-away Postgres on loopback for tests, demos and benchmarks. It keeps fsync on, so that
// what is measured or killed behaves as a real server does.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	superuser = "suncly"
	patience  = 2 * time.Minute
)

// Server is a running Postgres with a folder of its own. NewDatabase may be called from several goroutines.
type Server struct {
	programs  programs
	folder    string
	password  string
	port      int
	databases atomic.Int64

	postmaster *exec.Cmd
	exited     chan struct{}
	watchdog   *exec.Cmd
	lifeline   io.Closer
}

// Available returns nil if Postgres is installed, and otherwise an error that says how to install it.
func Available() error {
	_, err := findPrograms()
	return err
}

// Start launches a server that is closed when the test ends. Without Postgres it skips the test, except in CI, where
// a skipped back end must not look like a passed one.
func Start(t testing.TB) *Server {
	t.Helper()
	Require(t)
	server, err := Launch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// Require skips or fails as Start does, for tests that share one launched server.
func Require(t testing.TB) {
	t.Helper()
	skipWithout(t, Available())
}

func skipWithout(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("CI must run this test: %v", err)
	default:
		t.Skipf("skipped: %v", err)
	}
}

// Launch starts a server on a free port. It stops, and its files go, at Close or when this process dies.
func Launch() (*Server, error) {
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "suncly-pg-")
	if err != nil {
		return nil, err
	}
	s := &Server{programs: programs, folder: folder, password: rand.Text()}
	for _, step := range []func() error{s.watch, s.initialise, s.startOnFreePort} {
		if err := step(); err != nil {
			s.Close()
			return nil, fmt.Errorf("launch Postgres: %w", err)
		}
	}
	return s, nil
}

// NewDatabase creates an empty database and returns its connection string.
func (s *Server) NewDatabase() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("suncly_%d", s.databases.Add(1))
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name)
	return s.url(name), errors.Join(err, conn.Close(ctx))
}

// Restart stops the server as a crash would, without a checkpoint, and starts it again on the same port.
func (s *Server) Restart() error {
	s.stop()
	return s.start()
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.stop()
	if s.watchdog != nil {
		_ = s.lifeline.Close()
		_ = s.watchdog.Wait()
		s.watchdog = nil
	}
	_ = os.RemoveAll(s.folder)
}

// Address is the server's HOST:PORT.
func (s *Server) Address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", superuser, s.password, s.Address(), database)
}

func (s *Server) path(name string) string { return filepath.Join(s.folder, name) }
