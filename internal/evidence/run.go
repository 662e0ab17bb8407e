package evidence

import (
	"crypto/sha256"
	"slices"
	"strings"
)

// Run is the little that counting and charts need of a transcript, so that a million fit in memory.
type Run struct {
	Ordinal      int
	Verdict      Verdict
	LatencyMS    float64
	FirstEventMS float64
	Tries        int
	// Cause names the checks that decided a fail or an inconclusive, sorted and joined by commas.
	Cause string
	// Findings holds the codes of the run's findings, sorted and joined by commas.
	Findings string
	SHA256   [sha256.Size]byte
}

// Summarize describes a transcript, given the bytes that it is stored as.
func Summarize(ordinal int, transcript *Transcript, stored []byte) Run {
	judgement := transcript.Judgement
	var causes, codes []string
	for _, check := range judgement.Checks {
		if check.Verdict != Pass && check.Verdict == judgement.Verdict {
			causes = append(causes, check.Name)
		}
	}
	for _, found := range judgement.Findings {
		codes = append(codes, found.Code)
	}
	return Run{
		Ordinal: ordinal, Verdict: judgement.Verdict, LatencyMS: judgement.LatencyMS, FirstEventMS: judgement.FirstEventMS,
		Tries: len(transcript.Tries), Cause: joinSet(causes), Findings: joinSet(codes), SHA256: sha256.Sum256(stored),
	}
}

func joinSet(names []string) string {
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}
