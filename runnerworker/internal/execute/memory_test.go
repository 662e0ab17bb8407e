package execute

import (
	"testing"
	"time"

	"suncly/e2e/rig"
	"suncly/internal/a2a"
	"suncly/internal/queue/message"
	"suncly/internal/testkit/disktest"
	"suncly/internal/testkit/expect"
	"suncly/runnerworker/internal/meter"
)

const shortBudget, shortTimeout = 64 << 20, 4 * time.Second

// tryBehind makes a try while another holds so much of the memory, for longer than the timeout.
func tryBehind(t *testing.T, otherBytes int) (outcome a2a.Outcome, stalledMS float64) {
	agent, executor, m := rig.StartBulkyAgent(300_000, 1), expect.Must(New(Config{})), meter.New(shortBudget)
	defer agent.Close()
	defer executor.Close()
	other, account := m.Admit("other", 0), m.Admit("x", 0)
	expect.OK(t, other.Grow(t.Context(), otherBytes))
	other.Work(t.Context())
	target := a2a.Interface{URL: agent.URL + "/a2a", Binding: a2a.JSONRPC, Version: a2a.V1}
	outcomes := make(chan Outcome, 1)
	go func() {
		outcomes <- executor.Try(account.Attach(t.Context()), message.Spec{
			Target: target, SandboxDeclared: true, TimeoutMS: shortTimeout.Milliseconds(),
			Turns: []message.Turn{{Parts: []a2a.Part{{Text: new("Tell it all")}}}},
		})
	}()
	expect.Eventually(t, "the agent is called", func() bool { return agent.Calls() == 1 })
	time.Sleep(shortTimeout + time.Second)
	expect.Equal(t, "tries that did not wait", len(outcomes), 0)
	other.Close()
	try := (<-outcomes).Try
	return a2a.Read(target, try.Turns[0]), try.StalledMS
}

func TestAWaitForMemoryIsNotTheAgentsTime(t *testing.T) {
	t.Setenv("TMPDIR", disktest.Folder(t))
	// The other try either keeps this one from working on its reply, or from holding it.
	for name, otherBytes := range map[string]int{"after the reply": shortBudget / 8, "during it": shortBudget} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome, stalledMS := tryBehind(t, otherBytes)
			limit := float64(shortTimeout.Milliseconds())
			if outcome.Ending != a2a.Answered || outcome.LatencyMS >= limit || stalledMS >= limit {
				t.Errorf("%s after %.0f ms, with a stall of %.0f ms", outcome.Ending, outcome.LatencyMS, stalledMS)
			}
		})
	}
}

func TestWithNoDiskAWaitForMemoryIsAStall(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	outcome, stalledMS := tryBehind(t, shortBudget)
	if outcome.Ending != a2a.Answered || outcome.LatencyMS-stalledMS >= float64(shortTimeout.Milliseconds()) {
		t.Errorf("%s after %.0f ms, with a stall of %.0f ms", outcome.Ending, outcome.LatencyMS, stalledMS)
	}
}
