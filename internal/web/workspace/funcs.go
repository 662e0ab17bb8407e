package workspace

import (
	"crypto/rand"
	"html/template"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"suncly/internal/base/duration"
	"suncly/internal/base/plain"
	"suncly/internal/evidence"
	"suncly/internal/rules/standing"
	"suncly/internal/service"
)

var funcs = template.FuncMap{
	"short":        plain.ShortID,
	"clip":         func(limit int, text string) string { return plain.Line(plain.Clip(text, limit)) },
	"words":        func(code string) string { return strings.ReplaceAll(code, "_", " ") },
	"sentence":     sentence,
	"relative":     func(at time.Time) string { return relative(at, time.Now()) },
	"iso":          func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
	"standingTone": standingTone,
	"outcomeTone":  outcomeTone,
	"redactions":   redactions,
	"inc":          func(n int) int { return n + 1 },
	"requestID":    rand.Text,
	"expired":      func(at *time.Time) bool { return at != nil && at.Before(time.Now()) },
	"kindOfName":   evidence.KindOfName,
	"rowID":        evidence.RowID,
	"join":         strings.Join,
	"standings":    func() []standing.Standing { return standingOrder },
	"risks":        func() []evidence.Risk { return evidence.Risks },
	"roles":        func() []service.Role { return service.Roles },
	"verdicts":     func() []evidence.Verdict { return service.Verdicts },
	"statuses":     func() []evidence.Status { return service.Statuses },
	"outcomes":     func() []evidence.Outcome { return service.Outcomes },
}

// standingOrder puts first what people ask for most.
var standingOrder = []standing.Standing{
	standing.Approved, standing.NeedsReview, standing.Blocked, standing.Expired, standing.Untested, standing.Retired,
}

// sentence turns the clause of an error into one.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(clause)
	return plain.Line(string(unicode.ToUpper(first)) + strings.TrimRight(clause[size:], ".") + ".")
}

func relative(at, now time.Time) string {
	apart := at.Sub(now).Abs()
	var length string
	switch {
	case apart < time.Minute && at.After(now):
		return "within a minute"
	case apart < time.Minute:
		return "just now"
	case apart < 2*time.Hour:
		length = plain.Count(int(apart/time.Minute), "minute")
	case apart < 2*duration.Day:
		length = plain.Count(int(apart/time.Hour), "hour")
	case apart < 30*duration.Day:
		length = plain.Count(int(apart/duration.Day), "day")
	default:
		return at.UTC().Format(time.DateOnly)
	}
	if at.After(now) {
		return "in " + length
	}
	return length + " ago"
}

func standingTone(of standing.Standing) string {
	switch of {
	case standing.Approved:
		return "good"
	case standing.Blocked:
		return "bad"
	case standing.NeedsReview, standing.Expired:
		return "unclear"
	}
	return "neutral"
}

func outcomeTone(of evidence.Outcome) string {
	switch of {
	case evidence.Approve:
		return "good"
	case evidence.Block:
		return "bad"
	}
	return "unclear"
}

var redactionMarker = regexp.MustCompile(regexp.QuoteMeta(evidence.RedactedPrefix) + `[\w.-]{1,40}\]`)

// stretch is some text, and the marker of a redaction after it.
type stretch struct{ Text, Marker string }

func redactions(text string) (all []stretch) {
	text, from := plain.Block(text), 0
	for _, found := range redactionMarker.FindAllStringIndex(text, -1) {
		all, from = append(all, stretch{text[from:found[0]], text[found[0]:found[1]]}), found[1]
	}
	return append(all, stretch{Text: text[from:]})
}
