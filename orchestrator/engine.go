package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"suncly/internal/base/fault"
	"suncly/internal/base/plain"
	"suncly/internal/base/wake"
	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/internal/queue/message"
	"suncly/internal/service"
	"suncly/orchestrator/internal/schedule"
)

// engine is the orchestrator as the service needs it. It is a type of its own to keep these methods unexported.
type engine struct{ *Orchestrator }

// whileLeading runs a step on the leader's state, unless this process does not lead.
func (e engine) whileLeading(step func(s *leaderSession, now time.Time)) {
	if s := e.session.Load(); s != nil {
		s.locked(func(now time.Time) { step(s, now) })
	}
}

func (e engine) PrepareKey(ctx context.Context) error {
	_, err := e.keys.current(ctx)
	return err
}

func (e engine) StoreChanged() { e.lookAtStore() }

func (e engine) StopTries(ctx context.Context, id string) {
	// One that is being loaded just now is not in the schedule yet.
	e.lookAtStore()
	for {
		var unheard bool
		e.whileLeading(func(s *leaderSession, now time.Time) {
			s.schedule.Cancel(id, now)
			unheard = s.schedule.CancelUnheard(id, now)
		})
		if !unheard || !wake.After(ctx, tick) {
			return
		}
	}
}

func (e engine) NextSeal() <-chan struct{} {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sealed
}

func (e engine) Progress(plan evidence.Plan) (live service.Progress) {
	e.whileLeading(func(s *leaderSession, now time.Time) {
		if progress, scheduled := s.schedule.Progress(plan.ID); scheduled {
			live = service.Progress{Counts: &progress.Counts, Waiting: s.waitingFor(plan, progress, now)}
		} else if failure := s.failures[plan.ID]; failure.err != nil {
			live.Waiting = "the orchestrator cannot go on with it: " + failure.err.Error()
		}
	})
	live.Waiting = cmp.Or(e.ownTrouble(), live.Waiting)
	return live
}

func (s *leaderSession) waitingFor(plan evidence.Plan, progress schedule.Progress, now time.Time) string {
	_, hasJudge := s.workers.judge(nil, now)
	_, hasModel := s.workers.judge(plan.Settings.Model, now)
	trouble := s.workers.trouble(progress.Pool, now)
	switch pool := progress.Pool; {
	case progress.Cancelled:
		return "it is being cancelled"
	case now.Before(progress.PausedUntil):
		return "the agent asked for a pause until " + progress.PausedUntil.UTC().Format(time.TimeOnly) + " UTC"
	case plan.Settings.PinsOtherRules():
		return fmt.Sprintf("it is pinned to judging rules %d, and this release has rules %d; cancel it and attest again",
			plan.Settings.RulesVersion, evidence.RulesVersion)
	case trouble != "":
		return trouble
	case s.config.Solo:
		return ""
	case progress.Unsettled > progress.Answered && s.workers.pools(now)[pool].Slots == 0:
		return fmt.Sprintf("no runner is up for pool %s; start one with `suncly runner --pool %s`", pool, pool)
	case progress.Unsettled > progress.Answered && s.workers.pools(now)[pool].Format < progress.Format:
		return fmt.Sprintf("its tests have state, and no runner of pool %s takes such jobs; upgrade one, "+
			"and renew its login's rights with `suncly nats-config`", pool)
	case progress.Answered > 0 && !hasJudge:
		return fmt.Sprintf("no judge is up for %s; start one with `suncly judge`", plain.Count(progress.Answered, "answer"))
	case progress.Answered > 0 && !hasModel:
		return "no judge with the pinned model and rubric is up; start one of this version with --judge-model " +
			plan.Settings.Model.ID
	case progress.Calling == 0 && progress.Offered > 0 && progress.Counts.Recorded() == 0:
		return "its jobs wait for a free runner in pool " + pool
	}
	return ""
}

// Workers knows of the others only on the leader.
func (e engine) Workers() []message.Worker {
	workers := []message.Worker{e.self}
	workers[0].Failing = e.failing()
	e.whileLeading(func(s *leaderSession, now time.Time) {
		workers[0].Busy, workers[0].Leads = len(s.schedule.IDs()), true
		for worker := range s.workers.alive(now) {
			if worker.ID != e.self.ID {
				workers = append(workers, worker)
			}
		}
	})
	return workers
}

// DraftByModel asks a judge, since only judges hold the model key.
func (e engine) DraftByModel(ctx context.Context, request service.DraftRequest) (contract.Contract, error) {
	pin := e.backend.Pinned.Model
	if pin == nil {
		return contract.Contract{}, fault.Refused("no_model", "drafting by a model needs a model").
			WithHint("pass --judge-url and --judge-model; in a fleet, start the orchestrator and a judge with them")
	}
	for began := time.Now(); time.Since(began) < workerTimeout && wake.After(ctx, 20*time.Millisecond); {
		var judge message.Worker
		var found bool
		e.whileLeading(func(s *leaderSession, now time.Time) { judge, found = s.workers.judge(pin, now) })
		if !found {
			continue
		}
		drafted, err := queue.Call[contract.Contract](ctx, e.config.Conn, queue.DraftRoute(judge.ID), request)
		if !errors.Is(err, queue.ErrNoAnswer) {
			return drafted, err
		}
	}
	return contract.Contract{}, fault.Refused("no_model", "no judge with the model %s is up to draft test cases", pin.ID).
		WithHint("start `suncly judge` with --judge-url and --judge-model %s", pin.ID)
}
