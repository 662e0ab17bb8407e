package pgtest

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// programs is the folder that holds initdb, postgres and pg_ctl.
type programs string

func (p programs) path(name string) string { return filepath.Join(string(p), name) }

func findPrograms() (programs, error) {
	if errUnsupported != nil {
		return "", errUnsupported
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		return programs(filepath.Dir(initdb)), err
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return programs(filepath.Dir(found[len(found)-1])), nil
	}
	return "", errors.New(
		"no Postgres is installed; on Debian or Ubuntu run `sudo apt-get install postgresql`, elsewhere put initdb on PATH")
}

func (s *Server) command(program string, args ...string) (*exec.Cmd, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.folder, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	return cmd, unprivileged(cmd, s.folder)
}

// watch starts a shell that cleans up once its input closes, which the kernel sees to however this process ends.
func (s *Server) watch() error {
	cmd, err := s.command("sh", "-c", `read -r _; "$0" stop -m immediate -D "$1/data"; rm -rf "$1"`,
		s.programs.path("pg_ctl"), s.folder)
	if err != nil {
		return err
	}
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err = cmd.Start(); err == nil {
		s.watchdog = cmd
	}
	return err
}

func (s *Server) initialise() error {
	if err := os.WriteFile(s.path("password"), []byte(s.password), 0o600); err != nil {
		return err
	}
	cmd, err := s.command(s.programs.path("initdb"), "--pgdata=data", "--username="+superuser, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	if err := unprivileged(cmd, s.path("password")); err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// startOnFreePort tries again because another process can take the port between its release and the server's start.
func (s *Server) startOnFreePort() (err error) {
	for range 3 {
		if s.port, err = freePort(); err != nil {
			return err
		}
		if err = s.start(); err == nil {
			return nil
		}
	}
	return err
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	address, err := netip.ParseAddrPort(listener.Addr().String())
	return int(address.Port()), errors.Join(err, listener.Close())
}

func (s *Server) start() error {
	cmd, err := s.command(s.programs.path("postgres"), "-D", "data", "-p", strconv.Itoa(s.port),
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=", "-c", "max_connections=300")
	if err != nil {
		return err
	}
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	err = cmd.Start()
	_ = log.Close() // the server has its own copy
	if err != nil {
		return err
	}
	exited := make(chan struct{})
	s.postmaster, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	return s.awaitReady()
}

func (s *Server) awaitReady() error {
	for deadline := time.Now().Add(patience); ; {
		log, err := os.ReadFile(s.path("log"))
		// A standby says "read-only connections".
		if err != nil || bytes.Contains(log, []byte("is ready to accept")) {
			return err
		}
		select {
		case <-s.exited:
			log, _ = os.ReadFile(s.path("log"))
			return fmt.Errorf("postgres exited:\n%s", log)
		case now := <-time.After(20 * time.Millisecond):
			if now.After(deadline) {
				s.stop()
				return fmt.Errorf("postgres was not ready after %s:\n%s", patience, log)
			}
		}
	}
}

// stop is an immediate shutdown.
func (s *Server) stop() {
	if s.postmaster != nil {
		_ = s.postmaster.Process.Signal(syscall.SIGQUIT)
		<-s.exited
		s.postmaster = nil
	}
}
