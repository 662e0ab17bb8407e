package cli

import (
	"cmp"
	"context"
	"crypto/x509"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"suncly/internal/card"
	"suncly/internal/fault"
	"suncly/internal/origin"
	"suncly/internal/station"
	"suncly/internal/userfile"
	"suncly/judgeworker"
	"suncly/orchestrator"
	"suncly/orchestrator/policy"
	"suncly/runnerworker"
	"suncly/store"
)

// The hidden commands of child processes.
const (
	runnerChild = "internal-runner"
	tryChild    = "internal-try"
)

// childCommands ignore the signals that a terminal or a supervisor sends to the whole group: their parent decides
// when they stop, and they end with it.
func childCommands() []*cobra.Command {
	hidden := func(name string, serve func() error) *cobra.Command {
		c := command(name, "", 0, 0, func(context.Context, []string) error {
			signal.Ignore(os.Interrupt, syscall.SIGTERM)
			return serve()
		})
		c.Hidden = true
		return c
	}
	return []*cobra.Command{
		hidden(runnerChild, func() error { return station.ServeRunner(os.Stdin, os.Stdout) }),
		hidden(tryChild, func() error { return runnerworker.ServeOne(context.Background(), os.Stdin, os.Stdout) }),
	}
}

// network is how outgoing calls are made.
type network struct {
	caFile   string
	useProxy bool
}

func (n *network) flags(c *cobra.Command) {
	c.Flags().StringVar(&n.caFile, "ca-file", "", "also trust the certificates in this PEM `file`")
	c.Flags().BoolVar(&n.useProxy, "use-proxy", false, "use the proxy that HTTPS_PROXY names")
}

func (n *network) roots() (*x509.CertPool, error) { return card.LoadRoots(n.caFile) }

// runnerSetup is a runner's flags.
type runnerSetup struct {
	allowHosts      []string
	credentialsFile string
	isolation       string
}

func (r *runnerSetup) flags(c *cobra.Command, defaultHosts string) {
	c.Flags().StringSliceVar(&r.allowHosts, "allow-host", nil, "a `HOST[:PORT]` that may receive the credential; repeat for more"+defaultHosts)
	c.Flags().StringVar(&r.credentialsFile, "credentials", "", "read credentials, each bound to its origins, from this `file`")
	c.Flags().StringVar(&r.isolation, "isolation", "", "worker, or process for one process for each try (default worker)")
	choices(c, "isolation", "worker", "process")
}

func (r *runnerSetup) config(pool string, slots int, net network) (runnerworker.Config, error) {
	config := runnerworker.Config{
		Pool: pool, Slots: slots, AllowHosts: r.allowHosts, CredentialsFile: r.credentialsFile, CAFile: net.caFile, UseProxy: net.useProxy,
	}
	if _, err := origin.ParseList(r.allowHosts); err != nil {
		return config, err
	}
	switch r.isolation = cmp.Or(folded(r.isolation), "worker"); r.isolation {
	case "worker":
		return config, nil
	case "process":
		self, err := os.Executable()
		config.IsolateWith = []string{self, tryChild}
		return config, err
	}
	return config, fault.Usage("--isolation %q is not known", r.isolation).WithHint("use worker or process")
}

// modelSetup is Layer 2's flags.
type modelSetup struct{ judgeworker.ModelConfig }

func (m *modelSetup) flags(c *cobra.Command) {
	c.Flags().StringVar(&m.URL, "judge-url", "", "the model API's base `URL`; without it no model is called")
	c.Flags().StringVar(&m.ID, "judge-model", "", "the exact `id` of the model that decides model checks")
	c.Flags().StringVar(&m.API, "judge-api", "", "openai or anthropic (default: told from the URL)")
	c.Flags().DurationVar(&m.Timeout, "judge-timeout", 2*time.Minute, "how long to wait for one answer of the model")
	c.Flags().IntVar(&m.Concurrency, "judge-concurrency", 8, "calls to the model at once, for each pool")
	choices(c, "judge-api", "openai", "anthropic")
}

// open returns nil if no model was asked for.
func (m *modelSetup) open(net network) (*judgeworker.Model, error) {
	const mostAtOnce = 1024
	switch {
	case m.URL == "" && m.ID == "":
		return nil, nil
	case m.URL == "" || m.ID == "":
		return nil, fault.Usage("--judge-url and --judge-model go together").WithHint("give both, or neither")
	case m.Concurrency < 1 || m.Concurrency > mostAtOnce || m.Timeout <= 0:
		return nil, fault.Usage("--judge-concurrency or --judge-timeout is out of range").WithHint("give 1 to %d calls, and a time above zero", mostAtOnce)
	}
	var err error
	if m.Roots, err = net.roots(); err != nil {
		return nil, err
	}
	m.UseProxy, m.API = net.useProxy, folded(m.API)
	return judgeworker.NewModel(m.ModelConfig)
}

func policyFlag(c *cobra.Command) *string {
	return c.Flags().String("policy", "", "decide by this policy `file` (default: every decision is flag)")
}

// readPolicy returns nil if no file is named.
func readPolicy(path string) (*policy.Policy, error) {
	if path == "" {
		return nil, nil
	}
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	return policy.Parse(path, data)
}

// localSetup is the flags of all three roles, for a command that runs them itself.
type localSetup struct {
	runner     runnerSetup
	model      modelSetup
	network    network
	policyFile *string
}

func (s *localSetup) flags(c *cobra.Command) {
	s.runner.flags(c, " (default: the origins of the card URL and --endpoint)")
	s.model.flags(c)
	s.network.flags(c)
}

func (s *localSetup) station(opened *store.Store, home, pool string, concurrency int, defaultHosts []string) (config station.Config, err error) {
	if len(s.runner.allowHosts) == 0 {
		s.runner.allowHosts = defaultHosts
	}
	if config.Runner, err = s.runner.config(pool, orchestrator.RunnerSlots(concurrency), s.network); err != nil {
		return config, err
	}
	if config.Model, err = s.model.open(s.network); err != nil {
		return config, err
	}
	config.Orchestrator = orchestrator.Config{
		Store: opened, Home: home, ModelID: s.model.ID, UseProxy: s.network.useProxy, Isolation: s.runner.isolation, CredentialHosts: s.runner.allowHosts,
	}
	if config.Orchestrator.Roots, err = s.network.roots(); err != nil {
		return config, err
	}
	if config.Orchestrator.Policy, err = readPolicy(*s.policyFile); err != nil {
		return config, err
	}
	self, err := os.Executable()
	config.RunnerCommand, config.RunnerEnvironment = []string{self, runnerChild}, runnerworker.Environment(s.runner.credentialsFile)
	return config, err
}
