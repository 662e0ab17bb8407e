package report

import (
	"slices"
	"strings"

	"suncly/internal/evidence"
)

const maxGapsPerKind = 200

// gapGroup is one category of what was not tested.
type gapGroup struct {
	Title   string
	Details capped[string]
}

// gapsOf groups by category, in the order of first appearance.
func gapsOf(gaps []evidence.Gap) []gapGroup {
	var groups []gapGroup
	places := map[string]int{}
	for _, gap := range gaps {
		place, known := places[gap.Category]
		if !known {
			place = len(groups)
			places[gap.Category] = place
			groups = append(groups, gapGroup{Title: words(gap.Category)})
		}
		if details := &groups[place].Details; len(details.Items) < maxGapsPerKind {
			details.Items = append(details.Items, gap.Detail)
		} else {
			details.More++
		}
	}
	return groups
}

func inCategory(category string) func(evidence.Gap) bool {
	return func(gap evidence.Gap) bool { return gap.Category == category }
}

// withoutGaps accounts for the categories that have no entry, so that a reader can tell "none" from "not looked for".
// Probes and meaning are never exhausted, so those get a caveat instead.
func withoutGaps(gaps []evidence.Gap) (none string, caveats []string) {
	var empty []string
	for _, category := range []string{
		evidence.GapUntestedSkills, evidence.GapNotExecuted, evidence.GapNotRecorded, evidence.GapInconclusive,
		evidence.GapCapabilities, evidence.GapInterfaces, evidence.GapCardFields,
	} {
		if !slices.ContainsFunc(gaps, inCategory(category)) {
			empty = append(empty, strings.ToLower(words(category)))
		}
	}
	if !slices.ContainsFunc(gaps, inCategory(evidence.GapProbes)) {
		caveats = append(caveats, "Misbehaviour was looked for only with the probes that this report names.")
	}
	if !slices.ContainsFunc(gaps, inCategory(evidence.GapSemantics)) {
		caveats = append(caveats, "Meaning was judged only as far as the model checks ask, by a model that can be wrong.")
	}
	return strings.Join(empty, ", "), caveats
}

// gapDigest names the categories of what was not tested.
func gapDigest(gaps []evidence.Gap) []string {
	var titles []string
	for _, group := range gapsOf(gaps) {
		titles = append(titles, group.Title)
	}
	return titles
}
