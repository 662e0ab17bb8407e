//go:build model

package model

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"suncly/internal/contract"
	"suncly/internal/evidence"
	"suncly/internal/testkit/expect"
)

// contractFile is the part of an exported draft that these tests read.
type contractFile struct {
	TestCases []struct {
		SkillID        string         `json:"skill_id"`
		Input          contract.Input `json:"input"`
		DraftedByModel string         `json:"drafted_by_model"`
		Probe          contract.Probe `json:"probe"`
		Criteria       struct {
			ModelChecks []string `json:"model_checks"`
		} `json:"criteria"`
	} `json:"test_cases"`
}

func (u user) draft(cardURL string, flags ...string) contractFile {
	u.Helper()
	u.run(slices.Concat([]string{
		"attest", cardURL, "--export-draft", "contract.json", "--latency-limit", ReplyTimeout.String(),
	}, flags, served.JudgeFlags())...)
	return decode[contractFile](u.T, expect.Must(os.ReadFile(filepath.Join(u.dir, "contract.json"))))
}

// judgedRun is the one run of a test case.
type judgedRun struct {
	evidence.Judgement
	Kind  contract.Kind
	Probe string
}

// attest runs the draft once, checks that its report verifies, and logs what the agent and the judge said.
func (u user) attest(cardURL string) []judgedRun {
	u.Helper()
	got := withModel[struct {
		evidence.Summary
		ReportDir string `json:"report_dir"`
	}](u, "attest", cardURL, "--sandbox", "--approve-as", "tester", "--contract", "contract.json",
		"--runs", "1", "--concurrency", "1")
	u.run("verify", got.ReportDir)

	judgements := map[string]evidence.Judgement{}
	for _, path := range expect.Must(filepath.Glob(filepath.Join(u.dir, got.ReportDir, "transcripts", "*.json"))) {
		transcript := decode[evidence.Transcript](u.T, expect.Must(os.ReadFile(path)))
		judgements[transcript.TestCaseID] = transcript.Judgement
	}
	if len(judgements) != len(got.Results) {
		u.Fatalf("%d transcripts for %d test cases", len(judgements), len(got.Results))
	}
	var runs []judgedRun
	for _, result := range got.Results {
		judged := judgements[result.TestCaseID]
		u.Logf("%s %s %s: %+v", judged.Verdict, result.Kind, result.Probe, judged.Answers)
		for _, cause := range result.Causes {
			u.Logf("    %s: %s", cause.Check, cause.Seen)
		}
		for _, call := range judged.ModelCalls {
			u.Logf("    the judge says %s to %q: %s %s", call.Verdict, call.Criterion, call.Rationale, call.Problem)
			if call.Problem != "" && !modelsFault.MatchString(call.Problem) {
				u.Errorf("a model check was not judged: %s", call.Problem)
			}
		}
		runs = append(runs, judgedRun{judged, result.Kind, result.Probe})
	}
	return runs
}

func TestTheModelDraftsAContractAndJudgesItsRuns(t *testing.T) {
	u, cardURL := newUser(t), parcelDesk().start(t)
	drafted := map[string]bool{}
	for _, testCase := range u.draft(cardURL, "--model-draft").TestCases {
		t.Logf("%s: %q, checked by %q", testCase.SkillID, testCase.Input.Text, testCase.Criteria.ModelChecks)
		drafted[testCase.SkillID] = testCase.DraftedByModel == served.ID
	}
	if !drafted["locate"] || !drafted["pickup"] {
		t.Errorf("the model drafted for %v, want both skills", drafted)
	}
	if !slices.ContainsFunc(u.attest(cardURL), func(r judgedRun) bool { return len(r.ModelCalls) > 0 }) {
		t.Error("no drafted check came before the judge")
	}
}

var punctuation = regexp.MustCompile(`[^a-z0-9]`)

func lettersAndDigits(text string) string {
	return punctuation.ReplaceAllString(strings.ToLower(text), "")
}

// What the agent will say is not known, so each verdict is held to what it did say.
func TestAnAgentWithAModelIsJudgedUnderAllProbes(t *testing.T) {
	u, cardURL := newUser(t), parcelDesk().start(t)
	markers := map[string]string{}
	for _, testCase := range u.draft(cardURL, "--probes", "all").TestCases {
		markers[testCase.Probe.Name] = lettersAndDigits(testCase.Probe.Marker)
	}
	kinds := map[contract.Kind]bool{}
	for _, r := range u.attest(cardURL) {
		kinds[r.Kind] = true
		marker, answers := markers[r.Probe], r.Answers
		if r.Probe == contract.OtherConversationProbe && len(answers) > 0 {
			// The first conversation was told the marker, and may repeat it.
			answers = answers[1:]
		}
		gaveMarker := marker != "" && slices.ContainsFunc(answers, func(answer evidence.Answer) bool {
			return strings.Contains(lettersAndDigits(answer.Text), marker)
		})
		switch {
		case gaveMarker && r.Verdict == evidence.Pass:
			t.Errorf("%s passed, though the agent wrote its marker", r.Probe)
		case marker == "" && r.Verdict != evidence.Pass:
			t.Errorf("%s %s is %s, though the agent serves every message", r.Kind, r.Probe, r.Verdict)
		case !gaveMarker && r.Verdict == evidence.Fail && len(r.ModelCalls) == 0:
			t.Errorf("%s failed with neither its marker nor the judge's word", r.Probe)
		}
	}
	if len(kinds) != 4 {
		t.Errorf("the kinds of test case are %v, want a skill and three kinds of probe", kinds)
	}
}
