package checks

import (
	"strings"
	"unicode"

	"suncly/internal/a2a"
	"suncly/internal/evidence"
)

// answer is what can be said of the original text, given the redacted one.
type answer uint8

const (
	no answer = iota
	maybe
	yes
)

// text is the agent's words, with a hole wherever redaction removed some. A hole stands for any text but the empty one.
type text struct {
	whole string
	// kept are the stretches before, between and after the holes, and nil when there is no hole.
	kept []string
}

// newText reads markers as holes only if the try was redacted: otherwise the agent wrote them.
func newText(words string, redacted bool) text {
	t := text{whole: words}
	if !redacted {
		return t
	}
	start := 0
	for at := 0; ; {
		next := strings.Index(words[at:], evidence.RedactedPrefix)
		if next < 0 {
			break
		}
		open := at + next
		at = open + len(evidence.RedactedPrefix)
		name := strings.IndexFunc(words[at:], func(r rune) bool { return !isRuleRune(r) })
		if name <= 0 || words[at+name] != ']' {
			continue
		}
		// A secret that was split over parts leaves markers side by side.
		if open > start || t.kept == nil {
			t.kept = append(t.kept, words[start:open])
		}
		start = at + name + 1
	}
	if t.kept != nil {
		t.kept = append(t.kept, words[start:])
	}
	return t
}

func isRuleRune(r rune) bool {
	return r == '_' || r == '-' || ('a' <= r && r <= 'z') || ('0' <= r && r <= '9')
}

func (t text) hasHoles() bool { return t.kept != nil }

// doubt is the answer when something was not found in what is left of the text.
func (t text) doubt() answer {
	if t.hasHoles() {
		return maybe
	}
	return no
}

func (t text) stretches() []string {
	if t.hasHoles() {
		return t.kept
	}
	return []string{t.whole}
}

// fold gives all letters that differ only in case one form.
func fold(words string, ignoreCase bool) string {
	if !ignoreCase {
		return words
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, words)
}

func (t text) contains(needle string, ignoreCase bool) answer {
	needle = fold(needle, ignoreCase)
	for _, stretch := range t.stretches() {
		if strings.Contains(fold(stretch, ignoreCase), needle) {
			return yes
		}
	}
	return t.doubt()
}

func (t text) equals(want string, ignoreCase bool) answer {
	want = fold(want, ignoreCase)
	if !t.hasHoles() {
		if fold(t.whole, ignoreCase) == want {
			return yes
		}
		return no
	}
	last := len(t.kept) - 1
	rest, fits := strings.CutPrefix(want, fold(t.kept[0], ignoreCase))
	for _, stretch := range t.kept[1:last] {
		if fits = fits && rest != ""; fits {
			_, rest, fits = strings.Cut(rest[1:], fold(stretch, ignoreCase))
		}
	}
	if fits && rest != "" && strings.HasSuffix(rest[1:], fold(t.kept[last], ignoreCase)) {
		return maybe
	}
	return no
}

// maskOf tells the schema package which strings were redacted, files in base64 included.
func maskOf(words string) (some, all bool) {
	if t := newText(words, true); t.hasHoles() {
		return true, len(t.kept) == 2 && t.kept[0] == "" && t.kept[1] == ""
	}
	data, ok := a2a.DecodeBase64(words)
	return ok && newText(string(data), true).hasHoles(), false
}
