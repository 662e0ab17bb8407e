package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/spf13/cobra"

	"suncly/internal/base/fault"
	"suncly/internal/base/memory"
	"suncly/internal/base/ops"
	"suncly/internal/base/userfile"
	"suncly/internal/base/wake"
	"suncly/internal/egress/origin"
	"suncly/internal/egress/webhook"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/queue/server"
	"suncly/internal/service"
	"suncly/judgeworker"
	"suncly/orchestrator"
	"suncly/runnerworker"
	"suncly/store"
)

const (
	maxReplicas = 5
	// judgeDrainTime is how long a judge waits for its model after SIGTERM.
	judgeDrainTime = 5 * time.Minute
)

// role is a process of a fleet.
func (a *app) role(
	name, short string, budget *memory.Budget, serve func(context.Context, *ops.Process) error,
) *cobra.Command {
	c := a.daemon(name, short, "json", "info", func(ctx context.Context, process *ops.Process) error {
		*budget = budget.OrDefault(1)
		budget.Enforce()
		return serve(ctx, process)
	})
	c.Flags().Var(budget, "memory", "the memory to keep within (default: half of the container's limit, or 1GiB)")
	return a.toFleet(c)
}

// daemon is a long-lived process. It stops without an error when it is told to.
func (a *app) daemon(
	name, short, logFormat, logLevel string, serve func(context.Context, *ops.Process) error,
) *cobra.Command {
	var options ops.Options
	c := command(name, short, 0, 0, func(ctx context.Context, _ []string) error {
		process, err := ops.Start(name, options, a.diagnostics)
		if err != nil {
			return err
		}
		defer process.Close()
		// Go reads the system's authorities once. Left to the first call, that may come when descriptors are short.
		_, _ = x509.SystemCertPool()
		defer context.AfterFunc(ctx, func() {
			process.SetReady(func(context.Context) error { return errors.New("stopping") })
			process.Log.Info("stopping once the work in hand is finished")
		})()
		if err := serve(ctx, process); ctx.Err() == nil {
			return err
		}
		process.Log.Info("stopped")
		return nil
	})
	c.Flags().StringVar(&options.Address, "metrics-addr", "", "serve /metrics, /healthz and /readyz on this `HOST:PORT`")
	c.Flags().Lookup("metrics-addr").Annotations = map[string][]string{mayBeEmpty: {}}
	c.Flags().StringVar(&options.LogFormat, "log-format", logFormat, "json or text")
	c.Flags().StringVar(&options.LogLevel, "log-level", logLevel, "debug, info, warn or error")
	return c
}

// join waits for NATS, so that roles may start in any order.
func (a *app) join(ctx context.Context, process *ops.Process, replicas int) (*queue.Conn, error) {
	conn, err := a.connect(queue.Options{
		WaitForServer: true, Replicas: replicas, Log: process.Log, Metrics: process.Metrics,
	})
	if err != nil {
		return nil, err
	}
	return conn, conn.Await(ctx)
}

// awaitedStore waits for a Postgres that is not up yet.
func awaitedStore(process *ops.Process) opener {
	return func(ctx context.Context, at store.Location) (*store.Store, error) {
		for {
			opened, err := store.Open(ctx, at)
			if err == nil {
				process.Log.Info("using the store", "store", opened.Where())
				promauto.With(process.Metrics).NewCounterFunc(prometheus.CounterOpts{
					Name: "suncly_store_reconnects_total", Help: "Times that all connections to Postgres were given up.",
				}, func() float64 { return float64(opened.Reconnects()) })
			}
			if at.DatabaseURL == "" || !fault.Is(err, "store_unavailable") {
				return opened, err
			}
			process.Log.Warn("waiting for Postgres", "error", err)
			if !wake.After(ctx, time.Second) {
				return nil, err
			}
		}
	}
}

type orchestratorRole struct {
	*app
	config                         orchestrator.Config
	net                            network
	policyFile                     *string
	cardHosts                      []string
	listen, natsConfig, notifyFile string
	replicas                       int
}

func (a *app) orchestrator() *cobra.Command {
	o := &orchestratorRole{app: a}
	c := a.role(message.RoleOrchestrator,
		"Plan, grant and sign for a fleet; with no NATS URL, embed the server too", &o.config.Memory, o.serve)
	o.policyFile = policyFlag(c)
	c.Flags().StringVar(&o.config.ModelID, "judge-model", "",
		"pin this model `id` for model checks; only judges with it take that work")
	c.Flags().StringSliceVar(&o.cardHosts, "allow-card-host", nil,
		"fetch cards from this `HOST[:PORT]` only; repeat for more")
	c.Flags().IntVar(&o.replicas, "replicas", 1, "copies of each stream in a NATS cluster")
	c.Flags().StringVar(&o.config.Queue, "queue", defaultQueue,
		"this fleet's `name`, if several with different NATS servers share one store")
	c.Flags().StringVar(&o.listen, "listen", "", "the embedded server's `HOST:PORT` (default 127.0.0.1:4222)")
	c.Flags().StringVar(&o.natsConfig, "nats-config", "",
		"the embedded server's configuration `file`, as suncly nats-config writes it")
	c.Flags().StringVar(&o.notifyFile, "notify", "", "send events to the webhooks in this `file`")
	o.net.flags(c)
	return c
}

func (o *orchestratorRole) configure() (err error) {
	switch {
	case o.replicas < 1 || o.replicas > maxReplicas:
		return fault.Usage("--replicas is out of range: %d", o.replicas).WithHint("give 1 to %d", maxReplicas)
	case o.fleetURL() == "" && o.replicas > 1:
		return fault.Usage("--replicas needs a NATS cluster").WithHint("set SUNCLY_NATS_URL")
	case o.fleetURL() != "" && (o.listen != "" || o.natsConfig != ""):
		return fault.Usage("--listen and --nats-config are for the embedded server, and a NATS URL is set").
			WithHint("unset SUNCLY_NATS_URL, or leave them out")
	}
	if o.config.Policy, err = readPolicy(*o.policyFile); err != nil {
		return err
	}
	if o.config.CardHosts, err = origin.ParseList(o.cardHosts); err != nil {
		return err
	}
	if o.notifyFile != "" {
		if o.config.Webhooks, err = webhook.ReadFile(o.notifyFile, o.process.Getenv); err != nil {
			return err
		}
	}
	o.config.UseProxy = o.net.useProxy
	o.config.Roots, err = o.net.roots()
	return cmp.Or(err, service.CheckName("queue", o.config.Queue))
}

func (o *orchestratorRole) serve(ctx context.Context, process *ops.Process) error {
	if err := o.configure(); err != nil {
		return err
	}
	return o.withStore(ctx, awaitedStore(process), func(opened *store.Store, at store.Location) (err error) {
		if err := orchestrator.PrepareKey(ctx, opened, at.Home, o.config.Queue); err != nil {
			return err
		}
		if o.fleetURL() != "" {
			o.config.Conn, err = o.join(ctx, process, o.replicas)
		} else {
			var embedded *server.Server
			if embedded, err = server.StartShared(filepath.Join(at.Home, "nats"), o.listen, o.natsConfig); err != nil {
				return err
			}
			defer embedded.Close()
			if process.Log.Info("serving NATS", "url", embedded.URL()); !embedded.Authenticates() {
				process.Log.Warn(
					"any user of this machine can submit and approve; `suncly nats-config` and --nats-config add logins")
			}
			o.config.Conn, err = queue.Connect(embedded.LocalAccess(message.RoleOrchestrator),
				queue.Options{Log: process.Log, Metrics: process.Metrics})
		}
		if err != nil {
			return err
		}
		defer o.config.Conn.Close()
		if err := o.config.Conn.CheckAccount(ctx); err != nil {
			return err
		}
		o.config.Store, o.config.Home, o.config.Log, o.config.Metrics = opened, at.Home, process.Log, process.Metrics
		leader := orchestrator.New(o.config)
		process.SetReady(leader.Ready)
		return leader.Run(ctx)
	})
}

func (a *app) runner() *cobra.Command {
	var setup runnerSetup
	var net network
	var pool string
	var slots int
	c := a.role(message.RoleRunner, "Call agents for one pool of a fleet; only runners hold credentials", &setup.memory,
		func(ctx context.Context, process *ops.Process) error {
			if slots < 1 || slots > message.MaxSlots {
				return fault.Usage("--slots is out of range: %d", slots).WithHint("give 1 to %d", message.MaxSlots)
			}
			config, err := setup.config(pool, slots, net, a.process.Executable)
			if err = cmp.Or(err, message.CheckPool(pool)); err != nil {
				return err
			}
			worker, err := runnerworker.New(config)
			if err != nil {
				return err
			}
			conn, err := a.join(ctx, process, 0)
			if err != nil {
				return err
			}
			defer conn.Close()
			process.SetReady(func(context.Context) error { return conn.Health() })
			go conn.MonitorRunner(ctx, pool)
			return worker.Run(ctx, conn, process.Log, process.Metrics)
		})
	c.Flags().StringVar(&pool, "pool", service.DefaultPool, "the pool to serve")
	c.Flags().IntVar(&slots, "slots", defaultSlots, "tries at once, over all agents")
	setup.flags(c, "")
	net.flags(c)
	return c
}

func (a *app) judge() *cobra.Command {
	var setup modelSetup
	var budget memory.Budget
	var net network
	c := a.role(message.RoleJudge, "Judge and record runs for a fleet; only judges hold the model key", &budget,
		func(ctx context.Context, process *ops.Process) error {
			model, err := setup.open(net)
			if err != nil {
				return err
			}
			return a.withStoreAlone(ctx, awaitedStore(process), func(opened *store.Store) error {
				conn, err := a.join(ctx, process, 0)
				if err != nil {
					return err
				}
				defer conn.Close()
				process.SetReady(func(ctx context.Context) error {
					return errors.Join(conn.Health(), opened.Ready(ctx), opened.BucketHealth())
				})
				go conn.MonitorJudge(ctx, func() error { return errors.Join(opened.Health(), opened.BucketHealth()) })
				abort, giveUp := context.WithCancel(context.WithoutCancel(ctx))
				defer giveUp()
				context.AfterFunc(ctx, func() { time.AfterFunc(judgeDrainTime, giveUp) })
				return judgeworker.New(judgeworker.Config{
					Store: opened, Conn: conn, Model: model, Memory: budget, Log: process.Log, Metrics: process.Metrics,
				}).Run(ctx, abort)
			})
		})
	calibrate := command("calibrate FILE", "Measure a model against your labelled answers", 1, 1,
		func(ctx context.Context, args []string) error {
			model, err := setup.open(net)
			if err != nil {
				return err
			} else if model == nil {
				return fault.Usage("there is no model to calibrate").WithHint("pass --judge-url and --judge-model")
			}
			data, err := userfile.Read(args[0])
			if err != nil {
				return err
			}
			var measured bytes.Buffer
			if err := model.Calibrate(ctx, args[0], data, &measured, a.json); err != nil {
				return err
			}
			return a.printBlock(measured.Bytes())
		})
	for _, each := range []*cobra.Command{c, calibrate} {
		setup.flags(each)
		net.flags(each)
	}
	c.AddCommand(calibrate)
	return c
}
