package service

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"suncly/internal/a2a/card"
	"suncly/internal/base/fault"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/store"
)

const (
	// questionTimeout is how long a page waits for the leader, and quietFor how long pages then do without it.
	questionTimeout = time.Second
	quietFor        = 2 * time.Second

	progressQuestion = "progress"
	workersQuestion  = "workers"
	keysQuestion     = "keys"
)

// Web is the service in a web process. It reads from the store, which needs no leader, and sends writes to the leader.
type Web struct {
	// Backend can only read, and manage tokens.
	Backend *Backend
	conn    *queue.Conn
}

// NewWeb fills in the backend's Engine.
func NewWeb(backend Backend, conn *queue.Conn) Web {
	backend.Engine = &leaderEngine{conn: conn}
	return Web{&backend, conn}
}

// As returns the service for one principal.
func (w Web) As(principal Principal) Service {
	return Remote{Conn: w.conn, web: &caller{w.Backend, principal}}
}

// serveQuestions answers what only an orchestrator knows. A standby knows the keys.
func serveQuestions(ctx context.Context, conn *queue.Conn, engine Engine, leads bool) error {
	err := queue.Serve(ctx, conn, queue.WebRoute(keysQuestion), func(context.Context, struct{}) ([]string, error) {
		return engine.PublicKeys()
	})
	if !leads {
		return err
	}
	return errors.Join(err,
		queue.Serve(ctx, conn, queue.WebRoute(progressQuestion),
			func(_ context.Context, of evidence.Plan) (Progress, error) {
				return engine.Progress(of), nil
			}),
		queue.Serve(ctx, conn, queue.WebRoute(workersQuestion),
			func(context.Context, struct{}) ([]message.Worker, error) {
				return engine.Workers(), nil
			}))
}

// leaderEngine is the Engine of a web process. It asks the leader, and does without an answer that is slow to come.
type leaderEngine struct {
	conn *queue.Conn
	// timedOutAt is in Unix nanoseconds.
	timedOutAt atomic.Int64
	lastKeys   atomic.Pointer[[]string]
}

func ask[Reply, Request any](e *leaderEngine, question string, request Request) (reply Reply, err error) {
	if time.Since(time.Unix(0, e.timedOutAt.Load())) < quietFor {
		return reply, queue.ErrNoAnswer
	}
	ctx, cancel := context.WithTimeout(context.Background(), questionTimeout)
	defer cancel()
	reply, err = queue.Call[Reply](ctx, e.conn, queue.WebRoute(question), request)
	if errors.Is(err, context.DeadlineExceeded) {
		e.timedOutAt.Store(time.Now().UnixNano())
		err = queue.ErrNoAnswer
	}
	return reply, err
}

func (e *leaderEngine) Progress(plan evidence.Plan) Progress {
	live, err := ask[Progress](e, progressQuestion, evidence.Plan{ID: plan.ID, Settings: plan.Settings})
	if err != nil {
		live.Waiting = "no orchestrator answers; it goes on when one is back"
	}
	return live
}

func (e *leaderEngine) Workers() []message.Worker {
	workers, _ := ask[[]message.Worker](e, workersQuestion, struct{}{}) // with no leader, none is known to be up
	return workers
}

func (e *leaderEngine) PublicKeys() ([]string, error) {
	keys, err := ask[[]string](e, keysQuestion, struct{}{})
	switch last := e.lastKeys.Load(); {
	case err == nil:
		e.lastKeys.Store(&keys)
	case last != nil:
		return *last, nil
	case errors.Is(err, queue.ErrNoAnswer):
		err = fault.Refused("no_orchestrator", "no orchestrator answers, and only those know the public keys").
			WithHint("try again when one is back")
	}
	return keys, err
}

// NextSeal never fires, so whoever watches looks again after a short wait.
func (*leaderEngine) NextSeal() <-chan struct{} { return nil }

// The rest belongs to writes, which run on the leader.
var errNotLeader = errors.New("a web process fetches no card and signs nothing")

func (*leaderEngine) FetchCard(context.Context, string, string) (*card.Card, string, error) {
	return nil, "", errNotLeader
}

func (*leaderEngine) DraftByModel(context.Context, DraftRequest) (contract.Contract, error) {
	return contract.Contract{}, errNotLeader
}

func (*leaderEngine) SignDecision(context.Context, store.Attestation, evidence.Decision, int64) error {
	return errNotLeader
}

func (*leaderEngine) PrepareKey(context.Context) error  { return errNotLeader }
func (*leaderEngine) StoreChanged()                     {}
func (*leaderEngine) StopTries(context.Context, string) {}
