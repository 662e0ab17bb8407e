package seal

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeAttestation reports the time and the most memory that the Go runtime held.
func BenchmarkLargeAttestation(b *testing.B) {
	for _, runs := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(runs, "-runs"), func(b *testing.B) {
			large := planned(b, runs/2).run(strings.Repeat("pppppppppf", runs/10)).seal()
			b.Run("seal", func(b *testing.B) { withPeak(b, func() { large.seal() }) })
			large.Runs = nil
			b.Run("verify", func(b *testing.B) { withPeak(b, func() { large.verifies() }) })
		})
	}
}

func withPeak(b *testing.B, work func()) {
	debug.FreeOSMemory()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for most := uint64(0); ; {
			metrics.Read(samples)
			most = max(most, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	for b.Loop() {
		work()
	}
	close(done)
	b.ReportMetric(float64(<-peak)/(1<<20), "peak-MiB")
}
