package seal

import (
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// BenchmarkLargeAttestation reports the time and the most memory that the Go runtime held, for 200,000 runs.
func BenchmarkLargeAttestation(b *testing.B) {
	large := planned(b, 100_000).run(strings.Repeat("pppppppppf", 20_000)).seal()
	b.Run("seal", func(b *testing.B) { withPeak(b, func() { large.seal() }) })
	large.Runs = nil
	b.Run("verify", func(b *testing.B) { withPeak(b, func() { large.verifies() }) })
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
