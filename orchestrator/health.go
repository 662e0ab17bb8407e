package orchestrator

import (
	"context"
	"errors"

	"suncly/internal/base/fault"
	"suncly/internal/base/health"
	"suncly/internal/base/wake"
	"suncly/store"
)

var errStandbyIsFitter = errors.New("a standby can do what this orchestrator cannot")

// Ready says why the orchestrator could not do its work now. A standby can be ready.
func (o *Orchestrator) Ready(ctx context.Context) error {
	return errors.Join(o.config.Conn.Health(), o.store.Ready(ctx), o.keyHealth(ctx), o.ownHealth())
}

func (o *Orchestrator) keyHealth(ctx context.Context) error {
	if _, err := o.keys.current(ctx); isKeyFault(err) {
		return health.SigningKey.Failed(err)
	}
	return nil
}

// ownHealth is what is wrong apart from NATS. It does not wait.
func (o *Orchestrator) ownHealth() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return errors.Join(o.store.Health(), o.store.BucketHealth(), health.Store.Failed(o.leaseFailure), o.keyFailure,
		health.Descriptors())
}

// watchKey keeps keyFailure true. A standby also learns of the key that the leader signs with.
func (o *Orchestrator) watchKey(ctx context.Context) {
	for wake.After(ctx, renewEvery) {
		if o.session.Load() == nil {
			asking, cancel := context.WithTimeout(ctx, leadFor)
			_ = o.keys.look(asking) // the store's health is watched apart
			cancel()
		}
		err := o.keyHealth(ctx)
		o.mu.Lock()
		if err != nil && o.keyFailure == nil {
			o.log.Error("cannot sign", "error", err, "hint", fault.From(err).Hint)
		}
		o.keyFailure = err
		o.mu.Unlock()
	}
}

// lead takes or renews the lease, and keeps a failure for ownHealth: a store that answers may still refuse writes.
func (o *Orchestrator) lead(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, leadFor)
	defer cancel()
	leads, err := o.store.Lead(ctx, o.lease, leadFor)
	o.mu.Lock()
	defer o.mu.Unlock()
	if !errors.Is(err, context.Canceled) {
		o.leaseFailure = err
	}
	return leads, err
}

// standbyLease is held by a standby that is fit to lead. It is kept in the store, which both sides of a cut can reach.
func (o *Orchestrator) standbyLease() store.Lease {
	return store.Lease{Queue: "standby of " + o.lease.Queue, Holder: o.lease.Holder}
}

func (o *Orchestrator) isFit() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.config.Solo || (o.keyFailure == nil && o.config.Conn.Reachable() == nil && health.Descriptors() == nil)
}

// offerToLead takes or gives up the standby's lease.
func (o *Orchestrator) offerToLead(ctx context.Context, offered bool) (err error) {
	ctx, cancel := context.WithTimeout(ctx, leadFor)
	defer cancel()
	if offered {
		_, err = o.store.Lead(ctx, o.standbyLease(), leadFor)
	} else if o.offered {
		err = o.store.Resign(ctx, o.standbyLease())
	}
	o.offered = offered || (o.offered && err != nil)
	return err
}

// shouldYield is true of an unfit orchestrator while a fit one stands by. Without one it leads, to say what is wrong.
func (o *Orchestrator) shouldYield(ctx context.Context) bool {
	if o.isFit() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	offered, err := o.store.Led(ctx, o.standbyLease().Queue)
	return err == nil && offered
}
