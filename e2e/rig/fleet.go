package rig

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Broker is the kind of NATS that a fleet runs over.
type Broker int

// The brokers. All but Embedded have the least-privilege logins of suncly nats-config.
const (
	// Embedded is the server inside the orchestrator, which comes and goes with it.
	Embedded Broker = iota
	// EmbeddedWithLogins is Embedded under --nats-config.
	EmbeddedWithLogins
	// Server is one nats-server process.
	Server
	// Cluster is three nats-server processes, with three copies of each stream.
	Cluster
)

// DefaultPool is the pool of runners and submissions that name none.
const DefaultPool = "default"

// Options describe a fleet.
type Options struct {
	// Binary is the path of suncly; empty to Build it.
	Binary string
	// NATSBinary is the path of nats-server; empty to build it.
	NATSBinary string
	// Dir is an empty folder for the store, the key and JetStream. Commands run in it.
	Dir    string
	Broker Broker
	// Partitionable leads the routes of a Cluster through proxies, for CutOff.
	Partitionable bool
	// DatabaseURL names a Postgres database; empty for SQLite.
	DatabaseURL string
	// Pools get logins, as DefaultPool always does.
	Pools []string
	// Env is added to the environment of every role and client.
	Env []string
}

// Fleet starts the roles as separate processes on loopback, each with only its own secrets.
type Fleet struct {
	Options
	// URL lists the NATS servers.
	URL string
	// Nodes are the nats-server processes, if there are any.
	Nodes  []*Node
	routes []route

	mu      sync.Mutex
	started []*Process
}

// NewFleet starts the NATS servers, unless they are embedded, and none of the roles.
func NewFleet(options Options) (f *Fleet, err error) {
	f = &Fleet{Options: options}
	if f.Binary == "" {
		f.Binary, err = Build()
	} else {
		f.Binary, err = filepath.Abs(f.Binary)
	}
	if err == nil {
		err = f.startBroker()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Home is the orchestrators' SUNCLY_HOME.
func (f *Fleet) Home() string { return filepath.Join(f.Dir, "home") }

// LoginsDir holds what suncly nats-config wrote.
func (f *Fleet) LoginsDir() string { return filepath.Join(f.Dir, "logins") }

// Login returns the user and password of an identity such as "approver" or "submitter-default".
// Both are empty where the broker has no logins.
func (f *Fleet) Login(identity string) (user, password string, err error) {
	if f.Broker == Embedded {
		return "", "", nil
	}
	settings, err := os.ReadFile(filepath.Join(f.LoginsDir(), identity+".env"))
	_, password, _ = strings.Cut(string(settings), "SUNCLY_NATS_PASSWORD=")
	return identity, strings.TrimSpace(password), err
}

// Orchestrator starts an orchestrator. On an embedded broker only one can run at a time.
func (f *Fleet) Orchestrator(args ...string) (*Role, error) {
	env := []string{"SUNCLY_HOME=" + f.Home(), "DATABASE_URL=" + f.DatabaseURL}
	switch f.Broker {
	case EmbeddedWithLogins:
		args = append(args, "--nats-config", filepath.Join(f.LoginsDir(), "nats-server.conf"))
		fallthrough
	case Embedded:
		env, args = append(env, "SUNCLY_NATS_URL="), append(args, "--listen", strings.TrimPrefix(f.URL, "nats://"))
	default:
		args = append(args, "--replicas", strconv.Itoa(len(f.Nodes)))
	}
	return f.role("orchestrator", "orchestrator", env, args)
}

// Judge starts a judge, with env added to its environment.
func (f *Fleet) Judge(env []string, args ...string) (*Role, error) {
	home := f.Home()
	if f.DatabaseURL != "" {
		home = filepath.Join(f.Dir, "judge-home")
	}
	return f.role("judge", "judge", append([]string{"SUNCLY_HOME=" + home, "DATABASE_URL=" + f.DatabaseURL}, env...), args)
}

// Runner starts a runner for a pool, with env added to its environment.
func (f *Fleet) Runner(pool string, env []string, args ...string) (*Role, error) {
	return f.role("runner", "runner-"+pool, env, append(args, "--pool", pool))
}

// Client starts a command that has nothing but an identity's access to NATS: no home and no store.
func (f *Fleet) Client(identity string, args ...string) (*Process, error) {
	return f.as(identity, nil, args)
}

// StartRoles starts an orchestrator, a judge and runners for DefaultPool, and waits until all are ready.
func (f *Fleet) StartRoles(runners int, runnerArgs ...string) (Roles, error) {
	var roles Roles
	var err error
	if roles.Orchestrator, err = f.Orchestrator(); err != nil {
		return roles, err
	}
	if err = roles.Orchestrator.AwaitLeading(); err != nil {
		return roles, err
	}
	if roles.Judge, err = f.Judge(nil); err != nil {
		return roles, err
	}
	for range runners {
		runner, err := f.Runner(DefaultPool, nil, runnerArgs...)
		if err != nil {
			return roles, err
		}
		roles.Runners = append(roles.Runners, runner)
	}
	for _, worker := range append([]*Role{roles.Judge}, roles.Runners...) {
		err = cmp.Or(err, worker.AwaitReady())
	}
	return roles, err
}

// Roles are the processes of a plain fleet.
type Roles struct {
	Orchestrator, Judge *Role
	Runners             []*Role
}

func (f *Fleet) role(name, identity string, env, args []string) (*Role, error) {
	process, err := f.as(identity, env, append([]string{name, "--metrics-addr", loopback(0)}, args...))
	if err != nil {
		return nil, err
	}
	return &Role{Process: process, fleet: f}, nil
}

func (f *Fleet) as(identity string, extra, args []string) (*Process, error) {
	user, password, err := f.Login(identity)
	if err != nil {
		return nil, err
	}
	env := slices.Concat(Env("SUNCLY_NATS_URL="+f.URL, "SUNCLY_NATS_USER="+user,
		"SUNCLY_NATS_PASSWORD="+password), f.Env, extra)
	return f.Start(Command{Binary: f.Binary, Env: env, Args: args, Dir: f.Dir})
}

// Start runs any command as a part of the fleet, which Close ends.
func (f *Fleet) Start(command Command) (*Process, error) {
	process, err := command.Start()
	if err == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.started = append(f.started, process)
	}
	return process, err
}

// StartLocal starts a command that has the orchestrators' home and store, and no NATS.
func (f *Fleet) StartLocal(args ...string) (*Process, error) {
	return f.Start(Command{
		Binary: f.Binary, Env: Env("SUNCLY_HOME="+f.Home(), "DATABASE_URL="+f.DatabaseURL), Args: args, Dir: f.Dir,
	})
}

// Local runs such a command to its end. An exit code other than zero is an error.
func (f *Fleet) Local(args ...string) (stdout string, err error) {
	process, err := f.StartLocal(args...)
	if err != nil {
		return "", err
	}
	exit, err := process.WaitAtMost(HangTimeout)
	if err == nil && exit.Code != 0 {
		err = errors.New(process.String() + " failed:\n" + process.Tail())
	}
	return process.Stdout(), err
}

// Processes lists every process that the fleet has started, ended ones included.
func (f *Fleet) Processes() []*Process {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.started)
}

// Close kills every process.
func (f *Fleet) Close() {
	for _, process := range slices.Backward(f.Processes()) {
		process.Kill()
	}
	for _, r := range f.routes {
		r.Close()
	}
}
