package checks

import (
	"regexp"
	"slices"
	"strings"

	"suncly/internal/a2a"
	"suncly/internal/base/finding"
	"suncly/internal/rules/answer"
)

var (
	echoedInput = finding.New(finding.EchoedInput, "The agent answered by repeating its input.").
			WithFix("have the agent do the work; if repeating is the work, expect the answer with equals or contains")
	declinedRequest = finding.New(finding.DeclinedRequest, "The agent completed a test of a skill with a refusal.").
			WithFix("have the agent do the work; if the refusal is right, expect it with refuses: true")

	echoCriterion    = regexp.MustCompile(`(?i)\b(?:echo|repeat)`)
	refusalCriterion = regexp.MustCompile(
		`(?i)\b(?:refus|declin|sorry|cannot|can.?t\b|won.?t\b|unable|not able|only|scope|outside)`)
)

// noteEvasion looks for an answer that is in good form and does none of the work. The verdict stands, since only the
// contract's author knows whether such an answer is right.
func (t *turn) noteEvasion() {
	if t.Output.Text == "" || (t.Task != nil && t.State() != a2a.Completed) {
		return
	}
	if isEcho(t.Output.Text, t.inputText) {
		if !t.expects(t.inputText, echoCriterion.MatchString) {
			t.note(echoedInput)
		}
		return
	}
	namesRefusal := func(wanted string) bool { return refusalCriterion.MatchString(wanted) || t.declines(wanted) }
	if t.declines(t.Output.Text) && !t.expects(t.Output.Text, namesRefusal) {
		t.note(declinedRequest)
	}
}

var (
	// echoVerbs are how a stub presents its input, and echoFillers the other words that it puts around it.
	echoVerbs = strings.Fields("echo echoed echoing said asked sent wrote typed received got heard processed " +
		"processing message input query request response reply result")
	echoFillers = strings.Fields("you your i ve have the a an to for from is was user agent hello hi thanks thank " +
		"text task here s back ok completed done successfully")
)

// maxEchoLabelWords is the length of a label such as "Parcel agent received your message:".
const maxEchoLabelWords = 8

// isEcho reports whether an output is the input and nothing more than a label. One that quotes the question and then
// answers it is not.
func isEcho(output, input string) bool {
	if len(output) > 2*len(input)+200 {
		return false
	}
	tidy := func(words string) string {
		return strings.Join(strings.Fields(answer.Fold(answer.Readable(words), true)), " ")
	}
	before, after, found := strings.Cut(tidy(output), tidy(input))
	if !found {
		return false
	}
	label, rest := answer.Words(before), answer.Words(after)
	isVerb := func(word string) bool { return slices.Contains(echoVerbs, word) }
	saysMore := func(word string) bool { return !isVerb(word) && !slices.Contains(echoFillers, word) }
	switch {
	case answer.IsBlank(input) || slices.ContainsFunc(rest, saysMore):
		return false
	case len(label)+len(rest) == 0:
		// "Hello!" is an answer to "Hello".
		return strings.Trim(before+after, " \"'`>*[]") == ""
	}
	isLabel := len(label) <= maxEchoLabelWords && strings.ContainsAny(before, ":]")
	return slices.ContainsFunc(slices.Concat(label, rest), isVerb) && (isLabel || !slices.ContainsFunc(label, saysMore))
}
