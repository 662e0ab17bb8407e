// Package server embeds a NATS server, and writes the permissions that keep roles and pools apart.
package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	natsserver "github.com/nats-io/nats-server/v2/server"

	"suncly/internal/base/fault"
	"suncly/internal/egress/origin"
	"suncly/internal/queue/login"
)

// privateMemory bounds the results that wait for the judge under attest. Runners wait while it is full.
const privateMemory = 2 << 30

// Server is a NATS server inside this process.
type Server struct {
	nats  *natsserver.Server
	users []*natsserver.User
	lock  *flock.Flock
	// private says that every client is one of this command's roles, and stops before the server.
	private bool
}

// StartPrivate serves one pool on a free loopback port, behind passwords that only this process knows.
func StartPrivate(dir, pool string) (*Server, error) {
	options := &natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, StoreDir: dir, JetStreamMaxMemory: privateMemory,
	}
	for _, user := range NewUsers([]string{pool}) {
		options.Users = append(options.Users, user.serverUser())
	}
	s, err := start(options)
	if err == nil {
		s.private = true
	}
	return s, err
}

// StartShared serves a fleet, as the nats-server configuration file says if one is given. listen overrides its address.
func StartShared(dir, listen, configFile string) (*Server, error) {
	options := &natsserver.Options{Host: "127.0.0.1", Port: natsserver.DEFAULT_PORT}
	var err error
	if configFile != "" {
		if options, err = natsserver.ProcessConfigFile(configFile); err != nil {
			return nil, fault.Refused("invalid_nats_config", "cannot use %s: %v", configFile, err).
				WithHint("`suncly nats-config` writes a valid one")
		}
	}
	if listen != "" {
		host, port, badAddress := net.SplitHostPort(listen)
		number, badPort := strconv.ParseUint(port, 10, 16)
		if badAddress != nil || badPort != nil {
			return nil, badListen(listen)
		}
		if options.Host, options.Port = host, int(number); number == 0 {
			options.Port = natsserver.RANDOM_PORT
		}
	}
	if !origin.IsLoopback(options.Host) && (len(options.Users) == 0 || options.NoAuthUser != "") {
		return nil, fault.Refused("nats_unauthenticated",
			"the embedded NATS server would listen beyond loopback without authentication").
			WithHint("write a configuration with `suncly nats-config`, and pass it as --nats-config")
	}
	if options.StoreDir == "" {
		options.StoreDir = dir
	}
	if err := os.MkdirAll(options.StoreDir, 0o700); err != nil {
		return nil, err
	}
	return start(options)
}

func start(options *natsserver.Options) (*Server, error) {
	options.JetStream, options.NoSigs = true, true
	// Two servers on one folder lose messages without a word.
	lock := flock.New(LockFile(options.StoreDir))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, fault.Refused("nats_folder_in_use", "cannot lock the NATS folder %s: %v", options.StoreDir,
			errors.Join(err, errInUse)).
			WithHint("stop the other orchestrator, or set SUNCLY_NATS_URL so that this one joins it")
	}
	s := &Server{users: options.Users, lock: lock}
	var err error
	if s.nats, err = natsserver.NewServer(options); err != nil {
		return nil, errors.Join(fmt.Errorf("set up NATS: %w", err), lock.Unlock())
	}
	failure := &fatalLog{}
	s.nats.SetLogger(failure, false, false)
	s.nats.Start()
	began := time.Now()
	for ; s.nats.Addr() == nil || !s.nats.ReadyForConnections(time.Second); time.Sleep(time.Millisecond) {
		if cause := failure.first(); cause != "" || time.Since(began) > time.Minute {
			s.Close()
			return nil, fault.Refused("nats_unavailable", "the embedded NATS server did not start: %s", cause).
				WithHint("choose another address with --listen, or set SUNCLY_NATS_URL to join a running server")
		}
	}
	return s, nil
}

// LockFile is locked for as long as a server uses the folder.
func LockFile(dir string) string { return filepath.Clean(dir) + ".lock" }

var errInUse = errors.New("another server may be using it")

// URL is where other processes connect.
func (s *Server) URL() string { return s.nats.ClientURL() }

// Authenticates reports whether clients need a login.
func (s *Server) Authenticates() bool { return len(s.users) > 0 }

// RunnerAccess is the login of a pool's runners.
func (s *Server) RunnerAccess(pool string) login.Access {
	if pool == AnyPool {
		pool = anyPoolName
	}
	return s.access(login.RunnerPrefix + pool)
}

// LocalAccess is a role's login from inside this process.
func (s *Server) LocalAccess(role string) login.Access {
	access := s.access(role)
	// No socket is used, so neither is TLS.
	access.URL, access.InProcess = "", s.nats
	return access
}

func (s *Server) access(name string) login.Access {
	access := login.Access{URL: s.URL()}
	if i := slices.IndexFunc(s.users, func(user *natsserver.User) bool { return user.Username == name }); i >= 0 {
		access.User, access.Password = name, s.users[i].Password
	}
	return access
}

// Close stops the server.
func (s *Server) Close() {
	if s.private {
		// Otherwise Shutdown sleeps 50 ms, for clients that had a pull open to hear of it.
		_ = s.nats.ShutdownJetStream() // Shutdown does whatever this left undone
	}
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	_ = s.lock.Unlock() // the lock also ends with the process
}

// fatalLog keeps the reason why a server gave up, and drops the rest of its log.
type fatalLog struct {
	mu    sync.Mutex
	cause string
}

func (l *fatalLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cause == "" {
		l.cause = fmt.Sprintf(format, args...)
	}
}

func (l *fatalLog) first() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cause
}

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
