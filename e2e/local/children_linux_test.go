package local

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"suncly/e2e/rig"
	"suncly/internal/base/fault"
	"suncly/internal/evidence"
	"suncly/internal/queue/message"
)

// parentOf reports no parent for a process that has ended.
func parentOf(pid int) (parent int, alive bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, false
	}
	var state string
	_, err = fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	return parent, err == nil && state != "Z"
}

// descendants lists each child before its own children.
func descendants(pid int) (all []int) {
	entries, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, entry := range entries {
		other, _ := strconv.Atoi(filepath.Base(entry))
		if parent, alive := parentOf(other); alive && parent == pid {
			all = append(append(all, other), descendants(other)...)
		}
	}
	return all
}

func (u *user) awaitGone(pids []int) {
	u.Helper()
	u.must(rig.Until(func() error {
		for _, pid := range pids {
			if _, alive := parentOf(pid); alive {
				return fmt.Errorf("process %d outlives its parent", pid)
			}
		}
		return nil
	}))
}

func TestNoChildOutlivesItsParentOrSeesItsSecrets(t *testing.T) {
	each(t, isolations, func(u *user, isolation string) {
		u.env = append(u.env, credential, "SUNCLY_JUDGE_MODEL_KEY="+modelKey, "UNRELATED="+modelKey)
		agent, _ := u.stalling(0)
		parent := u.startAttest(agent.cardURL, "--concurrency", "2", "--isolation", isolation, "--latency-limit", "1h")
		u.awaitCalls(agent, 2)
		children := descendants(parent.Pid())
		equal(u, "children", len(children), map[string]int{"worker": 1, "process": 3}[isolation])
		for _, pid := range children {
			environment, arguments := u.read(fmt.Sprintf("/proc/%d/environ", pid)), u.read(fmt.Sprintf("/proc/%d/cmdline", pid))
			equal(u, "a secret that is not the runner's, or one on a command line", strings.Contains(environment, modelKey) || strings.Contains(arguments, token), false)
		}
		parent.Kill()
		u.awaitGone(children)
	})
}

func TestAKilledRunnerIsReplaced(t *testing.T) {
	each(t, isolations, func(u *user, isolation string) {
		agent, release := u.stalling(3)
		parent := u.startAttest(agent.cardURL, "--runs", "8", "--concurrency", "1", "--isolation", isolation, "--latency-limit", "1h")
		u.awaitRecorded(u.await(parent, attestationLine)[1], 3)
		u.awaitCalls(agent, 4)
		children := descendants(parent.Pid())
		u.must(syscall.Kill(children[0], syscall.SIGKILL))
		u.awaitGone(children)
		release()
		got := u.outcome(parent, fault.ExitOK)
		u.wantCounts(got, evidence.Counts{Pass: 8})
		equal(u, "calls", len(agent.received()), 9)
		equal(u, "every call was paid for", got.Attestation.CostTotal >= 9, true)
	})
}

func TestAKilledRunnerSpoilsOnlyItsCallsUnderWay(t *testing.T) {
	t.Parallel()
	const runs, concurrency, answered = 600, 3, 300
	u := newUser(t)
	agent, release := u.stalling(answered)
	parent := u.startAttest(agent.cardURL, "--runs", strconv.Itoa(runs), "--concurrency", strconv.Itoa(concurrency),
		"--retries", "0", "--latency-limit", "1h")
	u.awaitCalls(agent, answered+concurrency)
	children := descendants(parent.Pid())
	u.must(syscall.Kill(children[0], syscall.SIGKILL))
	u.awaitGone(children)
	release()
	got := u.outcome(parent, fault.ExitOK)
	u.wantCounts(got, evidence.Counts{Pass: runs - concurrency, Inconclusive: concurrency}, evidence.CheckReached)
	equal(u, "calls", len(agent.received()), runs)
}

// The result is then in neither the stream nor the store, as a lost one would be.
func TestAResultThatWaitsForTheStoreLongerThanALeaseIsNotLost(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	answers := make(chan string)
	defer close(answers)
	agent := u.puppet(script{answer: func(http.ResponseWriter, call) string { return <-answers }})
	parent := u.startAttest(agent.cardURL, "--runs", "2", "--retries", "0", "--latency-limit", "1h")
	u.awaitCalls(agent, 2)
	writers := flock.New(filepath.Join(u.home, "store", "suncly.db.lock"))
	u.must(writers.Lock())
	answers <- "this one's commit waits for the lock"
	time.Sleep(time.Second)
	answers <- "this one waits behind it"
	time.Sleep(message.TryLease + 3*time.Second)
	u.must(writers.Unlock())
	u.wantCounts(u.outcome(parent, fault.ExitOK), evidence.Counts{Pass: 2})
	equal(u, "calls", len(agent.received()), 2)
}
