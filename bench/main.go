// Command bench measures the built binary as whole processes, beside a bare HTTP loop in the same run.
// It calls only the mock agents that it starts on loopback.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"suncly/e2e/rig"
)

type bench struct {
	binary, natsBinary, dir string
	folders                 int
	// The sizes, which can be lowered for a quick look.
	runs, agents  int
	concurrencies []int
}

var parts = []struct {
	name string
	run  func(*bench) error
}{
	{"rate", (*bench).rate}, {"start", (*bench).start}, {"slow", (*bench).slow}, {"latency", (*bench).latency},
	{"size", (*bench).folderSize}, {"archive", (*bench).archiveSize}, {"agents", (*bench).manyAgents},
	{"home", (*bench).fullHome}, {"fleet", (*bench).fleet}, {"idle", (*bench).idle},
	{"web", (*bench).web},
	{"streams", (*bench).streams}, {"replies", (*bench).replies}, {"spool", (*bench).spool}, {"polls", (*bench).polls},
	{"backlog", (*bench).backlog},
}

func main() {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	b := &bench{}
	flag.StringVar(&b.binary, "binary", "bin/suncly", "the binary to measure")
	flag.StringVar(&b.natsBinary, "nats-server", "", "the nats-server for fleets (default: build the one in go.mod)")
	only := flag.String("only", strings.Join(names, ","), "the parts to run")
	flag.IntVar(&b.runs, "runs", standardRuns, "the runs in rate; size and archive also take ten times as many")
	concurrency := flag.Int("concurrency", 0, "the only concurrency in rate (default: 1, 4, 32 and 256)")
	flag.IntVar(&b.agents, "fleet-size", 10_000, "the number of agents in the part of that name")
	flag.Parse()
	if b.concurrencies = []int{1, 4, 32, 256}; *concurrency > 0 {
		b.concurrencies = []int{*concurrency}
	}
	if err := b.run(strings.Split(*only, ","), names); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(chosen, known []string) (err error) {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no part %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "suncly-bench-"); err != nil {
		return err
	}
	// Nothing is deleted earlier, because a file system that is freeing inodes is slow to hand out new ones.
	defer os.RemoveAll(b.dir)
	defer rig.Cleanup()
	fmt.Printf("%d cores, %s/%s, %s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, part := range parts {
		if slices.Contains(chosen, part.name) {
			if err := part.run(b); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

// fresh names a folder that does not exist yet.
func (b *bench) fresh() string {
	b.folders++
	return filepath.Join(b.dir, fmt.Sprint(b.folders))
}

func show(work, format string, args ...any) {
	fmt.Printf("%-52s %s\n", work, fmt.Sprintf(format, args...))
}

// median calls measure an odd number of times.
func median(times int, measure func() (float64, error)) (float64, error) {
	figures := make([]float64, times)
	for i := range figures {
		var err error
		if figures[i], err = measure(); err != nil {
			return 0, err
		}
	}
	return middle(figures), nil
}

func middle(figures []float64) float64 {
	slices.Sort(figures)
	return figures[len(figures)/2]
}
