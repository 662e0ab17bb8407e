package main

import (
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"suncly/e2e/rig"
	"suncly/internal/evidence"
)

const neighbourRuns = 200

// plainFleet is one of each role on SQLite, with a NATS server of its own so that the orchestrator's memory is its own.
type plainFleet struct {
	*rig.Fleet
	roles rig.Roles
}

func (b *bench) withPlainFleet(part func(plainFleet) error) (err error) {
	var f plainFleet
	options := rig.Options{Binary: b.binary, NATSBinary: b.natsBinary, Dir: b.fresh(), Broker: rig.Server}
	if err := os.Mkdir(options.Dir, 0o700); err != nil {
		return err
	}
	if f.Fleet, err = rig.NewFleet(options); err != nil {
		return err
	}
	defer f.Close()
	if f.roles, err = f.StartRoles(1); err != nil {
		return err
	}
	return part(f)
}

// ask runs a command as the approver.
func (f plainFleet) ask(args ...string) (outcome rig.Outcome, err error) {
	client, err := f.Client("approver", append(args, "--json")...)
	if err != nil {
		return outcome, err
	}
	if client.Wait().Code != 0 {
		return outcome, fmt.Errorf("%s: %s", client, client.Tail())
	}
	err = json.Unmarshal([]byte(client.Stdout()), &outcome)
	return outcome, err
}

func (f plainFleet) submit(a *rig.BulkyAgent, runs, concurrency int, more ...string) (id string, err error) {
	outcome, err := f.ask(append([]string{
		"submit", a.URL, "--sandbox", "--approve-as", "bench", "--retries", "0", "--latency-limit", "10m",
		"--timeout", "10m", "--runs", fmt.Sprint(runs), "--concurrency", fmt.Sprint(concurrency),
	}, more...)...)
	return outcome.Attestation.ID, err
}

// await fails unless the attestation comes to these counts. It writes no report.
func (f plainFleet) await(id string, want evidence.Counts) error {
	for ; ; time.Sleep(250 * time.Millisecond) {
		outcome, err := f.ask("status", id)
		if closed := outcome.Attestation.Status.Closed(); err == nil && closed && outcome.Total() != want {
			return fmt.Errorf("got %+v, want %+v", outcome.Total(), want)
		} else if err != nil || closed {
			return err
		}
	}
}

// peaks ends the roles.
func (f plainFleet) peaks() string {
	peak := func(role *rig.Role) int64 {
		role.Kill()
		return role.Wait().PeakBytes() >> 20
	}
	return fmt.Sprintf("runner %d MiB; judge %d MiB; orchestrator %d MiB",
		peak(f.roles.Runners[0]), peak(f.roles.Judge), peak(f.roles.Orchestrator))
}

// pressure makes all of an agent's calls at once, beside a healthy agent that must pass.
func (b *bench) pressure(work string, bulky *rig.BulkyAgent, want evidence.Counts, more ...string) error {
	neighbour := rig.StartBulkyAgent(100, 1)
	defer bulky.Close()
	defer neighbour.Close()
	return b.withPlainFleet(func(f plainFleet) error {
		id, err := f.submit(bulky, want.Planned(), want.Planned(), more...)
		if err != nil {
			return err
		}
		beside, err := f.submit(neighbour, neighbourRuns, 4)
		if err == nil {
			err = f.await(beside, evidence.Counts{Pass: neighbourRuns})
		}
		if err == nil {
			err = f.await(id, want)
		}
		show(work, "%s", f.peaks())
		return err
	})
}

func (b *bench) streams() error {
	const runs = 16
	bulky := rig.StartBulkyAgent(0, runs)
	return b.pressure("peak memory, 16 endless streams", bulky, evidence.Counts{Inconclusive: runs}, "--streaming")
}

// largeReplies is pressure on a runner from 64 tries that must all pass.
func (b *bench) largeReplies(work string, bytes int, polled bool, more ...string) error {
	const runs = 64
	bulky := rig.StartBulkyAgent(bytes, runs)
	bulky.Polled.Store(polled)
	return b.pressure("peak memory, "+work, bulky, evidence.Counts{Pass: runs}, more...)
}

func (b *bench) replies() error {
	return b.largeReplies("64 replies of 8 MB at once", 8_000_000, false)
}

// spool and polls fail if the replies that had to wait for memory were late for it.
func (b *bench) spool() error {
	return b.largeReplies("64 replies of 15 MB at once, in 3 s", 15_000_000, false, "--latency-limit", "3s")
}

func (b *bench) polls() error {
	return b.largeReplies("64 polled tasks of 12 MB at once, in 3 s", 12_000_000, true, "--latency-limit", "3s")
}

// backlog compares a judge that is up throughout with one that starts once all answers wait.
func (b *bench) backlog() error {
	const runs = 600
	for _, late := range []bool{false, true} {
		a := rig.StartBulkyAgent(900_000, 1)
		err := b.withPlainFleet(func(f plainFleet) error {
			work := "600 answers of 900 KB, judge up throughout"
			if late {
				f.roles.Judge.Kill()
			}
			began := time.Now()
			id, err := f.submit(a, runs, 4)
			if err == nil && late {
				work = "the same from the start of a judge that finds them"
				for a.Calls() < runs {
					time.Sleep(100 * time.Millisecond)
				}
				began, err = time.Now(), f.roles.Judge.Restart()
			}
			if err == nil {
				err = f.await(id, evidence.Counts{Pass: runs})
			}
			show(work, "%.1f s; %s", time.Since(began).Seconds(), f.peaks())
			return err
		})
		if a.Close(); err != nil {
			return err
		}
	}
	return nil
}
