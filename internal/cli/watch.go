package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"suncly/internal/base/fault"
	"suncly/internal/base/plain"
	"suncly/internal/egress/origin"
	"suncly/internal/service"
)

func (a *app) watch() *cobra.Command {
	return family("watch", "Attest agents again and again", a.watchAdd(), a.watchList(), a.watchRemove(), a.watchApply())
}

// watchFlags are those of submit that describe an attestation, and its cadence.
func watchFlags(c *cobra.Command) request {
	r := requestFlags(c)
	r.Every = c.Flags().String("every", "", "attest at this `interval`, of 1s or more")
	r.Cron = c.Flags().String("cron", "", "attest on this cron `line`, in UTC unless it starts with TZ=Area/City")
	r.CardEvery = c.Flags().String("card-every", "",
		"fetch the card at this `interval` (default: a tenth of --every, at most 5m)")
	poolFlag(c, r)
	cobra.CheckErr(c.Flags().MarkHidden("require"))
	return r
}

func (a *app) watchAdd() *cobra.Command {
	var asked request
	c := a.serviceCommand("add CARD-URL --every D", "Watch an agent, or change its watch", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			if *asked.CardURL = args[0]; *asked.Require != "" {
				return fault.Usage("a watch has no exit code for --require to set").WithHint("ask `suncly gate AGENT` instead")
			}
			submission, err := asked.submission(ctx, "")
			if err != nil {
				return err
			}
			submission.Cadence.StartNow = true
			receipt, err := a.start(ctx, client.AddWatch, submission)
			if err != nil {
				return err
			}
			a.noteWhoWatches()
			return a.print(map[string]*service.WatchRow{"watch": receipt.Watch}, func() {
				a.say("%s is attested %s, next at %s UTC.", receipt.Watch.Agent, receipt.Watch.Cadence,
					receipt.Watch.NextAttestation.UTC().Format(time.DateTime))
			})
		})
	c.Example = `  suncly watch add https://agent.example.com --agent orders --sandbox --every 24h
  suncly watch add https://agent.example.com --agent orders --sandbox --cron "0 3 * * 1-5"`
	asked = watchFlags(c)
	return c
}

func (a *app) noteWhoWatches() {
	if !a.namesFleet() {
		a.note("Watches run while `suncly orchestrator`, a runner and a judge are up on this store.")
	}
}

func (a *app) watchList() *cobra.Command {
	var paging *service.Paging
	c := a.serviceCommand("list", "List the watches", 0, 0,
		func(ctx context.Context, client service.Service, _ []string) error {
			return printList(a, "watches", *paging, a.showWatches, watchesOf(ctx, client))
		})
	paging = pageFlags(c, 0)
	return c
}

func (a *app) showWatches(watches []service.WatchRow) {
	if len(watches) == 0 {
		a.note("No agent is watched; `suncly watch add` starts a watch.")
		return
	}
	table := newTable(a.out, "AGENT", "ATTESTED", "POOL", "NEXT (UTC)", "PROBLEM")
	for _, watch := range watches {
		table.add(watch.Agent, watch.Cadence, watch.Pool, watch.NextAttestation.UTC().Format(time.DateTime),
			plain.Fit(watch.Problem, 2*reasonWidth))
	}
	table.flush()
}

func watchesOf(
	ctx context.Context, client service.Service,
) func(service.Paging) (service.List[service.WatchRow], error) {
	return func(paging service.Paging) (service.List[service.WatchRow], error) {
		return client.Watches(ctx, service.AgentPage{Paging: paging})
	}
}

func (a *app) watchRemove() *cobra.Command {
	var removal service.WatchRemoval
	c := a.serviceCommand("remove AGENT", "Stop watching an agent; its standing stays", 1, 1,
		func(ctx context.Context, client service.Service, args []string) (err error) {
			removal.Agent = args[0]
			if removal, err = client.RemoveWatch(ctx, removal); err != nil {
				return err
			}
			return a.print(removal, func() {
				if removal.Removed {
					a.say("%s is no longer watched.", removal.Agent)
				} else {
					a.say("%s was not watched.", removal.Agent)
				}
			})
		})
	c.Flags().StringVar(&removal.Name, "as", "", "the `name` for the log (default: the login's)")
	return c
}

// appliedWatches says what `watch apply` did, by agent.
type appliedWatches struct {
	Set       []string `json:"set"`
	Unchanged []string `json:"unchanged"`
	Removed   []string `json:"removed"`
	// Kept are not in the file, and stay because an entry was refused.
	Kept    []string   `json:"kept"`
	Refused []result   `json:"refused"`
	Exit    fault.Exit `json:"exit_code"`
}

func (a *app) watchApply() *cobra.Command {
	var asked request
	var c *cobra.Command
	c = a.serviceCommand("apply FLEET-FILE", "Make the watches match a fleet file, and remove all others", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			requests, err := readFleet(args[0], asked, c.Flags())
			if err = cmp.Or(err, checkWatchable(args[0], requests)); err != nil {
				return err
			}
			entries, err := a.sendAll(ctx, client.AddWatch, requests, "")
			if err != nil {
				return err
			}
			applied, err := removeOthers(ctx, client, entries, *asked.ApproveAs)
			if err != nil {
				return err
			}
			a.noteWhoWatches()
			a.exit = applied.Exit
			return a.print(applied, func() {
				a.say("Watches: %d set, %d unchanged, %d removed, %d refused.",
					len(applied.Set), len(applied.Unchanged), len(applied.Removed), len(applied.Refused))
				for _, agent := range applied.Removed {
					a.say("Removed: %s", agent)
				}
				if len(applied.Kept) > 0 {
					a.say("Kept, until every entry is accepted: %s.", plain.Count(len(applied.Kept), "other agent"))
				}
			})
		})
	asked = watchFlags(c)
	return c
}

// checkWatchable refuses a file in which two entries would overwrite each other's watch.
func checkWatchable(path string, requests []request) error {
	seen := map[string]bool{}
	for _, asked := range requests {
		agent := service.AgentName(cmp.Or(*asked.Agent, *asked.CardURL))
		if seen[agent] {
			return fault.Usage("%s lists %s twice, and an agent has one watch", path, origin.Redact(agent)).
				WithHint("remove one entry, or give it another name under the key agent")
		}
		seen[agent] = true
	}
	return nil
}

// removeOthers removes nothing if an entry was refused, since that entry's agent may not be known by name.
func removeOthers(
	ctx context.Context, client service.Service, entries []*entry, actor string,
) (applied appliedWatches, err error) {
	listed := map[string]bool{}
	for _, e := range entries {
		switch {
		case e.failure != nil:
			listed[service.AgentName(e.label)] = true
			applied.Refused = append(applied.Refused, result{CardURL: e.label, Error: e.failure, Exit: e.failure.Exit})
			applied.Exit = cmp.Or(applied.Exit, e.failure.Exit)
			continue
		case e.receipt.Repeated:
			applied.Unchanged = append(applied.Unchanged, e.receipt.Watch.Agent)
		default:
			applied.Set = append(applied.Set, e.receipt.Watch.Agent)
		}
		listed[e.receipt.Watch.Agent] = true
	}
	watches, err := service.All("", watchesOf(ctx, client))
	for _, watch := range slices.DeleteFunc(watches, func(watch service.WatchRow) bool { return listed[watch.Agent] }) {
		if len(applied.Refused) > 0 {
			applied.Kept = append(applied.Kept, watch.Agent)
		} else if err == nil {
			_, err = client.RemoveWatch(ctx, service.WatchRemoval{Agent: watch.Agent, Name: actor})
			applied.Removed = append(applied.Removed, watch.Agent)
		}
	}
	return applied, err
}
