package orchestrator

import (
	"cmp"
	"slices"
	"time"

	"suncly/internal/evidence"
	"suncly/internal/queue"
	"suncly/orchestrator/internal/schedule"
)

// absentAfter is how long a silent worker is still taken for alive.
const absentAfter = 3*queue.Heartbeat + time.Second

// roster holds the workers that the leader has heard from, by pool and id.
type roster map[[2]string]sighting

type sighting struct {
	queue.Worker
	at time.Time
}

func (r roster) see(worker queue.Worker, now time.Time) {
	key := [2]string{worker.Pool, worker.ID}
	if r[key] = (sighting{worker, now}); worker.Leaving {
		delete(r, key)
	}
}

// alive yields the live workers, and forgets the others.
func (r roster) alive(now time.Time) func(yield func(queue.Worker) bool) {
	return func(yield func(queue.Worker) bool) {
		for key, seen := range r {
			if now.Sub(seen.at) > absentAfter {
				delete(r, key)
			} else if !yield(seen.Worker) {
				return
			}
		}
	}
}

func (r roster) pools(now time.Time) map[string]schedule.Pool {
	pools := map[string]schedule.Pool{}
	for worker := range r.alive(now) {
		if worker.Role != queue.RoleRunner || worker.Draining {
			continue
		}
		pool, others := pools[worker.Pool]
		if pool.Lone = worker.ID; others {
			pool.Lone = ""
		}
		pool.Slots += min(max(worker.Slots, 1), queue.MaxSlots)
		pools[worker.Pool] = pool
	}
	return pools
}

// judge finds a live judge, with this pin if one is given.
func (r roster) judge(pin *evidence.ModelPin, now time.Time) (queue.Worker, bool) {
	for worker := range r.alive(now) {
		if worker.Role == queue.RoleJudge && (pin == nil || (worker.Model != nil && *worker.Model == *pin)) {
			return worker, true
		}
	}
	return queue.Worker{}, false
}

func sortWorkers(workers []queue.Worker) {
	slices.SortFunc(workers, func(a, b queue.Worker) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.ID, b.ID))
	})
}
