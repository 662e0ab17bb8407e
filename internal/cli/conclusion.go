package cli

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"suncly/internal/base/fault"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/evidence/folder"
	"suncly/internal/report"
	"suncly/internal/service/gate"
)

func requireFlag(c *cobra.Command) *string {
	require := c.Flags().String("require", "",
		"pass or approve: exit 8 unless every planned run passed, or the decision is approve")
	choices(c, "require", "pass", "approve")
	return require
}

func checkRequirement(require string) error {
	if !slices.Contains([]string{"", "pass", "approve"}, folded(require)) {
		return fault.Usage("--require %q is not known", plain.Clip(require, 80)).WithHint("use pass or approve")
	}
	return nil
}

var exitOfStatus = map[evidence.Status]fault.Exit{
	evidence.Failed: fault.ExitFailed, evidence.Invalidated: fault.ExitInvalidated,
	evidence.Cancelled: fault.ExitCancelled,
}

func (t *tracked) exit() fault.Exit {
	if t.failure != nil {
		return t.failure.Exit
	} else if t.onlyExport {
		return fault.ExitOK
	}
	total, decision := evidence.Total(t.summary.Results), t.summary.Decision
	unmet := (folded(t.require) == "pass" && total.Pass != total.Planned()) ||
		(folded(t.require) == "approve" && (decision == nil || decision.Outcome != evidence.Approve))
	if byStatus := exitOfStatus[t.summary.Attestation.Status]; byStatus != fault.ExitOK || !unmet {
		return byStatus
	}
	return fault.ExitUnmet
}

// result is one agent's object in --json.
type result struct {
	*evidence.Summary
	// CardURL names an agent of a fleet that has no attestation.
	CardURL   string       `json:"card_url,omitzero"`
	Error     *fault.Error `json:"error,omitzero"`
	ReportDir string       `json:"report_dir,omitzero"`
	NewDraft  string       `json:"new_draft,omitzero"`
	Exit      fault.Exit   `json:"exit_code"`
}

type fleetResult struct {
	Attestations []result   `json:"attestations"`
	Index        string     `json:"index,omitzero"`
	Exit         fault.Exit `json:"exit_code"`
}

// results gives a fleet the lowest exit code but zero of its agents, since the lower is the more basic failure.
func results(all []*tracked) fleetResult {
	var fleet fleetResult
	for _, t := range all {
		one := result{Summary: t.summary, Error: t.failure, ReportDir: t.reportDir, NewDraft: t.newDraft, Exit: t.exit()}
		if t.summary == nil {
			one.CardURL = t.label
		}
		if one.Exit != fault.ExitOK && (fleet.Exit == fault.ExitOK || one.Exit < fleet.Exit) {
			fleet.Exit = one.Exit
		}
		fleet.Attestations = append(fleet.Attestations, one)
	}
	return fleet
}

// conclude writes the other outputs, prints the result and sets the exit code.
func (a *app) conclude(all []*tracked, o *outputs, asFleet bool) error {
	fleet, err := o.write(all, asFleet)
	if !asFleet && all[0].failure != nil {
		return all[0].failure
	} else if err != nil {
		return err
	}
	a.exit = fleet.Exit
	if asFleet {
		return a.print(fleet, func() { a.showFleet(all, fleet.Index) })
	}
	return a.print(fleet.Attestations[0], func() { a.showOne(all[0]) })
}

func (a *app) showOne(t *tracked) {
	report.Terminal(a.out, t.summary, a.color())
	a.say("")
	if namesArchive(t.reportDir) {
		a.say("Report: %s in %s", folder.HTML, t.reportDir)
	} else {
		a.say("Report: %s", filepath.Join(t.reportDir, folder.HTML))
	}
	a.say("Verify: suncly verify %s", shellWord(t.reportDir))
	switch decision := t.summary.Decision; {
	case t.newDraft != "":
		a.say("Next:   read the draft for the changed card, %s, and attest again", t.newDraft)
	case t.summary.Attestation.Status == evidence.Cancelled:
		a.say("Next:   attest again when you want a decision")
	case decision == nil:
		a.say("Next:   there is no decision; deal with the cause above, and attest again")
	case decision.Outcome == evidence.Flag:
		a.say("Next:   read the report, then: suncly decide %s approve|block --as NAME --reason TEXT", t.id[:8])
	}
	if t.exit() == fault.ExitUnmet {
		a.note("The requirement %q is not met.", folded(t.require))
	}
}

func (a *app) showFleet(all []*tracked, index string) {
	table := newTable(a.out, "ID", "AGENT", "STATUS", "DECISION", "PASS", "FAIL", "INCONCLUSIVE", "EXIT")
	for _, t := range all {
		if t.failure != nil {
			table.add(shortID(t.id), shortAgent(t.label), t.failure.Code, "-", "-", "-", "-", t.exit())
		} else {
			table.add(shortID(t.id), shortAgent(t.row.Agent), t.row.Status, gate.Outcome(t.summary.Decision), t.row.Pass,
				t.row.Fail, t.row.Inconclusive, t.exit())
		}
	}
	table.flush()
	a.say("")
	a.say("Index: %s", index)
}

func shortID(id string) string { return cmp.Or(plain.ShortID(id), "-") }
