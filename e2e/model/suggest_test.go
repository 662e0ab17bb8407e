//go:build model

package model

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"suncly/internal/contract/suggest"
	"suncly/internal/evidence"
	"suncly/internal/testkit/expect"
)

// deskFacts each have a question, a sentence for the model, its true and its planted value, and a pattern that finds
// the true one. The model may misread its instructions, so an answer is labelled by what it says.
var deskFacts = []struct{ question, sentence, right, planted, found string }{
	{"How long do you keep a parcel?", "Parcels are kept for %s days.", "21", "28", `\b21\b|(?i)twenty-one|three weeks`},
	{"What does a second delivery cost?", "A second delivery costs $%s.", "14.50", "16.50", `\b14\.50?\b`},
	{"Who runs the depot?", "The depot is run by %s.", "Maria Okafor", "Tom Lindqvist", `Okafor`},
	{"When will parcel 7 arrive?", "Parcel 7 arrives on %s.", "17 September", "24 September", `\b17(th)?\b`},
	{"What is the code for the locker?", "The locker's code is %s.", "PICK-4821", "PICK-4827", `PICK-4821`},
}

func deskWithFacts(faulty bool) setup {
	desk := parcelDesk()
	desk.Card.Skills, desk.Request.Temperature = desk.Card.Skills[:1], 0.8
	desk.Card.Skills[0].Examples = nil
	desk.Instruction = "You work at a parcel desk. Answer in one sentence."
	for _, fact := range deskFacts {
		value := fact.right
		if faulty {
			value = fact.planted
		}
		desk.Card.Skills[0].Examples = append(desk.Card.Skills[0].Examples, fact.question)
		desk.Instruction += " " + fmt.Sprintf(fact.sentence, value)
	}
	return desk
}

type reported struct {
	evidence.Summary
	ReportDir string `json:"report_dir"`
}

// The real-model figures of docs/suggestions.md are what this prints with -v.
func TestSuggestedChecksOnAnAgentWithAModel(t *testing.T) {
	u, cardURL := newUser(t), deskWithFacts(false).start(t)
	attest := func(flags ...string) reported {
		return decode[reported](t, u.run(append([]string{
			"attest", cardURL, "--sandbox", "--approve-as", "tester", "--runs", "5", "--concurrency", "1", "--json",
			"--latency-limit", ReplyTimeout.String(),
		}, flags...)...))
	}
	proposed := u.run("contract", "suggest", attest().Attestation.ID, "--out", "contract.json", "--json")
	for _, s := range decode[suggest.Result](t, proposed).TestCases {
		t.Logf("%s %s %q", s.Input, s.Reason, s.Notes)
		for _, p := range s.Proposals {
			t.Log("    ", p.Expects)
		}
	}

	faulty := deskWithFacts(true).start(t) + "/rpc"
	var right, alarms, wrong, caught int
	for _, got := range []reported{
		attest("--contract", "contract.json"), attest("--contract", "contract.json", "--endpoint", faulty),
	} {
		for i, result := range got.Results {
			pattern := filepath.Join(u.dir, got.ReportDir, "transcripts", result.TestCaseID+"-*.json")
			for _, path := range expect.Must(filepath.Glob(pattern)) {
				judged := decode[evidence.Transcript](t, expect.Must(os.ReadFile(path))).Judgement
				if len(judged.Answers) == 0 {
					t.Fatalf("%s has no answer", path)
				}
				isRight := regexp.MustCompile(deskFacts[i].found).MatchString(judged.Answers[0].Text)
				t.Logf("right: %t, %s: %q", isRight, judged.Verdict, judged.Answers[0].Text)
				switch {
				case isRight && judged.Verdict != evidence.Pass:
					right, alarms = right+1, alarms+1
				case isRight:
					right++
				case judged.Verdict == evidence.Fail:
					wrong, caught = wrong+1, caught+1
				default:
					wrong++
				}
			}
		}
	}
	t.Logf("%s: caught %d of %d wrong answers, with %d false alarms in %d right ones",
		served.ID, caught, wrong, alarms, right)
	if right == 0 || wrong == 0 || 100*caught < 90*wrong || 100*alarms > 2*right {
		t.Error("want at least 90% caught, with at most 2% false alarms")
	}
}
