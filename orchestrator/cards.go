package orchestrator

import (
	"context"
	"errors"
	"time"

	"suncly/internal/a2a/card"
	"suncly/internal/base/fault"
	"suncly/internal/base/wake"
	"suncly/internal/egress/origin"
	"suncly/internal/queue"
)

// workerTimeout is how long a request waits for a runner or a judge that may just be starting.
const workerTimeout = 10 * time.Second

// FetchCard has a runner of the pool fetch a card that needs the credential.
func (e engine) FetchCard(ctx context.Context, address, pool string) (*card.Card, string, error) {
	location, err := card.Locate(address)
	if err != nil {
		return nil, "", err
	}
	if len(e.config.CardHosts) > 0 && !e.config.CardHosts.Allows(location) {
		return nil, "", fault.Refused("card_host_not_allowed", "this orchestrator does not fetch cards from %s",
			origin.Of(location)).
			WithHint("ask its operator to add the host with --allow-card-host")
	}
	fetched, err := card.Fetch(ctx, e.cards, origin.Normalize(location))
	if fault.Is(err, "card_unauthorized") {
		fetched.URL = origin.Normalize(location)
		fetched.Raw, err = e.fetchThroughRunner(ctx, fetched.URL, pool)
	}
	if err != nil {
		return nil, "", err
	}
	parsed, err := card.Parse(fetched.Raw)
	return parsed, fetched.URL, err
}

func (e engine) fetchThroughRunner(ctx context.Context, address, pool string) ([]byte, error) {
	e.config.PoolNeeded(pool)
	for began := time.Now(); e.config.Conn != nil && time.Since(began) < workerTimeout; {
		raw, err := queue.Call[[]byte](ctx, e.config.Conn, queue.CardRoute(pool), address)
		if !errors.Is(err, queue.ErrNoAnswer) || !wake.After(ctx, 50*time.Millisecond) {
			return raw, err
		}
	}
	return nil, fault.Refused("card_unauthorized",
		"the card at %s needs a credential, and no runner of pool %s is up to fetch it", address, pool).
		WithHint("start a runner that holds the credential; `suncly help credentials` shows how")
}
