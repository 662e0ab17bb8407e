//go:build interop

package interop

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"suncly/e2e/internal/lab"
	"suncly/e2e/rig"
	_ "suncly/internal/cli" // see package rig
	"suncly/internal/evidence"
	"suncly/internal/testkit/expect"
)

// runs is more than one, since the order of an agent's events can differ from run to run.
const runs = 2

// latencyLimit leaves room for a framework that loads its libraries during the first call, on a busy machine.
const latencyLimit = "40s"

var chosen = flag.String("frameworks", "", "the agents to run, separated by commas (default: all)")

func TestMain(m *testing.M) {
	defer rig.Cleanup()
	m.Run()
}

func TestEveryCellHasItsVerdict(t *testing.T) {
	var rows []row
	for _, f := range chosenFrameworks(t) {
		t.Run(f.Name, func(t *testing.T) {
			model := httptest.NewServer(http.HandlerFunc(scriptedModel))
			t.Cleanup(model.Close)
			user := newUser(t, f, f.Start(t, "OPENAI_BASE_URL="+model.URL, "OPENAI_API_KEY=unused"))
			for _, over := range f.interfaces {
				for _, mode := range f.modes() {
					t.Run(over.String()+" "+mode, func(t *testing.T) {
						rows = append(rows, row{f, over, mode, user.attest(t, over, mode)})
					})
				}
			}
		})
	}
	fmt.Print("\n", table(t, rows), "\n")
}

func chosenFrameworks(t *testing.T) (all []framework) {
	for _, name := range strings.Fields(strings.ReplaceAll(*chosen, ",", " ")) {
		i := slices.IndexFunc(frameworks, func(f framework) bool { return f.Name == name })
		if i < 0 {
			t.Fatalf("there is no framework %q: frameworks_test.go lists them", name)
		}
		all = append(all, frameworks[i])
	}
	if all == nil {
		return frameworks
	}
	return all
}

// user runs the binary against one agent. The contract and the reports stay in the cache, for a look at a wrong cell.
type user struct {
	framework    framework
	cardURL, dir string
}

func newUser(t *testing.T, f framework, cardURL string) user {
	u := user{f, cardURL, filepath.Join(lab.CacheDir, "results", f.Name)}
	expect.OK(t, os.RemoveAll(u.dir))
	expect.OK(t, os.MkdirAll(u.dir, 0o755))

	var draft struct {
		CardHash string   `json:"card_hash"`
		Untested []string `json:"skills_without_test_case"`
		Cases    []struct {
			Skill string `json:"skill_id"`
		} `json:"test_cases"`
	}
	expect.OK(t, json.Unmarshal(u.suncly(t, "attest", cardURL, "--export-draft", "-", "--json"), &draft))
	skill := draft.Cases[0].Skill
	others, err := json.Marshal(slices.DeleteFunc(draft.Untested, func(id string) bool { return id == skill }))
	expect.OK(t, err)
	contract := fmt.Sprintf("suncly_contract_file: 1\ncard_hash: %s\nskills_without_test_case: %s\ntest_cases:\n",
		draft.CardHash, others)
	for _, scenario := range f.scenarios() {
		contract += scenario.testCase(skill, f)
	}
	expect.OK(t, os.WriteFile(filepath.Join(u.dir, "contract.yaml"), []byte(contract), 0o644))
	return u
}

// suncly runs a command that must succeed, with a store of its own, and returns its output.
func (u user) suncly(t *testing.T, args ...string) []byte {
	t.Helper()
	binary, err := rig.Build()
	expect.OK(t, err)
	process, err := rig.Command{Binary: binary, Args: args, Env: rig.Env("HOME=" + t.TempDir()), Dir: u.dir}.Start()
	expect.OK(t, err)
	exit, err := process.WaitAtMost(10 * time.Minute)
	expect.OK(t, err)
	if exit.Code != 0 {
		t.Fatalf("%s ended with code %d:\n%s", process, exit.Code, process.Tail())
	}
	return []byte(process.Stdout())
}

// attest runs every scenario over one interface, checks the verdicts and the report, and returns the verdicts.
func (u user) attest(t *testing.T, over binding, mode string) map[string]evidence.Verdict {
	args := []string{
		"attest", u.cardURL, "--json", "--sandbox", "--approve-as", "lab", "--contract", "contract.yaml",
		"--binding", over.name, "--protocol-version", over.version, fmt.Sprint("--streaming=", mode == streaming),
		"--runs", fmt.Sprint(runs), "--latency-limit", latencyLimit, "--timeout", latencyLimit,
		"--reports-dir", filepath.Base(t.Name()),
	}
	if over.dialect != "" {
		args = append(args, "--dialect", over.dialect)
	}
	var got rig.Outcome
	expect.OK(t, json.Unmarshal(u.suncly(t, args...), &got))
	u.suncly(t, "verify", got.ReportDir)

	scenarios := u.framework.scenarios()
	if len(got.Results) != len(scenarios) {
		t.Fatalf("got %d results for %d scenarios", len(got.Results), len(scenarios))
	}
	verdicts := map[string]evidence.Verdict{}
	for i, scenario := range scenarios {
		result, want := got.Results[i], u.framework.expected(scenario, over, mode)
		verdicts[scenario.name] = verdictOf(result.Counts)
		var causes []string
		unexpected := false
		for _, cause := range result.Causes {
			causes = append(causes, fmt.Sprintf("%s: %q", cause.Check, cause.Seen))
			unexpected = unexpected || !slices.Contains(want.because, cause.Check)
		}
		if verdicts[scenario.name] != want.verdict || unexpected {
			t.Errorf("%s: got %s because of %v, want %s because of %v\n%s",
				scenario.name, verdicts[scenario.name], causes, want.verdict, want.because,
				filepath.Join(u.dir, got.ReportDir, "transcripts", result.TestCaseID+"-1.json"))
		}
	}
	return verdicts
}

func verdictOf(counts evidence.Counts) evidence.Verdict {
	switch counts {
	case evidence.Counts{Pass: runs}:
		return evidence.Pass
	case evidence.Counts{Fail: runs}:
		return evidence.Fail
	case evidence.Counts{Inconclusive: runs}:
		return evidence.Inconclusive
	default:
		return "mixed"
	}
}
