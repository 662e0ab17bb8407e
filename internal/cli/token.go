package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"suncly/internal/base/duration"
	"suncly/internal/service"
	"suncly/internal/web"
	"suncly/internal/web/auth"
	"suncly/orchestrator"
	"suncly/store"
)

func (a *app) token() *cobra.Command {
	return family("token", "Manage the tokens of the workspace, the API and gateways",
		a.tokenCreate(), a.tokenList(), a.tokenRevoke(), a.tokenLink())
}

// tokenCommand goes to the server if one is named, and else to the store: no NATS login may manage tokens.
func (a *app) tokenCommand(
	use, short string, args int, run func(ctx context.Context, client service.Service, args []string) error,
) *cobra.Command {
	return command(use, short, args, args, func(ctx context.Context, args []string) error {
		work := func(client service.Service) error { return run(ctx, client, args) }
		if a.serverURL() != "" {
			return a.withServer(work)
		}
		return a.withStoreAlone(ctx, store.Open, func(opened *store.Store) error {
			return work(orchestrator.New(orchestrator.Config{Store: opened, Operator: a.operator()}).Local())
		})
	})
}

func (a *app) tokenCreate() *cobra.Command {
	var request service.TokenRequest
	var role string
	c := a.tokenCommand("create NAME --role ROLE", "Make a token, and show it once", 1,
		func(ctx context.Context, client service.Service, args []string) error {
			request.Name, request.Role = args[0], service.Role(role)
			made, err := client.CreateToken(ctx, request)
			if err != nil {
				return err
			}
			return a.print(made, func() {
				a.note("The token %s has the role %s in %s, and expires %s. It is shown only this once.",
					made.Name, made.Role, poolsOf(made.TokenRow, "all pools"), timeOr(made.ExpiresAt, "never"))
				a.say("%s", made.Token)
			})
		})
	c.Flags().StringVar(&role, "role", "", "gateway, viewer, submitter, reviewer or admin")
	c.Flags().StringSliceVar(&request.Pools, "pool", nil, "limit it to this `pool`; repeat for more (default: all)")
	c.Flags().StringVar(&request.ExpiresIn, "expires-in", service.DefaultTokenLife, "a `duration`, or never")
	choices(c, "role", service.Words(service.Roles)...)
	return c
}

func poolsOf(token service.TokenRow, all string) string {
	return cmp.Or(strings.Join(token.Pools, ", "), all)
}

func timeOr(at *time.Time, none string) string {
	if at == nil {
		return none
	}
	return at.UTC().Format(time.RFC3339)
}

func (a *app) tokenList() *cobra.Command {
	var paging *service.Paging
	c := a.tokenCommand("list", "List the tokens, newest first", 0,
		func(ctx context.Context, client service.Service, _ []string) error {
			return printList(a, "tokens", *paging, a.showTokens,
				func(paging service.Paging) (service.List[service.TokenRow], error) {
					return client.Tokens(ctx, paging)
				})
		})
	paging = pageFlags(c, 0)
	return c
}

func (a *app) showTokens(tokens []service.TokenRow) {
	if len(tokens) == 0 {
		a.note("There are no tokens. `suncly token create NAME --role ROLE` makes one.")
		return
	}
	table := newTable(a.out, "NAME", "ROLE", "POOLS", "STATE", "EXPIRES", "LAST USED", "MADE BY")
	for _, token := range tokens {
		state := "live"
		if token.RevokedAt != nil {
			state = "revoked"
		} else if token.ExpiresAt != nil && !time.Now().Before(*token.ExpiresAt) {
			state = "expired"
		}
		table.add(token.Name, token.Role, poolsOf(token, "(all)"), state, timeOr(token.ExpiresAt, "never"),
			timeOr(token.LastUsedAt, "never"), token.CreatedBy)
	}
	table.flush()
}

func (a *app) tokenRevoke() *cobra.Command {
	return a.tokenCommand("revoke NAME", "End a token, and the sessions that began with it", 1,
		func(ctx context.Context, client service.Service, args []string) error {
			token, err := client.RevokeToken(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(token, func() {
				a.say("The token %s is revoked. Servers refuse it within 5 seconds.", token.Name)
			})
		})
}

func (a *app) tokenLink() *cobra.Command {
	var address string
	c := command("link [NAME]", "Print a one-time link that signs in as an admin; it needs the store", 0, 1,
		func(ctx context.Context, args []string) error {
			server, err := web.ParseURL(cmp.Or(address, a.process.Getenv("SUNCLY_SERVER"), "http://"+web.DefaultListen))
			if err != nil {
				return err
			}
			return a.withStoreAlone(ctx, store.Open, func(opened *store.Store) error {
				link, err := auth.New(auth.Config{Store: opened, URL: server}).
					NewLink(ctx, cmp.Or(append(args, a.adminName())...), cmp.Or(a.operator(), "local"))
				if err != nil {
					return err
				}
				return a.print(link, func() {
					a.note("This link signs in as the admin %s. It works once, and for %s.", link.Name,
						duration.Format(auth.LinkLife))
					a.say("%s", link.URL)
				})
			})
		})
	c.Flags().StringVar(&address, "url", "",
		"the server's `URL` (default $SUNCLY_SERVER, else http://"+web.DefaultListen+")")
	return c
}
