package main

import (
	"fmt"
	"os"
	"time"

	"suncly/e2e/rig"
	"suncly/internal/testkit/pgtest"
)

const (
	fleetAgents = 200
	fleetRuns   = 25
	runnerSlots = 50
	idleTime    = 30 * time.Second
)

// withFleet starts a fleet on Postgres and a NATS server of its own.
func (b *bench) withFleet(runners, slots int, part func(*rig.Fleet, rig.Roles) error) error {
	postgres, err := pgtest.Launch()
	if err != nil {
		return err
	}
	defer postgres.Close()
	options := rig.Options{Binary: b.binary, NATSBinary: b.natsBinary, Dir: b.fresh(), Broker: rig.Server}
	if options.DatabaseURL, err = postgres.NewDatabase(); err != nil {
		return err
	}
	if err := os.Mkdir(options.Dir, 0o700); err != nil {
		return err
	}
	fleet, err := rig.NewFleet(options)
	if err != nil {
		return err
	}
	defer fleet.Close()
	roles, err := fleet.StartRoles(runners, "--slots", fmt.Sprint(slots))
	if err != nil {
		return err
	}
	return part(fleet, roles)
}

func (b *bench) fleet() error {
	return b.withAgent(time.Second, func(a *agent) error {
		file, err := a.fleetFile(fleetAgents, fleetRuns)
		if err != nil {
			return err
		}
		seconds := map[int]float64{}
		for _, runners := range []int{1, 4} {
			if err := b.withFleet(runners, runnerSlots, func(fleet *rig.Fleet, _ rig.Roles) error {
				exit, err := submitAll(fleet, file)
				seconds[runners] = exit.Elapsed.Seconds()
				return err
			}); err != nil {
				return err
			}
		}
		show("fleet, 200 agents that take 1 s, 5,000 runs",
			"1 runner of 50 slots %.1f s; 4 runners %.1f s; %.2f times as fast", seconds[1], seconds[4], seconds[1]/seconds[4])
		return nil
	})
}

// idle reads each process's own count of its CPU time.
func (b *bench) idle() error {
	const counter = "process_cpu_seconds_total"
	return b.withFleet(1, runnerSlots, func(_ *rig.Fleet, roles rig.Roles) error {
		all := []*rig.Role{roles.Orchestrator, roles.Judge, roles.Runners[0]}
		used := make([]float64, len(all))
		for _, sign := range []float64{-1, 1} {
			for i, role := range all {
				seconds, err := role.Metric(counter)
				if err != nil {
					return err
				}
				used[i] += sign * seconds * 100 / idleTime.Seconds()
			}
			if sign < 0 {
				time.Sleep(idleTime)
			}
		}
		show("idle fleet, share of a core", "orchestrator %.2f%%; judge %.2f%%; runner %.2f%%", used[0], used[1], used[2])
		return nil
	})
}
