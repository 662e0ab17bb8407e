package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"suncly/internal/base/fault"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/report"
	"suncly/internal/rules/standing"
	"suncly/internal/service"
)

func (a *app) agents() *cobra.Command {
	var standings []string
	var paging *service.Paging
	var asCSV bool
	c := a.serviceCommand("agents", "List agents with their standing: approved or not, by whom, until when", 0, 0,
		func(ctx context.Context, client service.Service, _ []string) error {
			if asCSV && a.json {
				return fault.Usage("--csv and --json do not go together")
			}
			list, err := readList(a, *paging, func(paging service.Paging) (service.List[standing.Row], error) {
				return client.Agents(ctx, service.AgentFilter{Paging: paging, Standings: as[standing.Standing](standings)})
			})
			if err != nil {
				return err
			} else if asCSV {
				return report.AgentsCSV(a.out, list.Items)
			}
			return a.print(pageOf("agents", list), func() { a.showAgents(list.Items) })
		})
	c.Example = "  suncly agents --standing approved --csv > approved.csv"
	c.Flags().StringSliceVar(&standings, "standing", nil,
		"only those that are "+strings.Join(service.Words(standing.All), ", "))
	c.Flags().BoolVar(&asCSV, "csv", false, "print CSV, for an auditor")
	paging = pageFlags(c, 0)
	choices(c, "standing", service.Words(standing.All)...)
	return c
}

func as[Word ~string](values []string) []Word {
	words := make([]Word, len(values))
	for i, value := range values {
		words[i] = Word(value)
	}
	return words
}

func (a *app) showAgents(rows []standing.Row) {
	if len(rows) == 0 {
		a.note("No agents match.")
		return
	}
	table := newTable(a.out, "AGENT", "STANDING", "RISK", "ATTESTATION", "BY", "UNTIL (UTC)", "WHY")
	for _, row := range rows {
		table.add(row.Agent, standingOf(row), row.RiskLevel, shortID(row.AttestationID), cmp.Or(row.DecidedBy, "-"),
			cmp.Or(timeOf(row.ExpiresAt, time.DateTime), "-"), plain.Fit(row.Reasons[0], reasonWidth))
	}
	table.flush()
}

// personOf is empty unless a person decided.
func personOf(row standing.Row) string {
	if !row.ByPerson {
		return ""
	}
	return row.DecidedBy + " (" + evidence.KindOfName(row.Issuer) + ")"
}

func standingOf(row standing.Row) string {
	if row.InGrace {
		return string(row.Standing) + " (in grace)"
	}
	return string(row.Standing)
}

func timeOf(at *time.Time, layout string) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(layout)
}

func (a *app) standing() *cobra.Command {
	return a.serviceCommand("standing AGENT", "Show an agent's standing; exit 0 only if it is approved", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			row, err := client.Standing(ctx, args[0])
			switch {
			case fault.Is(err, "not_found"):
				// An agent that nobody knows is not approved either.
				unknown := fault.From(err)
				unknown.Exit = fault.ExitUnmet
				return unknown
			case err != nil:
				return err
			case row.Standing != standing.Approved:
				a.exit = fault.ExitUnmet
			}
			return a.printStanding(row)
		})
}

func (a *app) printStanding(row standing.Row) error {
	return a.print(struct {
		standing.Row
		Exit fault.Exit `json:"exit_code"`
	}{row, a.exit}, func() {
		a.say("%s: %s", row.Agent, standingOf(row))
		for _, reason := range row.Reasons {
			a.say("  %s", reason)
		}
		table := newTable(a.out)
		for _, fact := range [][2]string{
			{"Attestation:", row.AttestationID}, {"Decided by:", personOf(row)},
			{"Decided:", timeOf(row.DecidedAt, time.RFC3339)},
			{"Confirmed:", timeOf(row.ConfirmedAt, time.RFC3339)}, {"Ends:", timeOf(row.ExpiresAt, time.RFC3339)},
			{"Risk level:", string(row.RiskLevel)}, {"Owner:", row.Owner},
		} {
			if fact[1] != "" {
				table.add(fact[0], fact[1])
			}
		}
		if next := nextStep(row); next != "" {
			table.add("Next:", next)
		}
		table.flush()
	})
}

// nextStep is empty for an agent that needs nobody.
func nextStep(row standing.Row) string {
	id := shortID(row.NewestAttestationID)
	switch {
	case !row.NeedsPerson:
		return ""
	case row.NeedsAttestation:
		return "attest it again; there is no current evidence to decide on"
	}
	return "read `suncly status " + id + "`, then: suncly decide " + id + " approve|block --as NAME --reason TEXT"
}

func (a *app) review() *cobra.Command {
	var paging *service.Paging
	c := a.serviceCommand("review", "List the agents that need a person, each once", 0, 0,
		func(ctx context.Context, client service.Service, _ []string) error {
			return printList(a, "agents", *paging, a.showQueue,
				func(paging service.Paging) (service.List[standing.Row], error) {
					return client.Agents(ctx, service.AgentFilter{Paging: paging, NeedsPerson: true})
				})
		})
	paging = pageFlags(c, 0)
	return c
}

func (a *app) showQueue(rows []standing.Row) {
	if len(rows) == 0 {
		a.say("No agent needs a person.")
		return
	}
	table := newTable(a.out, "AGENT", "STANDING", "RISK", "DECIDE ON", "WHY")
	for _, row := range rows {
		subject := shortID(row.NewestAttestationID)
		if row.NeedsAttestation {
			subject = "(attest again)"
		}
		table.add(row.Agent, standingOf(row), row.RiskLevel, subject,
			plain.Fit(strings.Join(row.Reasons, " "), 2*reasonWidth))
	}
	table.flush()
	a.note("Next: read one with `suncly status ID`, then: suncly decide ID approve|block --as NAME --reason TEXT")
}

func (a *app) retire() *cobra.Command {
	var retirement service.Retirement
	c := a.serviceCommand("retire AGENT --as NAME --reason TEXT", "End an agent's approval and its watch", 1, 1,
		func(ctx context.Context, client service.Service, args []string) error {
			retirement.Agent = args[0]
			row, err := client.Retire(ctx, retirement)
			if err != nil {
				return err
			}
			return a.printStanding(row)
		})
	c.Flags().StringVar(&retirement.Name, "as", "", "who retires it; the `name` is recorded as a declaration")
	c.Flags().StringVar(&retirement.Reason, "reason", "", "why")
	return c
}
