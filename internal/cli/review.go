package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/report"
	"suncly/internal/rules/compare"
	"suncly/internal/service"
	"suncly/internal/service/gate"
)

// rowResult is the --json of commands that act on one attestation.
type rowResult struct {
	Attestation service.Row `json:"attestation"`
}

func (a *app) list() *cobra.Command {
	var filter service.Filter
	var paging *service.Paging
	c := a.serviceCommand("list", "List attestations, newest first", 0, 0,
		func(ctx context.Context, client service.Service, _ []string) error {
			return printList(a, "attestations", *paging, a.showRows,
				func(paging service.Paging) (service.List[service.Row], error) {
					filter.Paging = paging
					return client.Attestations(ctx, filter)
				})
		})
	c.Long = c.Short + ".\n`suncly agents` lists who is approved now, and `suncly review` who needs a person."
	statuses := service.Words(service.Statuses)
	c.Flags().StringVar((*string)(&filter.Status), "status", "", "only those that are "+strings.Join(statuses, ", "))
	c.Flags().StringVar((*string)(&filter.Decision), "decision", "",
		"only those whose latest decision is approve, flag or block")
	c.Flags().StringVar(&filter.Agent, "agent", "", "only those of this agent")
	paging = pageFlags(c, service.DefaultLimit)
	choices(c, "status", statuses...)
	choices(c, "decision", service.Words(service.Outcomes)...)
	return c
}

func (a *app) showRows(rows []service.Row) {
	if len(rows) == 0 {
		a.note("No attestations match.")
		return
	}
	table := newTable(a.out, "ID", "STARTED (UTC)", "STATUS", "DECISION", "RUNS", "PASS", "FAIL",
		"INCONCLUSIVE", "CONTRACT",
		"AGENT", "BY", "WHY")
	for _, row := range rows {
		by, why := "-", row.Reason
		if decision := row.Decision; decision != nil {
			by, why = cmp.Or(decision.Name, decision.DecidedBy), strings.Join(decision.Reasons, " ")
		}
		table.add(shortID(row.ID), row.CreatedAt.UTC().Format(time.DateTime), row.Status, gate.Outcome(row.Decision),
			fmt.Sprintf("%d/%d", row.Recorded(), row.Planned), row.Pass, row.Fail, row.Inconclusive,
			fmt.Sprint("v", row.ContractVersion), row.Agent, by, plain.Fit(why, reasonWidth))
	}
	table.flush()
}

func (a *app) status() *cobra.Command {
	return a.serviceCommand("status ID", "Show where an attestation stands, and why", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			status, err := client.Status(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(status, func() {
				report.Terminal(a.out, &status.Summary, a.color())
				if decision := status.Decision; decision != nil && decision.Outcome == evidence.Flag {
					a.say("")
					a.say("Next: `suncly transcript %.8s` shows its runs; "+
						"then: suncly decide %.8[1]s approve|block --as NAME --reason TEXT",
						status.Attestation.ID)
				}
				if status.Waiting != "" {
					a.say("")
					a.say("Waiting: %s", status.Waiting)
				}
			})
		})
}

func (a *app) report() *cobra.Command {
	var outputs *outputs
	c := a.serviceCommand("report ID", "Write an attestation's report folder again, with any later decisions", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			status, err := client.Status(ctx, args[0])
			if err != nil {
				return err
			}
			if err := outputs.check(); err != nil {
				return err
			}
			t := &tracked{id: status.Attestation.ID, label: status.Attestation.Agent, onlyExport: true}
			t.export = outputs.export(client, t.id)
			defer t.export.Abort()
			if err := a.finishExport(ctx, t); err != nil {
				return err
			}
			return a.conclude([]*tracked{t}, outputs, false)
		})
	outputs = outputFlags(c)
	return c
}

func (a *app) history() *cobra.Command {
	return a.serviceCommand("history AGENT", "Show an agent over time", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			history, err := client.History(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(history, func() {
				table := newTable(a.out, "RECORDED (UTC)", "RISK", "OWNER", "BY")
				for _, record := range history.Records {
					table.add(record.RecordedAt.UTC().Format(time.DateTime), record.RiskLevel, record.Owner, record.SetBy)
				}
				table.flush()
				a.say("")
				a.showRows(history.Attestations)
			})
		})
}

func (a *app) diff() *cobra.Command {
	return a.toFleet(command("diff BEFORE AFTER", "Compare two attestations, each an id or a report folder", 2, 2,
		func(ctx context.Context, args []string) error {
			var sides [2]*compare.Snapshot
			for i, arg := range args {
				var err error
				if namesReport(arg) {
					sides[i], err = verifiedSnapshot(ctx, arg, nil)
				} else {
					err = a.withService(ctx, func(client service.Service) (err error) {
						sides[i], err = client.Snapshot(ctx, arg)
						return err
					})
				}
				if err != nil {
					return err
				}
			}
			comparison, err := compare.Between(sides[0], sides[1])
			if err != nil {
				return err
			}
			return a.print(comparison, func() { report.Diff(a.out, comparison) })
		}))
}
