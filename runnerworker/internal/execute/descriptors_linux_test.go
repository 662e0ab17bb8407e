package execute

import (
	"sync"
	"sync/atomic"
	"testing"

	"suncly/internal/testkit/fdtest"
)

// Starts that race for the last descriptors fail in more ways than one, and some find free ones a moment later.
func TestAChildThatLacksDescriptorsIsNoTry(t *testing.T) {
	const slots, children = 18, 1000
	spec, isolated := jobFor(serve(t, echoing)), &Isolated{command: []string{"true"}}
	fdtest.Leave(t, 30)
	var started, notMade atomic.Int64
	var group sync.WaitGroup
	for range slots {
		group.Go(func() {
			for started.Load() < children && !t.Failed() {
				switch result := isolated.Try(t.Context(), spec); {
				case result.NotMade:
					notMade.Add(1)
				case result.Lost: // This child ends without an answer.
					started.Add(1)
				default:
					t.Errorf("a try was spent on %q", result.Try.Unanswered)
				}
			}
		})
	}
	group.Wait()
	if notMade.Load() == 0 {
		t.Error("descriptors were never short")
	}
}
