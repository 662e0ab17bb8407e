package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"suncly/internal/base/plain"
	"suncly/internal/evidence/event"
	"suncly/internal/service"
)

func (a *app) events() *cobra.Command {
	var filter service.EventFilter
	var types []string
	var since string
	var paging *service.Paging
	c := a.serviceCommand("events", "Show what happened and who did it, newest first", 0, 0,
		func(ctx context.Context, client service.Service, _ []string) error {
			age, err := service.ParseDuration("since", since)
			if err != nil {
				return err
			} else if filter.Types = as[event.Type](types); age > 0 {
				filter.Since = time.Now().Add(-age)
			}
			return printList(a, "events", *paging, a.showEvents,
				func(paging service.Paging) (service.List[event.Event], error) {
					filter.Paging = paging
					return client.Events(ctx, filter)
				})
		})
	c.Flags().StringVar(&filter.Agent, "agent", "", "only those of this agent")
	c.Flags().StringSliceVar(&types, "type", nil, "only those of these `types`, such as agent.standing_changed")
	c.Flags().StringVar(&since, "since", "", "only those of the last `duration`, such as 24h")
	paging = pageFlags(c, service.DefaultLimit)
	choices(c, "type", service.Words(event.Types)...)
	return c
}

func (a *app) showEvents(events []event.Event) {
	if len(events) == 0 {
		a.note("No events match.")
		return
	}
	table := newTable(a.out, "WHEN (UTC)", "TYPE", "BY", "WHAT")
	for _, e := range events {
		table.add(e.Timestamp.UTC().Format(time.DateTime), e.Type, e.Actor, plain.Fit(e.Summary, 3*reasonWidth))
	}
	table.flush()
}
