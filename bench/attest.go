package main

import (
	"cmp"
	"fmt"
	"time"
)

const standardRuns = 20_000

// form is how a report is written.
type form string

const (
	asFolder  form = "folder"
	asArchive form = "archive"
)

var forms = []form{asFolder, asArchive}

func (f form) flags() []string { return []string{fmt.Sprint("--archive=", f == asArchive)} }

// withAgent runs a part against an agent that takes this long.
func (b *bench) withAgent(delay time.Duration, part func(*agent) error) error {
	a, err := b.startAgent(delay)
	if err != nil {
		return err
	}
	defer a.process.Kill()
	return part(a)
}

// rate takes turns between the bare loop, a folder and an archive, to give all the same weather on a shared machine.
func (b *bench) rate() error {
	return b.withAgent(0, func(a *agent) error {
		for _, concurrency := range b.concurrencies {
			var bareRates []float64
			rates, cpu := map[form][]float64{}, map[form][]float64{}
			for range 3 {
				loop, err := a.bareLoop(b.runs, concurrency)
				if bareRates = append(bareRates, loop.perSecond); err != nil {
					return err
				}
				for _, as := range forms {
					result, err := a.attest(b.fresh(), b.runs, concurrency, as.flags()...)
					if err != nil {
						return err
					}
					rates[as] = append(rates[as], float64(b.runs)/result.seconds)
					cpu[as] = append(cpu[as], 1000*result.cpuSeconds/float64(b.runs))
				}
			}
			for _, as := range forms {
				full, bare := middle(rates[as]), middle(bareRates)
				show(fmt.Sprintf("attest, %d runs, concurrency %d, %s", b.runs, concurrency, as),
					"%.0f runs/s; bare loop %.0f/s; %.1f%%; %.2f ms of CPU for each", full, bare, 100*full/bare,
					middle(cpu[as]))
			}
		}
		return nil
	})
}

func (b *bench) start() error {
	return b.withAgent(0, func(a *agent) error {
		seconds, err := median(11, func() (float64, error) {
			result, err := a.attest(b.fresh(), 1, 4)
			return result.seconds, err
		})
		show("attest, one run, new home", "%.3f s", seconds)
		return err
	})
}

func (b *bench) slow() error {
	const atOnce = 1000
	return b.withAgent(time.Second, func(a *agent) error {
		result, err := a.attest(b.fresh(), standardRuns, atOnce)
		show("1,000 at once, agent takes 1 s, 20,000 runs", "%.2f s; %.1f%% of the ideal rate", result.seconds,
			100*standardRuns/atOnce/result.seconds)
		return err
	})
}

// latency compares percentiles, since the agent's own time cannot be seen from outside. The instant agent keeps every
// core busy; the other leaves them mostly idle, as a real agent does.
func (b *bench) latency() error {
	for _, setting := range []struct {
		delay time.Duration
		runs  int
	}{{0, standardRuns}, {20 * time.Millisecond, 2000}} {
		if err := b.withAgent(setting.delay, func(a *agent) error {
			var recordedMS, bareMS []float64
			for range 3 {
				loop, err := a.bareLoop(setting.runs, 4)
				if err != nil {
					return err
				}
				result, err := a.attest(b.fresh(), setting.runs, 4)
				if err != nil {
					return err
				}
				recordedMS, bareMS = append(recordedMS, result.Results[0].Latency.P99), append(bareMS, loop.p99MS)
			}
			recorded, bare := middle(recordedMS), middle(bareMS)
			show(fmt.Sprintf("p99 latency, concurrency 4, agent takes %s", setting.delay),
				"recorded %.2f ms; bare loop %.2f ms; added %.2f ms", recorded, bare, recorded-bare)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) folderSize() error  { return b.size(asFolder) }
func (b *bench) archiveSize() error { return b.size(asArchive) }

func (b *bench) size(as form) error {
	return b.withAgent(0, func(a *agent) error {
		first := map[string]float64{}
		showSize := func(command string, runs int, result measured) {
			first[command] = cmp.Or(first[command], result.seconds)
			show(fmt.Sprintf("%s, %d runs, %s", command, runs, as),
				"%.1f s (%.1f times the first); %.1f s of CPU; largest process %.0f MiB",
				result.seconds, result.seconds/first[command], result.cpuSeconds, result.peakMiB)
		}
		for _, runs := range []int{b.runs, 10 * b.runs} {
			made, err := a.attest(b.fresh(), runs, 32, as.flags()...)
			if err != nil {
				return err
			}
			checked, err := b.command(b.fresh(), "verify", made.ReportDir)
			if err != nil {
				return err
			}
			showSize("attest", runs, made)
			showSize("verify", runs, checked)
		}
		return nil
	})
}

// fullHome compares a home of a million real runs with one that holds a single attestation to ask about.
func (b *bench) fullHome() error {
	return b.withAgent(0, func(a *agent) error {
		empty, full := b.fresh(), b.fresh()
		small, err := a.attest(empty, 1, 4)
		large := small
		for filled := 0; filled < 1_000_000 && err == nil; filled += 10 * standardRuns {
			large, err = a.attest(full, 10*standardRuns, 32, asArchive.flags()...)
		}
		if err != nil {
			return err
		}
		ids := map[string]string{empty: small.Attestation.ID, full: large.Attestation.ID}
		for _, command := range []struct {
			name string
			run  func(home string) (measured, error)
		}{
			{"list", func(home string) (measured, error) { return b.command(home, "list") }},
			{"status", func(home string) (measured, error) { return b.command(home, "status", ids[home]) }},
			{"attest, 15 runs", func(home string) (measured, error) { return a.attest(home, 15, 4) }},
		} {
			seconds := map[string]float64{}
			for _, home := range []string{empty, full} {
				if seconds[home], err = median(11, func() (float64, error) {
					result, err := command.run(home)
					return result.seconds, err
				}); err != nil {
					return err
				}
			}
			show(command.name+", home of 1,000,000 runs", "%.3f s; nearly empty home %.3f s; %.2f times", seconds[full],
				seconds[empty], seconds[full]/seconds[empty])
		}
		return nil
	})
}
