package checks

import (
	"slices"
	"strings"

	"suncly/internal/a2a"
	"suncly/internal/evidence"
)

var dependsOnRedacted = unsure("redacted text could have changed the result").
	withHint("keep secrets, and text that looks like one, out of the agent's answers")

// checkContent applies the criteria that concern what the agent said.
func (t *turn) checkContent() {
	if t.want.ResponsePresent && !t.record(checkResponsePresent, "output that is not blank", t.ruleOnPresence()) {
		t.checkForbidden(true)
		return
	}
	t.checkModes()
	t.checkResponse()
	t.checkText()
	t.checkForbidden(false)
	t.checkOutputSchema()
	for _, criterion := range t.want.ModelChecks {
		t.ask(checkModel, criterion, criterion, "no model has judged this")
	}
}

func (t *turn) ruleOnPresence() ruling {
	if t.output.source != "" {
		return pass("output in " + t.output.source)
	}
	if t.Task != nil && slices.ContainsFunc(t.newHistory(), func(m *a2a.Message) bool { return collect("history", agentParts(m)).source != "" }) {
		return fail("no output; the agent wrote in the history only").withHint("put the answer in an artifact or the status message")
	}
	if len(only(t.written(), reasoning)) > 0 {
		return fail("no output; the agent wrote reasoning only")
	}
	return fail("no output, or blank text")
}

func (t *turn) checkText() {
	if len(t.want.Contains)+len(t.patterns) == 0 && t.want.Equals == nil {
		return
	}
	out, ignoreCase := newText(t.output.text, t.redacted()), t.want.IgnoreCase
	// JSON escapes quotes and line breaks, so the strings of data parts are also searched as they are.
	views := []passage{{text: out}}
	for _, part := range t.output.parts {
		if part.isData() && len(t.want.Contains) > 0 {
			views = append(views, passage{text: newText(scalarsOf(part.Data, true), t.redacted())})
		}
	}
	for _, needle := range t.want.Contains {
		_, found := search(views, func(view text) answer { return view.contains(needle, ignoreCase) })
		t.record(checkContains, "output that contains "+t.quoteWanted(needle), t.ruleOnText(found))
	}
	if want := t.want.Equals; want != nil {
		r := t.ruleOnText(out.equals(*want, ignoreCase))
		if r.verdict == evidence.Fail && strings.EqualFold(strings.TrimSpace(out.whole), strings.TrimSpace(*want)) {
			r.hint = "only case or surrounding white space differs; ignore_case or matches allows for that"
		}
		t.record(checkEquals, "output that equals "+t.quoteWanted(*want), r)
	}
	for _, p := range t.patterns {
		t.record(checkMatches, "output that matches "+t.quoteWanted(p.source), t.ruleOnText(p.find(out)))
	}
}

func (t *turn) quoteWanted(wanted string) string {
	if t.want.IgnoreCase {
		return quote(wanted) + ", ignoring case"
	}
	return quote(wanted)
}

var unreadableOutput = unsure("the output is files that are not text, or that were not fetched")

func (t *turn) ruleOnText(found answer) ruling {
	switch {
	case t.output.onlyFiles():
		return unreadableOutput
	case found == yes:
		return pass(quote(t.output.text))
	case found == maybe:
		return dependsOnRedacted
	}
	return fail(quote(t.output.text))
}

// checkForbidden applies not_contains. In a turn that has already gone wrong, only a hit is worth recording.
func (t *turn) checkForbidden(hitsOnly bool) {
	if len(t.want.NotContains) == 0 {
		return
	}
	written := t.written()
	for _, needle := range t.want.NotContains {
		r := pass("not found")
		switch place, found := search(written, func(words text) answer { return words.contains(needle, t.want.IgnoreCase) }); {
		case found == yes:
			r = fail("found in " + place.where + ": " + excerpt(place.whole, needle))
		case hitsOnly:
			continue
		case found == maybe:
			r = dependsOnRedacted
		case t.output.onlyFiles():
			r = unreadableOutput
		}
		t.record(checkNotContains, "nothing that contains "+t.quoteWanted(needle), r)
	}
}

// excerpt quotes words from a little before the needle.
func excerpt(words, needle string) string {
	const lead = 60
	at := strings.Index(words, needle)
	if at < 0 {
		// Folding can change a letter's length, so this is near enough and no more.
		at = min(strings.Index(fold(words, true), fold(needle, true)), len(words))
	}
	if at <= lead {
		return quote(words)
	}
	return quote("…" + strings.ToValidUTF8(words[at-lead:min(len(words), at+maxQuoted)], ""))
}
